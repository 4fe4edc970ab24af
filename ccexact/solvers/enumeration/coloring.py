"""Colour the graph of links: the part of it that needs a search, then the rest greedily."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from ccexact.checker.enumerating.coloring import (
    MAX_GROUPS,
    MAX_WORK,
    LinkGraph,
    colorings,
    link_graph,
)
from ccexact.checker.fields import Step
from ccexact.checker.node import Node
from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped


@dataclass(frozen=True)
class Coloring:
    """Labels that meet the hard links, or None if there are none; and a leaf for what is proved."""

    labels: Array | None
    leaf: Step


def color(node: Node, soft: bool, budget: int = MAX_WORK) -> Coloring | None:
    """None if the search ends before it has either. Only the links are looked at."""
    graph, colors = link_graph(node, soft), node.count[-1]
    # Single rows without links need no search. They are spread over the clusters last.
    unlinked = (node.group_sizes == 1) & ~np.fromiter(map(bool, graph.edges), bool)
    others = np.flatnonzero(~unlinked).tolist()
    easy = _peel(graph, others, colors)
    core = nx.Graph((g, h) for g in others for h, _, _ in graph.edges[g])
    core.remove_nodes_from(easy)
    parts = sorted(map(sorted, nx.connected_components(core)), key=len)
    rows = [[int(node.firsts[g]) for g in part] for part in parts]
    chosen: dict[int, int] = {}
    proved = []
    for part, listed in zip(parts, rows, strict=True):
        if len(part) > MAX_GROUPS:
            return None
        for found in colorings(graph, part, colors):
            budget -= len(part) * colors
            chosen |= found[1] if found else {}
            if budget < 0 or stopped():
                break
        else:
            if part[0] not in chosen:
                return Coloring(None, {"rule": "coloring", "soft": soft, "parts": [listed]})
            proved.append(listed)
        if part[0] not in chosen:
            return None
    sizes = np.bincount(
        np.array(list(chosen.values()), int), node.group_sizes[list(chosen)], colors
    )
    for g in reversed(easy):
        broken = np.zeros(colors)
        for h, joins, _ in graph.edges[g]:
            if h in chosen:
                broken[chosen[h]] += -1 if joins else 1
        chosen[g] = int(np.lexsort((sizes, broken))[0])
        sizes[chosen[g]] += node.group_sizes[g]
    labels, shares = (
        np.empty(len(unlinked), np.int64),
        _shares(sizes.astype(np.int64), unlinked.sum()),
    )
    labels[others], labels[unlinked] = [chosen[g] for g in others], np.arange(colors).repeat(shares)
    for unused in np.flatnonzero(sizes + shares == 0):
        labels[np.argmax(labels == np.bincount(labels).argmax())] = unused
    return Coloring(labels[node.group_of], {"rule": "coloring", "soft": soft, "parts": proved})


def _shares(sizes: Array, count: int) -> Array:
    """How many of so many rows each cluster gets, if each goes to the smallest in its turn."""
    level = ((np.sort(sizes).cumsum() + count) // np.arange(1, len(sizes) + 1)).min()
    shares: Array = np.maximum(level - sizes, 0)
    shares[np.flatnonzero(sizes <= level)[: count - shares.sum()]] += 1
    return shares


def _peel(graph: LinkGraph, groups: list[int], colors: int) -> list[int]:
    """Groups that can meet all their links, if they are coloured last and in reverse order."""
    easy: dict[int, None] = {}
    waiting = list(groups)
    while waiting:
        g = waiting.pop()
        left = [(h, joins) for h, joins, _ in graph.edges[g] if h not in easy]
        joining = [joins for _, joins in left]
        few = len(left) == 1 if any(joining) else len(left) < colors
        if few and g not in easy and (g, False) not in left:
            easy[g] = None
            waiting += [h for h, _ in left]
    return list(easy)
