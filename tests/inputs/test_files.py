"""Files as people save them are read right, or refused in one line that names the fix."""

import contextlib
import csv
import io
import os
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from affinet import InputError, read_affiliations, read_attendance, read_network
from affinet.data.labels import lookalikes
from affinet.data.networks import as_hierarchy

LABELS = ["007", "NA", "Zoë"]
MATRIX = "name,tea,ball\n007,1,0\nNA,NA,1\nZoë,0,1\n"
SQUARE = ",007,NA,Zoë\n007,0,1,0\nNA,0,0,1\nZoë,1,1,0\n"
TIES = {("007", "NA"), ("NA", "Zoë"), ("Zoë", "007"), ("Zoë", "NA")}
TIE_LIST = "from,to\n007,NA\nNA,Zoë\nZoë,007\nZoë,NA\n"


def level(name, **options):
    return as_hierarchy([read_network(name, **options)], []).networks[0]


def ties(network):
    return {
        (network.nodes[i], network.nodes[j]) for i, j in zip(*network.ties.nonzero(), strict=True)
    }


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(MATRIX, id="plain"),
        pytest.param('"","tea","ball"\n"007",1,0\n"NA",NA,1\n"Zoë",0,1\n', id="R write.csv"),
        pytest.param('"tea"\t"ball"\n"007"\t1\t0\n"NA"\tNA\t1\n"Zoë"\t0\t1\n', id="R write.table"),
        pytest.param(",tea,ball\n007,1.0,0.0\nNA,,1.0\nZoë,0.0,1.0", id="pandas"),
        pytest.param(
            "\ufeffID;tea;ball\r\n007;1,00;0,00\r\nNA;#NV;1\r\nZoë;0;1\r\n;;\r\n", id="Excel"
        ),
        pytest.param("sep=;\nID;tea;ball\n007;WAHR;FALSCH\nNA;;TRUE\nZoë;false;True\n", id="words"),
        pytest.param(
            '\n name , tea , ball\n\n 007\u00a0, 1, 0\n "NA", NA ,1\nZoë ,0,1 \n\n', id="spaces"
        ),
        pytest.param(
            "Survey, 2020;;\n;;\n;tea;ball;;\n007;1;0;;\nNA;NA;1;;\nZoe\u0308;0;1;;\n", id="title"
        ),
        pytest.param(
            '"","who","tea","ball"\n"1","007",1,0\n"2","NA",NA,1\n"3","Zoë",0,1\n', id="numbered"
        ),
        pytest.param(
            "day,name,event,attended\nMon,007,tea,1\nMon,NA,tea,NA\nTue,Zoë,ball,1\nTue,NA,ball,1\n",
            id="dated",
        ),
        pytest.param(MATRIX.replace("\n", "\r"), id="old Mac"),
        pytest.param(
            "event,actor,attended\ntea,007,1\ntea,NA,NA\nball,Zoë,1\nball,NA,1\n", id="long"
        ),
    ],
)
def test_attendance_is_the_same_in_every_dialect(write, text):
    data = read_attendance(write(text))
    assert list(data.actors) == LABELS
    found = pd.DataFrame(data.values, data.actors, data.events)
    assert found[["tea", "ball"]].to_numpy().tolist() == [[1, 0], [-1, 1], [0, 1]]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(SQUARE, id="matrix"),
        pytest.param("ID,Zoë,007,NA\n007,0,-,1\nNA,1,0,x\nZoë,,1,1\n", id="shuffled, struck out"),
        pytest.param("007,NA,Zoë\n0,1,0\n0,0,1\n1,1,0\n", id="no row labels"),
        pytest.param(SQUARE.replace(",007,NA,", ",X007,NA.,"), id="R's column names"),
        pytest.param(",id,007,NA,Zoë\n0,007,0,1,0\n1,NA,0,0,1\n2,Zoë,1,1,0\n", id="numbered"),
        pytest.param(TIE_LIST, id="list"),
        pytest.param(
            "source,to_name,from_name\nweb,NA,007\nweb,Zoë,NA\nweb,007,Zoë\nweb,NA,Zoë\n",
            id="with a source",
        ),
        pytest.param(
            "name,friend,via\n007,NA,web\nNA,Zoë,web\nZoë,007,\nZoë,NA,\n", id="first two"
        ),
        pytest.param(
            '"","V1","V2"\n"1","007","NA"\n"2","NA","Zoë"\n"3","Zoë","007"\n"4","Zoë","NA"\n',
            id="R list",
        ),
        pytest.param(
            "Target;Year;Source\nNA;2020;007\nZoë;2020;NA\n007;2021;Zoë\nNA;2021;Zoë\n",
            id="reordered",
        ),
        pytest.param(
            "a,b,weight\n007,NA,1\nNA,Zoë,1\nZoë,007,1\nZoë,NA,1\nNA,007,0\n", id="with zeros"
        ),
    ],
)
def test_a_network_is_the_same_in_every_layout(write, text):
    network = level(write(text), directed=True)
    assert ties(network) == TIES
    assert list(network.nodes) == LABELS
    assert network.unobserved.nnz == 0


def test_the_headings_that_r_invents_stand_for_the_rows(write):
    assert ties(level(write('"","V1","V2"\n"1",0,1\n"2",1,0\n'))) == {("1", "2"), ("2", "1")}
    assert len(ties(level(write('"","V1","V2"\n"1",1,2\n"2",1,3\n"3",1,4\n'), directed=True))) == 3


@pytest.mark.parametrize(
    "pair", [("Ann Lee", "ANNLEE."), ("7", "007"), ("7", "7.0"), ("100000", "1e+05")]
)
def test_one_label_typed_in_two_ways_is_noticed(pair):
    assert lookalikes(pd.Index(["A+", "A-", "70", *pair])) == pair
    assert lookalikes(pd.Index(["A+", "A-", "70", pair[0]])) is None


printable = st.text(
    st.characters(categories=["Lu", "Ll", "Nd", "Po"], max_codepoint=0x250), min_size=1, max_size=90
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(printable, min_size=2, max_size=6, unique=True), st.sampled_from(",;\t"))
def test_labels_of_any_length_survive(write, labels, separator):
    # They share a prefix, so that cutting them short would merge them.
    labels = [f"{'node ' * (len(labels[0]) % 15)}_{label}_" for label in labels]
    pairs = set(zip(labels, labels[1:] + labels[:1], strict=True))
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("from", "to"), *pairs])
    assert ties(level(write(text.getvalue()), directed=True)) == pairs


def test_a_workbook_is_read_as_it_is_shown(write):
    book = openpyxl.Workbook()
    for row in (
        ["Attendance"],
        [],
        [None, "tea", "ball"],
        [7, True, 0],
        ["NA", "#N/A", 1.0],
        ["Zoë", 0, "1"],
    ):
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.create_sheet("empty")
    book.save("book.xlsx")
    data = read_attendance("book.xlsx")
    assert (list(data.actors), data.values.tolist()) == (LABELS, [[1, 0], [-1, 1], [0, 1]])

    book["empty"].append(["notes"])
    book.save("book.xlsx")
    with pytest.raises(InputError, match=r"several sheets .* book\.xlsx#Sheet"):
        read_attendance("book.xlsx")
    assert list(read_attendance("book.xlsx#Sheet").actors) == LABELS
    with pytest.raises(InputError, match="not a readable workbook"):
        read_attendance(write(MATRIX, "text.xlsx"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("padding", [0, 5000])
def test_other_encodings_must_be_named(write, encoding, padding):
    name = write(MATRIX.replace("Zoë", "\n" * padding + "Zoë").encode(encoding))
    with pytest.raises(InputError, match="encoding='cp1252'"):
        read_attendance(name)
    assert list(read_attendance(name, encoding=encoding).actors) == LABELS


def test_a_file_too_large_for_memory_is_refused_from_its_first_lines(write):
    name = write("from,to\n" + "1,2\n" * 5000)
    os.truncate(name, 10**9)
    with pytest.raises(InputError, match="over 300,000,000 cells"):
        read_network(name, directed=True)


def test_empty_cells_are_explained_where_no_zero_is_written(write):
    name = write(",tea,ball\na,1,\nb,,1\n")
    with pytest.raises(InputError, match=r"line 2, column 'ball': .* blank='zero'"):
        read_attendance(name)
    assert read_attendance(name, blank="zero").values.tolist() == [[1, 0], [0, 1]]
    assert read_attendance(name, blank="missing").values.tolist() == [[1, -1], [-1, 1]]


def test_covariate_tables_are_joined_by_label_and_name_the_absent(write):
    pairs = write("who;where\n2;tea\n1;tea\n1;tea\n")
    actors = write(
        '"";"pid";"age";"town";"note"\n1;3;3,5;10;\n2;1;1,5;20;x\n3;2;2,5;20;\n', "actors.csv"
    )
    events = write("event,day\ntea,2020-01-31\nball,2020-02-01\n", "events.csv")
    data = read_attendance(
        pairs,
        actors,
        events,
        covariates=["age", "town", "day"],
        categorical=["town"],
    )
    assert (list(data.actors), list(data.events)) == (["1", "2", "3"], ["ball", "tea"])
    assert data.values.tolist() == [[0, 1], [0, 1], [0, 0]]
    assert data.actor_covariates.names == ("age", "town[20]")
    np.testing.assert_allclose(data.actor_covariates.values, [[-1, 1], [0, 1], [1, 0]], atol=1e-12)
    np.testing.assert_allclose(data.event_covariates.values[:, 0], [0.5**0.5, -(0.5**0.5)])


def test_a_node_list_names_isolates_and_non_respondents_of_its_level(write):
    nodes = "level,id,responded\nfirm,X,\nstaff,Cy,no\nstaff,Zoë,yes\nstaff,NA,1\nstaff,007,TRUE\n"
    network = level(write(TIE_LIST), directed=True, nodes=write(nodes, "nodes.csv"))
    assert list(network.nodes) == ["Cy", "Zoë", "NA", "007"]
    assert network.responded.tolist() == [False, True, True, True]
    assert ties(network) == TIES


@pytest.mark.parametrize(
    "text",
    [
        "person,firm\nZoë,\nNA,Y\n007,Y\n007,X\n",
        "organisation,individual\nY,NA\nY,007\nX,007\n",
        "who;where;share\nNA;Y;1\n007;Y;0,5\n007;X;0,5\n",
        "name,sex,firm\nNA,f,Y\n007,f,Y\n007,f,X\n",
        ",Y,X\nZoë,0,0\nNA,1,0\n007,1,1\n",
        "id,Y,X\nNA,1,\n007,1,1\n",
    ],
)
def test_affiliations_are_the_same_in_every_layout(write, text):
    networks = [read_network(write(SQUARE)), read_network(write("from,to\nX,Y\n"), directed=False)]
    weights = as_hierarchy(networks, [read_affiliations(write(text))]).affiliations[0]
    assert weights.toarray().tolist() == [[0.5, 0.5], [0, 1], [0, 0]]


def test_from_and_to_can_be_the_dates_of_an_affiliation(write):
    pairs = read_affiliations(write("person,firm,from,to\nAnn,Acme,May,June\n"))
    assert pairs.to_numpy().tolist() == [["Ann", "Acme"]]


def test_respondent_can_head_the_labels(write):
    listed = write("respondent\n007\nNA\nZoë\n", "nodes.csv")
    assert level(write(TIE_LIST), directed=True, nodes=listed).responded.all()


def test_a_comma_can_be_part_of_a_label(write):
    assert ties(level(write('from,to\nAnn,"Lee, Ann"\n'), directed=True)) == {("Ann", "Lee, Ann")}


def test_ranks_are_not_taken_for_labels(write):
    matrix = write("id,tea,ball\n1,1,0\n2,0,1\n3,1,1\n")
    table = "rank,pid,age\n1,3,30\n2,1,10\n3,2,20\n"
    with pytest.raises(InputError, match="could be in 'rank' or in 'pid'"):
        read_attendance(matrix, write(table, "actors.csv"))
    actors = write(table.replace("pid", "id"), "actors.csv")
    ages = read_attendance(matrix, actors, covariates="age").actor_covariates.values
    np.testing.assert_allclose(ages[:, 0], [-1, 0, 1], atol=1e-12)


def attendance(write, text):
    read_attendance(write(text))


def network(write, text):
    level(write(text), directed=True)


def unstated(write, text):
    level(write(text))


def counts(write, text):
    level(write(text), directed=True, family="poisson")


def nodes(write, text):
    level(write(TIE_LIST, "ties.csv"), directed=True, nodes=write(text))


def covariates(write, text):
    read_attendance(write(MATRIX, "attendance.csv"), write(text))


def members(write, text):
    read_affiliations(write(text))


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (attendance, "\n \n", "data.csv is empty"),
        (attendance, "name,tea,ball\n", "headings but no"),
        (
            attendance,
            MATRIX.replace("0,1\n", "0,2\n"),
            "line 4, column 'ball': 2 is not 0 or 1",
        ),
        (attendance, "id,tea,ball\na,2,2\nb,2,1\nc,2,2\n", "2 is not 0 or 1"),
        (attendance, "id,sex,tea,ball\na,m,1,0\nb,w,0,1\n", "column 'sex': 'm' is not a number"),
        (attendance, "id,tea,ball\na,x,\nb,x,x\n", "'x' is not a number"),
        (attendance, MATRIX + "NA,1,1\n", "line 5, column 'name': the label 'NA' is a duplicate"),
        (attendance, "id,tea,tea,ball\na,1,0,1\n", "label 'tea' appears twice"),
        (attendance, MATRIX + "Cy,1", "line 5: 2 cells under 3"),
        (attendance, MATRIX + "Lee, Cy,1,0\n", "line 5: 4 cells under 3"),
        (attendance, MATRIX + "\n" * 300 + "Lee, Cy,1,0\n", "line 305: 4 cells under 3"),
        (attendance, MATRIX + ",1,0\n", "line 5, column 'name': the label is missing"),
        (attendance, MATRIX + "Total,1,1\n", "line 5: 'Total' looks like a total"),
        (attendance, MATRIX + '"Cy,1,0\n', "a quotation mark is never closed"),
        (attendance, "name\na\nb\n", "has only one column"),
        (
            attendance,
            "actor,event\na,tea\n\nSource: a survey,\n",
            "looks like a total or a footnote",
        ),
        (attendance, "actor,event,value\na,tea,1\na,tea,0\n", "line 3: this pair is listed above"),
        (unstated, TIE_LIST, "directed=True or directed=False"),
        (unstated, ",a,b,c\na,0,1,1\nb,0,0,1\nc,0,0,0\n", "one side of its diagonal"),
        (network, TIE_LIST + TIE_LIST, "line 6: this looks like headings"),
        (network, TIE_LIST + "Cy,\n", "line 6: a label is missing"),
        (network, 'from,to\na,"b\nc,d\ne",f\n', "line 2"),
        (network, "from,to,advice\na,b,1\nb,c,0\n", "column 'advice' may hold"),
        (network, SQUARE.replace("\nNA,", "\nBo,"), "'NA' has no row"),
        (network, "name,friend1,friend2\na,b,c\nb,a,\n", "a column for each answer"),
        (attendance, "name,first,next\na,tea,ball\nb,ball,\n", "which columns are the actor"),
        (counts, "from,to,emails\na,b,3\n", "value='emails'"),
        (counts, "from;to;weight\na;b;1.000\n", "'1.000' could have a decimal or a thousands"),
        (counts, 'from,to,weight\na,b,"1,000"\n', "'1,000' could have a decimal"),
        (nodes, "id\n007\nNA\n", "ties.csv, line 4: 'Zoë' is not among the nodes of data.csv"),
        (nodes, "id\n7\nNA\nZoë\n", "If it is '7', write it the same way"),
        (nodes, "id\n007\nNA\nZoë\nNA\n", "line 5, column 'id': the label 'NA' is a dup"),
        (nodes, "id,responded\n007,1\nNA,\nZoë,1\n", "line 3, column 'responded': write TRUE or"),
        (nodes, "id,responded\n007,0\nNA,1\nZoë,1\n", "'007' is marked as a non-respondent"),
        (covariates, "id,age\n007,1\nNA,NA\nZoë,3\n", "line 3, column 'age': the value is missing"),
        (covariates, "id,age\n007,1\nNA,2 years\nZoë,3\n", "'2 years' is not a number"),
        (covariates, "id,pay\n007,$10\nNA,$20\nZoë,$30\n", "categorical"),
        (covariates, "id,day\n007,1/2/2020\nNA,3/4/2020\nZoë,5/6/2020\n", "looks like a date"),
        (covariates, "id,sex\n007,male\nNA,Male\nZoë,female\n", "'Male' is also written 'male'"),
        (covariates, "id,age\n007,1\nNA,2\n", "data.csv has no row for the actor 'Zoë'"),
        (covariates, "id,age\n007,1\nNA,2\nZoë,3\nCy,4\n", "'Cy' is not among the actors"),
        (attendance, ",name,tea,ball\n0,a,1,0\n1,b,1\n", "line 3: 3 cells under 4"),
        (attendance, "Event,Ann,Bo\ntea,1,0\nball,0,1\n", "Transpose it"),
        (attendance, "day,who,what\nMon,a,tea\nTue,b,ball\n", "headings? Say so"),
        (attendance, "actor,event,status\na,tea,here\nb,tea,Absent\n", "value='status'"),
        (network, "id,giver,taker\n1,a,b\n2,b,c\n3,a,c\n", "which columns are the source"),
        (network, "Advice, wave one\n" + TIE_LIST, "line 2: this looks like headings"),
        (network, "ego,alter,alter2\na,b,c\nb,c,a\n", "a column for each answer"),
        (
            network,
            'name,friends\nc,a\na,"b, c"\nb,a\n',
            "line 3, column 'friends': 'b, c' is several",
        ),
        (network, "from,to,n,weight\na,b,1,0\n", "value='n' or value='weight'"),
        (nodes, "Staff\nid\n007\nNA\nZoë\n", "line 2: this looks like headings"),
        (members, ",X,Y,Total\na,1,0,1\nb,0,1,1\n", "'Total' looks like a total"),
        (members, ",X,Y\na,1,0\nb,0,2\n", "line 3, column 'Y': 2 is above 1"),
    ],
)
def test_doubtful_files_are_refused_in_one_line(write, read, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        read(write, text)
    assert re.match(r"\w+\.csv", str(refusal.value))
    assert "\n" not in str(refusal.value)


PIECES = [
    *',,,;\t\n\n\n\n\r"  0011#%',
    "a",
    "b",
    "NA",
    "from",
    "to",
    "id",
    "level",
    "2.5",
    "é",
    "V1",
]
STARTS = ["", "", "", "*Vertices 2\n", "*Vertices 3 1\n*Edges\n", "% sym positive\n", ",a,b\n"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES)))
def test_no_text_raises_anything_but_an_input_error(write, start, pieces):
    for read in attendance, network, counts, nodes, covariates, members:
        with contextlib.suppress(InputError):
            read(write, start + "".join(pieces))
