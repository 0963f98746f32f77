"""The field's formats, and the advice that a doubtful file gets."""

import bz2
import gzip
import io
import lzma
import re
import shlex
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.io import mmwrite

import affinet
from affinet import InputError, cli, read_attendance, read_bipartite, read_network
from affinet.data.networks import as_hierarchy
from affinet.io import formats
from affinet.io.files import read_levels


def level(name, **options):
    return as_hierarchy([read_network(name, **options)], []).networks[0]


def valued(network):
    """As "source target value", each undirected tie once."""
    ties = (network.ties if network.directed else sparse.triu(network.ties)).tocoo()
    ends = zip(network.nodes[ties.row], network.nodes[ties.col], ties.data, strict=True)
    return ", ".join(sorted(f"{source} {target} {value:g}" for source, target, value in ends))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=8)
@given(arrays(float, (6, 6), elements=st.sampled_from([0, 0, 1, -2, 3.5])), st.booleans())
def test_one_network_is_the_same_in_every_format(write, values, directed):
    np.fill_diagonal(values, 0)
    values[range(6), [1, 2, 3, 4, 5, 0]], values[1, 0] = 2, 0
    values = values if directed else np.triu(values) + np.triu(values).T
    labels = list("123456")
    frame = pd.DataFrame(values, labels, labels)
    graph = nx.from_pandas_adjacency(frame, nx.DiGraph if directed else nx.Graph)
    edges = nx.to_pandas_edgelist(graph)
    stating = {
        "a.graphml": lambda name: nx.write_graphml(graph, name),
        "a.gexf": lambda name: nx.write_gexf(graph, name),
        "a.gml.gz": lambda name: nx.write_gml(graph, name),
        "a.net": lambda name: nx.write_pajek(graph, name),
        "a.mtx": lambda name: mmwrite(name, sparse.coo_array(values)),
        "dense.mtx": lambda name: mmwrite(name, values),
        "matrix.csv": frame.to_csv,
        "matrix.xlsx": frame.to_excel,
        "bare.txt": lambda name: np.savetxt(name, values, "%g"),
    }
    lists = {
        "a.csv.zip": edges.to_csv,
        "a.tsv.xz": lambda name: edges.to_csv(name, sep="\t", index=False),
        "de.csv": lambda name: edges.to_csv(name, sep=";", decimal=",", index=False),
        "a.txt.bz2": lambda name: nx.write_weighted_edgelist(graph, name),
    }
    for name, save in (stating | lists).items():
        save(name)
        network = level(
            name,
            **(
                {"directed": directed, "value": 3}
                if "bz2" in name
                else {"directed": directed}
                if name in lists
                else {}
            ),
        )
        assert (list(network.nodes), network.directed) == (labels, directed), name
        np.testing.assert_array_equal(network.ties.toarray(), values, name)


@pytest.mark.parametrize(
    ("text", "directed", "expected"),
    [
        ("# Nodes: 3\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n", True, "0 1 1, 1 2 1"),
        ("# Tail\tHead\n10\t20\n# wave 2, May\n10\t30\n", True, "10 20 1, 10 30 1"),
        ("% asym posweighted\n% 2 3 3\n1 2\t4 99\n2 3\t5 99 \n", None, "1 2 4, 2 3 5"),
        ("% sym unweighted\n2 1\n", None, "1 2 1"),
        ("% sym unweighted\n2 1\n", True, "1 2 1, 2 1 1"),
        ("# source, target, id, weight\n0,1,0,2.5\n1,2,1,1\n", True, "0 1 2.5, 1 2 1"),
        ("1,2,1\n1,3,1\n2,3,2\n", True, "1 2 1, 1 3 1, 2 3 2"),
        ("Ann,Bo\nBo,Cy\n", True, "Ann Bo 1, Bo Cy 1"),
        ("P1,P2\nP3,P4\n", True, "P1 P2 1, P3 P4 1"),
        ('"tail" "head"\n1 2\n', True, "1 2 1"),
        ('"from" "to"\n"1" "A B" "C"\n"3" "C" "D"\n', True, "A B C 1, C D 1"),
        ("from,to,sign\nA,B,1\nB,C,-1\n", True, "A B 1, B C -1"),
        ("from,to\n#a,#b\nc,#a\n", True, "#a #b 1, c #a 1"),
        ("Source,Target,Type,Id,Label,Weight\na,b,Directed,0,,2.0\n", True, "a b 2"),
        ("%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1", None, "1 2 1"),
        (
            '% x\n*Vertices 3\n1 "A b" 0.1 0.2\n*Arcs\n1 2 3\n*Edges\n2 3\n',
            None,
            "2 3 1, 3 2 1, A b 2 3",
        ),
        ('*vertices 3\n1 "x"\n2 "x"\n*arcs\n*edgeslist\n1 2 3\n', None, "1 2 1, 1 3 1"),
        ("*Vertices 2\n*Matrix\n0 0.5\n0 0\n", None, "1 2 0.5"),
        (
            'Creator "x"\ngraph\n[\nnode [ id 0 label "a"\n _pos "1" ] node [ id 1 label "bé" ]\n'
            "edge [ source 0 target 1 value 2 ] edge [ source 0 target 1 value 3 ] ]",
            None,
            "a bé 5",
        ),
    ],
)
def test_networks_are_read_as_they_are_published(write, text, directed, expected):
    assert valued(level(write(text), directed=directed)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 5 3\n*Edges\n1 4 2\n5 2\n3 5 7\n",
        "*Vertices 5 3\n*Matrix\n2 0\n0 1\n0 7\n",
        "%%MatrixMarket matrix coordinate integer general\n3 2 3\n1 1 2\n2 2 1\n3 2 7\n",
        "% bip positive\n1 1 2\n2 2 1\n3 2 7\n",
        "site,fox,owl\na,2,0\nb,0,1\nc,0,7\n",
        '"","event","event"\n"a",2,0\n"b",0,1\n"c",0,7\n',
    ],
)
def test_two_modes_keep_their_values_or_become_attendance(write, text):
    assert read_bipartite(write(text)).values.toarray().tolist() == [[2, 0], [0, 1], [0, 7]]
    with pytest.raises(InputError, match="family='bernoulli'"):
        read_attendance("data.csv")
    data = read_attendance("data.csv", family="bernoulli")
    assert data.values.tolist() == [[1, 0], [0, 1], [0, 1]]
    with pytest.raises(InputError, match="affinet bipartite or affinet manet"):
        read_network("data.csv", directed=True)


def test_a_wide_matrix_separated_by_spaces_is_read(write):
    values = np.random.default_rng(0).integers(2, size=(30, 45))
    np.savetxt("wide.txt", values, "%d")
    np.testing.assert_array_equal(read_attendance("wide.txt").values, values)


def test_graphml_may_have_the_types_of_graph_tool(write):
    text = """<graphml><key id="p" for="node" attr.name="_pos" attr.type="vector_float"/>
        <key id="w" for="edge" attr.name="weight" attr.type="float"/><graph>
        <node id="a"><data key="p">1, 2</data></node><node id="b"/>
        <edge source="a" target="b"><data key="w">0x1.8p+1</data></edge></graph></graphml>"""
    assert valued(level(write(text))) == "a b 3"


def test_a_two_mode_graph_file_matches_its_matrix(write):
    graph = nx.davis_southern_women_graph()
    graph.graph.clear()
    nx.write_graphml(graph, "women.graphml")
    data = read_attendance("women.graphml")
    assert data.values.shape == (18, 14)
    expected = nx.to_pandas_adjacency(graph).loc[data.actors, data.events]
    np.testing.assert_array_equal(data.values, expected)


@pytest.mark.parametrize(
    "text", ["E1,E2,E3\n1,0,1\n0,1,1\n1,1,0\n1,0,0", "1 0 1\n0 1 1\n1 1 0\n1 0 0"]
)
def test_a_matrix_without_labels_is_numbered(write, text):
    data = read_attendance(write(text))
    assert (list(data.actors), data.values.sum(axis=0).tolist()) == (list("1234"), [3, 2, 2])


STRICT = b"purl.oclc.org/ooxml/"
VOTES = "term,ballot,member_no,code\n7,1,501,1\n7,1,502,6\n7,1,503,2\n7,2,501,1\n7,2,503,9\n"


class Read(Exception):
    """Stops the command once it has read its files."""


@pytest.mark.parametrize(
    ("command", "text", "steps", "expected"),
    [
        ("sbm", "Zed,Yan\nAnn,Bo\n", ["--no-header"], "Ann Bo 1, Zed Yan 1"),
        ("sbm", "giver,taker\nAnn,Bo\n", ["--header"], "Ann Bo 1"),
        ("sbm", "from,to\nA,B\n#B,D\n", ["--comments"], "A B 1"),
        ("sbm", "from,to\nA,B\n#B,D\n", ["--no-comments"], "#B D 1, A B 1"),
        ("sbm", "20\t1\t2\tA\n40\t1\t3\tA\n60\t1\t2\tA\n", ["--columns 2 3"], "1 2 1, 1 3 1"),
        ("sbm", "20 1 2\n40 2 3\n40 1 3\n", ["--columns 2 3"], "1 2 1, 1 3 1, 2 3 1"),
        ("sbm", "1 2 1082040961\n2 3 1082040999\n", ["--columns 1 2"], "1 2 1, 2 3 1"),
        ("sbm", "1 2 5\n2 3 6\n1 2 7\n", ["--value 3"], "1 2 12, 2 3 6"),
        ("sbm", "from,to,trust\na,b,-3\nb,c,0\n", ["--value trust"], "a b -3"),
        ("sbm", "from,to,trust\na,b,-3\nb,c,0\n", ["--columns from to"], "a b 1, b c 1"),
        ("sbm", "from,to,n,weight\na,b,2,3\n", ["--value n"], "a b 2"),
        ("sbm", "from,to\nZoë,b\n".encode("cp1252"), ["--encoding cp1252"], "Zoë b 1"),
        ("manet", "id,a,b\nAnn,x,\nBo,x,x\n", ["--present x"], [[1, 0], [1, 1]]),
        ("manet", "id,a,b\nAnn,1,\nBo,1,1\n", ["--blank zero"], [[1, 0], [1, 1]]),
        ("manet", "id,a,b\nAnn,3,0\nBo,1,2\n", ["--family bernoulli"], [[1, 0], [1, 1]]),
        (
            "manet",
            VOTES,
            ["--columns member_no ballot --value code", "--present 1 2 3 --absent 4 5 6"],
            [[1, 1], [0, -1], [1, -1]],
        ),
    ],
)
def test_following_the_advice_gives_the_right_data(
    write, capsys, monkeypatch, command, text, steps, expected
):
    def stop(data, *others, **settings):
        raise Read(valued(data) if command == "sbm" else data.values.tolist())

    monkeypatch.setattr(affinet, f"fit_{command}", stop)
    line = [command, write(text), "--out", "out", *["--direction", "directed"] * (command == "sbm")]
    for step in steps:
        assert cli.main(line) == 1
        assert set(re.findall(r"--[\w-]+", step)) <= set(
            re.findall(r"--[\w-]+", capsys.readouterr().err)
        )
        line += shlex.split(step)
    with pytest.raises(Read) as read:
        cli.main(line)
    assert read.value.args == (expected,)


def test_options_shared_by_levels_reach_only_the_files_that_they_fit(write):
    people = write("day,giver,taker,mails\n1,a,b,3\n", "people.csv")
    firms, jobs = write("from,to\nX,Y\n", "firms.csv"), write("a,X\nb,Y\n", "jobs.csv")
    shared = {"columns": ["giver", "taker"], "value": "mails", "header": False, "directed": True}
    found = read_levels([people, firms], [jobs], [shared] * 2, print)
    assert list(map(valued, found.networks)) == ["a b 3", "X Y 1"]
    assert found.affiliations[0].toarray().tolist() == [[1, 0], [0, 1]]
    with pytest.raises(InputError, match="No list has the column 'mail'"):
        read_levels([people, firms], [jobs], [shared | {"value": "mail"}] * 2, print)


@pytest.mark.parametrize(
    "firms", ['"","V1","V2"\n"1",0,1\n"2",0,0\n', "from,to\n1,2\n", "V1,V2\n1,2\n"]
)
def test_rs_unnamed_matrices_are_joined_by_number(write, firms):
    people = write('"","V1","V2","V3"\n"1",0,1,0\n"2",0,0,1\n"3",1,0,0\n', "people.csv")
    jobs = write('"","V1","V2"\n"1",0,1\n"2",1,0\n"3",0,1\n', "jobs.csv")
    found = read_levels([people, write(firms)], [jobs], [{"directed": True}] * 2, print)
    assert list(found.networks[1].nodes) == ["1", "2"]
    assert found.affiliations[0].toarray().tolist() == [[0, 1], [1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\n1,2,7\n2,3,9\n3,4,7\n", "line 2: 3 cells under 2"),
        ("from\tto\nAda\tBen\t7\nBen\tCal\t9\n", "line 2: 3 cells under 2"),
        ("from,to,weight\na,b,2\nb,c\n", "line 3: 2 cells under 3"),
        ("from,to\nA,B\nF,#N/A\n", "line 3: '#N/A' looks like a missing label"),
        ("from,to\n1,2.0\n2,1.0\n", "would be two nodes"),
        ("id,pick1,pick2\n1,2,3\n2,3,\n3,2,\n", "a column for each answer"),
        (",a,b,remarks\na,0,1,new\nb,1,0,\n", "column 'remarks': the column holds text"),
        ("a,b,who\n0,1,a\n1,0,b\n0,0,c\n", "column 'who': the column holds text"),
        ("Nodes,0,1\nAnn,0,1\nBo,1,0\n", "headings?"),
        ("DL\nN=2\nDATA:\n0 1\n1 0\n", "UCINET DL"),
        ("digraph G {\n a -> b\n}\n", "Graphviz"),
        ("*Vertices 2\n*Arcs :1\n1 2\n*Arcs :2\n2 1\n", "one relation"),
        ("*Vertices 2\n*Arcs\n1 3\n", "not among the vertices"),
        ("*Vertices 99999999999\n", "over 20,000,000 nodes"),
        ("<graphml><graph>", "cannot be read as GraphML"),
    ],
)
def test_what_would_be_misread_is_refused(write, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        level(write(text), directed=True)


def test_a_node_list_vouches_for_a_label_that_looks_missing(write):
    nodes = write("full name\nAnn Lee\nNULL\n", "nodes.csv")
    network = level(write("from,to\nAnn Lee,NULL\n"), directed=True, nodes=nodes, header=True)
    assert valued(network) == "Ann Lee NULL 1"


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_the_size_limit_holds_after_unpacking(write, monkeypatch, suffix, module):
    monkeypatch.setattr(formats, "MOST_CELLS", 1000)
    with pytest.raises(InputError, match="over 1,000 cells"):
        read_network(write(module.compress(b"1,2\n" * 600), f"a.csv.{suffix}"), directed=True)
    with pytest.raises(InputError, match="Cannot read"):
        read_network(write(module.compress(b"1,2\n")[:-9], f"a.csv.{suffix}"), directed=True)


def test_an_archives_member_is_named_like_a_sheet(write):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("edges.csv", "# source, target\n0,1\n")
        archive.writestr("nodes.csv", '# index, name, _pos\n0,a,"1, 2"\n1,b,"1, 2"\n2,c,"3, 4"\n')
    with pytest.raises(InputError, match=r"a\.zip#"):
        read_network("a.zip")
    network = level("a.zip#edges.csv", nodes="a.zip#nodes.csv", directed=True)
    assert (list(network.nodes), valued(network)) == (list("012"), "0 1 1")


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {b"<fill><patternFill/></fill>": b"<fill/>", b"<fill><patternFill /></fill>": b"<fill/>"},
        {
            b"schemas.openxmlformats.org/spreadsheetml/2006": STRICT + b"spreadsheetml",
            b"schemas.openxmlformats.org/officeDocument/2006": STRICT + b"officeDocument",
        },
    ],
    ids=["usual", "empty fill", "strict"],
)
def test_a_merged_cell_holds_for_all_its_rows(write, changes):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in ["Staff"], ["firm", "person"], ["X", "Ann"], [None, "Bo"], ["Y", "Cy"]:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("A3:A4")
    book.save(saved)
    with zipfile.ZipFile(saved) as original, zipfile.ZipFile("a.xlsx", "w") as changed:
        for name in original.namelist():
            content = original.read(name)
            for old, new in changes.items():
                content = content.replace(old, new)
            changed.writestr(name, content)
    pairs = affinet.read_affiliations(Path("a.xlsx"))
    assert pairs.to_numpy().tolist() == [["Ann", "X"], ["Bo", "X"], ["Cy", "Y"]]
