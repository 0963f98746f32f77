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
    likely = fit.mean_allocations > _NEGLIGIBLE / 2**fit.n_clusters
    count = int(np.clip(_WORK // (np.count_nonzero(likely) * n_events), _FEWEST_DRAWS, _MOST_DRAWS))
    draws = list(spaced_draws(fit.draws, count))
    size = max(1, _BATCH // n_events)
    for batch in (actors[start : start + size] for start in range(0, len(actors), size)):
        attended, absent = (np.asarray(fit.data.values[batch] == value, float) for value in (1, 0))
        total = np.zeros(attended.shape)
        for known in map(fit._parameters_at, draws):
            total += _chances(known, batch, likely[batch], attended, absent)
        yield batch, total / count


def _chances(
    known: Parameters,
    actors: np.ndarray,
    likely: np.ndarray,
    attended: np.ndarray,
    absent: np.ndarray,
) -> np.ndarray:
    """Σ over heirs of P(heir | the actor's attendance) · π*, as a running weighted mean."""
    chances, log_total = np.zeros(attended.shape), np.full(len(actors), -np.inf)
    for heir in np.flatnonzero(likely.any(axis=0)).tolist():
        rows = np.flatnonzero(likely[:, heir])
        with np.errstate(divide="ignore"):
            log_yes, log_no = np.maximum(known.log_probabilities(heir, actors[rows]), _LOG_ZERO)
            log_joint = np.full(len(rows), max(np.log(known.weights[heir]), _LOG_ZERO))
        log_joint += np.vecdot(attended[rows], log_yes) + np.vecdot(absent[rows], log_no)
        log_total[rows] = np.logaddexp(log_total[rows], log_joint)
        share = np.exp(log_joint - log_total[rows])
        chances[rows] += share[:, None] * (np.exp(log_yes) - chances[rows])
    return chances
