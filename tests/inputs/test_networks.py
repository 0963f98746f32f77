import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from affinet import InputError, Network
from affinet.data.networks import as_hierarchy

NAN = np.nan
PEOPLE, FIRMS = ["Ann", "Bo", "Cy"], ["X", "Y"]


def level(network, **options):
    return as_hierarchy([network], [], **options).networks[0]


def dense(network):
    """The matrix that a level stands for, by the definition in `Adjacency`."""
    values, silent = network.ties.toarray(), ~network.responded
    values[network.unobserved.toarray() > 0] = NAN
    values[np.outer(silent, silent | network.directed)] = NAN
    np.fill_diagonal(values, 0)
    return values


def affiliation(data, people=PEOPLE):
    networks = [Network([], directed=False, nodes=nodes) for nodes in (people, FIRMS)]
    return as_hierarchy(networks, [data]).affiliations[0].toarray().tolist()


@given(arrays(float, (5, 5), elements=st.sampled_from([0, 1, 3, NAN])), st.permutations(range(5)))
def test_every_form_of_a_network_gives_the_same_level(values, order):
    names = list("abcde")
    frame = pd.DataFrame(values, names, names)
    triples = [(a, b, frame.loc[a, b]) for a in names for b in names]
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(triples)
    expected = values.copy()
    np.fill_diagonal(expected, 0)
    for form in (
        values,
        np.ma.masked_invalid(values),
        sparse.coo_matrix(values),
        frame.iloc[:, order],
        frame.astype("Int64"),
        graph,
        Network(iter(triples[::-1]), directed=True, family="poisson"),
    ):
        network = level(form, directed=True, family="poisson")
        np.testing.assert_array_equal(dense(network), expected)
        assert network.ties.has_canonical_format
        assert network.ties.data.all()
        assert network.ties.indices.dtype == np.int32
        assert network.counts["self_loops"] == (values.diagonal() > 0).sum()


def test_symmetry_decides_direction_unless_it_is_stated():
    ring = np.roll(np.eye(4), 1, axis=1)
    assert level(ring).directed
    assert not level(ring + ring.T).directed
    assert level(ring + ring.T, directed=True).directed


@pytest.mark.parametrize("unused", [0, NAN])
def test_half_a_matrix_serves_for_an_undirected_network(unused):
    half = np.array([[0, unused, unused], [1, 0, unused], [NAN, 0, 0]])
    whole = [[0, 1, NAN], [1, 0, 0], [NAN, 0, 0]]
    np.testing.assert_array_equal(dense(level(half, directed=False)), whole)


def test_the_callers_matrix_is_neither_changed_nor_shared():
    given = sparse.csr_array(np.array([[1.0, 1], [1, 0]]))
    network = level(given)
    assert given.toarray().tolist() == [[1, 1], [1, 0]]
    given.data[:] = 5
    assert network.ties.toarray().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(("family", "strength"), [("bernoulli", 1), ("poisson", 3)])
def test_a_list_counts_what_it_drops_and_merges(family, strength):
    edges = [("a", "b"), ("b", "a"), ("a", "b"), ("c", "c")]
    network = level(Network(edges, directed=False, nodes=list("abcd"), family=family))
    assert network.ties[0, 1] == network.ties[1, 0] == strength
    assert network.counts == {
        "self_loops": 1,
        "repeated_ties": 2,
        "isolates": 2,
        "non_respondents": 0,
    }


def test_non_respondents_hide_their_outgoing_ties():
    options = {"nodes": list("abc"), "non_respondents": ["b", "c"]}
    directed = level(Network([("a", "b")], directed=True, unobserved=[("a", "c")], **options))
    np.testing.assert_array_equal(dense(directed), [[0, 1, NAN], [NAN, 0, NAN], [NAN, NAN, 0]])
    assert directed.unobserved.nnz == 1
    undirected = level(Network([("b", "a")], directed=False, **options))
    np.testing.assert_array_equal(dense(undirected), [[0, 1, 0], [1, 0, NAN], [0, NAN, 0]])


def test_without_a_node_list_the_nodes_are_all_labels_in_natural_order():
    people = Network([("P10", "P2")], directed=True)
    firms = Network([("F1", "F3")], directed=False)
    hierarchy = as_hierarchy([people, firms], [{"P2": "F1", "P1": "F2", "P3": None}])
    assert [list(each.nodes) for each in hierarchy.networks] == [
        ["P1", "P2", "P3", "P10"],
        ["F1", "F2", "F3"],
    ]


def test_graphs_keep_tuples_as_labels():
    assert level(nx.grid_2d_graph(2, 2)).nodes[3] == (1, 1)


@given(arrays(float, (4, 4), elements=st.sampled_from([0, 1, -1, 2.5, NAN])), st.booleans())
def test_values_are_weighted_unless_plain_ties_are_asked_for(values, directed):
    half = np.triu(values, 1)
    whole = half + (np.tril(values, -1) if directed else half.T)
    plain = np.abs(np.sign(whole))
    listed = whole if directed else half
    triples = [(i, j, listed[i, j]) for i, j in np.argwhere(listed != 0)]
    graph = nx.empty_graph(4, nx.DiGraph if directed else nx.Graph)
    graph.add_weighted_edges_from(triples)
    for form in whole, graph, Network(triples, directed=directed, nodes=range(4)):
        network = level(form, directed=directed)
        np.testing.assert_array_equal(dense(network), whole)
        binary = np.array_equal(whole, plain, equal_nan=True)
        assert network.family == ("bernoulli" if binary else "weighted")
        for source in form, network:
            asked = level(source, directed=directed, family="bernoulli")
            np.testing.assert_array_equal(dense(asked), plain)


def test_negative_values_survive_half_a_matrix_and_a_list_of_both_directions():
    whole = np.array([[0, -2, 3], [-2, 0, 0], [3, 0, 0]])
    both = Network([(i, j, whole[i, j]) for i, j in np.argwhere(whole)], directed=False)
    for form in np.triu(whole), np.tril(whole), both:
        np.testing.assert_array_equal(dense(level(form, directed=False)), whole)


@pytest.mark.parametrize(
    "form",
    [
        np.array([[1, 1], [0, 1], [0, 0]]),
        sparse.csc_array([[2, 2], [0, 7], [0, 0]]),
        pd.DataFrame({"Y": [True, True], "X": [False, True]}, ["Bo", "Ann"]),
        pd.DataFrame({"who": ["Bo", "Ann", "Ann", "Ann"], "where": ["Y", "Y", "X", "X"]}),
        pd.Series(["Y", "X", "Y"], ["Bo", "Ann", "Ann"]),
        {"Cy": None, "Bo": "Y", "Ann": ["X", "Y"]},
        [("Ann", "X", 3), ("Ann", "Y", 3), ("Bo", "Y", 1), ("Cy", "X", 0)],
    ],
)
def test_every_form_of_affiliation_gives_the_same_weights(form):
    assert affiliation(form) == [[0.5, 0.5], [0, 1], [0, 0]]


def test_an_arrays_rows_follow_nodes_that_are_numbered_from_zero():
    assert affiliation(np.array([[1, 0], [0, 1], [0, 0]]), [2, 0, 1]) == [[0, 0], [1, 0], [0, 1]]


PAIR = Network([("a", "b")], directed=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: level([[0, np.inf], [2, 0]]), "row 0, column 1: inf is not finite"),
        (lambda: level([[0, 1.5], [1, 0]], family="poisson"), "1.5 is not a count"),
        (lambda: level([[0, np.inf], [1, 0]], family="poisson"), "inf is not a count"),
        (lambda: level(np.zeros((5, 2))), "5 rows and 2 columns"),
        (lambda: level(np.zeros((0, 0))), "at least one row"),
        (lambda: level("ties.csv"), "not 'ties.csv'"),
        (lambda: level(pd.DataFrame({"from": ["a"], "to": ["b"]})), "affinet.Network"),
        (lambda: level(pd.DataFrame(0, ["a", "a"], ["a", "b"])), "'a' appears twice"),
        (lambda: level(pd.DataFrame(0, ["a", "b"], ["a", "c"])), "'c' is not among the row"),
        (lambda: level(np.roll(np.eye(3), 1, 1), directed=False), "across the diagonal differs"),
        (lambda: level([[0, NAN], [1, 0]]), "State it with directed=True"),
        (lambda: level(PAIR, directed=False), "has directed=True, but False"),
        (lambda: level(np.eye(2), family="normal"), "'weighted' or 'poisson'"),
        (lambda: level(np.eye(2), directed=[True, False]), "2 values for 1 levels"),
        (lambda: Network([("a", "b")], directed=None), "directed must be True or False"),
        (lambda: Network(["ab"], directed=True), "must be (source, target) pairs"),
        (
            lambda: Network(pd.DataFrame({"a": [1], "b": [2], "n": [0]}), directed=True),
            "Name it 'weight'",
        ),
        (lambda: level(Network([("a", "z")], directed=True, nodes=["a"])), "'z' is not among"),
        (lambda: level(Network([("a", None)], directed=True)), "a label is missing"),
        (
            lambda: level(Network([("a", "b")], directed=True, non_respondents="a")),
            "has a tie to 'b'",
        ),
        (
            lambda: level(Network([(0, 1)], directed=False, unobserved=[(1, 0)])),
            "both as a tie and",
        ),
        (lambda: as_hierarchy(np.eye(2), []), "networks must be a list"),
        (lambda: as_hierarchy([PAIR, PAIR], []), "affiliations must be a list of 1"),
        (lambda: as_hierarchy([PAIR, PAIR], [np.eye(2)]), "has no labels"),
        (lambda: as_hierarchy([PAIR, PAIR], [{"x": "a"}]), "shares no label"),
        (lambda: affiliation(np.ones((2, 3))), "is sized for 2, but the nodes of"),
        (lambda: affiliation(-np.ones((3, 2))), "-1 is not a weight"),
        (lambda: affiliation({"ann": "X"}), "If it is 'Ann'"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call()


@pytest.mark.parametrize("ends", [("Source", "Target"), ("from", "to"), ("ego", "alter")])
def test_a_frame_names_its_ends_as_a_file_does(ends):
    edges = pd.DataFrame({"kind": ["advice"], ends[1]: ["Bo"], ends[0]: ["Ann"]})
    found = level(Network(edges, directed=True))
    assert (list(found.nodes), dense(found).tolist()) == (["Ann", "Bo"], [[0, 1], [0, 0]])


def test_pairs_of_members_and_groups_come_in_any_container():
    expected = [[0, 1], [1, 0], [0, 0]]
    assert affiliation([["Ann", "Y"], ["Bo", "X"]]) == expected
    assert affiliation(zip(["Ann", "Bo"], "YX", strict=True)) == expected
    assert affiliation(pd.DataFrame({"firm": ["Y", "X"], "person": ["Ann", "Bo"]})) == expected


def test_containers_that_would_be_misread_are_refused():
    edges = pd.DataFrame({"kind": ["advice"] * 2, "giver": ["a", "b"], "taker": ["b", "c"]})
    with pytest.raises(InputError, match="Head those two source and target"):
        Network(edges, directed=True)
    with pytest.raises(InputError, match="must be their labels"):
        Network([("a", "b")], directed=True, non_respondents=pd.Series({"a": False, "b": True}))
    with pytest.raises(InputError, match="triples"):
        affiliation({"Ann": {"X": 0.9, "Y": 0.1}})


def test_a_graphs_edge_views_are_its_ties():
    graph = nx.MultiGraph([("a", "b"), ("b", "c"), ("b", "c")])
    for each in graph, nx.Graph(graph), nx.MultiDiGraph(graph):
        views = [each.edges, each.edges(), each.edges(data="weight"), each.edges(data=True)]
        if each.is_multigraph():
            views += [each.edges(keys=True), each.edges(keys=True, data="weight")]
        for view in views:
            found = level(Network(view, directed=False))
            assert dense(found).tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    with pytest.raises(InputError, match="every value is None"):
        Network(list(graph.edges(data="weight")), directed=False)


def test_one_label_as_a_number_and_as_text_is_refused():
    edges = pd.DataFrame({"source": [1, 2], "target": ["2", "3"]})
    with pytest.raises(InputError, match="2 and '2' would be two nodes"):
        level(Network(edges, directed=True))
