"""How long chains run when no length is given: until they converge, or up to a cap."""

from collections.abc import Sequence

import numpy as np

from affinet.manet.diagnostics import diagnose_until_failure, flat_draws, shortfall
from affinet.manet.sampler.chain import Chain
from affinet.manet.sampler.crew import Crew
from affinet.manet.sampler.stage import Posterior, Stage, choose_thin, storable_iterations
from affinet.manet.settings import ManetSettings

# Iterations of each chain: as many as four chains make in these seconds, within these bounds.
_FIRST_CHECK = 1.0, 400, 2_000
_CAP = 25.0, 5_000, 100_000
# More draws than this, for each chain, would only slow the diagnostics.
_MOST_DRAWS = 6_000
_LEAST_GROWTH, _MOST_GROWTH = 1.3, 2.0
# Chains that need this many times their length may not have forgotten their start.
_FAR_SHORT = 10


def _affordable(iteration_seconds: float, seconds: float, fewest: int, most: int) -> int:
    return int(np.clip(round(seconds / (4 * iteration_seconds), -2), fewest, most))


def first_length(iteration_seconds: float) -> int:
    """The iterations after burn-in at which convergence is first checked."""
    return _affordable(iteration_seconds, *_FIRST_CHECK)


def run_until_converged(
    chains: Sequence[Chain], crew: Crew, reference: np.ndarray, settings: ManetSettings
) -> tuple[Posterior, list[Posterior]]:
    """The posterior in the highest mode, and in those that some chains strayed to."""
    target, seconds = chains[0].target, chains[0].iteration_seconds
    length = first_length(seconds)
    burn_in = length // 2 if settings.burn_in is None else settings.burn_in
    cap = max(_affordable(seconds, *_CAP), 2 * burn_in)
    if settings.thin:
        cap = min(cap, burn_in + storable_iterations(target, len(chains), settings.thin))
    crew.to_come = len(chains) * (burn_in + length)
    stage = Stage(chains, crew, burn_in, reference)
    strays: list[Posterior] = []
    while True:
        length = min(length, cap - burn_in)
        stage.extend(length, settings.thin or _next_thin(stage, length))
        main, *others = stage.by_mode()
        posterior = stage.posterior(main)
        draws = flat_draws(posterior.draws, settings.overlap)
        diagnostics, lacking = diagnose_until_failure(draws, len(chains))
        converged = not others and lacking is None
        if converged or burn_in + length == cap:
            posterior.diagnostics = diagnostics
            posterior.run = stage.describe(burn_in, capped=not converged)
            return posterior, [stage.posterior(group) for group in others] + strays

        factor = _FAR_SHORT if others or lacking is None else shortfall(lacking, len(chains))
        if factor >= _FAR_SHORT and 2 * (burn_in + 1.5 * length) <= cap:
            # All so far becomes burn-in, and any strays rejoin the rest.
            strays = [stage.posterior(group) for group in others] + strays
            for at in set(range(len(chains))) - set(main):
                chains[at].move_to(chains[main[0]].position())
            stage = Stage(chains, crew, length // 2, chains[main[0]].memberships())
            burn_in += length + length // 2
        crew.to_come = len(chains) * round(min(factor * length, cap - burn_in) - stage.length)
        length = round(length * np.clip(factor, _LEAST_GROWTH, _MOST_GROWTH))


def _next_thin(stage: Stage, length: int) -> int:
    """Thinning doubles, so that it can drop every other draw of those kept so far."""
    needed = max(choose_thin(stage.target, len(stage.chains), length), length / _MOST_DRAWS)
    thin = stage.thin
    while thin < needed:
        thin *= 2
    return thin
