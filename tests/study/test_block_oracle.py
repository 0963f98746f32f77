import itertools

import numpy as np
import pytest
from scipy import stats

from affinet import InputError
from affinet.study.multilevel import LEVELS
from affinet.study.multilevel.generators import named_design, two_levels
from affinet.study.multilevel.oracle import block_posterior, oracle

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


def test_the_oracle_refuses_data_whose_model_it_does_not_know():
    rng = np.random.default_rng(0)
    data, truth = two_levels(rng, **TINY, colleague_ties=0.5)
    with pytest.raises(InputError, match="colleague effects"):
        oracle(data, rng, truth)
