"""A chain of networks and their affiliations, joined by label."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from affinet.checks import one_of, per_level
from affinet.data.adjacency import matrix_adjacency
from affinet.data.affiliations import (
    Affiliation,
    affiliation_labels,
    affiliation_weights,
    as_affiliation,
)
from affinet.data.edges import Network, graph_network, is_graph, list_adjacency
from affinet.data.headings import as_before_r, r_name
from affinet.data.labels import in_natural_order, refuse_slips, show, source_of, used_labels
from affinet.data.matrices import Matrix, as_matrix
from affinet.data.settings import FAMILIES
from affinet.data.validated import Adjacency, Hierarchy
from affinet.errors import InputError


def as_hierarchy(
    networks: Sequence[Any],
    affiliations: Sequence[Any],
    directed: Any = None,
    family: Any = None,
    names: Sequence[str] | None = None,
) -> Hierarchy:
    """Check networks, lowest level first, and the affiliations between neighbouring levels.

    ``directed`` and ``family`` are None, one value, or one value per level. Messages call the
    levels by their ``names``.
    """
    if not isinstance(networks, list | tuple) or not networks:
        raise InputError("networks must be a list with one network per level, lowest first.")
    n_levels = len(networks)
    if not isinstance(affiliations, list | tuple) or len(affiliations) != n_levels - 1:
        raise InputError(
            f"affiliations must be a list of {n_levels - 1}, one for each pair of neighbouring "
            f"levels among the {n_levels} networks."
        )
    roles = [f"network {level}" for level in range(n_levels)] if affiliations else ["the network"]
    names = names or [
        source_of(getattr(network, "edges", network), role)
        for network, role in zip(networks, roles, strict=True)
    ]
    settings = per_level("directed", directed, n_levels), per_level("family", family, n_levels)
    levels = [_as_level(*level) for level in zip(networks, *settings, names, strict=True)]
    links = [
        as_affiliation(affiliation, f"affiliation {level}", levels[level + 1].nodes)
        for level, affiliation in enumerate(affiliations)
    ]

    links = [_as_before_r(link, *levels[at : at + 2]) for at, link in enumerate(links)]

    mentions: list[list[tuple[Any, str]]] = [[] for _ in levels]
    for level, link in enumerate(links):
        members, groups, source = affiliation_labels(link)
        mentions[level].append((members, source))
        mentions[level + 1].append((groups, source))
    checked = tuple(
        list_adjacency(level, _nodes(level, mentioned)) if isinstance(level, Network) else level
        for level, mentioned in zip(levels, mentions, strict=True)
    )
    weights = []
    for lower, link in enumerate(links):
        sides = [
            # An array that comes with a checked network is already in its order.
            pd.RangeIndex(len(checked[at].nodes))
            if labels is None and isinstance(networks[at], Adjacency)
            else checked[at].nodes
            for at, labels in enumerate(affiliation_labels(link)[:2], start=lower)
        ]
        weights.append(affiliation_weights(link, sides[0], sides[1], names[lower : lower + 2]))
    return Hierarchy(checked, tuple(weights))


def _as_level(network: Any, directed: Any, family: Any, role: str) -> Adjacency | Network:
    if directed is not None:
        directed = one_of("directed", directed, (True, False))
    if family is not None:
        family = one_of("family", family, FAMILIES)
    if family and isinstance(network, Network) and network.family is None:
        network = replace(network, family=family)
    if family and isinstance(network, Adjacency) and network.family == "weighted":
        matrix, _ = Matrix(network.ties, network.nodes, network.nodes, role).in_family(family)
        network = replace(network, ties=matrix.values, family=family)
    if isinstance(network, Adjacency | Network):
        for name, value in {"directed": directed, "family": family}.items():
            if value not in (None, own := getattr(network, name)):
                raise InputError(f"{role} has {name}={own!r}, but {value!r} was asked for.")
        return network
    if is_graph(network):
        return graph_network(network, directed, family, role)
    return matrix_adjacency(as_matrix(network, role), directed, family)


def _as_before_r(link: Affiliation, *levels: Adjacency | Network) -> Affiliation:
    """R writes a matrix's column names in its own way, and V1, V2, ... if it has none."""
    if not isinstance(link, Matrix) or link.rows is None or link.columns is None:
        return link
    sides = []
    for names, level in zip((link.rows, link.columns), levels, strict=True):
        is_open = isinstance(level, Network) and level.nodes is None
        labels = used_labels(*level.mentions()) if is_open else level.nodes  # type: ignore[union-attr]
        if is_open and not names.isin(labels).any() and str(names[0]) == "V1":
            names = names.map(r_name)
        sides.append(as_before_r(names, labels) if names.inferred_type == "string" else names)
    return replace(link, rows=sides[0], columns=sides[1])


def _nodes(network: Network, mentions: list[tuple[Any, str]]) -> pd.Index:
    """A node list defines the nodes. Without one, they are all the labels that occur."""
    if network.nodes is not None:
        return network.nodes
    own, name = used_labels(*network.mentions()), network.edges.attrs["source"]
    refuse_slips(network.mentions(), own, name)
    nodes = own
    for labels, source in mentions:
        if labels is None:
            raise InputError(
                f"{source} has no labels, and {name} has no node list to say which row is whose. "
                "Label it, or give the network its nodes."
            )
        column, labels = labels, used_labels(labels)
        new = labels[nodes.get_indexer(labels) < 0]
        if len(own) and 0 < len(new) == len(labels):
            raise InputError(
                f"{source} shares no label with {name}: it has {show(labels[0])} where that has "
                f"{show(own[0])}. Put members before groups, and the lowest level first. "
                "If both are right, add a node list."
            )
        if len(new):
            refuse_slips([column], nodes := used_labels(nodes, new), source)
    return in_natural_order(nodes)
