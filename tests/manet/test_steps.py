"""The samplers' building blocks, each against a library or a dense formula."""

import json
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from affinet._numerics.draws import uniform_streams, uniforms
from affinet._numerics.lanes import load, store
from affinet._numerics.normal import hazards, log_probits, positive_normal
from affinet.data.attendance import as_attendance
from affinet.manet.regressors import regressors_of
from affinet.manet.sampler.allocation import list_heirs
from affinet.manet.sampler.chain import Chain
from affinet.manet.sampler.matching import match, new_matching
from affinet.manet.sampler.target import new_target
from affinet.manet.sampler.tempering import has_nested_parents
from affinet.manet.settings import ManetSettings
from tests.manet import naive


# Not cached, since a cache beside the tests would miss edits to the package.
@numba.njit
def _probit(predictors, out):
    for i in range(0, len(predictors), 8):
        predictor = load(predictors, (i,))
        for row, result in enumerate(log_probits(predictor) + hazards(predictor)):
            store(out, (row, i), result)


@numba.njit
def _uniforms(streams, out):
    for i in range(len(out)):
        store(out, (i, 0), uniforms(streams))


@numba.njit
def _positive_normals(mean, rng, out):
    for i in range(len(out)):
        out[i] = positive_normal(mean, rng)


@numba.njit
def _match(matching):
    match(matching)


def test_probit_matches_scipy_far_into_the_tails():
    predictors = np.r_[
        np.linspace(-9, 9, 801), -np.geomspace(9, 300, 99), np.geomspace(9, 300, 100)
    ]
    out = np.empty((4, len(predictors)))
    _probit(predictors, out)
    logs = special.log_ndtr([predictors, -predictors])
    np.testing.assert_allclose(out[:2], logs, rtol=1e-7, atol=1e-7)
    ratios = np.exp(stats.norm.logpdf(predictors) - logs)
    np.testing.assert_allclose(out[2:], ratios, rtol=2e-5, atol=2e-5)


def test_each_lane_is_numpys_sfc64():
    streams = uniform_streams(np.random.default_rng(0))
    expected = []
    for words in streams.T:
        bits = np.random.SFC64()
        bits.state = bits.state | {"state": {"state": words.copy()}}
        expected.append(np.random.Generator(bits).random(50))
    out = np.empty((50, 8))
    _uniforms(streams, out)
    np.testing.assert_array_equal(out.T, expected)


@pytest.mark.parametrize("mean", [-30.0, -1.0, 0.0, 0.2, 3.0])
def test_latent_normals_are_truncated_normal(mean):
    out = np.empty(20_000)
    _positive_normals(mean, np.random.default_rng(0), out)
    assert stats.kstest(out, stats.truncnorm(-mean, np.inf, loc=mean).cdf).pvalue > 0.001


@given(st.integers(1, 10), st.integers(0, 2**32), st.sampled_from([2, 1000]))
def test_matching_is_as_cheap_as_scipys(size, seed, distinct_costs):
    matching = new_matching(size)
    costs = matching.costs
    costs[:] = -np.random.default_rng(seed).integers(distinct_costs, size=costs.shape)
    _match(matching)
    rows = matching.row_of[:size]
    assert sorted(rows) == list(range(size))
    assert costs[rows, range(size)].sum() == costs[optimize.linear_sum_assignment(costs)].sum()


def advanced_chain(attendance, n_clusters, sampler, sweeps, **covariates):
    data = as_attendance(attendance, **covariates)
    settings = ManetSettings({"sampler": sampler})
    target = new_target(data, regressors_of(data), n_clusters, "min", settings)
    chain = Chain(target, np.random.default_rng(0))
    chain.move_to(chain.random_position())
    chain.begin(burn_in=sweeps)
    chain.advance(sweeps)
    return chain


def short_runs():
    rng = np.random.default_rng(0)
    attendance = rng.integers(2, size=(5, 3))
    covariates = {"actors": rng.normal(size=5), "events": rng.normal(size=3)}
    return [
        advanced_chain(attendance, 2, sampler, 14, **given).position().values[:, :3].tolist()
        for sampler in ("exact", "published")
        for given in ({}, covariates)
    ]


def test_plain_python_makes_the_same_draws():
    code = "from tests.manet.test_steps import short_runs; print(short_runs())"
    plain = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=plain)
    np.testing.assert_allclose(json.loads(printed), short_runs(), atol=1e-6)


@given(st.integers(1, 40), st.integers(1, 20), st.integers(1, 3), st.integers(0, 2**32))
def test_the_tally_equals_a_recount(n_actors, n_events, n_clusters, seed):
    rng = np.random.default_rng(seed)
    attendance = rng.choice([0, 1, np.nan], (n_actors, n_events))
    actors = (rng.random((n_actors, 2)) < 0.2).astype(float)
    chain = advanced_chain(attendance, n_clusters, "exact", 7, actors=actors)
    allocation, tally, _ = chain.replicas[0]
    heirs = allocation.drawn[:n_actors]
    groups = np.searchsorted(chain.outcomes.group_starts, np.arange(n_actors), side="right") - 1
    expected = np.zeros((groups.max() + 1, 2**n_clusters, 2, n_events))
    observed = attendance[chain.target.grouping.actor_order]
    np.add.at(expected, (groups, heirs), np.stack([observed == 1, observed == 0], axis=1))
    counted = np.zeros_like(expected)
    np.add.at(counted, (tally.groups, tally.heirs), tally.counts[:, :, :n_events])
    np.testing.assert_array_equal(counted, expected)
    np.testing.assert_array_equal(allocation.sizes, np.bincount(heirs, minlength=2**n_clusters))


@pytest.mark.parametrize("with_events", [True, False])
def test_the_published_precision_gives_each_outcome_to_the_lowest_parent(with_events):
    rng = np.random.default_rng(0)
    attendance, actors = rng.choice([0, 1, np.nan], (30, 11)), rng.integers(2, size=(30, 2))
    events = rng.integers(2, size=(11, 3)) if with_events else None
    chain = advanced_chain(attendance, 3, "published", 5, actors=actors, events=events)
    before = chain.position().values
    chain.advance(1)
    allocation, _, parents = chain.replicas[0]

    order = chain.target.grouping.actor_order
    design = naive.design_matrix(30, 11, actors, events)[order]
    held = allocation.drawn[:30, None, None] >> np.arange(3) & 1 == 1
    lowest = np.where(held, design @ before.T, np.inf).argmin(axis=2)
    for parent, arrow in enumerate(parents.factor):
        rows = design[(lowest == parent) & held.any(axis=2) & ~np.isnan(attendance[order])]
        factor = np.diag(arrow[0])
        factor[len(factor) + 1 - len(arrow) :] = arrow[1:]
        precision = rows.T @ rows + np.eye(len(factor)) / 5
        np.testing.assert_allclose(factor, np.linalg.cholesky(precision), atol=1e-10)


@pytest.mark.parametrize(
    ("sizes", "nested"),
    [
        ([5, 6, 2, 66], True),
        ([0, 50, 1, 20], True),
        ([25, 25, 25, 25], False),
        ([9, 40, 3, 0], False),
    ],
)
def test_nested_parents_are_recognized(sizes, nested):
    assert has_nested_parents(list_heirs(2, True, np.ones(3)), np.array(sizes, float)) == nested
