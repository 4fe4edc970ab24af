"""What a data file states, whatever its format."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ccexact.io.reading import naming
from ccexact.io.tables.cells import Row
from ccexact.io.tables.grid import Grid
from ccexact.io.tables.table import Column, Table
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.loads import MaxLoad
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import Points, RationalMatrix
from ccexact.model.metrics import with_origin
from ccexact.model.objectives.base import Objective
from ccexact.model.problem import Problem, objective_named
from ccexact.model.sites import Sites, as_sites


@dataclass(frozen=True)
class DeclaredTable(Table):
    """A table whose file says which columns hold names, and perhaps which are the coordinates."""

    nominal: tuple[int, ...] = ()
    axes: tuple[int, ...] | None = None

    def coordinates(self, without: Iterable[Column] = (), width: int | None = None) -> list[int]:
        taken = [*map(self.index, without), *self.nominal]
        if self.axes is not None:
            return [c for c in self.axes if c not in taken]
        if len(self.nominal) == self.width:
            raise InputError(f"{self.grid.source}: no column is declared numeric")
        return super().coordinates(taken, width)

    def numbers(self, columns: Iterable[Column]) -> RationalMatrix:
        chosen = self.indices(columns)
        for c in set(chosen) & set(self.nominal):
            title = shown(self.names[c]) if self.names else c
            raise InputError(f"{self.grid.source}: column {title} is declared to hold names")
        return super().numbers(chosen)


def declared_table(
    source: str,
    names: Sequence[str],
    rows: Sequence[tuple[int, Sequence[str]]],
    nominal: Iterable[int] = (),
    axes: Iterable[int] | None = None,
) -> Table:
    """From each row's line number and cells."""
    if not rows:
        raise InputError(f"{source}: there are no data")
    cells: list[Row] = [tuple(row) for _, row in rows]
    grid = Grid(source, cells, [line for line, _ in rows])
    fixed = None if axes is None else tuple(axes)
    return DeclaredTable(grid, tuple(names), nominal=tuple(nominal), axes=fixed)


@dataclass(frozen=True)
class Dataset:
    """A data file's columns, and whatever else the file says about the problem.

    Attributes:
        table: Its columns, or None if it holds only distances.
        k: The number of clusters, if its format states one.
        capacity: The limit on each cluster's load, if it states one.
        source: The name of the file.
        labels: The number of the column with known classes, if its format has one.
        loads: The same for the rows' loads.
        site_capacities: The same for the sites' capacities.
        metric: The file's distance, as in `Problem`.
        round: How that distance is rounded.
        distances: A function that returns the file's distance matrix, if it has one instead.
        origin: Where that matrix comes from, in words.
        rows: Its number of rows.

    Examples:
        >>> import ccexact as cc
        >>> data = cc.read_data(cc.example("iris.csv"))
        >>> data.problem(k=2, columns=["petal_length", "petal_width"]).d
        2
    """

    source: str
    table: Table | None = None
    k: int | None = None
    labels: int | None = None
    loads: int | None = None
    capacity: Fraction | None = None
    metric: str = "euclidean"
    round: str | None = None
    distances: Callable[[], RationalMatrix] | None = None
    origin: str = "given"
    rows: int = 0
    site_capacities: int | None = None

    def columns(self) -> Table:
        if self.table is None:
            raise InputError(f"{self.source}: it holds distances, and has no columns")
        return self.table

    def cluster_count(self, constraints: Sequence[Constraint]) -> int | None:
        """The file's k, unless constraints settle it. That of a plain table is a last resort."""
        if any(x.named_clusters() for x in constraints):
            return None
        if self.k is None and self.table and not any(x.any_k for x in constraints):
            return self.table.k
        return self.k

    def _with_capacities(self, sites: Sites | None) -> Sites:
        assert self.loads is not None and self.site_capacities is not None
        if not sites or (sites.capacity is None and sites.candidates != "rows"):
            raise InputError(
                f"{self.source}: each row has its own capacity as a site, so give --sites rows"
            )
        both = self.columns().numbers([self.site_capacities, self.loads])
        capacity, loads = zip(*(both[i] for i in range(len(both))), strict=True)
        return replace(sites, capacity=sites.capacity or capacity, loads=sites.loads or loads)

    def problem(
        self,
        k: int | None = None,
        constraints: Iterable[Constraint] = (),
        objective: Objective | str = "kmeans",
        weights: Points | None = None,
        *,
        columns: Iterable[Column] | None = None,
        precomputed: bool = False,
        metric: str | None = None,
        round: str | None = None,
        sites: Sites | Points | str | None = None,
    ) -> Problem:
        """The problem that the file states. Arguments override its k, capacity and distance.

        The file's distance applies only to objectives that need nothing but distances. Arguments
        that are not listed here are those of `Problem`.

        Parameters:
            columns: The coordinates, by name or number.
            metric: Replaces the file's distance, and its rounding with it.
            round: Replaces only the rounding.

        Returns:
            The problem.
        """
        constraints, objective = list(constraints), objective_named(objective)
        k = self.cluster_count(constraints) if k is None else k
        if self.capacity is not None and not any(isinstance(x, MaxLoad) for x in constraints):
            assert self.loads is not None
            loads = self.columns().numbers([self.loads])
            constraints.append(MaxLoad([loads[i][0] for i in range(len(loads))], self.capacity))
        if self.site_capacities is not None and not any(
            isinstance(x, MaxLoad) for x in constraints
        ):
            sites = self._with_capacities(None if sites is None else as_sites(sites))
        own = objective.metric and metric is None
        if self.distances and (own or self.table is None):
            chosen = None if columns is None else self.columns().indices(columns)
            if self.table and (round or chosen not in (None, self.table.coordinates())):
                raise InputError(
                    f"{self.source}: {self.origin} distances have their own columns and rounding; "
                    "give --metric to measure otherwise"
                )
            points, precomputed, origin = self.distances(), True, self.origin
        else:
            points, origin = self.columns().points(columns), "given"
        if own:
            metric, round = self.metric, round or self.round
        metric = metric or "euclidean"
        with naming(self.source):
            stated = Problem(
                points, k, constraints, objective, weights, precomputed, metric, round, sites
            )
        return with_origin(stated, origin)
