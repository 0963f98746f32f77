import json
import os
import re
import shutil
import subprocess

import pytest

from tests.workflow.project import ROOT, Project

IMPORTER = f"""
import yaml
from snakemake.utils import update_config

settings = yaml.safe_load(open("{ROOT}/config/config.yaml", "rb"))
update_config(settings, config)

module affinet:
    snakefile: "{ROOT}/workflow/Snakefile"
    config: settings
    prefix: "inner"

use rule * from affinet as affinet_*

rule mine:
    default_target: True
    input: "inner/results/toy/summary.csv", rules.affinet_all.input
    output: "copy.csv"
    shell: "cp {{input[0]}} {{output}}"
"""


def test_a_method_from_outside_the_package(tmp_path):
    project = Project(tmp_path, (ROOT / "examples/spectral_study.yaml").read_text())
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    project.run("--config", "replicates=3")
    summary = project.table("summary", "against_spectral").set_index(
        ["epsilon", "method", "measure"]
    )
    assert summary["estimate"][4, "spectral", "ari_individuals"] > 0.9
    assert not summary["failed"].any()
    assert (tmp_path / "results/against_spectral/figures/ari.pdf").exists()

    with (tmp_path / "examples/spectral_method.py").open("a") as source:
        source.write("EDITED = True\n")
    project.config["replicates"] = 3
    assert [job["method"] for job in project.pending() if job["rule"] == "fit"] == ["spectral"]


def test_another_workflow_imports_this_one(project, reference):
    (project.folder / "Snakefile").write_text(IMPORTER)
    project.checkout = project.folder
    git = "git", "-C", project.folder, "-c", "user.name=a", "-c", "user.email=a@example.org"
    for words in ["init"], ["commit", "--allow-empty", "-m", "Start"], ["rev-parse", "HEAD"]:
        commit = subprocess.check_output([*git, *words], text=True).strip()
    project.run()
    record = json.loads((project.folder / "inner/results/toy/provenance.json").read_text())
    assert {each["project"]["commit"] for each in record["software"].values()} == {commit}
    assert (project.folder / "copy.csv").read_bytes() == reference.tables()["summary"]


@pytest.mark.parametrize(
    ("page", "rule"), [("docs/extending.md", "plot"), ("config/README.md", "analyse")]
)
def test_the_config_that_the_docs_show_runs(tmp_path, page, rule):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    project = Project(tmp_path, example)
    project.run("--config", "replicates=2")
    assert f"(Rule: {rule})" in project.log()


def test_an_imported_analysis_reads_from_the_working_directory_and_outlasts_a_failure(project):
    (project.folder / "Snakefile").write_text(IMPORTER)
    project.checkout = project.folder
    shutil.copy(ROOT / "examples/trade_fair/deals.csv", project.folder)
    options = {"model": "sbm", "network": "deals.csv", "directed": False, "figures": False}
    project.config["analyses"] = {"deals": options}
    project.config["only"].append("deals")
    project.run("--", "inner/results/analyses/deals")
    memberships = project.folder / "inner/results/analyses/deals/memberships.csv"
    fitted = memberships.read_bytes()

    (project.folder / "deals.csv").write_text("")
    os.utime(project.folder / "deals.csv", (0, 0))
    project.run("--", "inner/results/analyses/deals", succeeds=False)
    assert memberships.read_bytes() == fitted


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_a_rival_in_r_runs_at_each_level_of_its_option(project):
    (project.folder / "rival.R").write_text(
        "method <- function(data, shift) list(mean = mean(data$x) + shift, threads = 1)"
    )
    project.config["methods"]["rival"] = {"script": "rival.R"}
    project.study.update(
        factors={"mean": [0], "shift": [0, 2]},
        method_factors={"shift": ["rival"]},
        replicates=2,
        methods=["plain", "rival"],
        comparisons=[],
    )
    project.run("results/toy/replicates.csv")
    rows = project.table("replicates").query("measure == 'error_mean'")
    errors = rows.pivot(index=["shift", "replicate"], columns="method", values="value")
    assert list(errors["rival"] - errors["plain"]) == pytest.approx([0, 0, 2, 2], abs=1e-5)
