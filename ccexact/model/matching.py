"""Matchings: the assignment problem in integers of any size, and clusters to their types."""

from collections.abc import Sequence

from ccexact.model.budget import earn, reserve
from ccexact.model.cluster_types import ClusterType
from ccexact.model.numbers import Array


def cheapest_matching(costs: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    """Pairs (row, column) of least total cost that use up the table's shorter side.

    The Hungarian method: each row enters along a shortest alternating path.
    """
    width = len(costs[0]) if costs else 0
    if len(costs) > width:
        return [(i, j) for j, i in cheapest_matching(list(zip(*costs, strict=True)))]
    holder: dict[int, int] = {}
    prices = [0] * width
    for row, line in enumerate(costs):
        earn()
        distance = [cost + price for cost, price in zip(line, prices, strict=True)]
        before: dict[int, int] = {}
        waiting = set(range(width))
        while (end := min(waiting, key=distance.__getitem__)) in holder:
            waiting.remove(end)
            moved = costs[holder[end]]
            start = distance[end] - moved[end] - prices[end]
            for j in waiting:
                if start + moved[j] + prices[j] < distance[j]:
                    distance[j], before[j] = start + moved[j] + prices[j], end
        for j in set(range(width)) - waiting:
            prices[j] += distance[end] - distance[j]
        while end in before:
            holder[end], end = holder[before[end]], before[end]
        holder[end] = row
    return [(i, j) for j, i in holder.items()]


def match_types(types: Sequence[ClusterType], clusters: Sequence[Array]) -> list[int]:
    """A cluster number for each cluster, so that as many as possible fit their type."""
    reserve(len(types) * len(clusters), "the matching of clusters")
    fits = [[s for s, ctype in enumerate(types) if admits(ctype, rows)] for rows in clusters]
    holders: list[list[int]] = [[] for _ in types]

    def place(cluster: int) -> bool:
        """Give the cluster a type, moving others along the shortest chain that frees a place."""
        earn()
        # For each type reached: who would move in, and from which type.
        reached: dict[int, tuple[int, int | None]] = dict.fromkeys(fits[cluster], (cluster, None))
        queue, expanded = list(reached), 0
        for position, s in enumerate(queue):
            if len(holders[s]) < len(types[s].clusters):
                while (source := reached[s][1]) is not None:
                    holders[s].append(reached[s][0])
                    holders[source].remove(reached[s][0])
                    s = source
                holders[s].append(cluster)
                return True
            # Look further only when every type reached so far is full.
            while position + 1 == len(queue) > expanded:
                full, expanded = queue[expanded], expanded + 1
                for other in holders[full]:
                    new = [t for t in fits[other] if t not in reached]
                    reached.update(dict.fromkeys(new, (other, full)))
                    queue += new
        return False

    # The misfits take the places left over, small clusters with small sizes.
    misfits = [c for c in range(len(clusters)) if not place(c)]
    misfits.sort(key=lambda c: -len(clusters[c]))
    numbers = [0] * len(clusters)
    for s in sorted(range(len(types)), key=lambda s: tuple(types[s].sizes[:1])):
        while len(holders[s]) < len(types[s].clusters):
            holders[s].append(misfits.pop())
        for cluster, number in zip(sorted(holders[s]), types[s].clusters, strict=True):
            numbers[cluster] = number
    return numbers


def admits(ctype: ClusterType, rows: Array) -> bool:
    return len(rows) in ctype.sizes and all(
        sum(limit.values[i] for i in rows) <= limit.cap for limit in ctype.limits
    )
