"""Tables with one row per node, actor or event: node lists and covariates."""

import re

import numpy as np
import pandas as pd

from affinet.data.headings import LABELS, plain
from affinet.data.labels import lookalikes, show
from affinet.data.settings import AttendanceReading, Reading
from affinet.errors import InputError, argument
from affinet.io.grids import label_column
from affinet.io.layout import has_row_numbers
from affinet.io.tables import Note, Table
from affinet.io.values import MISSING, is_number, numbers

# Whether a 1 under the heading means that the node responded.
_RESPONSE_HEADINGS = {"responded": 1, "respondent": 1, "nonrespondent": 0}
_DRESSED_NUMBER = re.compile(r"[-+(]?[$€£]?\s?-?\d[\d\s.,'’]*\s?[%$€£]?\)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d$")
_OTHER_DATE = re.compile(r"^\d{1,4}([-/ ])\w{1,9}\1\d{2,4}\b|^\w{3,9} \d\d?, \d{4}$")


def node_list(table: Table, mentioned: pd.Index, note: Note) -> tuple[pd.Index, pd.Index]:
    """The nodes and the non-respondents of the level whose ties name ``mentioned``."""
    at = _label_position(table, mentioned)
    # One list may hold all levels. A level's part is the one that has its ties' labels.
    for level in table.find({"level"})[:1]:
        groups, labels = table.codes[:, level], table.column(at)
        counts = np.bincount(groups[listed := labels.isin(mentioned).to_numpy()])
        if len(whole := np.flatnonzero(counts >= labels[listed].nunique())) != 1:
            problem = "the network's nodes single out no level. Give each its own node list."
            raise table.error(0, level, problem)
        table = table.where(groups == whole[0])
    nodes, responded = label_column(table, at), np.ones(len(table.lines), dtype=bool)
    # "Respondent" can also head the labels.
    for column in set(table.find(_RESPONSE_HEADINGS)) - {at}:
        answers = numbers(table, [column], "Write TRUE or FALSE.", Reading({}))[:, 0]
        if (unclear := ~np.isin(answers, (0, 1))).any() and not np.isnan(answers).all():
            raise table.error(unclear.argmax(), column, "write TRUE or FALSE.")
        responded &= answers != 1 - _RESPONSE_HEADINGS[plain(table.header[column])]
    note(f"{table.source}: {len(nodes):,} nodes in column {table.names(at)}.")
    return nodes, nodes[~responded]


def node_attribute(table: Table, name: str, nodes: pd.Index) -> pd.Series:
    """One column of a node list, by label. It may have gaps."""
    if not (found := table.find({plain(name)})):
        raise InputError(f"{table.source} has no column {show(name)}. Check its spelling.")
    position = _label_position(table, nodes)
    table = table.where(table.column(position).isin(nodes).to_numpy())
    cells = table.texts[table.codes[:, found[0]]]
    values = pd.Series(cells, label_column(table, position), name=table.header[found[0]])
    values = values.mask(values.str.casefold().isin(MISSING))
    if values.isna().all():
        raise InputError(f"{table.source} has no value in the column {show(name)} for these nodes.")
    if all(map(is_number, values.dropna().unique())):
        values = pd.Series(
            numbers(table, found[:1], "", Reading({}))[:, 0], values.index, name=name
        )
    return values


def covariate_frame(
    table: Table, mentioned: pd.Index, how: AttendanceReading, note: Note
) -> pd.DataFrame:
    """Numbers, dates and categories, by label. The attendance names ``mentioned``."""
    position, columns, kinds = _label_position(table, mentioned), {}, []
    if not table.header and table.width > 1:
        raise table.error(0, None, "this is data. Add a row above it that names the covariates.")
    for at, name in list(enumerate(table.header))[has_row_numbers(table) :]:
        if at != position and (how.covariates is None or name in how.covariates):
            if name in columns:
                raise InputError(f"{table.source} has two columns {show(name)}. Rename one.")
            columns[name], kind = _covariate(table, at, name in how.categorical)
            kinds.append(f"{show(name)} ({kind})")
    found = f"labels in column {table.names(position)}; covariates {', '.join(kinds) or 'none'}"
    note(f"{table.source}: {found}.")
    frame = pd.DataFrame(columns, label_column(table, position))
    frame.attrs["source"] = table.source
    return frame


def _label_position(table: Table, mentioned: pd.Index) -> int:
    """The column that holds most of the labels used elsewhere, or else the first."""
    if not len(table.lines):
        raise InputError(f"{table.source} has headings but no rows. Add the data.")
    known, headed = table.texts.isin(mentioned[:10_000]), table.find(LABELS)
    matches = [(table.used(at) & known).sum() for at in range(table.width)]
    # Row numbers match numeric labels by chance, and so do ranks.
    scores = [
        (at in headed and 2 * count > known.sum(), count, at > 0 or not has_row_numbers(table))
        for at, count in enumerate(matches)
    ]
    best, *ties = (at for at, score in enumerate(scores) if score == max(scores))
    rivals = [at for at in ties if (table.codes[:, at] != table.codes[:, best]).any()]
    if rivals and matches[best] == len(table.lines) > 2:
        where = f"{table.names(best)} or in {table.names(rivals[0])}"
        raise InputError(f"{table.source}: the labels could be in {where}. Head the right one id.")
    return best


def _covariate(table: Table, at: int, categorical: bool) -> tuple[np.ndarray, str]:
    cells = table.texts[table.codes[:, at]].to_numpy()
    texts, advice = pd.unique(cells), f"or name the column in {argument('categorical')}."
    if gaps := [text for text in texts if text.casefold() in MISSING]:
        problem = f"the value is missing. Fill it in, or pick others with {argument('covariates')}."
        raise table.error((cells == gaps[0]).argmax(), at, problem)
    if not categorical:
        is_iso = all(map(_ISO_DATE.match, texts))
        if is_iso and not (dates := pd.to_datetime(cells, errors="coerce", utc=True)).hasnans:
            return dates.tz_localize(None).to_numpy(), "dates"
        dressed = sum(bool(_DRESSED_NUMBER.fullmatch(text)) for text in texts)
        if 2 * dressed > len(texts) or all(map(is_number, texts)):
            values = numbers(table, [at], f"Write plain numbers, {advice}", Reading({}))
            return values[:, 0], "numbers"
        if all(map(_OTHER_DATE.search, texts)):
            raise table.error(0, at, f"this looks like a date. Write it as 2020-01-31, {advice}")
        if pair := lookalikes(pd.Index(texts)):
            problem = f"{show(pair[1])} is also written {show(pair[0])}. Spell it one way."
            raise table.error((cells == pair[1]).argmax(), at, problem)
    return cells, f"{len(texts)} categories"
