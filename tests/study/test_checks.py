import json
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config, validate

from affinet.errors import InputError
from affinet.study.checks import check_plan
from affinet.study.functions import checked_by, keyword_check
from affinet.study.plan import Plan

ROOT = Path(__file__).parents[2]
DELTA, MANET = "studies.multilevel_delta", "studies.manet_covariates"
WOMEN, SBM = {"model": "manet", "attendance": "a"}, {"model": "sbm", "network": "a"}


def check(key, value):
    for name in reversed(key.split(".")):
        value = {name: value}
    config = {}
    for part in yaml.safe_load((ROOT / "config/config.yaml").read_bytes()), value:
        update_config(config, part)
    validate(config, str(ROOT / "workflow/schemas/config.schema.yaml"))
    check_plan(plan := Plan(config))
    return plan


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("only", ["multilevel_delt"], "only: .* Did you mean multilevel_delta"),
        (f"{DELTA}.methods", ["multilevl"], f"{DELTA}.methods: multilevl is unknown"),
        (f"{DELTA}.methods", ["multilevel", "multilevel_tested"], "two methods report as"),
        (f"{DELTA}.estimands", ["block"], f"{DELTA}.estimands: block is unknown"),
        (f"{DELTA}.factors.density", [0.1, 0.5], r"density = 0.5.* is 1.5, a probability above 1"),
        (f"{DELTA}.factors.delta", [1.2], "delta must be a number from 0 to 1"),
        (f"{DELTA}.factors.delta", [1, 1.0], "factors.delta: a level is listed twice"),
        (f"{DELTA}.factors.epsilom", [1], f"{DELTA}.*unexpected keyword argument 'epsilom'"),
        (f"{DELTA}.factors.method", [1], "factors.method: the result tables use that name"),
        (f"{DELTA}.generator.parameters.topology", "ring", f"{DELTA}.*topology must be"),
        (f"{DELTA}.generator.function", "no.such", "generator.function: cannot import no.such"),
        (f"{DELTA}.factors.n_individuals", list(range(100, 200)), "ari would have 300 panels"),
        (f"{DELTA}.comparisons", [["multilevel", "sbm"]], "comparisons: sbm is unknown"),
        (f"{DELTA}.figures.ari.x", "epsilon", "figures.ari.x: epsilon is unknown"),
        (f"{DELTA}.figures.ari.where", {"density": 0.2}, "where.density: 0.2 is unknown"),
        (f"{DELTA}.figures.ari.measures", ["ari_individual"], "Did you mean ari_individuals"),
        (f"{DELTA}.figures.new", {"measures": ["failed"]}, "figures.new: curves need x"),
        (f"{DELTA}.figures.new", {"kind": "zip"}, "figures.new.measures: list what to draw"),
        (f"{DELTA}.figures.new", {"function": "no.such"}, "new.function: cannot import no.such"),
        (f"{MANET}.figures.intervals.measures", ["nu_0"], "intervals.measures: nu_0 is unknown"),
        (f"{MANET}.tables.gains.columns", ["methods"], "gains.columns: .* Did you mean method"),
        (f"{MANET}.target_mcse", {"arl": 0.1}, "target_mcse: arl is unknown"),
        (f"{DELTA}.tables.organizations.where.delta", 7, "where.delta: 7 is unknown"),
        (f"{MANET}.generator.parameters.weights", [0.5, 0.5], "weights must be a list of 4"),
        (f"{MANET}.generator.parameters.weights", [0.5] * 4, "must sum to 1"),
        (
            "studies.hard_to_infer.published",
            [{"methods": ["multilevel"], "measure": "interdependent", "values": [1], "se": [1, 2]}],
            "equally long",
        ),
        ("methods.manet.options", {"iteratons": 5}, "methods.manet.options: .*'iteratons'"),
        ("methods.manet.options", {"sampler": "gibbs"}, "methods.manet.options: sampler must"),
        ("methods.manet.options", {"iterations": 100}, "methods.manet.options: burn_in .* less"),
        ("methods.manet.options", {"n_clusters": 11}, "options: n_clusters can be at most 10"),
        ("methods.manet.options", {"priors": {"weights": [1, 1]}}, "options: With 2 clusters"),
        ("analyses.a", WOMEN | {"iterations": 9, "burn_in": 9}, "analyses.a: burn_in .* less"),
        ("analyses.a", WOMEN | {"clusters": 11}, "analyses.a: clusters can be at most 10"),
        ("analyses.a", SBM | {"blocks": "1-999999999"}, "analyses.a: blocks can be at most"),
        ("methods.multilevel.options", {"n_blocks": "3"}, "multilevel.options: n_blocks must"),
        (f"{DELTA}.factors.density", ["1e-2"], "factors.density: YAML reads 1e-2 as text"),
        ("methods.manet.options", {"iterations": "1e4"}, "options.iterations: YAML reads 1e4"),
        ("studies.hard_to_infer.factors.delta", [0.5], "published.at.delta: 0.55 is unknown"),
        ("analyses.a", WOMEN | {"sampler": "exakt"}, "analyses.a: sampler must be 'exact' or"),
        ("analyses.a", WOMEN | {"chains": 0}, "analyses.a: chains must be a whole number"),
        ("analyses.a", SBM | {"criterion": "ICL"}, "analyses.a: criterion must be .*'icl' or"),
        ("analyses.a", SBM | {"family": ["gauss"]}, "analyses.a: family must be 'bernoulli' or"),
        ("methods.manet.script", "a.R", "methods.manet needs either a function or a script"),
        ("methods.manet.command", "R", "methods.manet: command, conda and if_installed are for"),
        ("methods.manet.depends_on", ["absent"], "manet.depends_on: absent is not a file"),
        ("methods.peer_mlvsbm.script", "absent.R", "peer_mlvsbm.script: absent.R is not a file"),
        ("methods.peer_mlvsbm.script", "rival.jl", "peer_mlvsbm.script must end in .R or .py"),
        (f"{DELTA}.method_factors", {"k": ["multilevel"]}, "method_factors: k is unknown"),
        (
            DELTA,
            {
                "factors": {"criterion": ["icl", "aic"]},
                "method_factors": {"criterion": ["multilevel"]},
            },
            "multilevel.options, at the factors criterion = aic: criterion must be",
        ),
        ("methods.oracle.sees_truth", False, "methods.oracle.options: .*'truth'"),
        (
            "analyses.mine",
            {"model": "manet", "attendance": "a", "cluster": 2},
            "analyses.mine: .*cluster",
        ),
    ],
)
def test_a_wrong_setting_is_named(key, value, message):
    with pytest.raises(InputError, match=message):
        check(key, value)


def test_a_whole_number_may_be_spelt_as_a_float():
    study = check("replicates", 1e3).studies["manet_covariates"]
    assert json.dumps(study.batches) == "[[0, 500], [500, 1000]]"


def test_a_published_number_keeps_the_studys_own_replicates_under_an_override():
    published = check("replicates", 7).studies["hard_to_infer"].published
    assert {entry["replicates"] for entry in published} == {200}


@pytest.mark.parametrize(("grid", "shown"), [([0, 0.5, 1], [["0", "1"]]), ([0.5], [])])
def test_a_grid_can_be_changed_without_editing_the_tables(grid, shown):
    study = check(f"{DELTA}.factors.delta", grid).studies["multilevel_delta"]
    tables = json.loads(study.tabulate_job())["tables"]
    assert [table["where"]["delta"] for table in tables.values()] == shown


def test_a_method_can_be_dropped_without_editing_what_mentions_it():
    study = check(f"{MANET}.methods", ["manet", "manet_published"]).studies["manet_covariates"]
    assert study.comparisons == [["manet_published", "manet"]]
    assert list(study.figures) == ["methods", "spread"]
    assert [entry["measure"] for entry in study.published] == ["ari", "mer"]


def test_the_config_has_no_anchor_for_an_edit_to_break():
    tokens = yaml.scan((ROOT / "config/config.yaml").read_bytes())
    assert not [token.value for token in tokens if isinstance(token, yaml.AnchorToken)]


def test_a_check_of_values_adds_to_that_of_the_signature():
    method = checked_by(lambda **keywords: None)(lambda data, rng, size=1: {})
    with pytest.raises(TypeError, match="unexpected keyword argument 'sise'"):
        keyword_check(method, "data", "rng")(sise=2)


@pytest.mark.parametrize(
    ("source", "message"), [("def f(:", r"SyntaxError: .*broken.py, line 1"), ("x", "NameError")]
)
def test_a_module_that_cannot_run_is_named(tmp_path, monkeypatch, source, message):
    (tmp_path / "broken.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=f"manet.function: cannot import broken.f: {message}"):
        check("methods.manet.function", "broken.f")
