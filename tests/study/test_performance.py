import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from affinet.study.moments import Moments
from affinet.study.performance import Performance, Subject
from affinet.study.scores import Outcome, outcome_writer
from affinet.study.stages import summarize

A, PAIR = Subject("a"), Subject("a", "b")


def outcome(error=None, **measures):
    if error is None:
        return Outcome({}, {}, "fit: ValueError", 0.0)
    return Outcome({"error_x": error} | measures, {}, "", 0.0)


def performance(ours, baseline):
    replicates = [{"a": a, "b": b} for a, b in zip(ours, baseline, strict=True)]
    summary = Performance([PAIR])
    for replicate in replicates:
        summary.add(replicate)
    summary.debias(replicates)
    return summary


def named(summary, subject=A):
    return {measure.name: found for measure, found in summary.of(subject).items()}


def moments(values):
    running = Moments()
    for value in values:
        running.add(value)
    return running


def study(rng, n, bias=0.3):
    errors, ses = rng.normal(bias, 1, n), np.sqrt(rng.chisquare(9, n) / 9)
    baseline = errors + rng.normal(0, 0.6, n)
    ours = [outcome(e, se_x=se) for e, se in zip(errors.tolist(), ses.tolist(), strict=True)]
    return errors, ses, baseline, performance(ours, map(outcome, baseline.tolist()))


@pytest.mark.parametrize("bias", [0.8, 1e6])
def test_measures_are_those_of_table_6_in_morris_white_and_crowther(bias):
    n = 50
    errors, ses, baseline, summary = study(np.random.default_rng(0), n, bias)
    spread, model = errors.std(ddof=1), np.sqrt(np.mean(ses**2))
    ratio, rho = baseline.var(ddof=1) / spread**2, np.corrcoef(errors, baseline)[0, 1]
    variance = np.var(ses**2, ddof=1)
    debiased = np.abs(errors - errors.mean()) <= 1.96 * ses
    expected = {
        "bias_x": (errors.mean(), spread / n**0.5),
        "empirical_se_x": (spread, spread / np.sqrt(2 * (n - 1))),
        "model_se_x": (model, np.sqrt(variance / (4 * n * model**2))),
        "relative_se_error_x": (
            model / spread - 1,
            model / spread * np.sqrt(variance / (4 * n * model**4) + 1 / (2 * (n - 1))),
        ),
        "debiased_coverage_x": (debiased.mean(), stats.sem(debiased)),
        "relative_precision_x": (ratio - 1, 2 * ratio * np.sqrt((1 - rho**2) / (n - 1))),
    }
    found = named(summary, PAIR) | named(summary)
    for measure, values in expected.items():
        assert found[measure][:2] == pytest.approx(values), measure
    assert found["rmse_x"].estimate == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert found["coverage_x"].estimate == np.mean(np.abs(errors) <= 1.96 * ses) < debiased.mean()


def test_monte_carlo_errors_match_the_spread_over_repeated_studies():
    rng = np.random.default_rng(1)
    summaries = [study(rng, 60)[-1] for _ in range(250)]
    for subject in A, PAIR:
        for measure in named(summaries[0], subject).keys() - {"debiased_coverage_x"}:
            estimates, errors = np.transpose([named(s, subject)[measure][:2] for s in summaries])
            assert errors.mean() == pytest.approx(estimates.std(), rel=0.15), measure


@pytest.mark.parametrize("hits", [0, 1, 13, 21])
def test_a_share_has_wilsons_interval_and_never_an_error_of_zero(hits):
    found = moments([True] * hits + [False] * (21 - hits)).as_mean()
    wilson = stats.binomtest(hits, 21).proportion_ci(method="wilson")
    assert (found.lower, found.upper) == pytest.approx(wilson, abs=1e-4)
    assert found.mcse >= 1 / 21 - 1e-12


def test_a_constant_that_is_no_share_has_no_error():
    assert moments([1.0] * 21).as_mean()[:4] == (1, 0, 1, 1)


@pytest.mark.parametrize("chances", [(0.01, 0.01), (0.1, 0.01), (0.3, 0.2)])
def test_the_interval_for_paired_shares_covers(chances):
    n, truth, covered = 21, chances[0] - chances[1], 0
    for up in range(n + 1):
        for down in range(n + 1 - up):
            found = moments([1] * up + [-1] * down + [0] * (n - up - down)).as_difference()
            chance = stats.multinomial.pmf(
                [up, down, n - up - down], n, [*chances, 1 - sum(chances)]
            )
            covered += chance * (found.lower <= truth <= found.upper)
            assert -1 <= found.lower <= found.estimate <= found.upper <= 1
    assert covered > 0.94


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=10, max_size=30))
def test_an_interval_stays_within_the_bounds_of_its_measure(values):
    found = moments(values).as_mean()
    assert 0 <= found.lower <= found.upper <= 1


def test_an_estimands_own_measure_keeps_its_name_and_its_value():
    ours = [outcome(error, mse_x=7.0, mse_y=4.0, bias_y=1.0) for error in (1.0, 2.0)]
    summary = performance(ours, [outcome(0.0, mse_x=1.0)] * 2)
    found = {name: value.estimate for name, value in named(summary).items()}
    assert found.keys() == {"bias_x", "empirical_se_x", "rmse_x", "mse_x", "mse_y", "bias_y"}
    assert (found["mse_x"], found["mse_y"], found["rmse_x"]) == (7, 4, pytest.approx(2.5**0.5))
    assert named(summary, PAIR)["mse_x"].estimate == 6


def test_differences_leave_out_pairs_with_a_failure_and_count_them():
    summary = performance(map(outcome, [1.0, None, 5.0, 9.0]), map(outcome, [0.0, 7.0, 2.0, None]))
    bias = named(summary, PAIR)["bias_x"]
    assert (bias.estimate, bias.replicates) == (2, 2)
    assert [summary.troubles[subject]["failed"] for subject in (A, Subject("b"), PAIR)] == [1, 1, 2]


def test_one_replicate_has_no_monte_carlo_error():
    summary = performance([outcome(0.5, se_x=1.0)], [outcome(0.5)])
    assert {e.mcse for subject in (A, PAIR) for e in named(summary, subject).values()} == {None}


@pytest.mark.parametrize("many_points", [False, True])
def test_memory_does_not_grow_with_the_study(tmp_path, many_points):
    with outcome_writer(tmp_path / "scores") as write:
        for error in np.linspace(-1, 1, 100):
            write({"a": outcome(error, se_x=1.0)})
    peaks = []
    for batches in 10, 50:
        factors = {"f": list(range(batches // 5)), "g": list(range(5))} if many_points else {}
        replicates = 100 if many_points else 100 * batches
        design = {"study": "s", "seed": 0, "factors": factors, "replicates": replicates}
        paths = {n: tmp_path / n for n in ("failures", "summary", "differences", "performance")}
        tracemalloc.start()
        job = {"design": design, "fit_behind": {"a": "a"}, "comparisons": [], "target_mcse": {}}
        summarize.run(job, scores=[tmp_path / "scores"] * batches, **paths)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
