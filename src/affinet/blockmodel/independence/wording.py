"""The conclusion of a test, in plain words."""

import math

from affinet.blockmodel.independence.statistics import PairTest

_EFFECTS = {
    "blocks": "members' blocks go with their hosts' blocks at Cramér's V = {:.2f}, against {:.2f}",
    "ties_within_blocks": (
        "members of hosts in one block have {:.2f} times the ties expected, against {:.2f}"
    ),
    "ties_between_blocks": (
        "members' ties between blocks of hosts are {:.0%} off those expected, against {:.0%}"
    ),
    "tied_hosts": "members of tied hosts have {:.2f} times the ties expected, against {:.2f}",
    "activity": "hosts' ties correlate with their members' ties at {:z.2f}, against {:z.2f}",
}


def conclusion(levels: str, interdependent: bool, p_value: float) -> str:
    """``levels`` names them, as in "the levels"."""
    if math.isnan(p_value):
        return (
            f"Dependence between {levels} could not be tested. That takes several hosts of like "
            "size, and ties on both levels that tell them apart."
        )
    if interdependent:
        return f"{levels.capitalize()} are interdependent (permutation p = {p_value:.2g})."
    return f"There is no evidence of dependence between {levels} (permutation p = {p_value:.2g})."


def strongest_sign(test: PairTest) -> str:
    """A sentence to follow the conclusion, or nothing."""
    if test.statistic not in _EFFECTS:
        return ""
    effect = _EFFECTS[test.statistic].format(test.effect, test.effect_by_chance)
    return f" Strongest sign: {effect} by chance."
