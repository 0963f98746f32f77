import itertools

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

import affinet
from affinet.blockmodel.independence import permutation_p_value
from tests.multilevel.calibration import decisions
from tests.multilevel.cases import paper_design


@pytest.mark.parametrize(
    "options", [{}, {"unaffiliated": 0.25}, {"multiple": 0.4}, {"epsilon": 1}], ids=str
)
def test_independent_levels_are_rarely_called_interdependent(options):
    verdicts, p_values = decisions(150, delta=1 / 3, **options)
    assert verdicts <= 0.06
    assert stats.binomtest(int((p_values <= 0.05).sum()), 150, 0.05, "greater").pvalue > 0.001
    assert stats.kstest(p_values, "uniform", alternative="greater").pvalue > 0.001


def test_dependence_is_detected():
    assert decisions(50, delta=0.7)[0] >= 0.96
    assert np.mean(decisions(150, delta=0.45)[1] <= 0.05) >= 0.55


def test_the_p_value_matches_enumeration_of_the_hosts():
    hosts = np.repeat(np.arange(6), [5, 1, 3, 2, 4, 1])
    lower = np.array([0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1, 1, 0, 1, 0])
    upper = np.array([0, 0, 0, 1, 1, 1])
    observed = mutual_info_score(lower, upper[hosts])
    exact = np.mean(
        [
            mutual_info_score(lower, np.array(order)[hosts]) >= observed - 1e-12
            for order in set(itertools.permutations(upper))
        ]
    )
    # Three unaffiliated members and an empty host must change nothing.
    affiliation = sparse.csr_array((np.ones(16), (np.arange(16), hosts)), shape=(19, 7))
    taus = np.eye(2)[[*lower, 1, 1, 1]], np.eye(2)[[*upper, 0]]
    rng = np.random.default_rng(0)
    p_values = [permutation_p_value(*taus, affiliation, rng) for _ in range(20)]
    assert np.mean(p_values) == pytest.approx(exact, abs=0.015)


def test_a_level_with_one_block_is_independent():
    data = paper_design(0, epsilon=0)
    fit = affinet.fit_multilevel(data.networks, data.affiliations)
    assert (fit.n_blocks, fit.interdependent, fit.p_value) == ((1, 3), False, 1)
    assert fit.icl == pytest.approx(fit.independent.icl)
