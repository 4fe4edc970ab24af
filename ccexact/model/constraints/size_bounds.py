"""The least and the greatest number of rows in a cluster."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ccexact.model.constraints.sizes import SizeConstraint, read_sizes, size_list


@dataclass(frozen=True, init=False)
class _SizeBound(SizeConstraint):
    size: int | tuple[int, ...]

    def __init__(self, size: int | Iterable[int]) -> None:
        what = self.name.replace("_", " ")
        single = isinstance(size, str) or not isinstance(size, Iterable)
        values = read_sizes([size] if single else size, what, 0)
        object.__setattr__(self, "size", values[0] if len(values) == 1 else values)

    def named_clusters(self) -> int | None:
        return None if isinstance(self.size, int) else len(self.size)

    def of(self, cluster: int) -> int:
        return self.size if isinstance(self.size, int) else self.size[cluster]


class MinSize(_SizeBound):
    """Every cluster has at least so many rows, as in r-gather. k may then be left out.

    Parameters:
        size: One number for all clusters, or a list with one for each.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 2, 9], constraints=[cc.MinSize(2)])).labels
        [0, 0, 1, 1]
    """

    name = "min_size"
    any_k = True

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int]:
        return range(self.of(cluster), n + 1)

    def wanted(self, n: int, k: int, cluster: int) -> str:
        return f"at least {self.of(cluster)}"

    def describe(self) -> str:
        return f"minimum size {size_list(self.size)}"


class MaxSize(_SizeBound):
    """Every cluster has at most so many rows, as in capacitated clustering.

    Parameters:
        size: One number for all clusters, or a list with one for each.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 2, 9], 2, [cc.MaxSize(2)])).labels
        [0, 0, 1, 1]
    """

    name = "max_size"

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int]:
        return range(1, self.of(cluster) + 1)

    def wanted(self, n: int, k: int, cluster: int) -> str:
        return f"at most {self.of(cluster)}"

    def describe(self) -> str:
        return f"maximum size {size_list(self.size)}"
