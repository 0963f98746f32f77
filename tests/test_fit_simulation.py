"""Data simulated from a fit average to what dense formulas expect of it."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtr

import affinet

FITS = Path(__file__).parent / "saved_fits" / "format-1"
REPLICATES = 600


def assert_averages_to(draws, expected):
    error = np.std(draws, axis=0) / np.sqrt(len(draws))
    assert np.all(abs(np.mean(draws, axis=0) - expected) <= 4 * error)


@pytest.mark.parametrize("kind", ["manet", "manet_no_overlap", "manet_actor_covariates"])
def test_attendance_follows_the_posterior_predictive(kind):
    fit = affinet.load(FITS / f"{kind}.zip")
    n_actors, n_events = fit.data.values.shape
    if fit.coefficient_names:
        intercepts, slopes = np.split(fit.draws["coefficients"], [n_events], axis=-1)
        effects = slopes @ fit.data.actor_covariates.values.T
        chances = ndtr(effects[..., None] + intercepts[..., None, :])
    else:
        chances = fit.draws["attendance"][..., None, :].repeat(n_actors, axis=-2)
    of_heirs = np.stack([chances[:, :, 0], chances[:, :, 1], chances.min(axis=2)], axis=2)
    expected = np.einsum("cdh,cdhij->cdij", fit.draws["weights"][..., 1:], of_heirs).mean((0, 1))
    seen = fit.data.values >= 0
    draws = [fit.simulate(seed).attendance.to_numpy()[seen] for seed in range(REPLICATES)]
    assert_averages_to(draws, expected[seen])


def test_blocks_follow_the_affiliations_and_ties_follow_the_blocks():
    fit = affinet.load(FITS / "three_levels.zip")
    data = [fit.simulate(seed) for seed in range(REPLICATES // 3)]
    for number, level in enumerate(fit.levels):
        block_errors, tie_errors = [], []
        for new in data:
            blocks = new.blocks[number]
            chances = np.tile(level.proportions, (len(blocks), 1))
            if number < 2:
                links = fit.affiliations[number].toarray()
                chances = links @ level.mixing.to_numpy()[:, new.blocks[number + 1]].T
                chances[links.sum(axis=1) == 0] = level.group_shares["unaffiliated"]
            block_errors.append((np.eye(2)[blocks] - chances).T @ chances)
            errors = new.complete[number] - level.connectivity.to_numpy()[np.ix_(blocks, blocks)]
            np.fill_diagonal(errors, 0)
            tie_errors.append(np.eye(2)[blocks].T @ errors @ np.eye(2)[blocks])
        # An estimate of 0 or 1 is held a trace inside its bounds.
        assert_averages_to(np.round(block_errors, 4), 0)
        assert_averages_to(np.round(tie_errors, 4), 0)
