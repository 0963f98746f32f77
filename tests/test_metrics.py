import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import affinet
from affinet.manet import permute_heirs
from affinet.metrics import auc, block_order, parent_order


def pairs_of(labels):
    return st.lists(st.tuples(labels, labels), min_size=1, max_size=40).map(np.array)


@given(pairs_of(st.integers(0, 4)))
def test_ari_matches_scikit_learn(pairs):
    assert affinet.ari(*pairs.T) == pytest.approx(adjusted_rand_score(*pairs.T))


def test_ari_does_not_overflow_on_a_million_items():
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=1_000_000)
    b = a ^ (rng.random(len(a)) < 0.1)
    assert affinet.ari(a, b) == pytest.approx(0.8**2, abs=0.003)


@pytest.mark.parametrize("measure", [affinet.ari, lambda a, b: 1 - affinet.mer(a, b, 2)])
def test_series_are_matched_by_label(measure):
    heirs = pd.Series([0, 0, 1, 3, 3], list("abcde"))
    assert measure(heirs, heirs[list("caebd")]) == 1


@given(pairs_of(st.integers(0, 7)))
def test_mer_is_the_least_error_over_orders_of_the_parents(pairs):
    truth, found = pairs.T
    errors = [np.mean(permute_heirs(p)[found] != truth) for p in itertools.permutations(range(3))]
    assert affinet.mer(truth, found, 3) == pytest.approx(min(errors))


def test_mer_never_swaps_the_overlap_or_the_empty_heir():
    assert affinet.mer([0, 0, 3, 3], [3, 3, 0, 0], 2) == 1
    assert affinet.mer([1, 1, 2, 2], [2, 2, 1, 1], 2) == 0


@pytest.mark.parametrize("n_clusters", [3, 8])
def test_parent_order_undoes_a_renaming(n_clusters):
    rng = np.random.default_rng(1)
    truth, order = rng.integers(2**n_clusters, size=400), np.roll(np.arange(n_clusters), 1)
    found = permute_heirs(order)[truth]
    found[:40] ^= 1
    np.testing.assert_array_equal(parent_order(truth, found, n_clusters), order)
    assert affinet.mer(truth, found, n_clusters) == 0.1


@given(pairs_of(st.integers(0, 3)))
def test_block_order_agrees_on_as_many_nodes_as_any(pairs):
    truth, found = pairs.T
    best = max(np.sum(np.array(p)[truth] == found) for p in itertools.permutations(range(4)))
    order = block_order(truth, found, 4)
    assert sorted(order) == [0, 1, 2, 3]
    assert np.sum(order[truth] == found) == best


def test_auc_matches_scikit_learn_with_equal_scores():
    rng = np.random.default_rng(2)
    scores = rng.integers(5, size=200) / 5
    ties = rng.random(200) < scores
    assert auc(ties, scores) == pytest.approx(roc_auc_score(ties, scores))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: affinet.ari([0, 1], [0]), "equally long, not 2 and 1"),
        (lambda: affinet.ari([], []), "one label per item"),
        (lambda: affinet.ari(np.eye(2), np.eye(2)), "one label per item"),
        (lambda: affinet.ari(pd.DataFrame(np.eye(2)), pd.Series([0, 1])), "one label per item"),
        (lambda: affinet.ari([0, np.nan], [0, 1]), "missing label"),
        (lambda: affinet.ari(["a", None], [0, 1]), "missing label"),
        (lambda: affinet.ari(pd.Series([0], ["a"]), pd.Series([0], ["b"])), "same labels"),
        (lambda: affinet.mer([0, 4], [0, 1], 2), "from 0 to 3"),
        (lambda: affinet.mer([0, 1], [0.5, 1], 2), "from 0 to 3"),
        (lambda: affinet.mer([0], [0], 0), "n_clusters must be"),
    ],
)
def test_unusable_partitions_are_refused(call, message):
    with pytest.raises(affinet.InputError, match=message):
        call()
