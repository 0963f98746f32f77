"""The defaults on data that the papers' model fails on, rival modes, and the stopping rule."""

import numpy as np
import pytest

import affinet
from affinet.errors import ConvergenceWarning
from affinet.manet.sampler import sampling, search, stopping
from tests.manet.designs import fit_simulated, paper_design, random_design, sparse_design

SHORT = {"iterations": 400, "chains": 2}


def ari(data, fit):
    return affinet.ari(data.heirs, fit.heirs.to_numpy())


def test_an_idle_event_covariate_leaves_the_clusters():
    rng = np.random.default_rng(0)
    chances = rng.permuted(np.tile([0.1, 0.9], (2, 15)), axis=1)
    data = affinet.simulate_manet(200, [0, 0.5, 0.5, 0], attendance=chances)
    options = SHORT | {"events": rng.normal(size=(30, 1)), "tempering": False}
    assert ari(data, affinet.fit_manet(data.attendance, **options)) == 1
    assert ari(data, affinet.fit_manet(data.attendance, **options, event_effects=False)) < 0.2


def test_the_learnt_prior_finds_that_data_are_sparse():
    data, options = sparse_design(0), SHORT | {"iterations": 2_000}
    learnt = fit_simulated(data, 4, **options)
    assert learnt.draws["attendance_prior"].mean(axis=(0, 1)) == pytest.approx([0.3, 6], rel=0.4)
    assert ari(data, learnt) > ari(data, fit_simulated(data, 4, priors=affinet.Priors(), **options))


def test_the_published_sampler_keeps_to_the_papers():
    fit = fit_simulated(paper_design(0), sampler="published", priors={"weights": 2}, **SHORT)
    assert list(fit.draws) == ["weights", "coefficients"]
    assert fit.settings["priors"] == vars(affinet.Priors(2))


def two_ways_to_split():
    """Four groups that two clusters can pair off in two ways, of equal likelihood."""
    first, second = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], 10, axis=1)
    return np.repeat(np.c_[first, 1 - first, second, 1 - second], 10, axis=1), first, second


def test_equal_modes_are_reported_apart():
    attendance, *splits = two_ways_to_split()
    fit = affinet.fit_manet(attendance, overlap=False, **SHORT)
    (rival,) = fit.rivals
    found = fit.mean_allocations, rival.mean_allocations
    agreement = [[affinet.ari(split, own.argmax(axis=1)) for split in splits] for own in found]
    assert np.array(agreement).round().tolist() in ([[1, 0], [0, 1]], [[0, 1], [1, 0]])
    assert fit.mean_allocations.max(axis=1).min() > 0.99
    assert rival.dic == pytest.approx(fit.dic, abs=10)


@pytest.mark.parametrize("iterations", [400, None])
def test_a_chain_in_another_mode_is_never_averaged_in(monkeypatch, iterations):
    attendance, *splits = two_ways_to_split()
    settle = sampling._settle

    def settle_apart(chains, crew, mode):
        reference = settle(chains, crew, mode)
        for chain, split in zip(chains, splits, strict=False):
            chain.move_to(mode.position._replace(heirs=1 + split))
        return reference

    monkeypatch.setattr(sampling, "_settle", settle_apart)
    monkeypatch.setattr(search, "_contenders", lambda modes, *_: modes[:1])
    fit = affinet.fit_manet(
        attendance, overlap=False, chains=2, iterations=iterations, tempering=False
    )
    assert fit.mean_allocations.max(axis=1).min() > 0.99
    assert len(fit.rivals) == 1
    if iterations:
        assert "1 of 2 chains ended in other modes" in fit.warning
    else:
        assert fit.converged


def test_the_search_finds_small_clusters_beside_large_ones():
    rng = np.random.default_rng(0)
    groups = np.repeat(range(4), [30, 30, 5, 5])
    chances = np.where(rng.random((4, 150)) < 0.5, 0.1, 0.9)
    attendance = rng.random((70, 150)) < chances[groups]
    for seed in range(3):
        fit = affinet.fit_manet(
            attendance, 4, overlap=False, **SHORT | {"iterations": 2000}, seed=seed
        )
        assert affinet.ari(groups, fit.heirs.to_numpy()) == 1


@pytest.mark.parametrize("covariates", [None, "continuous"])
def test_a_search_on_a_sample_of_actors_finds_the_same_mode(monkeypatch, covariates):
    data = random_design(0, 400, 30, 2, covariates)
    whole = fit_simulated(data, iterations=100, chains=1, tempering=False)
    monkeypatch.setattr(search, "_count_searched", lambda target: 120)
    sampled = fit_simulated(data, iterations=100, chains=1, tempering=False)
    assert sampled.dic != whole.dic
    assert affinet.ari(whole.heirs, sampled.heirs) > 0.9


@pytest.mark.filterwarnings("error")
def test_chains_run_on_until_they_converge_and_no_further(monkeypatch):
    monkeypatch.setattr(stopping, "_FIRST_CHECK", (0, 60, 60))
    monkeypatch.setattr(stopping, "_MOST_DRAWS", 600)
    fit = fit_simulated(random_design(0, 40, 6, 2), tempering=False)
    again = affinet.fit_manet(fit.data, **fit.settings)
    del vars(again)["_diagnostics"]
    assert fit.converged
    assert again.summary().equals(fit.summary())
    iterations, burn_in, thin, capped = fit.run.values()
    assert 90 < iterations < 100_000
    assert thin > 1
    assert not capped
    assert fit.draws["weights"].shape[1] == -(-(iterations - burn_in) // thin)
    np.testing.assert_allclose(fit.draws["weights"].sum(axis=2), 1)


def test_the_cap_warns(monkeypatch):
    monkeypatch.setattr(stopping, "_FIRST_CHECK", (0, 20, 20))
    monkeypatch.setattr(stopping, "_CAP", (0, 90, 90))
    with pytest.warns(ConvergenceWarning, match="set iterations above 90"):
        fit = fit_simulated(paper_design(0))
    assert fit.run["capped"]
    assert not fit.converged


def test_a_given_length_is_obeyed():
    fit = fit_simulated(paper_design(0), iterations=100)
    assert fit.run == {"iterations": 100, "burn_in": 40, "thin": 1, "capped": False}
    assert fit.draws["weights"].shape[:2] == (4, 60)
