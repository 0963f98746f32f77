"""The records of the data inside a saved fit."""

from typing import get_args

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.data.validated import Adjacency, Attendance, Covariates, Family, TwoMode
from affinet.io.storage import Record, array, entry, require


def network_record(network: Adjacency) -> Record:
    return {
        "nodes": network.nodes,
        "ties": network.ties,
        "unobserved": network.unobserved,
        "responded": network.responded,
        "directed": network.directed,
        "family": network.family,
        "counts": network.counts,
    }


def read_network(record: Record) -> Adjacency:
    nodes = entry(record, "nodes", pd.Index)
    return Adjacency(
        nodes=nodes,
        **_read_ties(record, len(nodes), len(nodes)),
        responded=array(record["responded"], "responded", len(nodes), dtype=bool),
        directed=entry(record, "directed", bool),
        counts=entry(record, "counts", dict),
    )


def two_mode_record(network: TwoMode) -> Record:
    return {
        key: getattr(network, key) for key in ("rows", "columns", "ties", "unobserved", "family")
    }


def read_two_mode(record: Record) -> TwoMode:
    rows, columns = entry(record, "rows", pd.Index), entry(record, "columns", pd.Index)
    return TwoMode(rows, columns, **_read_ties(record, len(rows), len(columns)))


def _read_ties(record: Record, *shape: int) -> Record:
    require(record["family"] in get_args(Family), f"the family {record['family']!r} is unknown")
    return {"family": record["family"]} | {
        key: array(entry(record, key, sparse.csr_array), key, *shape)
        for key in ("ties", "unobserved")
    }


def attendance_record(data: Attendance) -> Record:
    return {
        "actors": data.actors,
        "events": data.events,
        "values": data.values,
        "actor_covariates": _covariates_record(data.actor_covariates),
        "event_covariates": _covariates_record(data.event_covariates),
    }


def read_attendance(record: Record) -> Attendance:
    actors, events = entry(record, "actors", pd.Index), entry(record, "events", pd.Index)
    values = array(record["values"], "the attendance", len(actors), len(events), dtype=np.int8)
    require(values.min() >= -1 and values.max() <= 1, "an attendance is not 1, 0 or -1")
    return Attendance(
        actors=actors,
        events=events,
        values=values,
        actor_covariates=_read_covariates(record["actor_covariates"], len(actors)),
        event_covariates=_read_covariates(record["event_covariates"], len(events)),
    )


def _covariates_record(covariates: Covariates | None) -> Record | None:
    return None if covariates is None else {"names": covariates.names, "values": covariates.values}


def _read_covariates(record: Record | None, size: int) -> Covariates | None:
    if record is None:
        return None
    names = entry(record, "names", tuple)
    return Covariates(array(record["values"], "a table of covariates", size, len(names)), names)
