"""Opening a file, and telling its format."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from affinet.data.settings import Reading
from affinet.errors import InputError, argument
from affinet.io import graphs
from affinet.io.delimited import MOST_CELLS, delimited_table
from affinet.io.layout import with_headings
from affinet.io.paths import split_sheet
from affinet.io.tables import Note, Table
from affinet.io.workbooks import workbook_table

MOST_BYTES = 4_000_000_000
_CHUNK = 2**23

_UNPACK: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_OTHER_SUFFIXES = (
    r"\.(rds|rda|rdata|sav|dta|np[yz]|parquet|json|gt|gephi|numbers|ord|lgl|dot|adjlist|##[hd])"
)
_ARCHIVES = r"\.(tar|tgz|zst|7z|rar)"
_COMMENTS = rb"(?:\xef\xbb\xbf)?(?:\s*+[%#].*\n)*+\s*+"
_FORMATS = {
    "Matrix Market": rb"(?:\xef\xbb\xbf)?\s*%+MatrixMarket",
    "Pajek": _COMMENTS + rb"\*(network|vertices|partition)\b",
    "GML": _COMMENTS + rb'((?!graph)\w+ ("[^"]*"|\S++)\s++){0,9}+graph\s*\[',
    "GraphML": rb"(?s).{0,9}<(.*<)?graphml\b",
    "GEXF": rb"(?s).{0,9}<(.*<)?gexf\b",
    "UCINET DL": _COMMENTS + rb"dl[\s,]+(n[rcm]?[\s=]+\d|format)",
    "MATLAB": rb"MATLAB \d",
    "GDF": _COMMENTS + rb"nodedef>",
    "VNA": _COMMENTS + rb"\*(node|tie) data",
    "Graphviz": _COMMENTS + rb"(strict )?(di)?graph\b[^\n,;]*\s*\{",
    "HTML or XML": _COMMENTS + rb"<(!doctype|html|\?xml)",
}


def read_table(file: Any, how: Reading, note: Note, n_modes: int = 0, labels: Any = None) -> Table:
    """A file of ties between ``n_modes``, or else of facts about ``labels``."""
    path, part = split_sheet(source := str(file))
    suffix, name = path.suffix.lower(), path.name.lower()
    if other := re.search(rf"({_OTHER_SUFFIXES}|{_ARCHIVES})(\.(gz|bz2|xz))?$", name):
        fix = "Unpack it" if re.match(_ARCHIVES, other[1]) else "Save it as CSV or GraphML"
        raise InputError(f"{path}: {other[1]} files cannot be read. {fix}.")
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Check the name and the folder.")
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return with_headings(workbook_table(source, path, part), how, labels)
    try:
        data = _unpacked(path, part)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as e:
        raise InputError(f"Cannot read {path}: {getattr(e, 'strerror', None) or e}.") from None
    kind = next((key for key, start in _FORMATS.items() if re.match(start, data[:9999], re.I)), "")
    if kind and (kind not in graphs.PARSERS or not n_modes):
        raise InputError(f"{source} is in {kind} format, which cannot be read here. Export a CSV.")
    # XML names its own encoding.
    text = data if kind in ("GraphML", "GEXF") else _decoded(data, source, how.encoding)
    del data
    if kind:
        return graphs.graph_table(source, kind, text, n_modes, note)
    table = delimited_table(source, str(text), how.comments, () if labels is None else labels)
    if table.comments or table.lines[0] > 1:
        note(f"{source}: starts on line {table.lines[0]}; comment lines: {len(table.comments):,}.")
    return with_headings(table, how, labels)


def _unpacked(path: Path, member: str | None) -> bytes:
    """The content. What is read so far predicts its size, so a file too large fails early."""
    with path.open("rb") as raw:
        start, packed = 0, path.stat().st_size
        if path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(raw)
            names = [name for name in archive.namelist() if not re.search("/$|__MACOSX", name)]
            if member not in names and (member or len(names) != 1):
                raise InputError(f"{path}: name one of {names[:9]} after a #, as in {path}#NAME.")
            entry = archive.getinfo(member or names[0])
            file, start, packed = archive.open(entry), entry.header_offset, entry.compress_size
        else:
            file = _UNPACK.get(path.suffix.lower(), lambda plain: plain)(raw)
        chunks, cells = [], 0.0
        while chunk := file.read(_CHUNK):
            chunks.append(chunk)
            head = chunk[: 2**14]
            cells += (max(map(head.count, b",;\t| ")) + head.count(b"\n")) * len(chunk) / len(head)
            scale = max(packed / (raw.tell() - start), 1)
            if cells * scale > MOST_CELLS or len(chunks) * _CHUNK * scale > MOST_BYTES:
                raise InputError(
                    f"{path} has over {MOST_CELLS:,} cells or {MOST_BYTES:,} bytes, too many to "
                    "read. List only the pairs that are present, or give Python a sparse array."
                )
    return b"".join(chunks)


def _decoded(data: bytes, source: str, encoding: str | None) -> str:
    try:
        text = data.decode(encoding or "utf-8")
        if "\0" not in text:
            return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    except LookupError:
        raise InputError(f"{argument('encoding', encoding)} is unknown. Try cp1252.") from None
    except UnicodeError:
        pass
    raise InputError(
        f"{source} is not {encoding or 'UTF-8'} text. Name its encoding, such as "
        f"{argument('encoding', 'cp1252')} or {argument('encoding', 'utf-16')}."
    )
