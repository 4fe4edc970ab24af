"""From a master's prices to a leaf of the rule `centers`."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ccexact.checker.centers.boxes import TOP
from ccexact.checker.centers.cover import Cover
from ccexact.checker.dual.centers import price, whole_step
from ccexact.checker.fields import TooLarge
from ccexact.checker.tree import Bound, cost_step
from ccexact.model.ceiling import ceiling
from ccexact.model.numbers import Array
from ccexact.model.stopping import limited
from ccexact.model.text import json_number
from ccexact.solvers.colgen.master import Columns
from ccexact.solvers.colgen.pricer import Goal, Searched
from ccexact.solvers.colgen.restricted import Restricted
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.search import Search
from ccexact.solvers.lp.branch import BranchAndCut
from ccexact.solvers.packing import pack


@dataclass(frozen=True, eq=False)
class Priced:
    """The exact pricer's answer for every column type. `worst` is as in `Restricted.worst`."""

    trees: list[Searched]
    found: Columns
    worst: Array
    complete: bool
    # No column passed the ceiling, so the trees show what was asked.
    held: bool

    @property
    def tests(self) -> int:
        return sum(x.tests for x in self.trees)


def enough(search: Search) -> Fraction:
    """A bound that reaches this closes a node, once the checker has rounded it up."""
    problem, cutoff = search.problem, search.cutoff
    if not isinstance(cutoff, Fraction):
        most = ceiling(problem)
        assert most is not None
        return most * Fraction(1001, 1000) + Fraction(1, 10**6) * (not most)
    step = whole_step(problem) or cost_step(problem)
    return (math.ceil(cutoff / step) - 1) * step + step / 2**20 if step else cutoff


def price_exactly(
    node: Restricted, worst: Array, slack: float, depth: float, tests: float, listed: int = 0
) -> Priced:
    """Show that no cluster's excess is more than `slack` above `worst`, and list those that come
    within `depth` of it. If one is higher, only find about the highest."""
    prices = node.pricer.evened(node.master.prices)
    trees, worst, held = [], worst.copy(), True
    for c, s in enumerate(node.type_of[:-1].tolist()):
        level = node.level(c)
        ceiling = level + worst[s] + slack * (0.5 if depth else 0.8)
        best, tolerance = (level + worst[s], slack * 0.4) if depth else (ceiling, slack * 0.2)
        goal = Goal(
            best, depth + slack if depth and held else -tolerance, tolerance, ceiling, tests, listed
        )
        trees.append(tree := node.pricer.search(prices, c, node.fees(c), goal))
        if tree.best > ceiling:
            worst[s], held = tree.best - level, False
        tests -= tree.tests
        if tree.codes is None:
            break
    found = node.charged(Columns.joined(*(x.found for x in trees)))
    return Priced(trees, found, worst, trees[-1].codes is not None, held)


def leaf_of(search: Search, node: Restricted, priced: Priced, seconds: float) -> CheckedLeaf:
    """Where the bound is short only for the listed clusters, `seconds` go to their exact cover."""
    leaf = _fields(node, priced)
    listing, needed = price(node.node, leaf), enough(search)
    if listing.least < needed <= listing.unlisted:
        with limited(seconds), suppress(TooLarge):
            leaf |= _cover(search, listing.cover, needed)
    proved = max(listing.least, listing.unlisted if leaf["steps"] is not None else 0)
    leaf["infeasible"] = search.best is None and proved >= needed
    return CheckedLeaf(node.node, leaf, listing=listing)


def _cover(search: Search, cover: Cover, needed: Bound) -> dict[str, Any]:
    single = bool((cover.demand == 1).all())
    return BranchAndCut(search, cuts=single, enough=needed).run(cover) or {}


def _fields(node: Restricted, priced: Priced) -> dict[str, Any]:
    pricer, master = node.pricer, node.master
    prices = (pricer.evened(master.prices) + pricer.fixed)[pricer.place][pricer.items.twins]
    reaches = [
        abs(x.multipliers).max(axis=2, initial=0).sum(axis=0)
        @ abs(pricer.limits_of(c).values).max(axis=1, initial=0)
        for c, x in enumerate(priced.trees)
        if x.multipliers is not None
    ]
    largest = max(
        4 * abs(prices).max() * (1 if pricer.largest else 64), pricer.largest, *reaches, 1.0
    )
    bits = TOP.bit_length() - 2 - math.frexp(largest)[1]

    def whole(value: float) -> int | str:
        return json_number(int(math.ldexp(value, bits)))

    scale, duals = pricer.scale, master.duals.tolist()
    margin = min(max(x.margin for x in priced.trees), math.ldexp(16 * TOP, -bits))
    return {
        "rule": "centers",
        "axes": pricer.axes and [list(axis) for axis in pricer.axes],
        "exponent": scale.numerator.bit_length() - scale.denominator.bit_length() - bits,
        "prices": pack(prices, bits),
        "regions": [whole(x) for x in duals[node.first_region :]],
        "matches": [whole(x) for x in duals[node.first_class : node.first_region - 1]],
        "margin": whole(margin),
        "cliques": pricer.cliques,
        "trees": [pricer.fields(x, bits) for x in priced.trees],
        "steps": None,
    }
