"""The posterior chance of attending, given all that an actor was seen to do."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from affinet.manet.draws import spaced_draws
from affinet.manet.model import Parameters

if TYPE_CHECKING:
    from affinet.manet.result import ManetFit

# Large data get fewer draws, and need fewer: their posterior is narrow.
_FEWEST_DRAWS, _MOST_DRAWS, _WORK = 20, 200, 10**8
# An actor's least likely heirs are skipped, up to this much probability in all.
_NEGLIGIBLE = 1e-3
_BATCH = 2**18
_LOG_ZERO = -700.0


def predictions(fit: "ManetFit", actors: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of these actors, each with its actors × events chances."""
    n_events = len(fit.data.events)
    likely = _likely_heirs(fit)
    count = int(np.clip(_WORK // (np.count_nonzero(likely) * n_events), _FEWEST_DRAWS, _MOST_DRAWS))
    draws = list(spaced_draws(fit.draws, count))
    size = max(1, _BATCH // n_events)
    for batch in (actors[start : start + size] for start in range(0, len(actors), size)):
        evidence = Evidence(fit, batch)
        yield batch, sum(map(evidence.chances, map(fit._parameters_at, draws)), np.zeros(1)) / count


def _likely_heirs(fit: "ManetFit", actors: np.ndarray | slice = slice(None)) -> np.ndarray:
    return fit.mean_allocations[actors] > _NEGLIGIBLE / 2**fit.n_clusters


class Evidence:
    """What some actors were seen to do, and what that says of their heirs at given parameters."""

    def __init__(self, fit: "ManetFit", actors: np.ndarray) -> None:
        self.actors, self.likely = actors, _likely_heirs(fit, actors)
        outcomes = fit.data.values[actors]
        self.attended, self.absent = (outcomes == 1).astype(float), (outcomes == 0).astype(float)

    def chances(self, known: Parameters) -> np.ndarray:
        """Σ over heirs of P(heir | the actor's attendance) · π*, as a running weighted mean."""
        chances, log_total = np.zeros(self.attended.shape), np.full(len(self.actors), -np.inf)
        for rows, log_joint, log_chances in self._heirs(known):
            log_total[rows] = np.logaddexp(log_total[rows], log_joint)
            share = np.exp(log_joint - log_total[rows])
            chances[rows] += share[:, None] * (np.exp(log_chances) - chances[rows])
        return chances

    def replicate(self, known: Parameters, rng: np.random.Generator) -> np.ndarray:
        """New attendance, with each heir drawn by Bayes' rule, through the Gumbel-max trick."""
        chances, highest = np.zeros(self.attended.shape), np.full(len(self.actors), -np.inf)
        for rows, log_joint, log_chances in self._heirs(known):
            scores = log_joint + rng.gumbel(size=len(rows))
            chances[rows] = np.where(
                (scores > highest[rows])[:, None], np.exp(log_chances), chances[rows]
            )
            highest[rows] = np.maximum(highest[rows], scores)
        return rng.random(chances.shape) < chances

    def _heirs(self, known: Parameters) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each heir: the actors who may be in it, log P(heir, their attendance), and log π*."""
        for heir in np.flatnonzero(self.likely.any(axis=0)).tolist():
            rows = np.flatnonzero(self.likely[:, heir])
            with np.errstate(divide="ignore"):
                logs = np.maximum(known.log_probabilities(heir, self.actors[rows]), _LOG_ZERO)
                log_weight = max(np.log(known.weights[heir]), _LOG_ZERO)
            log_seen = np.vecdot(self.attended[rows], logs[0]) + np.vecdot(
                self.absent[rows], logs[1]
            )
            yield rows, log_weight + log_seen, logs[0]
