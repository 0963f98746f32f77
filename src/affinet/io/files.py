"""Reading files into what the fitting functions take.

Each reader's ``note`` is told in a sentence how each file was understood.
"""

import logging
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from affinet.data.adjacency import is_triangular, matrix_adjacency, state_direction
from affinet.data.attendance import as_attendance
from affinet.data.edges import Network, pairs_matrix
from affinet.data.headings import AFFILIATIONS, ATTENDANCES, TIES
from affinet.data.labels import in_natural_order, locate, refuse_slips, show, used_labels
from affinet.data.matrices import TWO_MODE, Kind, Matrix, as_matrix
from affinet.data.networks import as_hierarchy
from affinet.data.settings import AttendanceReading, NetworkReading, Reading, TwoModeReading
from affinet.data.validated import Adjacency, Attendance, Hierarchy
from affinet.errors import InputError, argument
from affinet.io.attributes import covariate_frame, node_list
from affinet.io.formats import read_table
from affinet.io.grids import label_column, matrix_frame
from affinet.io.layout import laid_out
from affinet.io.lists import pairs_frame
from affinet.io.tables import Note
from affinet.settings import takes

File = str | PathLike[str]

_log = logging.getLogger(__name__).info


@takes(AttendanceReading)
def read_attendance(
    path: File, actors: Any = None, events: Any = None, *, note: Note = _log, **settings: Any
) -> Attendance:
    """An actors × events matrix or a list of (actor, event) pairs, ready for `fit_manet`.

    Beside a list, the covariate tables also name the actors and events that it leaves out.
    """
    how = AttendanceReading({"actors": actors, "events": events, **settings})
    matrix, frames = _two_mode(path, how, how.family or "attendance", (actors, events), note)
    headings = {name for frame in frames if frame is not None for name in frame.columns}
    if unknown := {*(how.covariates or ()), *how.categorical} - headings:
        raise InputError(f"No covariate is headed {show(min(unknown))}. Check its spelling.")
    return as_attendance(matrix.in_family("bernoulli")[0], *frames)


@takes(TwoModeReading)
def read_bipartite(path: File, *, note: Note = _log, **settings: Any) -> Matrix:
    """A two-mode matrix or list with any values, ready for `fit_bipartite`."""
    how = TwoModeReading(settings)
    return _two_mode(path, how, how.family, (None, None), note)[0].in_family(how.family)[0]


@takes(NetworkReading)
def read_network(path: File, *, note: Note = _log, **settings: Any) -> Network | Adjacency:
    """A square matrix, a list of ties or a graph, ready for `fit_sbm` or `fit_multilevel`."""
    return _network(path, NetworkReading(settings), note)


@takes(Reading)
def read_affiliations(path: File, *, note: Note = _log, **settings: Any) -> pd.DataFrame:
    """A list of (member, group) pairs or a members × groups matrix, for `fit_multilevel`."""
    return _affiliations(path, Reading(settings), note)


def read_levels(networks: Any, affiliations: Any, settings: list[Any], note: Note) -> Hierarchy:
    """All the files of a chain of levels, each network with its own `NetworkReading`."""
    hows, used = [NetworkReading(each) for each in settings], set[str]()
    common = Reading(
        {name: settings[0].get(name) for name in Reading.declared() if name != "blank"}
    )
    for how in [*hows, common] if affiliations else []:
        how.shared = used
    levels = [_network(*each, note) for each in zip(networks, hows, strict=True)]
    links = [_affiliations(path, common, note) for path in affiliations]
    if affiliations and (unused := set(sum(common.columns, common.value)) - used):
        raise InputError(f"No list has the column {show(min(unused))}. Check its spelling.")
    names = [str(how.nodes or path) for path, how in zip(networks, hows, strict=True)]
    return as_hierarchy(levels, links, names=names)


def read_blocks(path: File, levels: list[pd.Index], encoding: Any, note: Note) -> list[pd.Series]:
    """Each level's blocks by node, from the columns of a ``memberships.csv``."""
    table = read_table(path, Reading({"encoding": encoding, "comments": False}), note, labels=())
    node, block, level = (table.find({name}) for name in ("node", "block", "level"))
    if not node or not block or (not level and len(levels) > 1):
        raise InputError(f"{path} needs the columns level, node and block, as in memberships.csv.")
    partitions = []
    for number, nodes in enumerate(levels):
        rows = table.where(np.asarray(table.column(level[0]) == str(number))) if level else table
        labels = label_column(rows, node[0])
        # Undo the apostrophe that keeps a label such as =x from being a formula.
        labels = labels.where(labels.isin(nodes), labels.map(lambda text: text.removeprefix("'")))
        locate(pd.Series(labels, rows.lines), nodes, str(path), f"the nodes of level {number}")
        partitions.append(rows.column(block[0]).set_axis(labels).reindex(nodes))
    return partitions


def _network(path: File, how: NetworkReading, note: Note) -> Network | Adjacency:
    table, matrix = laid_out(read_table(path, how, note, n_modes=1), TIES, how)
    absent = pd.Index([])
    if table.comments and table.comments[0].startswith("bip "):
        raise InputError(f"{path} has two modes. {TWO_MODE}")
    if matrix:
        frame = matrix_frame(table, TIES, how.family, how, note)
        nodes = frame.index
    else:
        frame, nodes = pairs_frame(table, TIES, how, note), next(iter(table.modes), None)
    if how.nodes is not None:
        how.header = matrix or how.header
        named = used_labels(frame["source"], frame["target"]) if nodes is None else nodes
        listed, absent = node_list(read_table(how.nodes, how, note, labels=named), named, note)
        if matrix:
            locate(listed, nodes, str(how.nodes), f"the labels of {path}")
        nodes, frame.attrs["nodes"] = listed, str(how.nodes)
    directed = table.directed if how.directed is None else how.directed
    if matrix:
        values = as_matrix(frame, "")
        if directed is None and values.values.nnz > len(frame) / 2 and is_triangular(values.values):
            raise InputError(f"{path} has ties on one side of its diagonal. {state_direction()}")
        return matrix_adjacency(values, directed, how.family, absent)
    if directed is None:
        raise InputError(f"{path} does not show its direction. {state_direction()}")
    if directed and table.directed is False:
        frame = pd.concat([frame, frame.rename(columns={"source": "target", "target": "source"})])
    return Network(frame, directed=directed, nodes=nodes, family=how.family, non_respondents=absent)


def _affiliations(path: File, how: Reading, note: Note) -> pd.DataFrame:
    table, matrix = laid_out(read_table(path, how, note, n_modes=2), AFFILIATIONS, how)
    if matrix:
        return matrix_frame(table, AFFILIATIONS, "affiliation", how, note)
    return pairs_frame(table, AFFILIATIONS, how, note)


def _two_mode(
    path: File, how: Any, kind: Kind | None, files: Any, note: Note
) -> tuple[Matrix, Any]:
    """The matrix, and the tables in ``files`` that describe its rows and its columns."""
    table, matrix = laid_out(read_table(path, how, note, n_modes=2), ATTENDANCES, how)
    if matrix:
        data = matrix_frame(table, ATTENDANCES, kind, how, note)
        modes = [data.index, data.columns]
    else:
        data = pairs_frame(table, ATTENDANCES, how, note)
        modes = list(table.modes) or [used_labels(data[end]) for end in data.columns[:2]]
    # Beside a matrix, a first row that has none of its labels can only be headings.
    how.header = matrix or how.header
    frames = [
        file and covariate_frame(read_table(file, how, note, labels=labels), labels, how, note)
        for file, labels in zip(files, modes, strict=True)
    ]
    if matrix:
        return as_matrix(data, ""), frames
    for side, frame in enumerate(frames):
        if frame is None and not table.modes:
            refuse_slips([data.iloc[:, side]], modes[side], str(path))
        modes[side] = in_natural_order(modes[side] if frame is None else frame.index)
    if modes[0].empty or modes[1].empty:
        raise InputError(f"{path} has headings but no pairs. Add the data.")
    if how.present and "weight" not in data:
        raise InputError(
            f"{path} has no column of values for the codes. Pick one with {argument('value')}."
        )
    among = [f"the labels of {file}" for file in files]
    return pairs_matrix(data, modes, kind, among, unlisted=np.nan if how.absent else 0), frames
