import tracemalloc

import numpy as np
import pytest

from affinet.study.performance import Performance
from affinet.study.scores import Outcome, outcome_writer
from affinet.study.stages import summarize


def outcome(error=None):
    if error is None:
        return Outcome({}, {}, "fit: ValueError", 0.0)
    return Outcome({"error_x": error, "covered_x": float(abs(error) < 1)}, {}, "", 0.0)


def performance(errors, baseline):
    summary = Performance([("a", "b")])
    for a, b in zip(errors, baseline, strict=True):
        summary.add({"a": outcome(a), "b": outcome(b)})
    return summary


def test_measures_are_those_of_morris_white_and_crowther():
    errors = 1e6 + np.random.default_rng(0).normal(size=50)
    found = {e.measure: (e.estimate, e.mcse) for e in performance(errors, errors).of("a")}
    spread = errors.std(ddof=1)
    assert found["bias_x"] == pytest.approx((errors.mean(), spread / 50**0.5))
    assert found["empirical_se_x"] == pytest.approx((spread, spread / 98**0.5))
    assert found["rmse_x"][0] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert found["coverage_x"] == (0, 0)


def test_monte_carlo_errors_match_the_spread_over_repeated_studies():
    rng, studies = np.random.default_rng(1), []
    for _ in range(400):
        errors = rng.normal(0.3, 1, 100)
        summary = performance(errors, errors + rng.normal(0, 0.3, 100))
        studies.append([e[1:3] for e in summary.of("a") + summary.between(("a", "b"))])
    estimates, errors = np.transpose(studies)
    np.testing.assert_allclose(errors.mean(axis=1), estimates.std(axis=1), rtol=0.12)


def test_differences_leave_out_pairs_with_a_failure_and_count_them():
    summary = performance([1.0, None, 5.0, 9.0], [0.0, 7.0, 2.0, None])
    bias = summary.between(("a", "b"))[0]
    assert (bias.measure, bias.estimate, bias.replicates) == ("bias_x", 2, 2)
    assert summary.failed == {"a": 1, "b": 1, ("a", "b"): 2}


def test_one_replicate_has_no_monte_carlo_error():
    assert {e.mcse for e in performance([0.5], [0.5]).of("a")} == {None}


@pytest.mark.parametrize("many_points", [False, True])
def test_memory_does_not_grow_with_the_study(tmp_path, many_points):
    with outcome_writer(tmp_path / "scores") as write:
        for error in np.linspace(-1, 1, 100):
            write({"a": outcome(error)})
    peaks = []
    for batches in 10, 100:
        factors = {"f": list(range(batches // 5)), "g": list(range(5))} if many_points else {}
        replicates = 100 if many_points else 100 * batches
        design = {"study": "s", "seed": 0, "factors": factors, "replicates": replicates}
        paths = {name: tmp_path / name for name in ("failures", "summary", "differences")}
        tracemalloc.start()
        job = {"design": design, "fit_behind": {"a": "a"}, "comparisons": []}
        summarize.run(job, scores=[tmp_path / "scores"] * batches, **paths)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
