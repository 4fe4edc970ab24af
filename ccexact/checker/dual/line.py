"""On a line some optimum is a shortest path through the sorted points. Recompute its length."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np
from flint import fmpq

from ccexact.checker.fields import Step, get, indices, rational, require, within_limit
from ccexact.checker.line.costs import Cost, Line, Value, line_of
from ccexact.checker.line.program import NARROW, PathGraph, path_graph, refusal
from ccexact.checker.line.reals import Real
from ccexact.checker.node import Node
from ccexact.checker.tree import Bound, excluded_in
from ccexact.model.budget import earn, reserve
from ccexact.model.clustering import cost, violations
from ccexact.model.reals.rationals import from_fmpq, to_fmpq
from ccexact.model.stopping import poll

MAX_PRICE_BITS = 200_000
ARC_SECONDS = 5e-6


def bound(node: Node, leaf: Step) -> Bound:
    problem = node.problem
    reason = refusal(problem)
    require(reason is None, f"the rule line does not apply: {reason}")
    require(all(ctype.sizes for ctype in problem.cluster_types), "a cluster has no allowed size")
    program, line = path_graph(problem), line_of(problem)
    # A proof needs this rule once, and the limits of `refusal` bound that work.
    earn(seconds=0 if node.path else program.arcs * line.power**2 * ARC_SECONDS)
    price = _price(leaf, program, line)
    length = _shortest(program, line.cost, price, iter(get(leaf, "hints", list)))
    if length is None:
        return math.inf
    optimum = length - price * (program.k or 0) + line.offset
    if not isinstance(optimum, Real):
        return from_fmpq(fmpq(optimum) * line.unit)
    # No rational bound meets an irrational optimum, so the leaf shows a clustering that does.
    listed = excluded_in(problem, leaf)
    require(len(listed) == 1, 'an irrational optimum needs one clustering under "except"')
    labels = listed[0]
    require(not violations(problem, labels), "the listed clustering is infeasible")
    cuts = np.flatnonzero(np.diff(labels[line.order], prepend=-1, append=-1))
    require(len(cuts) == labels.max() + 2, "the listed clusters are not intervals")
    require(line.total(cuts) <= optimum, "the listed clustering is not the best")
    return cost(problem, labels).high


def _price(leaf: Step, program: PathGraph, line: Line) -> Value:
    price, terms = _number(get(leaf, "price")), get(leaf, "terms", list) if "terms" in leaf else []
    require(program.priced or (price == 0 and not terms), "this program takes no price")
    require(len(terms) <= (2 * program.n if line.power > 2 else 0), "the price has too many terms")
    for term in terms:
        poll()
        i, j = indices(get(term, "cuts"), program.n + 1, 2)
        require(i < j, "a term's cuts must ascend")
        price += line.cost(i, j) * _number(get(term, "times"))
    return price


def _number(text: object) -> fmpq:
    number = to_fmpq(rational(text))
    within_limit(number.height_bits(), MAX_PRICE_BITS, "bits in the price")
    return number


class _Move:
    """The arcs of one run of sizes from one layer. `cuts` are those that a path reaches there."""

    def __init__(
        self, cuts: list[int], lengths: list[Value], low: int, high: int, hints: list[int] | None
    ) -> None:
        self.cuts, self.lengths, self.low, self.high, self.hints = cuts, lengths, low, high, hints
        self.used = 0

    def least(self, cut: int, arc: Cost) -> Value | None:
        """The shortest way to a cut by one of these arcs. Cuts must come in ascending order."""
        cuts, lengths, hints, at = self.cuts, self.lengths, self.hints, self.used
        start, stop = bisect_left(cuts, cut - self.high), bisect_right(cuts, cut - self.low)
        if start == stop:
            return None
        if hints is None:
            return min([lengths[c] + arc(cuts[c], cut) for c in range(start, stop)])
        require(at < len(hints) and start <= hints[at] < stop, "a hint is missing or not an arc")
        hint, self.used = hints[at], at + 1
        # By the quadrangle inequality, each hint need only win between its two neighbours.
        if at > 0:
            start = max(start, hints[at - 1])
        if at + 1 < len(hints):
            stop = min(stop, hints[at + 1] + 1)
        best = lengths[hint] + arc(cuts[hint], cut)
        for c in range(start, stop):
            if c % 256 == 255:
                poll()
            require(c == hint or best <= lengths[c] + arc(cuts[c], cut), "a hint is not the best")
        return best


def _shortest(program: PathGraph, arc: Cost, price: Value, hints: Iterator[object]) -> Value | None:
    """The length of a shortest path, with the price added to each arc. None if there is none."""
    reached: list[tuple[list[int], list[Value]]] = []
    states = 0
    for layer, (first, last) in enumerate(zip(*(x.tolist() for x in program.ends), strict=True)):
        poll()
        cuts, lengths = ([], []) if layer else ([0], [0])
        reached.append((cuts, lengths))
        moves = [
            _Move(*reached[origin], low, high, _next(hints, program.n) if wide else None)
            for origin, low, high in program.moves(layer)
            for wide in [high - low >= NARROW]
        ]
        for cut in range(max(first, 1), last + 1):
            ways = [way for move in moves if (way := move.least(cut, arc)) is not None]
            if ways:
                cuts.append(cut)
                lengths.append(length := min(ways) + price)
                if (states := states + 1) % 256 == 0:
                    poll()
                    bits = 2 * length.height_bits() if isinstance(length, fmpq) else 0
                    reserve(states, "the lengths of paths", bits)
        require(all(move.used == len(move.hints or ()) for move in moves), "too many hints")
    require(not list(hints), "too many lists of hints")
    return lengths[-1] if cuts[-1:] == [program.n] else None


def _next(hints: Iterator[object], n: int) -> list[int]:
    listed = indices(next(hints, None), n)
    require(listed == sorted(listed), "hints must not descend")
    return listed
