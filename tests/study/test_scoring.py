import numpy as np
import pytest
from scipy import sparse

from affinet.study.closing import closing_summary
from affinet.study.design import Design
from affinet.study.multilevel.estimands import independence
from affinet.study.scoring import MeasureClash, score
from affinet.study.stages import reproduce
from affinet.study.tables import read_table


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("p_value", np.array(np.nan)),
        ("hidden_ties", np.array([0.5, np.nan])),
        ("mixing_lower", sparse.csr_array([[0, np.nan]])),
    ],
)
def test_nan_is_never_an_answer(key, value):
    with pytest.raises(ValueError, match=f"the estimate {key} holds NaN"):
        score([independence], {}, {f"m/{key}": value}, "m")


def test_nothing_to_score_is_no_failure():
    assert score([independence], {}, {"m/blocks": np.zeros(3)}, "m") == ({}, {})


def test_arrays_of_errors_are_measures_and_other_arrays_are_draws():
    found = {"error_b": np.array([1, 2]), "covered_a": np.array([[True]]), "b": np.array([3, 4])}
    measures, draws = score([lambda truth, estimates: found], {}, {"m/any": np.ones(1)}, "m")
    assert measures == {"error_b_0": 1, "error_b_1": 2, "covered_a_0_0": 1}
    assert draws == {"b": [3, 4]}


def reproduced(tmp_path, rows, factors=(), method_factors=(), **entry):
    summary, table = tmp_path / "summary.csv", tmp_path / "table.csv"
    heading = ",".join([*factors, "method,measure,estimate,mcse,replicates,failed"])
    summary.write_text(f"{heading}\n{rows}\n")
    design = Design("s", 1, dict(factors), 50, dict(method_factors))
    (gaps := tmp_path / "differences.csv").touch()
    entry = {"methods": ["m"], "measure": "ari", "replicates": 50} | entry
    job = {"studies": [("s", [entry])], "designs": {"s": vars(design)}, "labels": {}}
    page = tmp_path / "p.html"
    reproduce.run(job, summaries=[summary], differences=[gaps], table=table, page=page)
    return list(read_table(table))


def test_an_exact_match_agrees_even_without_monte_carlo_error(tmp_path):
    rows = reproduced(tmp_path, "m,ari,1,0,50,0", values=[1, 0.9])
    assert [row["agrees"] for row in rows] == ["True", "False"]
    assert "1 of 2 published numbers agree" in (
        text := closing_summary([], [tmp_path / "table.csv"])
    )
    assert "Differs: s, m, ari is 1 (0), against 0.9." in text


@pytest.mark.parametrize("replicates", [5, 50, 500])
def test_the_papers_error_does_not_shrink_with_our_replicates(tmp_path, replicates):
    spread = 0.05
    ours = f"m,ari,0.013,{spread / replicates**0.5},{replicates},0"
    (row,) = reproduced(tmp_path, ours, values=[0.022])
    assert float(row["tolerance"]) == pytest.approx(2 * spread * (1 / 50 + 1 / replicates) ** 0.5)
    assert row["agrees"] == "True"


def test_two_estimands_may_not_disagree_on_a_measure():
    def first(truth, estimates):
        return {"loss": 1}

    def second(truth, estimates):
        return {"loss": 2}

    with pytest.raises(MeasureClash, match=r"first and .*second both return the measure loss"):
        score([first, second], {}, {"m/any": np.ones(1)}, "m")
    assert score([first, first], {}, {"m/any": np.ones(1)}, "m") == ({"loss": 1}, {})


def test_only_truth_values_stay_shares():
    found = {"a": np.array(True), "b": np.float64(1) > 0, "c": True, "count": 1, "ari": 1.0}
    measures, _ = score([lambda truth, estimates: found], {}, {"m/any": np.ones(1)}, "m")
    assert [name for name, value in measures.items() if value is True] == ["a", "b", "c"]


@pytest.mark.parametrize("varied", ["m", "other"])
def test_levels_that_share_datasets_do_not_shrink_our_error(tmp_path, varied):
    factors = {"n": [1, 2], "k": [1, 2, 3]}
    rows = "\n".join(f"{n},{k},m,ari,0.5,{n + 2},50,0" for n in (1, 2) for k in (1, 2, 3))
    (row,) = reproduced(tmp_path, rows, factors, {"k": [varied]}, values=[0.5])
    assert float(row["mcse"]) == pytest.approx(5 / 2)
    assert float(row["tolerance"]) == pytest.approx(5 * 2**0.5)
