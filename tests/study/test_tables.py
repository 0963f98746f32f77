import json
import re
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from affinet.errors import InputError
from affinet.study.closing import closing_summary
from affinet.study.design import Design
from affinet.study.exhibit import Exhibit
from affinet.study.labels import Labels
from affinet.study.stages import tabulate
from affinet.study.typeset.latex import escape
from affinet.study.typeset.table import decimals, rounded
from tests.study.toy_results import TABLE, ToyResults, failed, scored

ODD = '[5% & $x_1^2$] \\input{no} #~ <script>"ε₁" ą é 中\n\n--!`'


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """y is n ± 0.1. At n = 1, b fails on 4 replicates of 12, and has z on 2 only."""

    def outcomes(point, replicate):
        y = int(point["n"]) + 0.1 * (-1) ** replicate
        z = {"z": 0.5} if replicate in (4, 5) else {}
        fails = point["n"] == "1" and replicate < 4
        return {
            "a": scored(y=y, error_p_9=y, error_p_10=y, warning="hm" * (replicate == 0)),
            "b": failed() if fails else scored(y=-y, **z),
        }

    folder = tmp_path_factory.mktemp("results")
    return ToyResults(folder, outcomes, {"n": list(range(1, 22))}, 12, [["a", "b"]], {"y": 0.01})


def tabulated(results, labels=None, **tables):
    tables = {name: TABLE | {"methods": results.methods} | table for name, table in tables.items()}
    job = results.job | {"tables": tables, "labels": labels or {}, "aim": ODD, "estimands": [ODD]}
    paths = {name: results.paths[name] for name in ("performance", "timings")}
    tabulate.run(
        job, **paths, page=results.folder / "summary.html", tables=results.folder / "tables"
    )
    return results.folder / "tables"


def lines(results, **table):
    page = (tabulated(results, {"p": "π"}, t=table) / "t.html").read_text()
    rows = re.findall(r"<tr.*?</tr>|<p .*?</p>", page)
    return [" ".join(re.sub("<.*?>", " ", row).split()) for row in rows]


def test_counts_that_hold_for_a_row_get_columns(results):
    assert lines(results, measures=["y"], where={"n": [1, 2]}) == [
        "n Method y Failed Warned",
        "1 a 1.00 (0.03) 0 1",
        "b −1.00 (0.04) 4 0",
        "2 a 2.00 (0.03) 0 1",
        "b −2.00 (0.03) 0 0",
        "Monte Carlo standard errors in brackets; 12 replicates. Failed fits are left out.",
    ]


def test_other_counts_mark_their_cells(results):
    table = {"measures": ["z", "y"], "methods": ["b"], "where": {"n": [1, 2]}, "percent": ["y"]}
    *rows, note = lines(results, **table, columns=["n"])
    assert rows == [
        "Measure n = 1 n = 2",
        "z 0.500 (0.000) †4 *2 0.500 (0.000) *2",
        "y (%) −100 (4) †4 −200 (3)",
    ]
    assert "† counts the fits that failed" in note


def test_parameters_go_down_and_their_statistics_across(results):
    rows = lines(results, measures=["rmse_*", "bias_*"], methods=["a"], where={"n": 2})
    assert rows[0] == "Parameter RMSE Bias Warned"
    assert [row.split()[0] for row in rows[1:3]] == ["π[9]", "π[10]"]
    assert rows[3].startswith("Shown: a; n = 2.")


def test_a_paired_table_has_the_differences(results):
    rows = lines(results, measures=["y"], paired=True, where={"n": 1})
    assert rows[1] == "a − b 2.00 (0.08) 4 1"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.floats(1e-8, 29), st.floats(-1e3, 1e3))
def test_the_error_sets_the_digits(error, value):
    cell = rounded(value, error, decimals([value], [error]))
    assert 3 <= int(re.sub(r"\D", "", cell.error)) <= 30
    assert abs(float(cell.value.replace("−", "-")) - value) < error / 5


def test_a_small_error_is_not_shown_as_zero():
    assert rounded(0.5, 0.001, 2).error == "(<0.01)"


def test_the_replicates_needed_follow_from_the_spread(results):
    rows = pd.read_csv(results.paths["performance"]).query("measure == 'y' and n == 1")
    # s² / 0.01², and for b, which fails on a third of them, half as many again.
    assert rows["replicates_needed"].tolist()[:2] == [110, 172]


def test_the_closing_summary_names_each_trouble(results):
    text = closing_summary([results.folder, results.folder / "absent"], [])
    for part in "a: of 252 fits, 21 warned.", "b: of 252 fits, 4 failed.", "ValueError: no luck":
        assert part in text
    assert "need 686 replicates, and this run has 12" in text


def test_labels_stay_text_in_html(results):
    labels = dict.fromkeys(["a", "n", "y", "p", "toy"], ODD)
    folder = tabulated(
        results, labels, t={"measures": ["*"], "caption": ODD, "columns": ["method"]}
    )
    for page in folder / "t.html", results.folder / "summary.html":
        assert "&lt;script&gt;" in page.read_text()
        assert "<script>" not in page.read_text()


def test_latex_sets_its_special_characters_as_text():
    assert escape(r"\a{b}_5% ε₁") == (r"\(\backslash\)a\{b\}\_5\% \(\varepsilon\)\textsubscript{1}")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_any_label(results, tmp_path):
    table = {"measures": ["y", "z"], "caption": ODD}
    short = table | {"where": {"n": [1, 2]}, "columns": ["method", "measure"], "wide": True}
    folder = tabulated(results, dict.fromkeys("any", ODD), short=short, long=table)
    assert "longtable" in (folder / "long.tex").read_text()
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
        + "".join((folder / name).read_text() for name in ("short.tex", "long.tex"))
        + r"\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert run.returncode == 0, run.stdout


def test_a_fit_shown_at_each_level_of_anothers_option_fails_once(tmp_path):
    def outcomes(point, replicate):
        return dict.fromkeys("ab", scored(y=1.0) if replicate else failed())

    results = ToyResults(tmp_path, outcomes, {"n": [1, 2], "k": [1, 2, 3]}, 4)
    design = results.job["design"] | {"method_factors": {"k": ["behind_a"]}}
    fit_behind = {"a": "behind_a", "b": "b"}
    study = {"config": {"design": design, "fit_behind": fit_behind}}
    (tmp_path / "provenance.json").write_text(json.dumps(study))
    reported = Design(**design).as_reported(fit_behind)
    note = Exhibit("t", {}, reported, Labels({}), results.paths).trouble_note(["a", "b"])
    for text in closing_summary([tmp_path], []), " ".join(note).replace(" †", ""):
        assert "a: of 24 fits, 6 failed." in text
        assert "b: of 8 fits, 2 failed." in text


def test_a_method_that_always_fails_is_told_how_to_retry(tmp_path):
    with pytest.raises(InputError, match=r"12 of the 12 datasets.*prune \S+ --failed"):
        ToyResults(tmp_path, lambda *_: {"a": failed()})
