"""Choose the question that divides a node, from the master's fractional solution."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice, product, zip_longest

import numpy as np

from ccexact.checker.branching import Disjunction
from ccexact.checker.node import Node
from ccexact.checker.penalties import open_links
from ccexact.model.clustering import numbered, violations
from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.colgen.bitsets import unpacked
from ccexact.solvers.colgen.master import Columns
from ccexact.solvers.colgen.pricer import Pricer
from ccexact.solvers.colgen.restricted import Restricted

FRACTIONAL = 0.02
# So many regions are drawn, and each is judged by the columns nearest to its middle.
CANDIDATES, NEAREST = 240, 400
# Below this estimate of what a region gains, in the costs of typical items, two items gain more.
LEAST_GAIN = 0.02
MAX_PAIR_ITEMS = 2000
# Among so few, a centre can slip across any face at little cost, but the pairs soon run out.
FEW_ITEMS = 24
# Strong branching gives so many rounds to each of at most so many regions.
PROBE_ROUNDS, MAX_PROBES = 3, 32
# Two regions are alike if they share more of their clusters than this.
ALIKE = 0.6


def choose_branching(restricted: Restricted, gap: float) -> Disjunction | None:
    """None if the solution is integral, as far as can be seen. The bound has to rise by `gap`."""
    node, pricer, (columns, amounts) = restricted.node, restricted.pricer, restricted.solution()
    total, items = amounts.sum(), pricer.items.count
    if len(node.count) > 1 and abs(total - round(total)) > FRACTIONAL:
        return Disjunction("count", 0, min(max(int(total), node.count[0]), node.count[-2]))
    regions = _regions(pricer, columns, amounts)
    useful = [region for gain, region in regions if gain * items / total >= LEAST_GAIN]
    if useful and (pricer.once or items > FEW_ITEMS):
        in_turn = filter(None, chain(*zip_longest(restricted.runners_up, useful)))
        questions = _distinct(pricer, columns, amounts, in_turn)
        return _strongest(restricted, chain([next(questions, useful[0])], questions), gap)
    pair = _soft_link(node, pricer, columns, amounts) or _pair(pricer, columns, amounts)
    return pair or next((region for _, region in regions), None)


def _strongest(parent: Restricted, questions: Iterable[Disjunction], gap: float) -> Disjunction:
    """Strong branching: the one whose answers raise the bound most, after a few rounds of each.

    The deeper the tree promises to be, the more are tried.
    """
    warm, gap, best, scores = parent.warm(), max(gap, 1e-6), 0.0, {}
    for tried, question in enumerate(questions):
        sides = [parent.probe(question, answer, warm) for answer in (False, True)]
        # The estimates fall from round to round, so most questions drop out early.
        for rises in islice(zip(*sides, strict=True), PROBE_ROUNDS):
            scores[question] = np.sqrt(np.clip(np.nan_to_num(rises), gap / 1000, gap)).prod()
            if scores[question] <= best:
                break
        best = max(best, scores[question])
        if tried >= min(2 * (gap / best) ** 1.5 - 2, MAX_PROBES) or stopped():
            break
    chosen, *others = sorted(scores, key=lambda x: -scores[x])
    parent.runners_up = others[: len(others) // 2]
    return chosen


def _distinct(
    pricer: Pricer, columns: Columns, amounts: Array, questions: Iterable[Disjunction]
) -> Iterator[Disjunction]:
    """Those that cut off the solution, and do not hold the clusters of an earlier one."""
    seen: list[Array] = []
    for question in questions:
        inside = pricer.inside(question.a, columns.centers)
        if question.a.type is not None:
            inside = inside & (_types(pricer, columns) == question.a.type)
        new = all(amounts @ (inside & x) <= ALIKE * (amounts @ (inside | x)) for x in seen)
        if new and FRACTIONAL / 2 < amounts @ inside - question.b < 1 - FRACTIONAL / 2:
            seen.append(inside)
            yield question


def _types(pricer: Pricer, columns: Columns) -> Array:
    return np.asarray(np.array([x.type for x in pricer.items.column_types])[columns.types])


def _regions(pricer: Pricer, columns: Columns, amounts: Array) -> list[tuple[float, Disjunction]]:
    """First those for which both answers have to move the most weight the farthest, with the gain.

    Moving a centre costs about the square of the distance, for each item of its cluster.
    """
    types = _types(pricer, columns)
    doubtful = np.argsort(-abs(amounts - np.rint(amounts)), kind="stable")[: CANDIDATES // 4]
    found = []
    for middle in np.tile(doubtful, 1 if pricer.once else 4).tolist():
        away, within = pricer.surround(columns.centers, middle)
        for named in (None, int(types[middle]))[: 1 + (len(pricer.items.types) > 1)]:
            some = np.flatnonzero((types == named) | (named is None))
            some = some[np.argsort(away[some], kind="stable")[:NEAREST]]
            # A last, far column stands for a centre that would have to come from elsewhere.
            radii, weights = np.append(away[some], away[some[-1]] + 2), np.append(amounts[some], 1)
            held = np.cumsum(weights)
            cuts = np.flatnonzero(
                (abs(held - np.rint(held)) > FRACTIONAL)[:-1] & (np.diff(radii) > 1e-6)
            )
            cuts = cuts[cuts < NEAREST - 1]
            cuts = cuts[np.argsort(-np.diff(radii)[cuts] * (radii[cuts] < 3))[:40]]
            if not len(cuts):
                continue
            edges, whole = (radii[cuts] + radii[cuts + 1]) / 2, np.floor(held[cuts])[:, None]
            gaps = np.minimum(abs(radii - edges[:, None]), 3) ** 2
            # The weight that lies between two whole numbers has to go one way or the other.
            moving = np.clip(held, whole, whole + 1) - np.clip(held - weights, whole, whole + 1)
            inner = radii < edges[:, None]
            sides = np.sort(
                [(moving * gaps * side).sum(axis=1) for side in (inner, ~inner)], axis=0
            )
            scores = sides[0] ** 2 * sides[1]
            if scores.max() > 0:
                i = scores.argmax()
                region = within(edges[i])._replace(type=named)
                question = Disjunction("region", region, int(whole[i, 0]))
                found.append((scores[i], sides[0, i], question))
    return [x[1:] for x in sorted(found, key=lambda x: -x[0])]


def _soft_link(node: Node, pricer: Pricer, columns: Columns, amounts: Array) -> Disjunction | None:
    """The open soft link whose penalty the solution should pay most of."""
    if not node.problem.soft_links:
        return None
    most, found, taken = Fraction(0), None, unpacked(columns.bits)
    for g, h, joins, penalty in open_links(node).values():
        shared = Fraction(amounts[taken[:, pricer.place[g]] & taken[:, pricer.place[h]]].sum())
        if (broken := 1 - shared if joins else shared) > FRACTIONAL and broken * penalty > most:
            most, found = broken * penalty, Disjunction("together", *node.firsts[[g, h]].tolist())
    return found


def _pair(pricer: Pricer, columns: Columns, amounts: Array) -> Disjunction | None:
    """Two items that share a cluster about half of the time (Ryan and Foster)."""
    items = pricer.items
    if items.copies:
        return None
    taken = unpacked(columns.bits)[:, : items.count]
    some = np.flatnonzero(taken[abs(amounts - np.rint(amounts)) > 1e-4].any(axis=0))
    some = some[:: 1 + len(some) // MAX_PAIR_ITEMS]
    shared = (taken[:, some].T * amounts) @ taken[:, some]
    doubts = np.minimum(shared, 1 - shared)
    if not len(some) or doubts.max() < FRACTIONAL:
        return None
    # An item that is in doubt with many others lies between clusters. Its partner should not.
    spread, wanted = doubts.mean(axis=1), doubts > doubts.max() / 2
    first = int(np.argmax(spread * wanted.any(axis=1)))
    second = int(np.argmax(np.where(wanted[first], doubts[first] - 0.3 * spread, -1)))
    rows = items.rows[items.starts[pricer.order[some[[first, second]]]]]
    return Disjunction("together", *sorted(rows.tolist()))


def broken_pair(node: Node, labels: Array) -> Disjunction | None:
    """Two rows of a constraint that the pricer does not see, and that these labels break."""
    problem, group = node.problem, node.group_of.tolist()
    for violation in violations(problem, numbered(problem, labels)):
        for i, j in product(violation.rows, [*violation.rows, *range(problem.n)]):
            if group[i] != group[j] and (group[i], group[j]) not in node.apart:
                return Disjunction("together", i, j)
    return None
