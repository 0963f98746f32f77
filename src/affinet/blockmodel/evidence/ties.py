"""The marginal likelihood of one network's ties, given its block statistics.

The connectivity has a prior of three forms. In the first, all cells scatter about the network's
density, with a concentration that is learnt. In the second, cells within blocks and cells between
them each have a mean of their own. The third is the nested prior of `merging`.
"""

import math
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel, routine, step
from affinet.blockmodel.families import (
    NEGLIGIBLE,
    NORMAL,
    POISSON,
    conjugate,
    estimate,
    likelihood,
    log_normalizer,
    placement,
)
from affinet.blockmodel.graph import EXPOSURE, TOTAL, Graph
from affinet.blockmodel.hierarchy import Tree, agglomerate
from affinet.blockmodel.merging import Rule
from affinet.blockmodel.tally import Smoothing, Tally, cell

CONCENTRATIONS = 4.0 ** np.arange(-1, 6)
LOG_FORMS = math.log(3)
# The nested form needs a few blocks to nest, and the others cost too much for very many.
FEWEST_NESTED, MOST_FLAT = 4, 128


class TieEvidence(NamedTuple):
    """``tree`` is the nested form's, if that form won."""

    value: float
    tree: Tree | None


def tie_evidence(
    graph: Graph, tally: Tally, layer: int, density: float, learnt: Smoothing
) -> TieEvidence:
    """Also writes the likeliest flat prior into ``learnt``."""
    flat, placed, common, fewest, *values = _parts(graph, tally, layer, density, learnt.cells)
    if fewest < FEWEST_NESTED:
        return TieEvidence(flat + common, None)
    tree = agglomerate(graph, tally, Rule(layer, True, *values))
    nested = placed + tree.log_prior - LOG_FORMS
    return TieEvidence(max(flat, nested) + common, tree if nested > flat else None)


def nested_rule(graph: Graph, tally: Tally, layer: int) -> Rule:
    """With the likeliest prior for the ties' values, if they have any."""
    for number, side in enumerate(graph.sides.tolist()):
        if side[:2] == (layer, NORMAL):
            return Rule(layer, True, *_values(graph, tally, number)[1:])
    return Rule(layer, True)


@kernel
def _parts(
    graph: Graph, tally: Tally, layer: int, density: float, learnt: np.ndarray
) -> tuple[float, float, float, int, float, float]:
    flat, placed, common, blocks, precision, concentration = -math.inf, 0.0, 0.0, 0, 1.0, 1.0
    for number in range(len(graph.sides)):
        side, cells = graph.sides[number], tally.cells[number]
        if side.layer != layer:
            continue
        rows, columns = tally.n_blocks[side.own], tally.n_blocks[side.other]
        if side.leads and side.family == NORMAL:
            found, precision, concentration = _values(graph, tally, number)
            common += found
            learnt[number, 0, EXPOSURE] = learnt[number, 1, EXPOSURE] = concentration
        elif side.leads:
            blocks, ties = max(rows, columns), 0.0
            if blocks <= MOST_FLAT:
                flat = _flat_forms(graph, tally, number, density, learnt[number])
            for q in range(rows * (blocks >= FEWEST_NESTED)):
                for r in range(q * side.symmetric, columns):
                    total, exposure = cell(side, cells, q, r)
                    placed += placement(side.family, total, exposure)
                    ties += total
            # The flat forms draw the number of ties, so the nested one does too.
            placed += likelihood(POISSON, ties, 1.0) - placement(POISSON, ties, 1.0)
    return flat, placed, common, blocks, precision, concentration


@step
def log_add(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


@routine
def _marginal(family: int, total: float, exposure: float, mean: float) -> tuple[float, float]:
    """Of one cell under a wide prior: the log marginal likelihood, and the posterior mean."""
    a, b = conjugate(family, mean, 1.0)
    found = log_normalizer(family, a + total, b + exposure) - log_normalizer(family, a, b)
    return found, (a + total) / (b + exposure)


@step
def _flat_forms(
    graph: Graph, tally: Tally, number: int, density: float, learnt: np.ndarray
) -> float:
    side, cells = graph.sides[number], tally.cells[number]
    family, rows, columns = side.family, tally.n_blocks[side.own], tally.n_blocks[side.other]
    within = exposed_within = between = exposed_between = 0.0
    for q in range(rows):
        for r in range(q * side.symmetric, columns):
            total, exposure = cell(side, cells, q, r)
            if side.square and q == r:
                within, exposed_within = within + total, exposed_within + exposure
            else:
                between, exposed_between = between + total, exposed_between + exposure

    # The second form's two means cost what they would cost as cells, less the density's share.
    inside, inner_mean = _marginal(family, within, exposed_within, density)
    outside, outer_mean = _marginal(family, between, exposed_between, density)
    pooled, _ = _marginal(family, within + between, exposed_within + exposed_between, density)
    charge = inside - likelihood(family, within, exposed_within)
    charge += outside - likelihood(family, between, exposed_between)
    charge -= pooled - likelihood(family, within + between, exposed_within + exposed_between)

    found = best = -math.inf
    forms = 2 if side.square and rows > 1 else 1
    for form in range(forms):
        for concentration in CONCENTRATIONS:
            outer = conjugate(family, outer_mean if form else density, concentration)
            inner = conjugate(family, inner_mean if form else density, concentration)
            apart, own = log_normalizer(family, *outer), log_normalizer(family, *inner)
            value = min(charge, 0.0) * form
            for q in range(rows):
                for r in range(q * side.symmetric, columns):
                    total, exposure = cell(side, cells, q, r)
                    a, b = inner if side.square and q == r else outer
                    value += log_normalizer(family, a + max(total, 0.0), b + exposure)
                    value -= own if side.square and q == r else apart
            found = log_add(found, value)
            if value > best:
                best = value
                learnt[0, TOTAL], learnt[0, EXPOSURE] = outer
                learnt[1, TOTAL], learnt[1, EXPOSURE] = inner
    # Forms that these blocks cannot have leave their share to the others.
    forms += max(rows, columns) >= FEWEST_NESTED
    return found - math.log(len(CONCENTRATIONS) * forms)


@kernel
def _values(graph: Graph, tally: Tally, number: int) -> tuple[float, float, float]:
    """The log Bayes factor of locations by block against none, and the likeliest prior for them.

    Locations are N(0, σ² / concentration), and 1 / σ² is exponential with mean 1.
    """
    side, cells = graph.sides[number], tally.cells[number]
    found, best, precision, likeliest = math.log(len(CONCENTRATIONS)), -math.inf, 1.0, 1.0
    for concentration in CONCENTRATIONS:
        ties = explained = value = 0.0
        for q in range(tally.n_blocks[side.own]):
            for r in range(q * side.symmetric, tally.n_blocks[side.other]):
                total, exposure = cell(side, cells, q, r)
                if exposure > NEGLIGIBLE:
                    ties += exposure
                    explained += total * estimate(NORMAL, total, exposure + concentration)
                    value -= math.log1p(exposure / concentration) / 2
        shape, rate = 1 + ties / 2, 1 + (ties - explained) / 2
        value += log_normalizer(POISSON, shape, rate) + ties / 2
        found = log_add(found, value)
        if value > best:
            best, precision, likeliest = value, shape / rate, concentration
    return found - math.log(2 * len(CONCENTRATIONS)), precision, likeliest
