"""Running all chains of one fit: the search for a mode, a common start, then the draws."""

import math
from collections.abc import Sequence

import numpy as np

from affinet.manet.heirs import heir_parents
from affinet.manet.rivals import RivalMode
from affinet.manet.sampler.chain import Chain
from affinet.manet.sampler.crew import Crew, Report
from affinet.manet.sampler.modes import Mode, are_alike
from affinet.manet.sampler.search import FIRST_ROUND_SWEEPS, find_modes
from affinet.manet.sampler.stage import Posterior, Stage, check_room, choose_thin
from affinet.manet.sampler.stopping import first_length, run_until_converged
from affinet.manet.sampler.target import Target
from affinet.manet.sampler.tempering import has_nested_parents
from affinet.manet.settings import ManetSettings

# Chains settle into a mode for this long. That tunes them, in case there is no burn-in to do it.
_SETTLING = 100
_SLOWEST_SWEEP_TO_TEMPER = 12e-6
_MOST_RIVALS, _RIVAL_ITERATIONS = 3, 400


def sample(
    target: Target, settings: ManetSettings, threads: int, rng: np.random.Generator, report: Report
) -> Posterior:
    """The posterior in the highest mode that can be found, with that mode's rivals."""
    iterations, burn_in, thin = settings.iterations, settings.burn_in or 0, settings.thin or 1
    if iterations:
        thin = settings.thin or choose_thin(target, settings.chains, iterations - burn_in)
        check_room(target, settings.chains, iterations - burn_in, thin)
    chains = [Chain(target, own) for own in rng.spawn(settings.chains)]
    crew, expected = Crew(threads, report), iterations or 2 * first_length(target.sweep_seconds)
    crew.to_come = len(chains) * (FIRST_ROUND_SWEEPS + _SETTLING + expected)

    # A short run is not made to wait for a longer search.
    best, *rivals = find_modes(chains, crew, len(chains) * (iterations or math.inf))
    reference = _settle(chains, crew, best)
    tempered = _needs_tempering(chains) if settings.tempering is None else settings.tempering
    if tempered:
        _temper(chains, crew)
    if iterations:
        stage = Stage(chains, crew, burn_in, reference)
        stage.extend(iterations - burn_in, thin)
        posterior, *others = map(stage.posterior, stage.by_mode())
        posterior.run = stage.describe(burn_in, capped=False)
    else:
        posterior, others = run_until_converged(chains, crew, reference, settings)

    length = min(_RIVAL_ITERATIONS, expected // 2 + 1)
    others += [_visit(mode, Chain(target, rng), crew, length) for mode in rivals]
    posterior.rivals = _rivals(posterior, others)
    report(0, 0)
    return posterior


def _settle(chains: Sequence[Chain], crew: Crew, mode: Mode) -> np.ndarray:
    """Returns the memberships of the highest chain, to which all match their labels."""
    for chain in chains:
        chain.move_to(mode.position)
        chain.begin(burn_in=_SETTLING // 2)
    crew.advance(chains, _SETTLING)
    return max(chains, key=Chain.mean_log_likelihood).memberships()


def _temper(chains: Sequence[Chain], crew: Crew) -> None:
    for chain in chains:
        chain.temper()
        chain.begin(burn_in=_SETTLING)
    crew.advance(chains, _SETTLING)


def _needs_tempering(chains: Sequence[Chain]) -> bool:
    """Whether the clusters are nested, in a fit that is small enough to take much longer."""
    target = chains[0].target
    if target.sampler != "exact" or target.sweep_seconds > _SLOWEST_SWEEP_TO_TEMPER:
        return False
    sizes = (chain.mean(chain.ledger.probabilities).sum(axis=1) for chain in chains)
    return any(has_nested_parents(target.heirs, own) for own in sizes)


def _visit(mode: Mode, chain: Chain, crew: Crew, iterations: int) -> Posterior:
    """One short run in a rival mode, to describe it."""
    stage = Stage([chain], crew, 0, _settle([chain], crew, mode))
    stage.extend(iterations, choose_thin(chain.target, 1, iterations))
    return stage.posterior([0])


def _rivals(main: Posterior, others: list[Posterior]) -> tuple[RivalMode, ...]:
    """The highest of the others that differ from the main posterior, and from each other."""
    held = heir_parents(main.heir_probabilities.shape[1].bit_length() - 1)
    seen: list[np.ndarray] = []
    rivals = []
    for other in [main, *sorted(others, key=lambda other: -other.height)] if others else ():
        memberships = np.einsum("ih,hk->ki", other.heir_probabilities, held)
        if seen and not any(are_alike(memberships, earlier) for earlier in seen):
            means = {name: draws.mean(axis=(0, 1)) for name, draws in other.draws.items()}
            found = len(other.draws["weights"]), other.height - main.height, other.dic
            rivals.append(RivalMode(*found, other.heir_probabilities, means))
        seen.append(memberships)
    return tuple(rivals[:_MOST_RIVALS])
