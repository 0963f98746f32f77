"""Estimands of block models. The levels are those for which the truth has ``blocks_<level>``."""

from collections.abc import Iterator

import numpy as np

from affinet.metrics import ari, auc, block_order
from affinet.study.estimands import parameter_measures
from affinet.study.functions import Arrays
from affinet.study.multilevel import LEVELS

TEST_LEVEL = 0.05


def blocks(truth: Arrays, estimates: Arrays) -> dict[str, float]:
    """Each level's ARI, its number of blocks, and whether that number is right."""
    measures: dict[str, float] = {}
    for level in _levels(truth, estimates):
        selected = _n_blocks(estimates, level)
        measures[f"ari_{level}"] = ari(truth[f"blocks_{level}"], estimates[f"blocks_{level}"])
        measures[f"n_blocks_{level}"] = selected
        measures[f"right_count_{level}"] = selected == _n_blocks(truth, level)
    return measures


def block_parameters(truth: Arrays, estimates: Arrays) -> dict[str, float]:
    """α where its level's block count is right, γ where both are, and whether all counts are."""
    levels = [level for level in _levels(truth, estimates) if f"connectivity_{level}" in estimates]
    measures: dict[str, float] = {}
    orders = {}
    for level in levels:
        key, count = f"connectivity_{level}", _n_blocks(truth, level)
        if _n_blocks(estimates, level) != count:
            continue
        true_rows, rows = _rows(truth, level), _rows(estimates, level)
        if true_rows is not None and rows is not None:
            orders[level] = order = block_order(true_rows, rows, count)
            # Without direction, the upper triangle has each parameter once.
            directed = truth.get("directed", False) or (truth[key] != truth[key].T).any()
            cells = [(q, r) for q in range(count) for r in range(0 if directed else q, count)]
            measures |= _cell_measures(f"alpha_{level}", truth, estimates, key, cells, order, order)
    if levels:
        measures["right_counts"] = all(
            _n_blocks(estimates, level) == _n_blocks(truth, level) for level in levels
        )
    if "mixing" in estimates and orders.keys() == set(LEVELS):
        cells = list(np.ndindex(truth["mixing"].shape))
        lower, upper = (orders[level] for level in LEVELS)
        measures |= _cell_measures("gamma", truth, estimates, "mixing", cells, lower, upper)
    return measures


def independence(truth: Arrays, estimates: Arrays) -> dict[str, float]:
    """The criterion's verdict, and whether the permutation test rejects at 5%."""
    measures = {}
    if "interdependent" in estimates:
        measures["interdependent"] = estimates["interdependent"]
    if "p_value" in estimates:
        measures["rejected"] = estimates["p_value"] <= TEST_LEVEL
    return measures


def whole_answer(truth: Arrays, estimates: Arrays) -> dict[str, bool]:
    """Whether every block count is right, and the criterion finds the levels interdependent."""
    levels = list(_levels(truth, estimates))
    if "interdependent" not in estimates or not levels:
        return {}
    right = all(_n_blocks(estimates, level) == _n_blocks(truth, level) for level in levels)
    return {"whole_answer": right and bool(estimates["interdependent"])}


def hidden_ties(truth: Arrays, estimates: Arrays) -> dict[str, float]:
    """The AUC over the hidden dyads, if they hold both a tie and a non-tie."""
    if "hidden_ties" not in estimates or len(np.unique(truth["hidden_ties"])) < 2:
        return {}
    return {"auc": auc(truth["hidden_ties"], estimates["hidden_ties"])}


def _levels(truth: Arrays, estimates: Arrays) -> Iterator[str]:
    for key in truth:
        if key.startswith("blocks_") and key in estimates:
            yield key.removeprefix("blocks_")


def _n_blocks(arrays: Arrays, level: str) -> int:
    if f"connectivity_{level}" in arrays:
        return len(arrays[f"connectivity_{level}"])
    return len(np.unique(arrays[f"blocks_{level}"]))


def _rows(arrays: Arrays, level: str) -> np.ndarray | None:
    """Each node's row of α, or None where an empty block leaves that open."""
    found, rows = np.unique(arrays[f"blocks_{level}"], return_inverse=True)
    count, used = _n_blocks(arrays, level), set(found.tolist())
    if f"labels_{level}" in arrays:
        labels = arrays[f"labels_{level}"].tolist()
        if len(set(labels)) != count or len(labels) != count or not used <= set(labels):
            raise ValueError(
                f"labels_{level} must name each of the {count} rows of connectivity_{level} "
                f"once, and hold every label in blocks_{level}"
            )
        return np.array([labels.index(label) for label in found.tolist()])[rows]
    if len(found) > count:
        raise ValueError(
            f"blocks_{level} has {len(found)} labels, but connectivity_{level} has {count} rows"
        )
    if len(found) == count:
        return rows
    starts = [start for start in (0, 1) if used <= set(range(start, start + count))]
    return found.astype(int)[rows] - starts[0] if len(starts) == 1 else None


def _cell_measures(
    symbol: str,
    truth: Arrays,
    estimates: Arrays,
    key: str,
    cells: list[tuple[int, int]],
    row_order: np.ndarray,
    column_order: np.ndarray,
) -> dict[str, float]:
    if estimates[key].shape != truth[key].shape:
        raise ValueError(f"{key} must have shape {truth[key].shape}, not {estimates[key].shape}")
    rows, columns = np.array(cells).T
    names = [f"{symbol}_{row}_{column}" for row, column in cells]
    aligned = row_order[rows], column_order[columns]
    return parameter_measures(names, truth[key][rows, columns], estimates, key, aligned)
