"""The most probable blocks given the true parameters: what no method can beat on average."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from affinet._numerics.compilation import kernel
from affinet.study.functions import Arrays
from affinet.study.multilevel import LEVELS
from affinet.study.multilevel.generators import two_levels

_BURN_IN, _SWEEPS = 30, 150

# Pairs of nodes; where their rows and columns start among all nodes; and what a pair adds to the
# log-probability of its row's block, by that block and its column's.
Term = tuple[sparse.coo_array, tuple[int, int], np.ndarray]


def oracle(data: Arrays, rng: np.random.Generator, truth: Arrays) -> dict[str, Arrays]:
    """One set of estimates, ``oracle``. It is empty unless the data follow the slides' model."""
    estimates: Arrays = {}
    if truth.get("is_slides_model", False):
        for level, tau in zip(LEVELS, block_posterior(data, truth, rng), strict=True):
            estimates[f"blocks_{level}"] = tau.argmax(axis=1)
            estimates[f"connectivity_{level}"] = truth[f"connectivity_{level}"]
    return {"oracle": estimates}


def block_posterior(
    data: Arrays, truth: Arrays, rng: np.random.Generator, sweeps: int = _SWEEPS
) -> list[np.ndarray]:
    """Each level's τ, by Gibbs sampling.

    The chain starts at the true blocks. They are a draw from this very posterior, so they only
    settle which of its relabellings it explores.
    """
    blocks = [np.asarray(truth[f"blocks_{level}"], np.int64) for level in LEVELS]
    firsts, family = (0, len(blocks[0])), np.asarray(data["family"]).item()
    terms: list[Term] = []
    every_dyad = []
    for level, first in zip(LEVELS, firsts, strict=True):
        alpha = np.asarray(truth[f"connectivity_{level}"], float)
        absent = -alpha if family == "poisson" else _log(1 - alpha)
        present = _log(alpha) - (0 if family == "poisson" else absent)
        terms += _tie_terms(data[level], bool(data["directed"]), first, present, absent)
        every_dyad.append(absent + absent.T if data["directed"] else absent)
    links, mixing = sparse.coo_array(data["affiliation"]), _log(truth["mixing"])
    terms += [(links, firsts, mixing), (links.T, firsts[::-1], mixing.T)]

    rows = np.concatenate([pairs.row + offsets[0] for pairs, offsets, _ in terms])
    order, nodes = np.argsort(rows), np.concatenate(blocks)
    totals = _gibbs(
        np.searchsorted(rows[order], np.arange(len(nodes) + 1)),
        np.concatenate([pairs.col.astype(int) + offsets[1] for pairs, offsets, _ in terms])[order],
        np.concatenate([pairs.data for pairs, _, _ in terms], dtype=float)[order],
        np.repeat(np.arange(len(terms)), [pairs.nnz for pairs, _, _ in terms])[order],
        np.array([potential for _, _, potential in terms]),
        np.array(every_dyad),
        np.repeat([0, 1], [len(level) for level in blocks]),
        nodes,
        sweeps,
        rng,
    )
    return np.split(totals / sweeps, firsts[1:])


def warm_up() -> None:
    """Compile the sampler."""
    rng = np.random.default_rng(0)
    block_posterior(*two_levels(rng, density=0.1, epsilon=1, delta=0.5), rng, sweeps=1)


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, 1e-30))


def _tie_terms(
    network: sparse.csr_array, directed: bool, first: int, present: np.ndarray, absent: np.ndarray
) -> Iterator[Term]:
    """Every dyad is first counted as having no tie. A tie or a hidden dyad corrects that."""
    entries = sparse.coo_array(network)
    hidden = np.isnan(entries.data)
    for chosen, potential in (~hidden, present), (hidden, -absent):
        values = np.nan_to_num(entries.data[chosen], nan=1)
        pairs = sparse.coo_array(
            (values, (entries.row[chosen], entries.col[chosen])), entries.shape
        )
        yield pairs, (first, first), potential
        if directed:
            yield pairs.T, (first, first), potential.T


@kernel
def _gibbs(
    starts: np.ndarray,
    partners: np.ndarray,
    values: np.ndarray,
    terms: np.ndarray,
    potentials: np.ndarray,
    every_dyad: np.ndarray,
    levels: np.ndarray,
    blocks: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The sums of each node's conditional probabilities. Blocks are equally likely a priori."""
    n_blocks = potentials.shape[1]
    sizes, chances = np.zeros((2, n_blocks)), np.zeros(n_blocks)
    totals = np.zeros((len(blocks), n_blocks))
    for node, level in enumerate(levels):
        sizes[level, blocks[node]] += 1
    for sweep in range(_BURN_IN + sweeps):
        for node, level in enumerate(levels):
            sizes[level, blocks[node]] -= 1
            best, total = -np.inf, 0.0
            for q in range(n_blocks):
                score = 0.0
                for r in range(n_blocks):
                    score += every_dyad[level, q, r] * sizes[level, r]
                for entry in range(starts[node], starts[node + 1]):
                    score += values[entry] * potentials[terms[entry], q, blocks[partners[entry]]]
                chances[q], best = score, max(best, score)
            for q in range(n_blocks):
                chances[q] = np.exp(chances[q] - best)
                total += chances[q]
            left = rng.random() * total
            for q in range(n_blocks):
                totals[node, q] += (sweep >= _BURN_IN) * chances[q] / total
                if left >= 0:
                    blocks[node], left = q, left - chances[q]
            sizes[level, blocks[node]] += 1
    return totals
