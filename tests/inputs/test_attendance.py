import re
from datetime import date
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from affinet import InputError
from affinet.checks import counts, one_of, whole_number
from affinet.data.attendance import as_attendance

FRAME = pd.DataFrame([[1, 0], [np.nan, 1], [0, 0]], ["Ann", "Bo", "Cy"], ["tea", "ball"])


@pytest.mark.parametrize(
    "form", [FRAME, FRAME.astype("boolean"), FRAME.to_numpy(), sparse.csr_array(FRAME)]
)
def test_every_form_gives_the_same_values(form):
    assert as_attendance(form).values.tolist() == [[1, 0], [-1, 1], [0, 0]]


def test_a_two_mode_graph_matches_its_biadjacency_matrix():
    graph = nx.davis_southern_women_graph()
    data = as_attendance(graph)
    assert data.values.shape == (18, 14)
    expected = nx.to_pandas_adjacency(graph).loc[data.actors, data.events]
    np.testing.assert_array_equal(data.values, expected)


def test_covariates_are_matched_by_label_and_coded():
    actors = pd.DataFrame(
        {
            "age": [40e300, 20e300, 30e300],
            "member": [True, False, True],
            "town": ["Rye", "Ely", "Ayr"],
            "rank": pd.Categorical(["low", "high", "low"], ["low", "middle", "high"]),
            "born": pd.to_datetime(["2000-01-03", "2000-01-01", "2000-01-02"]),
            "same": 5,
        },
        ["Cy", "Ann", "Bo"],
    )
    coded = as_attendance(FRAME, actors).actor_covariates
    assert coded.names == ("age", "member", "town[Ely]", "town[Rye]", "rank[high]", "born", "same")
    expected = [[-1, 0, 1, 0, 1, -1, 0], [0, 1, 0, 0, 0, 0, 0], [1, 1, 0, 1, 0, 1, 0]]
    np.testing.assert_allclose(coded.values, expected, atol=1e-12)


def test_an_arrays_rows_are_matched_to_a_shuffled_numbered_table():
    actors = pd.DataFrame({"member": [1, 0, 0]}, [2, 0, 1])
    assert as_attendance(FRAME.to_numpy(), actors).actor_covariates.values.T.tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: as_attendance(FRAME * 2), "row 'Ann', column 'tea': 2 is not 0 or 1"),
        (lambda: as_attendance([1, 0]), "must be a matrix"),
        (lambda: as_attendance(sparse.csr_array((10**6, 10**4))), "cells allowed"),
        (lambda: as_attendance(nx.path_graph(3)), "Set the node attribute 'bipartite'"),
        (lambda: as_attendance(FRAME, pd.DataFrame({"x": [1, 2, 3]})), "0 is not among the actors"),
        (lambda: as_attendance(FRAME, FRAME[["ball"]][:2]), "no row for the actor 'Cy'"),
        (lambda: as_attendance(FRAME, FRAME), "row 'Bo', column 'tea': the value is missing"),
        (
            lambda: as_attendance(np.eye(101), {"name": [f"n{i}" for i in range(101)]}),
            "101 categories",
        ),
        (lambda: whole_number("chains", True, 1), "chains must be a whole number of at least 1"),
        (lambda: one_of("combine", "mean", ("min", "max")), "'min' or 'max', not 'mean'"),
        (lambda: counts("n_clusters", range(0), 10), "n_clusters is empty"),
        (lambda: counts("n_clusters", "23", 10), "not '23'"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call()


def test_a_graph_marks_absence_and_gaps_by_weight():
    graph = nx.Graph()
    graph.add_nodes_from(FRAME.index, bipartite=0)
    graph.add_nodes_from(FRAME.columns, bipartite=1)
    graph.add_weighted_edges_from(
        (actor, event, FRAME.loc[actor, event]) for actor in FRAME.index for event in FRAME
    )
    assert as_attendance(graph).values.tolist() == [[1, 0], [-1, 1], [0, 0]]


def test_dates_and_decimals_are_numbers():
    actors = {"born": [date(2000, 1, day) for day in (1, 2, 3)], "pay": [*map(Decimal, "246")]}
    coded = as_attendance(FRAME, pd.DataFrame(actors, FRAME.index)).actor_covariates
    np.testing.assert_allclose(coded.values, [[-1, -1], [0, 0], [1, 1]], atol=1e-12)
