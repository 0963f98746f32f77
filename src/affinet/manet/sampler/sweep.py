"""The sampler's skeleton, for any K, with or without covariates, exact or published.

The four samplers differ only in the type that holds the parents' parameters. numba compiles
the skeleton once for each type in use, with that type's two steps.
"""

from typing import Any

import numpy as np
from numba.extending import overload

from affinet._numerics.compilation import kernel
from affinet.manet.sampler.allocation import (
    Allocation,
    Heirs,
    Tally,
    apply_bayes_rule,
    draw_heirs,
    draw_weights,
    inherit,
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
from affinet.manet.sampler.cells import Cells
from affinet.manet.sampler.hamiltonian import Hamiltonian, hamiltonian_step
from affinet.manet.sampler.latent_normals import LatentNormals, draw_regressions
from affinet.manet.sampler.record import Record, add_actors, keep_draw, relabel
from affinet.manet.sampler.regression import tabulate_probits
from affinet.manet.sampler.trade import trade_weight

Parents = Slice | Conjugate | Hamiltonian | LatentNormals


def _by_type_of_parents(steps: dict[type, Any]) -> Any:
    """A step that is chosen while compiling, by the type of its first argument."""

    def chosen(*arguments: Any) -> None:
        raise NotImplementedError("This step exists only in compiled code.")

    options: Any = {"error_model": "numpy", "_nrt": False, "forceinline": True}

    @overload(chosen, strict=False, jit_options=options)
    def choose(*arguments: Any) -> Any:
        return steps[arguments[0].instance_class].py_func

    return chosen


_tabulate_parents = _by_type_of_parents(
    {
        Slice: tabulate_probabilities,
        Conjugate: tabulate_probabilities,
        Hamiltonian: tabulate_probits,
        LatentNormals: tabulate_probits,
    }
)
_update_parents = _by_type_of_parents(
    {
        Slice: slice_sample,
        Conjugate: draw_conjugate,
        Hamiltonian: hamiltonian_step,
        LatentNormals: draw_regressions,
    }
)


@kernel
def run_sweeps(
    cells: Cells,
    heirs: Heirs,
    allocation: Allocation,
    tally: Tally,
    parents: Parents,
    record: Record,
    streams: np.ndarray,
    rng: np.random.Generator,
    sweeps: tuple[int, int, int, int],
    exact: bool,
    power: float,
) -> float:
    """Run sweeps, given as (first, stop, burn-in, thinning), with the likelihood to a power.

    The exact samplers return log f(y | z*, θ) at the last state, which tempering needs.
    """
    first, stop, burn_in, thin = sweeps
    log_likelihood = np.nan
    for sweep in range(first, stop):
        for group in range(len(cells.group_starts) - 1):
            _tabulate_parents(parents, group, heirs, allocation.log_chances)
            inherit(heirs, allocation.log_chances)
            score_group(cells, group, allocation)
        apply_bayes_rule(cells, allocation, power)

        # Here the heir probabilities and likelihoods still belong to the current parameters.
        if sweep >= burn_in and power == 1:
            relabel(heirs, allocation, record)
            add_actors(allocation, record)
            draw, skipped = divmod(sweep - burn_in, thin)
            if skipped == 0 and draw < len(record.weights):
                keep_draw(heirs, allocation.weights, parents.values, record, draw)

        if exact:
            trade_weight(cells, heirs, allocation, rng)
        draw_heirs(allocation, streams)
        update_tally(cells, allocation, tally)
        draw_weights(heirs, allocation, rng)
        tuning = sweep if sweep < burn_in else -1
        log_likelihood = _update_parents(
            parents, heirs, tally, allocation.log_chances, power, tuning, rng
        )
    return log_likelihood
