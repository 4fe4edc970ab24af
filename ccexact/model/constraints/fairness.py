"""Fair clusters: each has its share, or a least number, of the rows of each colour."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ccexact.model.constraints.amounts import amount
from ccexact.model.constraints.base import Limit
from ccexact.model.constraints.colors import ColorCounts
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.names import names
from ccexact.model.numbers import Number, integer, sequence
from ccexact.model.text import exact_text

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

Share: TypeAlias = tuple[Fraction, Fraction]
MAX_NAMED = 12


class ShareBounds(ColorCounts):
    """`bounds` has the least and the greatest share of a cluster for each colour."""

    bounds: dict[str, Share]

    def allowed(self, color: str, size: int) -> Share:
        low, high = self.bounds[color]
        return low * size, high * size

    @cached_property
    def _reachable(self) -> dict[str, Share]:
        """The bounds moved inwards to shares that a cluster can have. That keeps limits small."""
        n = len(self.colors)
        return {
            color: (_next_share(low, n), 1 - _next_share(1 - high, n))
            for color, (low, high) in self.bounds.items()
        }

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int]:
        sizes, fits = np.arange(1, n + 1), np.ones(n, bool)
        fewest, most = 0 * sizes, 0 * sizes
        for color, (low, high) in self._reachable.items():
            left = max(self.totals[color] - ((k or 1) - 1) * (low > 0), 0)
            below = -(-sizes * low.numerator // low.denominator)
            above = np.minimum(sizes * high.numerator // high.denominator, left)
            fits, fewest, most = fits & (below <= above), fewest + below, most + above
        sizes = sizes[fits & (fewest <= sizes) & (sizes <= most)]
        return range(sizes[0], sizes[-1] + 1) if len(sizes) else ()

    def limits(self, problem: Problem, cluster: int) -> tuple[Limit, ...]:
        return self._limits

    @cached_property
    def _limits(self) -> tuple[Limit, ...]:
        """The shares add up to 1, so some bounds follow from those on the other colours."""
        bounds, found = self._reachable, []
        spare = 1 - sum(low for low, _ in bounds.values())
        highs = {x: high for x, (low, high) in bounds.items() if high < low + spare}
        excess = sum(highs.get(x, 1) for x in bounds) - 1
        for color, (low, high) in bounds.items():
            if low > max(highs.get(color, 1) - excess, 0):
                found.append(self.limit(color, low.numerator - low.denominator, low.numerator))
            if color in highs:
                found.append(self.limit(color, high.denominator - high.numerator, -high.numerator))
        return tuple(found)


def _next_share(share: Fraction, n: int) -> Fraction:
    """The least fraction with a denominator up to n that is at least `share`."""
    if (nearest := share.limit_denominator(n)) >= share:
        return nearest
    # In a Farey sequence, a/b is followed by the c/d with bc − ad = 1 and the greatest d.
    a, b = nearest.as_integer_ratio()
    d = n - (n + pow(a, -1, b)) % b
    return Fraction((1 + a * d) // b, d)


def _by_color(stated: Any, what: str, constraint: ColorCounts) -> dict[str, Any]:
    """A mapping from colours, or a list of such pairs, in the order of the colours' first rows."""
    given = stated.items() if hasattr(stated, "keys") else sequence(stated, what)
    pairs = [sequence(pair, f"an entry of {what}") for pair in given]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise InputError(f"{what} needs one or more colours, each with its value")
    found = {}
    for color, (_, value) in zip(names([pair[0] for pair in pairs], what), pairs, strict=True):
        if color not in constraint.totals:
            raise unknown_color(what, color, constraint.totals)
        if color in found:
            raise InputError(f"{what}: the colour {shown(color)} is given twice")
        found[color] = value
    return {color: found[color] for color in constraint.totals if color in found}


def unknown_color(what: str, color: str, known: Iterable[str]) -> InputError:
    listed = _some([shown(x) for x in known])
    return InputError(f"{what}: no row has the colour {shown(color)}; the colours are {listed}")


def _some(words: list[str]) -> str:
    return ", ".join(words[:MAX_NAMED] + ["…"] * (len(words) > MAX_NAMED))


@dataclass(frozen=True, init=False)
class Fair(ShareBounds):
    """A colour with the share p of all rows has from (1 − δ)·p to p/(1 − δ) of each cluster.

    Shares count rows, whatever their weights, and p counts the outliers too. For several
    attributes, state one constraint for each. k may be left out.

    Parameters:
        colors: Each row's colour, as a name or an integer.
        delta: The number δ, from 0 for the exact shares up to but not including 1.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 8, 9], 2, [cc.Fair(["a", "a", "b", "b"], 0.2)])).labels
        [0, 1, 0, 1]
    """

    name = "fair"
    colors: tuple[str, ...]
    delta: Fraction

    def __init__(self, colors: Iterable[str | int], delta: Number) -> None:
        self._read_colors(colors)
        self.__dict__["delta"] = amount(delta, "the δ of fairness")
        if self.delta >= 1:
            raise InputError(f"the δ of fairness must be below 1, not {shown(delta)}")
        shares = {x: Fraction(rows, len(self.colors)) for x, rows in self.totals.items()}
        self.__dict__["bounds"] = {
            color: (p * (1 - self.delta), min(p / (1 - self.delta), Fraction(1)))
            for color, p in shares.items()
        }

    def describe(self) -> str:
        colors = counted(len(self.totals), "colour")
        return f"fair shares of {colors} with δ = {exact_text(self.delta)}"


@dataclass(frozen=True, init=False)
class Shares(ShareBounds):
    """In every cluster, each named colour has a share of the rows between its two bounds.

    The other colours are free. k may be left out.

    Parameters:
        colors: Each row's colour, as a name or an integer.
        shares: A mapping from a colour to its least and greatest share, or a list of such entries.

    Examples:
        >>> import ccexact as cc
        >>> shares = cc.Shares(["a", "a", "b", "b"], {"a": ("1/3", 1)})
        >>> cc.solve(cc.Problem([0, 1, 8, 9], 2, [shares])).labels
        [0, 1, 1, 1]
    """

    name = "shares"
    colors: tuple[str, ...]
    shares: tuple[tuple[str, Share], ...]

    def __init__(
        self, colors: Iterable[str | int], shares: Mapping[Any, Iterable[Number]] | Iterable[Any]
    ) -> None:
        self._read_colors(colors)
        stated = {x: _share(x, ends) for x, ends in _by_color(shares, "shares", self).items()}
        bounds = dict.fromkeys(self.totals, (Fraction(0), Fraction(1))) | stated
        self.__dict__.update(shares=tuple(stated.items()), bounds=bounds)
        least, most = map(sum, zip(*bounds.values(), strict=True))
        if least > 1:
            raise InputError(f"the least shares add up to {exact_text(least)}, which is over 1")
        if most < 1:
            raise InputError(f"the greatest shares add up to {exact_text(most)}, which is under 1")

    def describe(self) -> str:
        each = [f"{shown(x)} {exact_text(a)} to {exact_text(b)}" for x, (a, b) in self.shares]
        return f"the shares {_some(each)}"


def _share(color: str, stated: object) -> Share:
    what = f"the share of {shown(color)}"
    ends = [amount(end, what) for end in sequence(stated, f"the two bounds on {what}")]
    if len(ends) != 2:
        raise InputError(f"{what} needs two bounds, the least and the greatest")
    if not ends[0] <= ends[1] <= 1:
        fault = "must be between 0 and 1" if max(ends) > 1 else "needs its lower bound first"
        raise InputError(f"{what} {fault}, not {' to '.join(map(exact_text, ends))}")
    return ends[0], ends[1]


@dataclass(frozen=True, init=False)
class MinPerColor(ColorCounts):
    """Every cluster has at least so many rows of each named colour. k may then be left out.

    Parameters:
        colors: Each row's colour, as a name or an integer.
        counts: A mapping from a colour to its least number of rows, or a list of such entries.

    Examples:
        >>> import ccexact as cc
        >>> least = cc.MinPerColor(["a", "a", "b", "b"], {"a": 1})
        >>> cc.solve(cc.Problem([0, 1, 8, 9], 2, [least])).labels
        [0, 1, 1, 1]
    """

    name = "min_per_color"
    colors: tuple[str, ...]
    counts: tuple[tuple[str, int], ...]

    def __init__(
        self, colors: Iterable[str | int], counts: Mapping[Any, int] | Iterable[Any]
    ) -> None:
        self._read_colors(colors)
        self.__dict__["counts"] = tuple(
            (color, integer(count, f"the least number of {shown(color)}"))
            for color, count in _by_color(counts, "min per colour", self).items()
        )

    @cached_property
    def _least(self) -> dict[str, int]:
        return {color: count for color, count in self.counts if count}

    def allowed(self, color: str, size: int) -> tuple[int, int]:
        return self._least.get(color, 0), size

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int]:
        enough = all(self.totals[color] >= (k or 1) * count for color, count in self.counts)
        return range(sum(self._least.values()), n + 1) if enough else ()

    def limits(self, problem: Problem, cluster: int) -> tuple[Limit, ...]:
        return tuple(self.limit(color, -1, 0, -count) for color, count in self._least.items())

    def describe(self) -> str:
        return f"at least {_some([f'{count} of {shown(x)}' for x, count in self.counts])} a cluster"
