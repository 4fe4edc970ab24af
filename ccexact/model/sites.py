"""Centres that come from a set of candidates, as in facility location.

For a problem with sites, a solution is an *assignment*: the number of each row's site, or −1 for
a row that is left out. It takes the place of labels in `model.clustering`, in `Search.offer` and
in certificates. The rows of one site are a cluster, and `clustering.clusters` numbers those from
0. A site is open if it serves a row or must be open; opening another could only cost more.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from ccexact.model.arrays import rational_matrix
from ccexact.model.budget import earn, expect, reserve
from ccexact.model.constraints.amounts import amounts
from ccexact.model.constraints.base import one_per_row
from ccexact.model.constraints.constraint import Violation
from ccexact.model.distances import denominator, keys, strips, term, weighted_keys
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.labels import Labels, clusters_of
from ccexact.model.matrix import Points, RationalMatrix, common_multiple
from ccexact.model.names import names, rows_by_name
from ccexact.model.numbers import MAX_RESULT_DIGITS, Array, Number, integer, sequence
from ccexact.model.objectives.rows import row_weight
from ccexact.model.reals.radicals import Term
from ccexact.model.text import exact_text

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

# These constraints measure between rows, which a table of clients and sites cannot.
BETWEEN_ROWS = ("max_diameter", "max_radius", "min_separation", "neighbor_within")
Amounts = tuple[Fraction, ...]


@dataclass(frozen=True, init=False)
class Sites:
    """The candidates for the centres of `kmedoids` or `kcenter`, and the conditions on them.

    At most k sites open, each at most once. A site need not be in the cluster that it serves, and
    an open site may serve nobody. Constraints apply to the clusters that have rows.

    Parameters:
        candidates: A table of points, or "rows" for the problem's own rows. With `precomputed`,
            "columns" says that the table has a row for each client and a column for each site.
        open: The numbers of the sites that must be open. They count towards k.
        opening_cost: Added for each open site: one number, or one for each site. With this
            or a quota, k may be left out.
        capacity: The most that a site serves: one number, or one for each site.
        loads: What each row takes of a capacity; 1 by default.
        colors: Each site's colour.
        quota: The most open sites of a colour. A colour that is not named has no limit.
        radii: The farthest that a row may be from its site: one number, or one for each row.

    Examples:
        >>> import ccexact as cc
        >>> sites = cc.Sites([0, 5, 10], opening_cost=3)
        >>> result = cc.solve(cc.Problem([0, 1, 9, 10], objective="kmedoids", sites=sites))
        >>> result.objective, result.sites
        (Fraction(8, 1), [0, 2])
    """

    candidates: RationalMatrix | str
    open: tuple[int, ...]
    opening_cost: Amounts | None
    capacity: Amounts | None
    loads: Amounts | None
    colors: tuple[str, ...] | None
    quota: tuple[tuple[str, int], ...]
    radii: Amounts | None

    def __init__(
        self,
        candidates: Points | str,
        open: Iterable[int] = (),
        opening_cost: Number | Iterable[Number] | None = None,
        capacity: Number | Iterable[Number] | None = None,
        loads: Iterable[Number] | None = None,
        colors: Iterable[str | int] | None = None,
        quota: Mapping[Any, int] | Iterable[tuple[Any, int]] = (),
        radii: Number | Iterable[Number] | None = None,
    ) -> None:
        if isinstance(candidates, str) and candidates not in ("rows", "columns"):
            raise InputError(f'sites are a table, "rows" or "columns", not {shown(candidates)}')
        if not isinstance(candidates, str | RationalMatrix):
            candidates = rational_matrix(candidates, "sites")
        listed = sequence(sorted(open) if isinstance(open, set) else open, "the open sites")
        self.__dict__.update(
            candidates=candidates,
            open=tuple(sorted({integer(j, "an open site") for j in listed})),
            opening_cost=_amounts(opening_cost, "an opening cost"),
            capacity=_amounts(capacity, "a site's capacity"),
            loads=None if loads is None else amounts(sequence(loads, "loads"), "a load"),
            colors=None if colors is None else names(colors, "site colours"),
            quota=_quota(quota),
            radii=_amounts(radii, "a radius"),
        )
        common_multiple({x.denominator for x in self.opening_cost or ()}, "opening costs")
        if self.loads is not None and self.capacity is None:
            raise InputError("the loads of sites need a capacity")
        if (self.colors is None) != (not self.quota):
            raise InputError("a quota and the sites' colours need each other")
        for color in sorted(dict(self.quota).keys() - set(self.colors or ())):
            known = ", ".join(map(shown, sorted(set(self.colors or ()))[:12]))
            raise InputError(f"no site has the colour {shown(color)}; they have {known}")

    @property
    def any_k(self) -> bool:
        """Whether something other than k keeps sites closed."""
        return self.opening_cost is not None or bool(self.quota)

    def count(self, problem: Problem) -> int:
        if isinstance(self.candidates, str):
            return problem.n if self.candidates == "rows" else problem.d
        return len(self.candidates)

    def columns(self, problem: Problem) -> Array:
        """Each site as a column for `distances.keys` and `distances.weighted_keys`."""
        first = 0 if isinstance(self.candidates, str) else problem.n
        return np.arange(first, first + self.count(problem))

    def cost_of(self, site: int) -> Fraction:
        return Fraction(0) if self.opening_cost is None else _entry(self.opening_cost, site)

    def assignment(self, problem: Problem, numbers: Labels) -> Array:
        array, count = np.asarray(numbers), self.count(problem)
        for row in np.flatnonzero((array < -1) | (array >= count))[:1]:
            raise InputError(f"row {row}: there is no site {array[row]}; they are 0 to {count - 1}")
        return array.astype(np.int64)

    def opened(self, assignment: Array) -> list[int]:
        return sorted({*self.open, *np.unique(assignment).tolist()} - {-1})

    def quotas(self) -> list[tuple[str, Array, int]]:
        """For each quota its colour, the sites that have it, and how many of those may open."""
        colors = self.colors or ()
        members = {colors[sites[0]]: np.array(sites) for sites in rows_by_name(colors)}
        return [(color, members[color], most) for color, most in self.quota]

    def capacities(self, problem: Problem) -> tuple[Array, Array] | None:
        """The rows' loads and the sites' capacities, as Python integers in one unit."""
        if self.capacity is None:
            return None
        loads = self.loads or (Fraction(1),) * problem.n
        column = rational_matrix(loads, "loads", MAX_RESULT_DIGITS)
        values = column.numerators[:, 0].astype(object)
        common = math.gcd(*values) or 1
        _allow(self.count(problem), self.capacity, column.denominator, "the capacities")
        caps = (_entry(self.capacity, j) * column.denominator for j in range(self.count(problem)))
        return values // common, np.array([cap // common for cap in caps], object)

    def radius_of(self, problem: Problem) -> list[Fraction] | None:
        """Each row's radius. A `MaxRadius` around no stated centre is one around the site."""
        lists: list[Amounts] = [
            (c.radius,) for c in problem.named("max_radius") if c.around is None
        ]
        lists += [self.radii] if self.radii else []
        _allow(problem.n * len(lists), chain(*lists), denominator(problem), "the radii")
        return [min(_entry(x, i) for x in lists) for i in range(problem.n)] if lists else None

    def reach(self, problem: Problem) -> Array | None:
        """For each row, the largest unweighted key at which a site is within its radius."""
        if (radii := self.radius_of(problem)) is None:
            return None
        power, bottom = 1 if problem.rational_distances else 2, denominator(problem)
        return np.array([math.floor((radius * bottom) ** power) for radius in radii], object)

    def served_keys(self, problem: Problem, assignment: Array, weighted: bool = False) -> Array:
        """The key of each row's distance to its site, and 0 for a row that is left out."""
        found, columns = np.zeros(problem.n, object), self.columns(problem)
        measure = weighted_keys if weighted else keys
        for site, rows in enumerate(clusters_of(assignment)):
            for run in strips(rows, 8):
                found[run] = measure(problem, run, columns[[site]])[:, 0]
        return found

    def terms(self, problem: Problem, assignment: Array) -> list[Term]:
        """The exact cost without penalties, as multiples of square roots."""
        if problem.objective.bottleneck:
            key = self.served_keys(problem, assignment, True).max()
            return [term(problem, key, Fraction(1, problem.weight_denominator))]
        served = self.served_keys(problem, assignment)
        opening: Term = (sum(map(self.cost_of, self.opened(assignment)), Fraction(0)), 1)
        if problem.rational_distances:
            total = served @ problem.weight_numerators.astype(object)
            return [opening, term(problem, total, Fraction(1, problem.weight_denominator))]
        return [opening, *(term(problem, x, row_weight(problem, i)) for i, x in enumerate(served))]

    def violations(self, problem: Problem, assignment: Array) -> list[Violation]:
        """What the assignment breaks of k, the quotas, the capacities and the radii."""
        earn()
        opened, found = self.opened(assignment), []
        if problem.k and len(opened) > problem.k:
            message = f"{len(opened)} sites are open, but k is {problem.k}"
            found.append(Violation("k", message, amount=len(opened) - problem.k))
        open_by_color = Counter(self.colors[j] for j in opened) if self.colors else Counter[str]()
        for color, most in self.quota:
            if (count := open_by_color[color]) > most:
                message = f"the colour {shown(color)} has {counted(count, 'open site')}"
                found.append(Violation("quota", f"{message}, but at most {most}", (), count - most))
        for site, rows in enumerate(clusters_of(assignment) if self.capacity else ()):
            load = sum(self.loads[i] for i in rows) if self.loads else len(rows)
            if load > (cap := _entry(self.capacity or (), site)):
                text = f"site {site} has load {exact_text(load)}, but its capacity is "
                text += exact_text(cap)
                found.append(Violation("site_capacity", text, tuple(rows.tolist()), load - cap))
        if (reach := self.reach(problem)) is not None:
            radii = self.radius_of(problem) or []
            for i in np.flatnonzero(self.served_keys(problem, assignment) > reach).tolist():
                text = f"row {i} is more than {exact_text(radii[i])} from site {assignment[i]}"
                found.append(Violation("radii", text, (i,)))
        return found

    def validate(self, problem: Problem) -> None:
        name, count = problem.objective.name, self.count(problem)
        if name not in ("kmedoids", "kcenter"):
            hint = {"kmedian": "", "kmeans": " with the metric sqeuclidean"}.get(name)
            hint = "" if hint is None else f"; {name} on sites is kmedoids{hint}"
            raise InputError(f"sites are for the objectives kmedoids and kcenter{hint}")
        if self.opening_cost is not None and problem.objective.bottleneck:
            raise InputError("opening costs have no meaning for kcenter, whose cost is a distance")
        self._validate_candidates(problem)
        for what, values in (("opening costs", self.opening_cost), ("capacities", self.capacity)):
            if values is not None and len(values) not in (1, count):
                raise InputError(f"{what}: {len(values):,} values for {counted(count, 'site')}")
        _allow(count, self.opening_cost or (), 1, "the opening costs")
        if self.colors is not None and len(self.colors) != count:
            raise InputError(f"{counted(len(self.colors), 'colour')} for {counted(count, 'site')}")
        if self.open and self.open[-1] >= count:
            raise InputError(f"there is no site {self.open[-1]}; they are 0 to {count - 1}")
        if self.loads is not None:
            one_per_row(self.loads, "loads", problem)
        if self.radii is not None and len(self.radii) != 1:
            one_per_row(self.radii, "radii", problem)

    def _validate_candidates(self, problem: Problem) -> None:
        if isinstance(self.candidates, RationalMatrix):
            if problem.precomputed:
                raise InputError('the sites of a distance matrix are its "rows" or its "columns"')
            if (width := self.candidates.numerators.shape[1]) != problem.d:
                have = counted(width, "coordinate")
                raise InputError(f"the sites have {have}, but the rows have {problem.d}")
        elif self.candidates == "columns":
            if not problem.precomputed:
                raise InputError("columns are sites only in a precomputed table of distances")
            for i, j in np.argwhere(problem.points.numerators < 0)[:1]:
                raise InputError(f"distances, row {i}: the value in column {j} is negative")
            for constraint in problem.named(*BETWEEN_ROWS):
                if constraint.name != "max_radius" or constraint.around:
                    cause = "needs distances between rows, and these are from rows to sites"
                    raise InputError(f"{constraint.describe()} {cause}")

    def describe(self, problem: Problem) -> str:
        extras = ["opening costs"] * (self.opening_cost is not None)
        extras += ["capacities"] * (self.capacity is not None)
        parts = [counted(self.count(problem), "site") + " with " * bool(extras)]
        parts[0] += " and ".join(extras)
        if self.open:
            parts.append(f"{counted(len(self.open), 'site')} that must be open")
        if self.quota:
            parts.append("quotas " + ", ".join(f"{shown(c)}={most}" for c, most in self.quota))
        return "; ".join(parts + ["a radius for each row"] * (self.radii is not None))


def as_sites(stated: object) -> Sites:
    """Sites, their form in a file, or just their candidates."""
    if isinstance(stated, Sites):
        return stated
    if not isinstance(stated, dict):
        return Sites(stated)  # type: ignore[arg-type]
    known = [field.name for field in fields(Sites)]
    if "candidates" not in stated or not stated.keys() <= set(known):
        raise InputError(f'"sites" has the key candidates, and perhaps {", ".join(known[1:])}')
    if not isinstance(table := stated["candidates"], str):
        table = rational_matrix(table, "sites", MAX_RESULT_DIGITS)
    return Sites(**stated | {"candidates": table})


def _entry(values: Amounts, at: int) -> Fraction:
    return values[at if len(values) > 1 else 0]


def _allow(count: int, values: Iterable[Fraction], factor: int, what: str) -> None:
    """A file may state one long number, which is then worked on for each row or site."""
    if sizes := [x.numerator.bit_length() + x.denominator.bit_length() for x in values]:
        bits = max(sizes) + factor.bit_length()
        reserve(count, what, 8 * bits)
        expect(count * (1e-6 + (bits / 500_000) ** 2))


def _amounts(values: object, what: str) -> Amounts | None:
    return None if values is None else amounts(values, what)


def _quota(stated: object) -> tuple[tuple[str, int], ...]:
    listed = list(stated.items()) if isinstance(stated, Mapping) else sequence(stated, "the quota")
    pairs = [sequence(pair, "a quota") for pair in listed]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("a quota pairs a colour with a number of sites")
    colors = names([color for color, _ in pairs], "the quota's colours")
    for color in (color for color, times in Counter(colors).items() if times > 1):
        raise InputError(f"the colour {shown(color)} has two quotas")
    return tuple(sorted(zip(colors, (integer(x, "a quota") for _, x in pairs), strict=True)))
