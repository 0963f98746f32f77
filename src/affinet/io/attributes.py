"""Tables with one row per node, actor or event: node lists and covariates."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from affinet.data.headings import LABEL_HEADINGS, plain
from affinet.data.labels import locate, lookalikes, show
from affinet.errors import InputError
from affinet.io.grids import label_column
from affinet.io.lists import refuse_missing_header
from affinet.io.tables import BLANK, Note, Table
from affinet.io.values import MISSING, numbers, parse, used_texts

# Whether a 1 under the heading means that the node responded.
_RESPONSE_HEADINGS = {"responded": 1, "respondent": 1, "nonrespondent": 0}
_DRESSED_NUMBER = re.compile(r"[-+(]?[$€£]?\s?-?\d[\d\s.,'’]*\s?[%$€£]?\)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OTHER_DATE = re.compile(r"^\d{1,4}([-/ ])\w{1,9}\1\d{2,4}\b|^\w{3,9} \d\d?, \d{4}$")


def node_list(
    table: Table, mentioned: pd.Index, matrix: str | None, note: Note
) -> tuple[pd.Index, pd.Index]:
    """The nodes and the non-respondents of the level whose ties name ``mentioned``.

    If those come from a ``matrix``, they are all the nodes, and the list can add none.
    """
    if (level := table.find({"level"})) is not None:
        table = _rows_of_level(table, level, mentioned)
    position = _label_position(table, mentioned)
    nodes = _labels(table, position, mentioned, matrix)
    responded = np.ones(len(nodes), dtype=bool)
    # "Respondent" can also head the labels.
    column = table.find(_RESPONSE_HEADINGS.keys() - {plain(table.header[position])})
    if column is not None:
        answers = numbers(table, [column], "Write TRUE or FALSE.", binary=True)[:, 0]
        if (unclear := ~np.isin(answers, (0, 1))).any() and not np.isnan(answers).all():
            raise InputError(f"{table.cell(int(unclear.argmax()), column)}: write TRUE or FALSE.")
        responded = answers != 1 - _RESPONSE_HEADINGS[plain(table.header[column])]
    answers_from = "" if column is None else f", with answers in {show(table.header[column])}"
    note(f"{table.source}: {len(nodes):,} nodes in {show(table.header[position])}{answers_from}.")
    return nodes, nodes[~responded]


def covariate_frame(
    table: Table,
    mentioned: pd.Index,
    matrix: str | None,
    wanted: Collection[str] | None,
    categorical: Collection[str],
    note: Note,
) -> pd.DataFrame:
    """Numbers, dates and categories, by label. ``mentioned`` and ``matrix`` are as for nodes."""
    position = _label_position(table, mentioned)
    skipped = {position, 0} if table.has_row_numbers() else {position}
    columns, kinds = {}, []
    for at, name in enumerate(table.header):
        if at in skipped or (wanted is not None and name not in wanted):
            continue
        if name in columns:
            raise InputError(f"{table.source} has two columns {show(name)}. Rename or remove one.")
        columns[name], kind = _covariate(table, at, name in categorical)
        kinds.append(f"{show(name)} ({kind})")
    labels = show(table.header[position]) if table.header[position] else "the first column"
    note(f"{table.source}: labels in {labels}; covariates {', '.join(kinds) or 'none'}.")
    frame = pd.DataFrame(columns, _labels(table, position, mentioned, matrix))
    frame.attrs["source"] = table.source
    return frame


def _labels(table: Table, position: int, mentioned: pd.Index, matrix: str | None) -> pd.Index:
    labels = label_column(table, position)
    if matrix:
        locate(table.column(position), mentioned, table.source, f"the labels of {matrix}")
    return labels


def _label_position(table: Table, mentioned: pd.Index) -> int:
    """The column that holds most of the labels used elsewhere, or else the first."""
    wanted = table.texts.get_indexer(mentioned[:10_000])
    known = np.zeros(len(table.texts), dtype=bool)
    known[wanted[wanted > BLANK]] = True

    def fitness(position: int) -> tuple[bool, int, bool]:
        codes = table.codes[:, position]
        matches = len(np.unique(codes[known[codes]]))
        headed = plain(table.header[position]) in LABEL_HEADINGS and 2 * matches > known.sum()
        # Row numbers match numeric labels by chance.
        return headed, matches, position > 0 or not table.has_row_numbers()

    scores = [fitness(at) for at in range(len(table.header))]
    position = scores.index(best := max(scores))
    for rival, score in enumerate(scores):
        # Labels 1, 2, 3 also match a column of ranks or serial numbers.
        differs = score == best and (table.codes[:, rival] != table.codes[:, position]).any()
        if differs and best[1] == len(table.lines) > 2:
            raise InputError(
                f"{table.source}: the labels could be in {show(table.header[position])} or in "
                f"{show(table.header[rival])}. Head only the right one 'id'."
            )
    refuse_missing_header(table, [position], "id", table.header[position] in mentioned)
    return position


def _rows_of_level(table: Table, level: int, mentioned: pd.Index) -> Table:
    """One list may hold all levels. A level's part is the one that has its ties' labels."""
    position = _label_position(table, mentioned)
    groups, labels = table.codes[:, level], table.codes[:, position]
    listed = np.isin(labels, table.texts.get_indexer(mentioned))
    found, counts = np.unique(groups[listed], return_counts=True)
    whole = found[counts >= len(np.unique(labels[listed]))]
    if len(whole) != 1:
        raise InputError(
            f"{table.source}, column {show(table.header[level])}: the network's nodes do not "
            "single out one level. Give each level its own node list, without that column."
        )
    return table.where(groups == whole[0])


def _covariate(table: Table, position: int, categorical: bool) -> tuple[np.ndarray, str]:
    codes = table.codes[:, position]
    texts = used_texts(table, codes)
    if missing := [code for code, text in texts.items() if text.casefold() in MISSING]:
        raise InputError(
            f"{table.cell(int(np.isin(codes, missing).argmax()), position)}: the value is missing. "
            "Fill it in, or choose other columns with --covariates."
        )
    cells = table.texts[codes].to_numpy()
    if not categorical:
        if all(map(_ISO_DATE.fullmatch, texts.values())):
            dates = pd.to_datetime(cells, errors="coerce")
            if not dates.hasnans:
                return dates.to_numpy(), "dates"
        numeric = [bool(_DRESSED_NUMBER.fullmatch(text)) for text in texts.values()]
        if 2 * sum(numeric) > len(texts) or None not in map(parse, texts.values()):
            advice = "Write plain numbers, or name the column after --categorical."
            return numbers(table, [position], advice)[:, 0], "numbers"
        if all(map(_OTHER_DATE.search, texts.values())):
            raise InputError(
                f"{table.cell(0, position)}: {show(cells[0])} looks like a date. Write dates as "
                "2020-01-31, or name the column after --categorical."
            )
        if pair := lookalikes(pd.Index(texts.values())):
            raise InputError(
                f"{table.cell(int((cells == pair[1]).argmax()), position)}: {show(pair[1])} is "
                f"also written {show(pair[0])}. Spell each category one way."
            )
    return cells, f"{len(texts)} categories"
