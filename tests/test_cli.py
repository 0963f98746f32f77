import hashlib
import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import tqdm

import affinet
from affinet import InputError, cli
from affinet.analysis import analyse
from affinet.analysis.options import check, input_files

EXAMPLES = Path(__file__).parents[1] / "examples"
WOMEN = EXAMPLES / "southern_women" / "attendance.csv"
FAIR = [EXAMPLES / "trade_fair" / f"{name}.csv" for name in ("advice", "deals", "affiliations")]
DEALS = ["sbm", FAIR[1], "--direction", "undirected"]
SHORT = ["--iterations", 300, "--burn-in", 100]


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, out="out", figures=False):
    return cli.main([*map(str, arguments), "--out", out, *([] if figures else ["--no-figures"])])


def multilevel(people, groups, members, *options, **keywords):
    files = "--network", people, "--network", groups, "--affiliation", members
    return run("multilevel", *files, *options, **keywords)


def summary():
    return json.loads(Path("out/summary.json").read_text(encoding="utf-8"))


def contents(folder="out"):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*.*")
    }


def test_help_loads_nothing_heavy():
    script = "import sys, affinet.cli as c; c.parser().format_help(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("model", ["manet", "multilevel", "sbm"])
def test_every_option_is_in_the_reference(model, capsys):
    with pytest.raises(SystemExit):
        cli.main([model, "--help"])
    options = {word.strip(",") for word in capsys.readouterr().out.split() if word[:2] == "--"}
    reference = (EXAMPLES.parent / "docs" / "cli.md").read_text(encoding="utf-8")
    assert [option for option in options if option not in reference] == []


def test_manet_writes_what_the_library_finds():
    assert (
        run(
            "manet",
            WOMEN,
            "--clusters",
            "1-2",
            "--seed",
            7,
            "--prior",
            "attendance=2,2",
            *SHORT,
            figures=True,
        )
        == 0
    )
    fit = affinet.fit_manet(
        pd.read_csv(WOMEN, index_col=0),
        [1, 2],
        seed=7,
        iterations=300,
        burn_in=100,
        priors=affinet.Priors(attendance=(2, 2)),
    )
    table = pd.read_csv("out/memberships.csv", index_col="actor")
    assert table["heir"].to_dict() == fit.heirs.to_dict()
    assert (table[["cluster_0", "cluster_1"]].to_numpy() == fit.memberships).all(axis=None)
    assert table["probability_1"].tolist() == pytest.approx(
        fit.heir_probabilities[[2, 3]].sum(axis=1).tolist()
    )
    assert affinet.load("out/fit.zip").dic == fit.dic

    record = summary()
    assert (record["version"], record["seed"]) == (affinet.__version__, 7)
    assert record["settings"]["chains"] == 4
    assert record["inputs"][0]["sha256"] == hashlib.sha256(WOMEN.read_bytes()).hexdigest()
    assert {*record["files"], "summary.json"} == set(contents())
    assert {"figures/dic.pdf", "figures/graph.png", "parameters.csv"} < set(contents())


def test_multilevel_does_not_depend_on_the_order_of_rows(capsys):
    options = "--direction", "directed", "undirected", "--intervals", 39, "--links", 3
    assert multilevel(*FAIR, *options, figures=True) == 0
    assert "The levels are interdependent" in capsys.readouterr().out
    assert summary()["results"]["n_blocks"] == [3, 3]
    for path in FAIR:
        pd.read_csv(path).sample(frac=1, random_state=0).to_csv(path.name, sep=";", index=False)
    assert multilevel(*(path.name for path in FAIR), *options, out="shuffled") == 0
    tables = {name: text for name, text in contents().items() if name.endswith(".csv")}
    assert len(tables) == 12
    assert tables.items() <= contents("shuffled").items()
    mixing = pd.read_csv("out/mixing.csv").groupby("upper_block")["estimate"].sum()
    assert mixing.tolist() == pytest.approx([1, 1, 1])


def test_the_summary_counts_what_was_set_aside(capsys):
    Path("people.csv").write_text("from,to\na,b\nb,a\nc,c\nb,d\nB,d\n")
    Path("firms.csv").write_text(",X,Y,Z\nX,0,4,0\nY,4,0,0\nZ,0,0,0\n")
    Path("jobs.csv").write_text("person,firm\na,X\na,Y\nb,X\ne,X\n")
    options = "--direction", "undirected", "auto", "--family", "bernoulli", "poisson"
    assert multilevel("people.csv", "firms.csv", "jobs.csv", *options) == 0
    printed = capsys.readouterr().out
    assert (
        "6 nodes, 3 ties, 1 self-loop dropped, 1 repeated tie merged, 2 isolates, 3 unaff"
        in printed
    )
    assert "'B' and 'b' are counted as two labels" in printed
    assert summary()["data"]["levels"][1]["empty"] == 1


def test_labels_stay_text_in_a_spreadsheet_and_can_start_a_search():
    labels = ["007", "NA", "Zoë", "=1+1", "@home", "-5"]
    pd.DataFrame({"from": labels, "to": labels[::-1]}).to_csv("ties.csv", index=False)
    assert run("sbm", "ties.csv", "--direction", "directed") == 0
    written = pd.read_csv("out/memberships.csv", dtype=str, keep_default_na=False)["node"]
    assert set(written) == {"007", "NA", "Zoë", "'=1+1", "'@home", "-5"}
    cells = openpyxl.load_workbook("out/memberships.xlsx").active["B"][1:]
    assert {(cell.value, cell.data_type) for cell in cells} == {(label, "s") for label in labels}
    assert run("sbm", "ties.csv", "--direction", "directed", "--start", "out/memberships.csv") == 0


def test_letters_that_the_font_lacks_get_one_note(capsys):
    Path("ties.csv").write_text("from,to\n東京,大阪\n", encoding="utf-8")
    assert run("sbm", "ties.csv", "--direction", "directed", figures=True) == 0
    assert capsys.readouterr().out.count("The font lacks some letters") == 1


def test_a_rerun_replaces_its_own_results_only():
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    assert run(*DEALS, "--links", 2) == 0
    assert run(*DEALS, "--blocks", 2) == 0
    assert summary()["results"]["n_blocks"] == [2]
    assert set(contents()) == {*summary()["files"], "summary.json", "notes.txt"}
    assert "missing_links.csv" not in contents()


@pytest.mark.parametrize("name", ["memberships.csv", "summary.json", "explored.csv"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_users_file_in_the_way_stops_the_run(name, after_a_run, capsys):
    Path("out").mkdir()
    if after_a_run:
        run(*DEALS)
    Path("out", name).write_text("[1]")
    before = contents()
    assert run(*DEALS, "--blocks", 2) == 1
    assert f"{name} is in the way" in capsys.readouterr().err
    assert contents() == before


def test_a_run_that_dies_while_moving_results_can_be_repeated(monkeypatch):
    run(*DEALS)
    replace = Path.replace

    def die_at_the_fit(path, target):
        if Path(target) == Path("out/fit.zip"):
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", die_at_the_fit)
        assert run(*DEALS, "--blocks", 2) == 130
    assert set(summary()["files"]) <= set(contents())
    assert run(*DEALS) == 0
    assert set(contents()) == {*summary()["files"], "summary.json"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sbm", FAIR[1]], "--direction directed"),
        (["sbm", "absent.csv"], "absent.csv does not exist"),
        (["manet", WOMEN, "--clusters", "two"], "a range such as 1-4"),
        (
            ["manet", WOMEN, "--iterations", 9, "--burn-in", 9],
            "--burn-in (9) must be less than --it",
        ),
        (["manet", WOMEN, "--prior", "weight=2"], "'weights' or"),
        (["manet", WOMEN, "--encoding", "klingon"], "--encoding klingon is unknown"),
        (["manet", WOMEN, "--covariates", "age"], "No covariate is headed 'age'"),
        ([*DEALS, "--intervals", 38], "at least 39 replicates"),
        ([*DEALS, "--seed", -1], "seed must be a whole number"),
        (["multilevel", "--network", FAIR[0], "--affiliation", FAIR[2]], "at least two networks"),
        (
            [
                "multilevel",
                "--network",
                FAIR[1],
                FAIR[0],
                "--affiliation",
                FAIR[2],
                "--direction",
                "directed",
            ],
            "lowest level first",
        ),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(arguments, message, capsys):
    assert run(*arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not Path("out").exists()


def test_manet_takes_rules_and_a_formula_and_warns_even_when_quiet(capsys):
    women = pd.read_csv(WOMEN, index_col=0)
    women.mask(women.cumsum() == 5).to_csv("gaps.csv", na_rep="NA")
    pd.DataFrame({"old": [0, 1] * 9}, women.index).to_csv("women.csv")
    pd.DataFrame({"late": [0] * 7 + [1] * 7}, women.columns.rename("event")).to_csv("events.csv")
    files = "--actors", "women.csv", "--events", "events.csv", "--formula", "old * late"
    short = "--iterations", 40, "--no-tempering", "--quiet"
    assert run("manet", "--combine", "min,max", "gaps.csv", *files, *short) == 0
    printed, fit = capsys.readouterr(), affinet.load("out/fit.zip")
    assert printed.out == ""
    assert printed.err.splitlines()[-1].startswith("affinet: warning: Not converged")
    assert fit.coefficient_names[-1] == "old:late"
    assert summary()["results"]["combine"] == fit.combine
    assert pd.read_csv("out/candidates.csv")["combine"].tolist() == ["min", "max"]
    pd.testing.assert_frame_equal(pd.read_csv("out/imputed.csv"), fit.imputed())


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    bars = []

    class Watched(tqdm.tqdm):
        def close(self):
            bars.append((self.n, self.total))
            super().close()

    monkeypatch.setattr(tqdm, "tqdm", Watched)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run("manet", WOMEN, *SHORT) == 0
    done, total = bars[0]
    assert done == total >= 4 * 300


def test_the_workflows_options_give_the_commands_results():
    run(*DEALS)
    analyse({"model": "sbm", "network": FAIR[1], "directed": False, "figures": False}, "again")
    assert contents("again")["fit.zip"] == contents()["fit.zip"]
    files = {"networks": ["a.xlsx#One", "a.xlsx#Two"], "nodes": [None, "b"]}
    assert input_files({"model": "multilevel", **files}) == ["a.xlsx", "b"]
    with pytest.raises(InputError, match="Did you mean clusters"):
        check({"model": "manet", "attendance": "a.csv", "cluster": 2})


@pytest.mark.parametrize("silent_are_unobserved", [False, True])
def test_the_orchestra_fits_as_it_comes(shared, silent_are_unobserved):
    names = "individual_edges", "organisation_edges", "affiliation", "nodes"
    *files, nodes = (shared / "data" / "orchestra" / f"{name}.csv" for name in names)
    if silent_are_unobserved:
        table = pd.read_csv(nodes)
        table["responded"] = table["id"].isin(pd.read_csv(files[0])["from"]) | (table["id"] > 161)
        table.to_csv(nodes := "nodes.csv", index=False)
    assert multilevel(*files, "--nodes", nodes, "--direction", "directed", "undirected") == 0
    people, organizations = summary()["data"]["levels"]
    counted = "nodes", "self_loops", "unaffiliated", "multiply_affiliated", "non_respondents"
    assert [people[name] for name in counted] == [161, 1, 41, 14, 142 * silent_are_unobserved]
    assert organizations["nodes"] == 93
