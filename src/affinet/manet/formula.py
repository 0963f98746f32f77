"""Choosing covariates, and their interactions, by a formula such as ``party * topic + age``.

formulaic only parses the text. Its terms are looked up among the coded columns, so nothing in a
formula is ever evaluated.
"""

import dataclasses
import functools
import itertools
import math
import re
from typing import NamedTuple

import numpy as np

from affinet.data.validated import Attendance, Covariates
from affinet.errors import InputError

# Each column is a coefficient in every cluster.
MOST_COLUMNS = 2_000
# The parser's time is exponential in a power.
_HIGHEST_POWER = 4
_SIDES = ("actor", "event")

# A product of covariates by their names, or of one side's columns by their places.
Term = tuple[str, ...]
Product = tuple[int, ...]


class _Covariate(NamedTuple):
    side: str
    columns: list[int]


def apply_formula(data: Attendance, formula: str | None) -> tuple[Attendance, np.ndarray]:
    """The data with the formula's columns, and its m actor × event terms as m × 2 column numbers.

    A product of actor covariates alone, or of event covariates alone, is one more column.
    """
    if formula is None:
        return data, np.empty((0, 2), np.int64)
    tables = {"actor": data.actor_covariates, "event": data.event_covariates}
    covariates = _covariates(tables)
    terms = parse(formula, tuple(covariates))
    _check_terms(terms, covariates)

    products: dict[str, list[Product]] = {side: [] for side in _SIDES}
    crossed: list[tuple[Product, Product]] = []
    for term in terms:
        factors = [covariates[name] for name in term]
        of_actors, of_events = (
            [*itertools.product(*sorted(each.columns for each in factors if each.side == side))]
            for side in _SIDES
        )
        if len({each.side for each in factors}) == 2:
            crossed += itertools.product(of_actors, of_events)
        else:
            products[factors[0].side] += of_actors if factors[0].side == "actor" else of_events
    pairs = [(products["actor"].index(a), products["event"].index(e)) for a, e in crossed]
    actors, events = (_multiplied(tables[side], products[side]) for side in _SIDES)
    chosen = dataclasses.replace(data, actor_covariates=actors, event_covariates=events)
    return chosen, np.array(pairs, np.int64).reshape(-1, 2)


@functools.lru_cache(maxsize=16)
def parse(formula: str, names: tuple[str, ...] = ("any",)) -> tuple[Term, ...]:
    """The terms but the intercept, lowest order first. A dot stands for all of ``names``."""
    import formulaic  # It takes half a second, which only a fit with a formula should pay.

    if any(int(power) > _HIGHEST_POWER for power in re.findall(r"(?:\^|\*\*)[\s(]*(\d+)", formula)):
        raise InputError(f"A power in the formula can be at most {_HIGHEST_POWER}.")
    try:
        parsed = formulaic.Formula(formula, _context={"__formulaic_variables_available__": names})
    # Python's own parser reads what looks like code, and raises its own errors.
    except (formulaic.errors.FormulaicError, SyntaxError, ValueError, StopIteration) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The formula {formula!r} cannot be read. {cause}".strip()) from None
    if not isinstance(parsed, formulaic.SimpleFormula):
        raise InputError(
            f"The formula {formula!r} must be a right-hand side alone, such as 'party * topic', "
            "with no response and no '|'."
        )
    terms = [term for term in parsed if term != "1"]
    if len(terms) == len(parsed):
        raise InputError(f"The formula {formula!r} drops the intercept, which every cluster has.")
    for factor in (factor for term in terms for factor in term.factors):
        if factor.eval_method.name != "LOOKUP":
            raise InputError(
                f"The formula has {factor.expr!r}, but takes only names of covariates. Compute "
                "a new column in the table, or put an unusual name in `backticks`."
            )
    return tuple(tuple(factor.expr for factor in term.factors) for term in terms)


def _covariates(tables: dict[str, Covariates | None]) -> dict[str, _Covariate]:
    """The columns of each covariate. The dummies ``topic[law]`` and ``topic[tax]`` are of one."""
    found: dict[tuple[str, str], list[int]] = {}
    for side, table in tables.items():
        for place, column in enumerate(table.names if table else ()):
            name = column.partition("[")[0] if column.endswith("]") else column
            found.setdefault((side, name or column), []).append(place)
    return {
        f"{side} {name}" if all((each, name) in found for each in _SIDES) else name: _Covariate(
            side, columns
        )
        for (side, name), columns in found.items()
    }


def _check_terms(terms: tuple[Term, ...], covariates: dict[str, _Covariate]) -> None:
    for name in itertools.chain(*terms):
        if name not in covariates:
            known = ", ".join(map(_spelt, covariates)) or "none: give those of actors or events"
            raise InputError(f"The formula has {name!r}, but the covariates are {known}.")
    present = set(map(frozenset, terms))
    for term in terms:
        # Dummies against a first level mean what they should only beside the lower terms.
        if len(term) > 1 and any(frozenset(term) - {name} not in present for name in term):
            spelt = list(map(_spelt, term))
            raise InputError(
                f"The formula has {':'.join(spelt)} without all of its lower terms. "
                f"Write {' * '.join(spelt)}."
            )
    size = sum(math.prod(len(covariates[name].columns) for name in term) for term in terms)
    if size > MOST_COLUMNS:
        raise InputError(
            f"The formula makes {size:,} columns, more than the {MOST_COLUMNS:,} allowed. "
            "Leave out interactions, or group the categories more coarsely."
        )


def _spelt(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def _multiplied(table: Covariates | None, products: list[Product]) -> Covariates | None:
    if table is None or not products:
        return None
    return Covariates(
        np.column_stack([table.values[:, columns].prod(axis=1) for columns in products]),
        tuple(":".join(table.names[column] for column in columns) for columns in products),
    )
