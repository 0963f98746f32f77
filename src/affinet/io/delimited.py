"""The cells of a text file."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from affinet.errors import InputError, argument
from affinet.io.tables import Table, as_table, count_titles

# Reading takes about 40 bytes a cell.
MOST_CELLS = 300_000_000


def delimited_table(source: str, text: str, comments: bool | None, labels: Any) -> Table:
    """Split lines into cells. A line that is one of ``labels`` is not split at its spaces."""
    data, remarks = _without_comments(source, text.encode(errors="replace") + b"\n", comments)
    sample = list(itertools.islice(filter(bytes.strip, io.BytesIO(data)), 200))
    if not sample:
        raise InputError(f"{source} is empty.")
    try:
        separator = _separator(sample, labels)
        rows = list(_rows(sample, separator))
        first, *below = rows[count_titles(rows) :] or rows
        width = max(map(len, [first, *below, [""]]))
        if width * data.count(b"\n") > MOST_CELLS:
            raise InputError(f"{source} has over {MOST_CELLS:,} cells, too many to read.")
        stream = io.BytesIO(data)
        line = next((n for n, row in enumerate(_rows(stream, separator), 1) if row == first), 1)
        longest = max((len(cell.encode()) for row in below for cell in row), default=0)
        codes, texts = _cells(stream, separator, width, longest)
        # R leaves out the corner above its row names, which it quotes unless told not to.
        has_names = len({row[0] for row in below if len(row) == width and row[-1]}) == len(below)
        is_r = sample[-1].startswith(b'"') or (separator != "," and (width > 3 or len(below) > 9))
        first = [""] * (len(first) == width - 1 and has_names and is_r) + first
        top = len(texts) + np.arange(width).clip(max=len(first))
        cells = np.vstack([top, codes]), [*texts, *first, ""]
        table = as_table(source, *cells, line, separator=separator, comments=remarks)
        # pandas pads a short row, so it looks like one that ends in a blank.
        if not table.codes[:, -1].all():
            _refuse_ragged(table, list(map(len, _rows(io.BytesIO(data), separator))))
    except (csv.Error, pd.errors.ParserError) as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise _ragged(source, line + int(long[1]), int(long[2]), len(first)) from None
        raise InputError(f"{source}: a quotation mark is never closed. Remove it.") from None
    return table


def _without_comments(source: str, data: bytes, comments: bool | None) -> tuple[bytes, list[str]]:
    last = max(map(data.rfind, b"#%")) if comments is not False else -1
    head, marker = data[: data.find(b"\n", last) if last >= 0 else 0], rb"(?m)^ *[#%](?![,;|]|N/A)"
    # Hashtags in other columns show that a line can start with one.
    if comments is None and re.search(rb"(?m)^(#\w|[^#%\n]).*[,;\t|]#(?!N/A)\w", head):
        marker += rb"(?!\w)"
    elif comments is None and (doubt := re.search(marker + rb"[\w\x80-\xff]", head)):
        line = head.count(b"\n", 0, doubt.end()) + 1
        raise InputError(
            f"{source}, line {line} could be a comment, or start with a label. Say which with "
            f"{argument('comments', True)} or {argument('comments', False)}."
        )
    remarks = [remark.decode().strip("#% \t") for remark in re.findall(marker + b".*", head)]
    return re.sub(marker + b".*", b"", head) + data[len(head) :] if remarks else data, remarks


def _rows(lines: Iterable[bytes], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace(b"\t", b" ").strip() for line in lines)
    return csv.reader(map(bytes.decode, lines), delimiter=separator, skipinitialspace=True)


def _separator(lines: list[bytes], labels: Any) -> str:
    """The one that splits most lines alike. Spaces come last, since labels may hold them."""

    unquoted = [re.sub(rb'"[^"]*"', b"_", line).decode() for line in lines]

    def regularity(separator: str | None) -> int:
        widths = Counter(len(line.split(separator)) for line in unquoted)
        alike = max((count for width, count in widths.items() if width > 1), default=0)
        return alike if alike > widths[1] else 0

    # Numbers alone may have tabs between some, and spaces between others.
    is_mixed = re.fullmatch(rb"(?s)(?=.*\d +\d)[-+.\deE\s]+", b"".join(lines))
    if regularity(best := max("\t;|,", key=regularity)) and not is_mixed:
        return best
    has_labels = any(line.decode().strip() in labels for line in lines)
    return " " if regularity(None) and not has_labels else ","


def _cells(stream: io.BytesIO, separator: str, width: int, longest: int) -> tuple[Any, list[str]]:
    """The rest of the stream, as codes and the distinct texts."""
    start, sep = stream.tell(), r"\s+" if separator == " " else separator
    literal = {"na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    # Short cells parse and compare several times faster as fixed-width bytes, if all fit.
    sizes = (8, 16, 32) if width < 8 else (8,)
    for size in [*(size for size in sizes if longest < size), 0]:
        stream.seek(start)
        kind = f"S{size}" if size else object
        frame = pd.read_csv(stream, sep=sep, names=range(width), dtype=kind, **literal)
        if not isinstance(frame.index, pd.RangeIndex) and len(frame):
            raise pd.errors.ParserError(f"in line 1, saw {width + frame.index.nlevels}")
        cells = np.stack([column.to_numpy(kind) for _, column in frame.items()]).ravel()
        if size and not cells.view(np.uint8)[size - 1 :: size].any():
            break
    first, *others = cells.view(np.uint64).reshape(-1, size // 8).T if size else [cells]
    codes, distinct = pd.factorize(first)
    for word in others:
        endings, choices = pd.factorize(word)
        codes, distinct = pd.factorize(codes * len(choices) + endings)
    examples = np.empty(len(distinct), dtype=kind)
    examples[codes] = cells
    texts = [text.decode() for text in examples.tolist()] if size else examples.tolist()
    return codes.astype(np.int32).reshape(width, -1).T, texts


def _refuse_ragged(table: Table, widths: list[int]) -> None:
    found = np.array(widths)[np.minimum(table.lines, len(widths)) - 1]
    heads = found[0] + (table.codes[0, 0] == 0 and found[0] < table.width)
    # Either the first row is too short for the last column, or other rows may be.
    wrong = table.codes[:, -1] > 0 if heads < table.width else found < table.width
    if wrong[1:].any():
        row = wrong[1:].argmax() + 1
        raise _ragged(table.source, table.lines[row], found[row], heads)


def _ragged(source: str, line: int, cells: int, above: int) -> InputError:
    return InputError(
        f"{source}, line {line}: {cells} cells under {above} in the first row. Give every column "
        "a heading and every row a cell for each, and quote a label that holds the separator."
    )
