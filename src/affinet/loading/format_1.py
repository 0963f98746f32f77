"""From format 1, which mirrored the classes of release 0.1.0, to the records of format 2."""

import math
import zipfile
from typing import Any

import numpy as np

from affinet.io.storage import Reader, Record
from affinet.loading.format_1_p_values import permutation_p_value

_MODELS = {"ManetFit": "manet", "SBMFit": "sbm", "MultilevelFit": "multilevel"}
_PARTS = ("Adjacency", "Attendance", "Covariates", "ExploredModel", "IndependentFit", "Level")


def migrate(archive: zipfile.ZipFile, fit: Record) -> tuple[str, Record]:
    """The model's name and its record."""
    fields = _Reader(archive).decode(fit)
    model = _MODELS[fit["type"]]
    return model, _manet(fields) if model == "manet" else _block_model(fields)


class _Reader(Reader):
    """Gives each class as a dictionary of its fields."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        super().__init__(archive)
        self.seen: dict[str | None, Any] = {}

    def decode_typed(self, node: Record) -> Any:
        match kind := node["type"]:
            case "same":
                return self.seen[node["as"]]
            case "tuple":
                return self.decode(node["items"])
            case "dict":
                return dict(self.decode(node["items"]))
        is_class = kind in _MODELS or kind in _PARTS
        value = self.decode(node["fields"]) if is_class else super().decode_typed(node)
        self.seen[node.get("name")] = value
        return value


def _manet(old: Record) -> Record:
    errors = old.get("dic_errors", {})
    return {
        **_kept(old, "data", "settings", "draws", "coefficient_names"),
        "heir_probabilities": old["mean_allocations"],
        "candidates": [
            {"n_clusters": k, "dic": dic, "dic_error": errors.get(k, math.nan)}
            for k, dic in old["dics"].items()
        ],
    }


def _block_model(old: Record) -> Record:
    record = {
        **_kept(old, "affiliations", "criterion", "bounds", "converged"),
        **_scores_and_levels(old),
        "networks": [level["network"] for level in old["levels"]],
        "explored": [
            {
                **_kept(model, "n_blocks", "blocks", "bound"),
                "lowest_level": model["lowest"],
                "scores": _kept(model, "icl", "bic"),
            }
            for model in old["models"]
        ],
    }
    if "independent" in old:
        record["independent"] = _scores_and_levels(old["independent"])
        record["dependence"] = _dependence(old)
    return record


def _dependence(old: Record) -> Record:
    rng, separate = np.random.default_rng(old["permutation_seed"]), old["separate_probabilities"]
    pairs = [
        {
            "prefers_multilevel": verdict,
            "p_value": permutation_p_value(separate[lower], separate[lower + 1], links, rng),
            "statistic": "mutual_information",
            **dict.fromkeys(["effect", "effect_by_chance"], math.nan),
        }
        for lower, (verdict, links) in enumerate(
            zip(old["pair_verdicts"], old["affiliations"], strict=True)
        )
    ]
    return {
        **_kept(old, "separate_probabilities", "permutation_seed"),
        "prefers_multilevel": old["interdependent"],
        "judged_by_criterion": True,
        "pairs": pairs,
    }


def _scores_and_levels(old: Record) -> Record:
    levels = [
        {
            **_kept(level, "group_proportions", "observed_dyads"),
            "probabilities": level["block_probabilities"],
            "connectivity": level["connectivity_matrix"],
            "mixing": level["mixing_matrix"],
        }
        for level in old["levels"]
    ]
    return {"scores": _kept(old, "icl", "bic"), "levels": levels}


def _kept(old: Record, *keys: str) -> Record:
    return {key: old[key] for key in keys}
