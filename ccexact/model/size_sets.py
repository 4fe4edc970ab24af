"""Sets of allowed sizes: their runs without gaps, and what they can add up to."""

from bisect import bisect
from collections.abc import Sequence

from ccexact.model.budget import earn
from ccexact.model.cluster_types import ClusterType

# The subset sum is skipped beyond this many bit operations.
MAX_SUBSET_SUM = 10**10


def size_runs(sizes: Sequence[int]) -> list[tuple[int, int]]:
    """The ends of each run of sizes without gaps."""
    if isinstance(sizes, range) and sizes:
        return [(sizes[0], sizes[-1])]
    present = set(sizes)
    starts = [size for size in sizes if size - 1 not in present]
    return list(zip(starts, [size for size in sizes if size + 1 not in present], strict=True))


def size_distance(size: int, allowed: Sequence[int]) -> int:
    """How far the nearest allowed size is. An empty range still has its two ends."""
    if isinstance(allowed, range):
        return max(allowed.start - size, size + 1 - allowed.stop, 0)
    at = bisect(allowed, size)
    return min(abs(x - size) for x in allowed[max(at - 1, 0) : at + 1])


def sizes_add_up(n: int, types: Sequence[ClusterType], count: range, outliers: int = 0) -> bool:
    """False only if no choice of allowed sizes, for `count` clusters, adds up to the kept rows."""
    if not count or not all(ctype.sizes for ctype in types):
        return False
    uses = [range(len(x.clusters), len(x.clusters) + 1) if x.clusters else count for x in types]
    work = n * count[-1] * max(len(ctype.sizes) for ctype in types)
    if all(isinstance(ctype.sizes, range) for ctype in types) or work > MAX_SUBSET_SUM:
        least = sum(ctype.sizes[0] * used[0] for ctype, used in zip(types, uses, strict=True))
        most = sum(ctype.sizes[-1] * used[-1] for ctype, used in zip(types, uses, strict=True))
        return least <= n <= most + outliers
    totals, mask = 1, (2 << n) - 1
    for ctype, used in zip(types, uses, strict=True):
        partial, totals = totals, 0
        for clusters in range(1, used.stop):
            earn()
            previous, partial = partial, 0
            for size in ctype.sizes:
                partial |= (previous << size) & mask
            if clusters in used:
                totals |= partial
    return bool(totals >> n - outliers)
