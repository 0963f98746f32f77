"""Reading CSV, TSV and xlsx files into what the fitting functions take.

Every reader takes ``encoding``, for text that is not UTF-8; and ``note``, which is told in a
sentence how each file was understood. ``blank`` is ``"zero"`` or ``"missing"``, and says what an
empty cell of a matrix means.
"""

import logging
from collections.abc import Collection
from os import PathLike

import pandas as pd

from affinet.checks import one_of
from affinet.data.adjacency import is_triangular, matrix_adjacency
from affinet.data.attendance import as_attendance
from affinet.data.edges import Network, pair_values
from affinet.data.headings import AFFILIATIONS, ATTENDANCES, TIES, refuse_lost_pair
from affinet.data.labels import in_natural_order, locate, place, show, used_labels
from affinet.data.matrices import Matrix, as_matrix, from_entries
from affinet.data.settings import FAMILIES
from affinet.data.validated import Adjacency, Attendance, Family
from affinet.errors import InputError
from affinet.io import lists
from affinet.io.attributes import covariate_frame, node_list
from affinet.io.grids import is_square, label_column, matrix_frame, without_row_numbers
from affinet.io.tables import Note, read_table

File = str | PathLike[str]

_log = logging.getLogger(__name__).info
_BLANKS = (None, "zero", "missing")


def read_attendance(
    path: File,
    actors: File | None = None,
    events: File | None = None,
    *,
    covariates: Collection[str] | None = None,
    categorical: Collection[str] = (),
    blank: str | None = None,
    encoding: str | None = None,
    note: Note = _log,
) -> Attendance:
    """An actors × events matrix or a list of (actor, event) pairs, ready for `fit_manet`.

    ``actors`` and ``events`` are covariate tables. With a list, they also name those who attended
    nothing and what nobody attended. ``covariates`` picks their columns, by default all, and
    ``categorical`` names columns whose numbers are codes.
    """
    one_of("blank", blank, _BLANKS)
    covariates = [covariates] if isinstance(covariates, str) else covariates
    categorical = [categorical] if isinstance(categorical, str) else categorical
    table = without_row_numbers(read_table(path, encoding, note))
    if listed := lists.is_list(table, ATTENDANCES):
        data = lists.pairs_frame(table, ATTENDANCES, "attendance", note)
        labels = [in_natural_order(used_labels(data[end])) for end in ("source", "target")]
    else:
        data = matrix_frame(table, ATTENDANCES, "attendance", blank, note)
        labels = [data.index, data.columns]
    matrix = None if listed else str(path)
    frames = [
        covariate_frame(
            read_table(name, encoding, note), known, matrix, covariates, categorical, note
        )
        if name is not None
        else None
        for name, known in zip((actors, events), labels, strict=True)
    ]
    headings = {name for frame in frames if frame is not None for name in frame.columns}
    for name in (*(covariates or ()), *categorical):
        if name not in headings:
            raise InputError(f"No covariate is headed {show(name)}. Check its spelling.")
    return as_attendance(
        _listed_attendance(data, labels, frames, note) if listed else data, *frames
    )


def read_network(
    path: File,
    *,
    directed: bool | None = None,
    nodes: File | None = None,
    family: Family | None = None,
    blank: str | None = None,
    encoding: str | None = None,
    note: Note = _log,
) -> Network | Adjacency:
    """A square matrix or a list of ties, ready for `fit_sbm` or `fit_multilevel`.

    A list needs ``directed``. ``nodes`` is a node list, which names isolates and, in a column
    ``responded``, non-respondents.
    """
    one_of("blank", blank, _BLANKS)
    one_of("family", family, (*FAMILIES, None))
    one_of("directed", directed, (None, True, False))
    table = without_row_numbers(read_table(path, encoding, note))
    if is_square(table) or not lists.is_list(table, TIES):
        frame = matrix_frame(table, TIES, family or "weighted", blank, note, square=True)
        absent: pd.Index = pd.Index([])
        if nodes is not None:
            _, absent = node_list(read_table(nodes, encoding, note), frame.index, str(path), note)
        matrix = as_matrix(frame, "")
        if (
            directed is None
            and (matrix.values.data > 0).sum() > len(frame) / 2
            and is_triangular(matrix.values)
        ):
            raise _needs_direction(path, "has ties on one side of its diagonal only")
        return matrix_adjacency(matrix, directed, family, absent)

    pairs = lists.pairs_frame(table, TIES, family or "weighted", note)
    if directed is None:
        raise _needs_direction(path, "is an edge list, which does not show its direction")
    if nodes is None:
        return Network(pairs, directed=directed, family=family)
    mentioned = used_labels(pairs["source"], pairs["target"])
    listed, absent = node_list(read_table(nodes, encoding, note), mentioned, None, note)
    pairs.attrs["nodes"] = str(nodes)
    return Network(pairs, directed=directed, nodes=listed, family=family, non_respondents=absent)


def read_affiliations(
    path: File, *, encoding: str | None = None, note: Note = _log
) -> pd.DataFrame:
    """A list of (member, group) pairs or a members × groups matrix, for `fit_multilevel`."""
    table = without_row_numbers(read_table(path, encoding, note))
    if lists.is_list(table, AFFILIATIONS):
        return lists.pairs_frame(table, AFFILIATIONS, "affiliation", note)
    return matrix_frame(table, AFFILIATIONS, "affiliation", None, note)


def read_blocks(
    path: File, levels: list[pd.Index], encoding: str | None, note: Note
) -> list[pd.Series]:
    """Each level's blocks by node, from the columns of a ``memberships.csv``."""
    table = read_table(path, encoding, note)
    node, block, level = (table.find({name}) for name in ("node", "block", "level"))
    if node is None or block is None or (level is None and len(levels) > 1):
        raise InputError(f"{path} needs the columns level, node and block, as in memberships.csv.")
    partitions = []
    for number, nodes in enumerate(levels):
        rows = table if level is None else table.where(table.column(level) == str(number))
        labels = label_column(rows, node)
        # Undo the apostrophe that keeps a label such as =x from being a formula.
        labels = labels.where(labels.isin(nodes), labels.map(lambda text: text.removeprefix("'")))
        locate(pd.Series(labels, rows.lines), nodes, str(path), f"the nodes of level {number}")
        partitions.append(rows.column(block).set_axis(labels).reindex(nodes))
    return partitions


def _needs_direction(path: File, reason: str) -> InputError:
    return InputError(
        f"{path} {reason}. State it with --direction directed or --direction undirected "
        "(in Python or the workflow, set directed)."
    )


def _listed_attendance(
    pairs: pd.DataFrame, labels: list[pd.Index], tables: list[pd.DataFrame | None], note: Note
) -> Matrix:
    """A pair that is not listed did not attend. An actor listed alone attended nothing."""
    source = pairs.attrs["source"]
    actors, events = (
        known if table is None else in_natural_order(table.index)
        for known, table in zip(labels, tables, strict=True)
    )
    if actors.empty or events.empty:
        raise InputError(f"{source} has headings but no pairs. Add the data.")
    refuse_lost_pair(pairs, actors, events)
    among = [f"the labels of {'' if each is None else each.attrs['source']}" for each in tables]
    attended = pairs["target"].notna().to_numpy()
    rows = locate(pairs["source"], actors, source, among[0])[attended]
    pairs = pairs[attended]
    columns = locate(pairs["target"], events, source, among[1])
    values = pair_values(pairs, "attendance")

    cells = pd.DataFrame({"row": rows, "column": columns, "value": values})
    repeated = cells.duplicated(["row", "column"]).to_numpy()
    if repeated.any():
        if (conflicts := repeated & ~cells.duplicated().to_numpy()).any():
            where = place(source, pairs.index, int(conflicts.argmax()))
            raise InputError(f"{where}: this pair is listed above with another value. Keep one.")
        note(f"{source}: {repeated.sum():,} repeated pairs merged.")
    keep = ~repeated & (values != 0)
    matrix = from_entries(values[keep], rows[keep], columns[keep], (len(actors), len(events)))
    return Matrix(matrix, actors, events, source)
