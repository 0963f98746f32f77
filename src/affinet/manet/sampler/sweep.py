"""The sampler's skeleton, for any K, with or without covariates, exact or published.

The four samplers differ only in the type that holds the parents' parameters. numba compiles
the skeleton once for each type in use, with that type's two steps.
"""

import numpy as np

from affinet._numerics.compilation import kernel, step_by_type
from affinet.manet.sampler.allocation import (
    Allocation,
    Heirs,
    Tally,
    apply_bayes_rule,
    draw_heirs,
    draw_weights,
    score_group,
    update_tally,
)
from affinet.manet.sampler.attendance import (
    Conjugate,
    Slice,
    draw_conjugate,
    slice_sample,
    tabulate_probabilities,
)
from affinet.manet.sampler.grouping import Outcomes
from affinet.manet.sampler.hamiltonian import hamiltonian_step
from affinet.manet.sampler.latent_normals import LatentNormals, draw_regressions
from affinet.manet.sampler.leapfrog import Hamiltonian
from affinet.manet.sampler.ledger import Ledger, add_actors, keep_draw, relabel
from affinet.manet.sampler.regression import tabulate_probits
from affinet.manet.sampler.trade import alternate, trade_weight

Sampler = Slice | Conjugate | Hamiltonian | LatentNormals


_tabulate_chances = step_by_type(
    {
        Slice: tabulate_probabilities,
        Conjugate: tabulate_probabilities,
        Hamiltonian: tabulate_probits,
        LatentNormals: tabulate_probits,
    }
)
_update_parents = step_by_type(
    {
        Slice: slice_sample,
        Conjugate: draw_conjugate,
        Hamiltonian: hamiltonian_step,
        LatentNormals: draw_regressions,
    }
)


@kernel
def run_sweeps(
    outcomes: Outcomes,
    heirs: Heirs,
    allocation: Allocation,
    tally: Tally,
    sampler: Sampler,
    ledger: Ledger,
    streams: np.ndarray,
    rng: np.random.Generator,
    sweeps: tuple[int, int, int, int, int],
    exact: bool,
    alternations: int,
    power: float,
) -> float:
    """Run sweeps, given as (first, stop, held, burn-in, thinning), with the likelihood to a power.

    Sweeps before ``held`` keep the allocations that they were given, and fit the rest to them.
    The exact samplers return log f(y | z*, θ) at the last state, which tempering needs.
    """
    first, stop, held, burn_in, thin = sweeps
    log_likelihood = np.nan
    for sweep in range(first, stop):
        for group in range(len(outcomes.group_starts) - 1):
            _tabulate_chances(sampler, group, heirs, allocation.log_chances)
            score_group(outcomes, group, allocation)
        apply_bayes_rule(outcomes, allocation, power)

        # Here the heir probabilities and likelihoods still belong to the current parameters.
        if sweep >= burn_in and power == 1:
            relabel(heirs, allocation, ledger)
            add_actors(allocation, ledger)
            draw, skipped = divmod(sweep - burn_in, thin)
            if skipped == 0 and draw < len(ledger.weights):
                keep_draw(heirs, allocation.weights, sampler, ledger, draw)

        if exact:
            trade_weight(outcomes, heirs, allocation, rng)
        if sweep >= held:
            draw_heirs(allocation, streams)
            for _ in range(alternations):
                alternate(outcomes, heirs, allocation, streams, rng)
        update_tally(outcomes, allocation, tally)
        draw_weights(outcomes, heirs, allocation, rng)
        tuning = sweep if sweep < burn_in else -1
        log_likelihood = _update_parents(
            sampler, heirs, tally, allocation.log_chances, power, tuning, rng
        )
    return log_likelihood
