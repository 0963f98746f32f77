"""One replicate of the parametric bootstrap: new data, fitted at the same block counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from affinet.blockmodel.criteria import CRITERIA, Solution
from affinet.blockmodel.estimates import levels_of, sides_of
from affinet.blockmodel.intervals import Parameter
from affinet.blockmodel.level import Level
from affinet.blockmodel.node_blocks import NodeBlocks
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.replicas import simulate_like, simulate_two_mode
from affinet.blockmodel.search.analysis import Analysis, refit
from affinet.blockmodel.search.effort import Effort
from affinet.blockmodel.tie_model import TieModel
from affinet.data.validated import Hierarchy, TwoMode


class ChainReplicate:
    """Called with a generator, it gives the refit's matrices in the order of ``parameters``."""

    def __init__(
        self,
        levels: Sequence[Level],
        affiliations: tuple[sparse.csr_array, ...],
        parameters: Sequence[Parameter],
        criterion: str,
    ) -> None:
        self.affiliations, self.parameters, self.criterion = affiliations, parameters, criterion
        self.levels = list(levels)
        for each in parameters:
            changed: dict = {f"{each.name}_matrix": each.off_the_boundary()}
            self.levels[each.level] = replace(self.levels[each.level], **changed)

    def __call__(self, rng: np.random.Generator) -> list[np.ndarray]:
        data = simulate_like(self.levels, self.affiliations, rng, redraw_respondents=True)
        corrections = [level.degree_corrected for level in self.levels]
        hierarchy = Hierarchy(data.networks, self.affiliations)
        new = levels_of(
            _fitted(hierarchy, self.levels, data.blocks, corrections, self.criterion, rng)
        )
        orders = list(map(_matched, data.blocks, new))
        return [
            getattr(new[each.level], f"{each.name}_matrix")[
                np.ix_(orders[each.level], orders[each.level + (each.name == "mixing")])
            ]
            for each in self.parameters
        ]


class TwoModeReplicate:
    def __init__(
        self, model: TieModel, sides: Sequence[NodeBlocks], rates: Parameter, criterion: str
    ) -> None:
        self.model = replace(model, connectivity=rates.off_the_boundary())
        self.sides, self.criterion = sides, criterion

    def __call__(self, rng: np.random.Generator) -> list[np.ndarray]:
        data = simulate_two_mode(self.model, self.sides, rng, keep_blocks=False)
        corrections = [self.model.propensities is not None]
        solution = _fitted(data.network, self.sides, data.blocks, corrections, self.criterion, rng)
        new = sides_of(solution)["levels"]
        return [new[0].connectivity_matrix[np.ix_(*map(_matched, data.blocks, new))]]


def _fitted(
    data: Hierarchy | TwoMode,
    levels: Sequence[NodeBlocks],
    drawn: Sequence[np.ndarray],
    corrections: Sequence[bool],
    criterion: str,
    rng: np.random.Generator,
) -> Solution:
    """ICL and BIC search afresh. The evidence's search is too slow for that, so VEM settles."""
    counts = [level.n_blocks for level in levels]
    if criterion == "evidence":
        start = Partition.join(list(map(Partition.of, drawn, counts)))
        return refit(data, corrections, start, Effort(CRITERIA["bic"], rng))
    allowed = [range(count, count + 1) for count in counts]
    analysis = Analysis(data, allowed, corrections, [], Effort(CRITERIA[criterion], rng))
    return analysis.join(range(len(corrections))).solution


def _matched(drawn: np.ndarray, new: NodeBlocks) -> np.ndarray:
    """Which refitted block each drawn one became."""
    members = sparse.eye_array(new.n_blocks, format="csr")[drawn]
    return linear_sum_assignment((members.T @ new.memberships).toarray(), maximize=True)[1]
