"""Matching inputs by label, and saying where a fault is."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from affinet.errors import InputError

# What programs write in place of a missing label. NA is also a country and a pair of initials.
_GAPS = ["NaN", "nan", "NULL", "null", "None", "N/A", "#N/A", "<NA>", "#REF!", "#VALUE!", "#NV"]


def source_of(data: Any, role: str) -> str:
    """What messages call an input: the file that it was read from, or else its role."""
    return getattr(data, "attrs", {}).get("source", role)


def show(label: Any) -> str:
    """A label or value as a message quotes it: on one line, and not at any length."""
    text = repr(label.item() if isinstance(label, np.generic) else label)
    return text if len(text) <= 60 else f"{text[:57]}..."


def place(source: str, index: pd.Index, position: int) -> str:
    """Names a row. Frames from files have line numbers as their index."""
    return f"{source}, {'line' if index.name == 'line' else 'row'} {show(index[position])}"


def as_index(labels: Any) -> pd.Index:
    """A flat index, in which a tuple is one label."""
    if isinstance(labels, set | frozenset):
        return in_natural_order(as_index(list(labels)))
    if isinstance(getattr(labels, "dtype", None), pd.CategoricalDtype):
        labels = np.asarray(labels)
    if not isinstance(labels, pd.Index | pd.Series | np.ndarray | range):
        labels = [labels] if np.isscalar(labels) else list(labels)
    return pd.Index(labels, tupleize_cols=False).to_flat_index().rename(None)


def distinct(labels: Any, source: str, noun: str) -> pd.Index:
    """The labels as an index, refusing gaps and repeats."""
    index = as_index(labels)
    if index.hasnans:
        position = index.isna().argmax()
        raise InputError(f"{source}: {noun} number {position + 1} has no label. Give it one.")
    if not index.is_unique:
        label = index[index.duplicated().argmax()]
        raise InputError(
            f"{source}: the {noun} label {show(label)} appears twice. Rename or remove one."
        )
    return index


def locate(labels: Any, known: pd.Index, source: str, among: str) -> np.ndarray:
    """Each label's position in ``known``. A Series' own index tells where a stranger stands."""
    return locate_all(
        [labels if isinstance(labels, pd.Series) else as_index(labels)], known, source, among
    )[0]


def locate_all(columns: list[Any], known: pd.Index, source: str, among: str) -> list[np.ndarray]:
    """`locate` for several columns. Those of one file have each distinct label looked up once."""
    if (categories := _shared_categories(columns)) is not None:
        by_code = np.append(known.get_indexer(categories), -1).astype(np.int32)
        found = [by_code[column.array.codes] for column in columns]
    else:
        found = [known.get_indexer(as_index(column)).astype(np.int32) for column in columns]
    for column, positions in zip(columns, found, strict=True):
        if positions.min(initial=0) < 0:
            _refuse_stranger(column, int(positions.argmin()), known, source, among)
    return found


def _shared_categories(columns: Sequence[Any]) -> pd.Index | None:
    first, *others = (getattr(column.dtype, "categories", None) for column in columns)
    return first if all(each is first for each in others) else None


def _refuse_stranger(labels: Any, first: int, known: pd.Index, source: str, among: str) -> None:
    label = as_index(labels)[first]
    where = place(source, labels.index, first) if isinstance(labels, pd.Series) else source
    if pd.isna(label):
        raise InputError(f"{where}: a label is missing. Fill it in or remove the row.")
    fix = "Correct it, or add it there."
    if (alike := known[known.map(loosely) == loosely(label)]).size:
        fix = f"If it is {show(alike[0])}, write it the same way in both."
    raise InputError(f"{where}: {show(label)} is not among {among}. {fix}")


def refuse_slips(columns: Sequence[Any], labels: pd.Index, source: str) -> None:
    """Labels that no list of nodes vouches for must not be gaps, or one number in two forms."""
    if labels.dtype.kind in "iuf":
        return
    fix = "If it is meant, give a list of the nodes, actors or events."
    for column in columns if labels.isin(_GAPS).any() else ():
        is_from_file = isinstance(column, pd.Series) and column.index.name == "line"
        if is_from_file and (gaps := column.isin(_GAPS).to_numpy()).any():
            where, label = place(source, column.index, gaps.argmax()), column.iloc[gaps.argmax()]
            raise InputError(f"{where}: {show(label)} looks like a missing label. Remove it. {fix}")
    odd = [each for each in labels.tolist() if not isinstance(each, str) or each[-2:] == ".0"]
    texts = [str(each).removesuffix(".0") for each in odd]
    if odd and (twins := labels.get_indexer(texts) >= 0).any():
        pair = f"{show(odd[twins.argmax()])} and {show(texts[twins.argmax()])}"
        raise InputError(f"{source}: {pair} would be two nodes. Write them the same way. {fix}")


def loosely(label: Any) -> str:
    """A label without what R and spreadsheets change: case, punctuation and leading zeros."""
    return "".join(filter(str.isalnum, str(label).removesuffix(".0"))).casefold().lstrip("x0")


def lookalikes(labels: pd.Index) -> tuple[str, str] | None:
    """Two distinct texts that may be one label typed twice, such as Ann and ANN, or 7 and 007."""
    keys = pd.Index(list(map(_spelling, labels.tolist())), dtype=object)
    if keys.is_unique:
        return None
    first, second = labels[keys == keys[keys.duplicated().argmax()]][:2]
    return first, second


def _spelling(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace(" ", "").strip(".")
    # R writes the number 100000 as 1e+05.
    if "e+" in text and re.fullmatch(r"\de\+\d\d", text):
        return text[0] + "0" * int(text[3:])
    return text.lstrip("0").removesuffix(".0")


def unlabelled_positions(size: int, known: pd.Index, source: str, among: str) -> np.ndarray:
    """Where the rows of an array belong: row i is node i, or else the i-th node."""
    if size != len(known):
        raise InputError(f"{source} is sized for {size}, but {among} number {len(known)}.")
    if known.dtype.kind in "iu" and not known.is_monotonic_increasing:
        by_label = known.get_indexer(pd.RangeIndex(size))
        if by_label.min() >= 0:
            return by_label.astype(np.int32)
    return np.arange(size, dtype=np.int32)


def used_labels(*columns: Any) -> pd.Index:
    """The labels that occur in any of the columns, each once."""
    columns = tuple(column for column in columns if len(column))
    if not columns:
        return pd.Index([])
    if (categories := _shared_categories(columns)) is not None:
        # The columns of one file share their codes, which are quicker to compare than text.
        used = np.zeros(len(categories) + 1, dtype=bool)
        for column in columns:
            used[column.array.codes] = True
        return categories[used[:-1]].infer_objects()
    first, *others = (as_index(column.unique()).dropna() for column in columns)
    return first.append(others).unique()


def in_natural_order(labels: pd.Index) -> pd.Index:
    """Sorted with P2 before P10, so that the order of a file's rows cannot change a fit."""
    if labels.dtype.kind in "iuf":
        return labels.sort_values()
    texts = np.array([str(label) for label in labels.tolist()], dtype=np.dtypes.StringDType())
    order = np.argsort(texts, kind="stable")
    for key in np.strings.str_len(texts), np.strings.rstrip(texts, "0123456789"):
        order = order[np.argsort(key[order], kind="stable")]
    return labels[order]
