import itertools

import numpy as np
import pytest
from scipy import stats

from affinet import InputError
from affinet.study.fitting.guest.arrays import as_estimates
from affinet.study.multilevel import LEVELS, estimands
from affinet.study.multilevel.generators import named_design, two_levels
from affinet.study.multilevel.oracle import block_posterior, oracle
from affinet.study.scores import Outcome, outcome_writer
from affinet.study.scoring import score
from affinet.study.stages import summarize

TINY = {"n_individuals": 5, "n_organizations": 3, "n_blocks": 2, "topology": "core_periphery"}
TINY |= {"density": 0.2, "epsilon": 3, "delta": 0.8, "unaffiliated": 0.2, "unobserved": 0.3}


@pytest.mark.parametrize(("directed", "family"), [(False, "bernoulli"), (True, "poisson")])
def test_the_oracle_matches_enumeration(directed, family):
    rng = np.random.default_rng(1)
    data, truth = named_design(rng, {"directed": directed, "family": family}, **TINY)
    partitions, weights = np.array(list(itertools.product([0, 1], repeat=8))), []
    members, hosts = data["affiliation"].nonzero()
    for partition in partitions:
        lower, upper = np.split(partition, [5])
        weights.append(truth["mixing"][lower[members], upper[hosts]].prod())
        for level, blocks in zip(LEVELS, (lower, upper), strict=True):
            alpha = truth[f"connectivity_{level}"][np.ix_(blocks, blocks)]
            chances = getattr(stats, family).pmf(data[level].toarray(), alpha)
            np.fill_diagonal(chances, 1)
            weights[-1] *= np.nanprod(chances) ** (1 if directed else 0.5)
    exact = weights @ partitions / np.sum(weights)
    assert np.ptp(exact) > 0.3
    found = np.concatenate(block_posterior(data, truth, rng, 50_000))
    np.testing.assert_allclose(found[:, 1], exact, atol=0.02)


def test_the_oracle_has_no_measures_where_it_does_not_know_the_model():
    rng = np.random.default_rng(0)

    def own(truth, estimates):
        return {"rows": len(estimates["connectivity_individuals"])}

    def measures(data, truth):
        fitted = as_estimates(oracle(data, rng, truth), "method", {"oracle": "oracle"})
        return score([estimands.blocks, own], truth, fitted, "oracle")[0]

    assert {"ari_individuals", "rows"} < set(measures(*two_levels(rng, **TINY)))
    assert measures(*two_levels(rng, **TINY, multiple=0.2)) == {}
    assert measures(*two_levels(rng, **TINY, colleague_ties=0.5)) == {}
    assert measures({}, {"blocks_individuals": np.zeros(3)}) == {}


def test_an_oracle_without_measures_does_not_fail_the_study(tmp_path):
    with outcome_writer(tmp_path / "scores", 1, 1) as write:
        write({"a": Outcome({"ari": 1.0}, {}, "", 0.0), "oracle": Outcome({}, {}, "", 0.0)})
    design = {"study": "s", "seed": 0, "factors": {}, "replicates": 1}
    job = {"design": design, "fit_behind": {"a": "a", "oracle": "knows"}, "oracles": ["knows"]}
    paths = {
        name: tmp_path / name for name in ("failures", "summary", "differences", "performance")
    }
    job |= {"comparisons": [], "target_mcse": {}}
    summarize.run(job, scores=[tmp_path / "scores"], **paths)
    assert "oracle" not in paths["summary"].read_text()
    with pytest.raises(InputError, match="No estimand of s scores what knows returns"):
        summarize.run(job | {"oracles": []}, scores=[tmp_path / "scores"], **paths)
