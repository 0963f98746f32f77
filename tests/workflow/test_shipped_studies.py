"""The real studies and an analysis, at two replicates."""

import base64
import re
import shutil

import pandas as pd
import pytest
import yaml

from tests.workflow.project import ROOT, Project

CONFIG = f"""
replicates: 2
studies:
  multilevel_epsilon: {{factors: {{epsilon: [0, 1, 2, 3, 4, 6], density: [0.1]}}}}
  multilevel_delta:
    factors: {{delta: [0, 0.3333333333333333, 0.6, 1], density: [0.1]}}
    figures: {{ari: {{caption: "<b>bold</b> *starred*"}}}}
  topologies: {{factors: {{epsilon: [1, 2], density: [0.1]}}}}
  uneven_degrees: {{factors: {{degree_spread: [0, 1]}}}}
  manet_designs: {{factors: {{n_actors: [30, 40]}}}}
  cluster_choice: {{factors: {{n_actors: [20], n_clusters: [1, 2]}}}}
methods: {{multilevel_bootstrap: {{options: {{bootstrap: 39}}}}}}
labels: {{delta: "$5 or $x^ </script><i>"}}
analyses:
  women:
    model: manet
    attendance: {ROOT}/examples/southern_women/attendance.csv
    clusters: 2
"""


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("quick"), CONFIG)
    project.output = project.run("--cores", "2", "all", "extended")
    return project


def test_every_study_has_its_tables_and_figures(quick):
    for name, study in yaml.safe_load((ROOT / "config/config.yaml").read_bytes())[
        "studies"
    ].items():
        if study.get("target") == "peers":
            continue
        summary = quick.table("summary", name)
        columns = ["method", "measure", "estimate", "mcse", "replicates", "failed"]
        assert list(summary)[-6:] == columns
        assert set(list(summary)[:-6]) == set(study.get("factors", []))
        assert not summary["failed"].any()
        figures = {path.name for path in quick.folder.glob(f"results/{name}/figures/[a-z]*")}
        assert figures == {
            f"{f}.{kind}" for f in study.get("figures", []) for kind in ("pdf", "png")
        }
    assert not [
        log for log in quick.folder.glob("results/*/logs/plot.log") if "empty" in log.read_text()
    ]


def test_published_numbers_stand_beside_ours(quick):
    table = pd.read_csv(quick.folder / "results/reproduction.csv", keep_default_na=False)
    row = table.set_index(["method", "baseline", "measure"]).loc["manet_cov", "", "ari"]
    ours = quick.table("summary", "manet_covariates").set_index(["method", "measure"])
    estimate, mcse = ours.loc["manet_cov", "ari"][["estimate", "mcse"]]
    assert (row["published"], row["estimate"]) == (0.8126, estimate)
    assert row["tolerance"] == pytest.approx(2 * mcse * (1 + 2 / 50) ** 0.5)
    assert row["agrees"] == (abs(estimate - 0.8126) < row["tolerance"])


def test_a_run_prints_little_and_ends_with_a_summary(quick):
    assert "jobid" not in quick.output
    assert "published numbers agree" in quick.output.partition("(100%) done")[2]


def test_peers_that_are_not_installed_are_left_out_and_named(tmp_path):
    config = """methods:
      peer_mlvsbm: {command: no-such-R}
      peer_graph_tool: {if_installed: [no_such_tool]}
    """
    output = Project(tmp_path, config).run("--dry-run", "peers")
    assert "peers_delta leaves out peer_mlvsbm. Not installed: MLVSBM." in output
    assert "peers_delta leaves out peer_graph_tool. Not installed: no_such_tool." in output
    assert set(re.findall(r"study=peers_delta, batch=0, method=(\w+)", output)) == {"multilevel"}


def test_an_analysis_fits_the_users_file(quick):
    assert len(quick.table("memberships", "analyses/women")) == 18


def test_the_report_is_one_page_with_captions_kept_as_text(quick):
    quick.run("--report", "report.html")
    page = (quick.folder / "report.html").read_text()
    assert "&lt;b&gt;bold&lt;/b&gt; *starred*" in page
    assert "</script><i>" not in page
    assert "<b>multilevel_delta</b>" in page
    assert "<b>topologies</b>" not in page
    provenance = (quick.folder / "results/manet_covariates/provenance.json").read_bytes()
    assert base64.b64encode(provenance).decode() in page
    for result in "posteriors.png", "summary.html", "reproduction.html", "women/memberships.csv":
        assert result in page
    assert not re.search(r"""<(script|link|img)\b[^>]*\b(src|href)=["']https?:""", page)


@pytest.mark.parametrize(
    ("edited", "rules", "methods"),
    [
        ("plots/theme.py", {"plot", "analyse"}, set()),
        ("study/manet/estimands.py", {"score"}, set()),
        ("blockmodel/vem.py", {"fit"}, {"multilevel", "multilevel_default"}),
    ],
)
def test_an_edit_reruns_only_what_depends_on_it(
    quick, tmp_path, monkeypatch, edited, rules, methods
):
    for folder in "src", "workflow", "config", "profiles", "envs":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    with (tmp_path / "src/affinet" / edited).open("a") as source:
        source.write("EDITED = True\n")
    monkeypatch.setattr(quick, "checkout", tmp_path)
    jobs = quick.pending()
    pending = {job["rule"] for job in jobs}
    assert rules <= pending
    assert "simulate" not in pending
    assert {job["method"] for job in jobs if job["rule"] == "fit"} == methods
