import pytest

import affinet
from tests.manet.convergence import CASES, default_fit, read


@pytest.mark.parametrize("case", CASES, ids=str)
def test_default_settings_converge(shared, case):
    assert default_fit(shared / "data", *case, seed=0).converged


def test_dic_finds_the_three_genres_of_concerts(shared):
    fit = affinet.fit_manet(read(shared / "data", "concerts"), range(1, 5), iterations=2_000)
    truth = read(shared / "data", "concerts", "true_memberships") @ [1, 2, 4]
    assert fit.n_clusters == 3
    assert affinet.ari(truth.to_numpy(), fit.heirs.to_numpy()) >= 0.82


def test_noordin_is_tempered_and_has_the_heir_sizes_that_r_finds(shared):
    fit = affinet.fit_manet(
        read(shared / "data", "noordin"), priors=affinet.Priors(), iterations=2_000
    )
    assert fit.settings["tempering"]
    assert fit.heirs.value_counts().sort_index().tolist() == [5, 6, 2, 66]
