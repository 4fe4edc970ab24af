"""A brute force for the rule `centers`, written from proofs/branch-and-price.md, and random leaves.

It takes the items and types from the checker, and confirms them against the clusterings.
"""

import base64
import math
from collections import deque
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise, permutations, product

import numpy as np
from scipy.optimize import linprog

from ccexact.checker.branching import read_branching
from ccexact.checker.node import Node
from ccexact.checker.symmetry import twin_sets
from tests.brute import feasible_partitions, obeys
from tests.meanings import point_cost, price, square

GRID = 2**28


def packed(values):
    data = np.array(list(values), "<i8").tobytes()
    return {"width": 8, "shift": 0, "data": base64.b64encode(data).decode()}


def unpacked(field):
    values = np.frombuffer(base64.b64decode(field["data"]), f"<i{field['width']}")
    return [x << field["shift"] for x in values.tolist()]


class Reference:
    """Every numbered clustering of a case, with one centre for each set of rows."""

    def __init__(self, case, axes):
        self.case, self.problem, self.axes = case, case.to_problem(), axes
        self.name, self.n = case.objective["type"], len(case.points)
        self.weights = [Fraction(w) for w in case.weights or [1] * self.n]
        self.center, self.costs_at = cache(self._center), cache(self._costs_at)
        self.position = cache(self._position)
        self.unit = math.lcm(*(Fraction(x).denominator for row in case.points for x in row))
        products = [self._products(x) for x in case.points]
        self.origin = [min(x) for x in zip(*products, strict=True)]
        extents = [max(x) - min(x) for x in zip(*products, strict=True)]
        self.step = Fraction(GRID, 2 ** int(max(extents)).bit_length())
        self.high = [] if self.name == "kmedoids" else [int(x * self.step) + 1 for x in extents]
        self.clusterings = []
        for labels in feasible_partitions(case):
            k, cost = max(labels) + 1, sum(price(rule, labels) for rule in case.rules)
            cost += sum(self.cost(rows) for rows in clusters(labels))
            for name in permutations(range(k)) if len(self.problem.cluster_types) > 1 else [None]:
                named = tuple((*name, -1)[c] for c in labels) if name else labels
                if not name or obeys(case, named):
                    self.clusterings.append((named, cost))

    def _products(self, point):
        point = [Fraction(x) * self.unit for x in point]
        return [np.dot(np.array(x, object), point) for x in self.axes] if self.axes else point

    def _position(self, center):
        if self.name == "kmedoids":
            return []
        return [
            (x - o) * self.step for x, o in zip(self._products(center), self.origin, strict=True)
        ]

    def mean(self, rows, shares):
        table = np.array([self.case.points[i] for i in rows], object)
        return tuple(x / Fraction(sum(shares)) for x in np.array(shares, object) @ table)

    def _center(self, rows):
        """A bound holds for any fixed centres at their own cost, so a near one will do."""
        if self.name == "kmedoids":
            return min(rows, key=lambda site: sum(self.costs_at(site)[i] for i in rows))
        shares = [self.weights[i] for i in rows]
        points, weights = (
            np.array([self.case.points[i] for i in rows], float),
            np.array(shares, float),
        )
        if self.name == "pnorm":
            p, center = float(Fraction(self.case.objective["p"])), []
            for column in points.T:
                tried = np.append(column, np.linspace(column.min(), column.max(), 513))
                best = tried[np.argmin(abs(tried[:, None] - column) ** p @ weights)]
                center.append(Fraction(best))
            return tuple(center)
        if self.name == "kmedian":
            pulls = weights
            for _ in range(30):
                gaps = points - pulls @ points / pulls.sum()
                pulls = weights / (np.sqrt((gaps * gaps).sum(axis=1)) + 1e-9)
            shares = [int(x) for x in pulls / pulls.sum() * 2**40]
        return self.mean(rows, shares)

    def _costs_at(self, center):
        """Exact where the cost is quadratic, and floats otherwise."""
        points = self.case.points
        if self.name == "kmedoids":
            costs = [math.sqrt(square(x, points[center])) for x in points]
        elif self.name in ("kmeans", "mahalanobis"):
            gaps = np.array(points, object) - center
            form = self.case.objective.get("matrix", np.eye(len(center), dtype=int).tolist())
            costs = (gaps @ np.array(form, object) * gaps).sum(axis=1)
        else:
            # This stands for 0·ln 0 = 0.
            tiny = 1e-100 * (self.name == "kl")
            at = np.array(center, float) + tiny
            costs = point_cost(self.case.objective, np.array(points, float) + tiny, at).tolist()
        return [w * Fraction(x) for w, x in zip(self.weights, costs, strict=True)]

    def cost(self, rows):
        costs = self.costs_at(self.center(rows))
        return sum(costs[i] for i in rows)

    def exceeds(self, a, b, size=1):
        """Whether a > b, beyond the error of the floats in `costs_at`."""
        exact = self.name in ("kmeans", "mahalanobis")
        return a - b > (0 if exact else 1e-12 * (size + abs(b)))

    def inside(self, step, center):
        if "sites" in step:
            return center in step["sites"]
        ends = zip(step["low"], self.position(center), step["high"], strict=True)
        return all(low <= x < high for low, x, high in ends)

    def type_of(self, cluster, joined):
        types = self.problem.cluster_types
        s = next((s for s, x in enumerate(types) if cluster in x.clusters), 0)
        keys = [(x.sizes, x.limits) for x in types]
        return list(dict.fromkeys(keys)).index(keys[s]) if joined else s

    def answer(self, step, labels):
        if step["split"] == "region":
            counted = (
                step["type"] in (None, self.type_of(c, True)) and self.inside(step, self.center(x))
                for c, x in enumerate(clusters(labels))
            )
            return sum(counted) <= step["most"]
        a, b = step["on"]
        if step["split"] in ("together", "twins"):
            return labels[a] == labels[b] != -1
        if step["split"] == "kind":
            return labels[a] >= 0 and self.type_of(labels[a], False) == b
        if step["split"] == "size":
            return labels[a] < 0 or labels.count(labels[a]) <= b
        return max(labels) < b

    def is_tidy(self, labels):
        runs = [[labels[i] for i in rows] for rows in twin_sets(self.problem)]
        breaks = [sum(a != b for a, b in pairwise(run)) for run in runs]
        return sum(breaks) <= max(labels) and breaks == [len(set(run)) - 1 for run in runs]

    def at(self, path):
        """The node, and the clusterings that its leaf speaks of."""
        node, found = Node(self.problem), self.clusterings
        for step, answer in path:
            node = node.child(read_branching(self.problem, step), answer)
            if step["split"] != "match":
                found = [x for x in found if self.answer(step, x[0]) == answer]
            if step["split"] == "twins":
                found = [x for x in found if self.is_tidy(x[0])]
        points = [tuple(x) for x in self.case.points]
        joined = any(step["split"] == "together" and answer for step, answer in path)
        if not self.problem.constraints and not joined and len(set(points)) >= self.case.k:
            found = [
                x for x in found if len(set(zip(points, x[0], strict=True))) == len(set(points))
            ]
        return node, found

    def random_branching(self, rng, found):
        problem, row = self.problem, rng.randrange(self.n)
        choices = [
            {"split": "together", "on": [row, rng.randrange(self.n)]},
            {"split": "kind", "on": [row, rng.randrange(len(problem.cluster_types))]},
            {"split": "size", "on": [row, rng.randrange(4)]},
            {"split": "count", "on": [0, rng.randrange(1, 4)]},
        ]
        choices += [{"split": "twins", "on": sorted(rng.sample(x, 2))} for x in twin_sets(problem)]
        choices += [{"split": "match", "on": [0, 0]}] * bool(problem.tracked_prior)
        if rng.random() < 0.5:
            return rng.choice(choices)
        step = {"split": "region", "most": rng.randrange(2), "type": rng.choice([None, None, 0, 1])}
        if self.name == "kmedoids":
            return step | {"sites": rng.sample(range(self.n), rng.randint(1, 3))}
        # The faces often pass through a centre of the best clustering.
        best = min(found, key=lambda x: x[1])[0]
        low, high = [], []
        for x in self.position(self.center(rng.choice(clusters(best)))):
            low.append(max(int(x) - rng.choice([0, -1, GRID // 8, GRID, GRID]), 0))
            high.append(min(int(x) + rng.choice([0, 1, GRID // 8, GRID, GRID]), GRID))
        return step | {"axes": self.axes, "low": low, "high": high}

    def rows_of(self, items, taken):
        rows = [np.flatnonzero(items.of_row == i).tolist() for i in taken]
        return tuple(sorted(i for x in rows for i in (x[:1] if items.copies else x)))

    def admissible(self, node, items, s):
        """Each admissible set of items for a type, with its rows."""
        kind, apart = items.types[s], {tuple(x) for x in items.apart.tolist()}
        for size in range(1, items.count + 1):
            for taken in combinations(range(items.count), size):
                rows = self.rows_of(items, taken)
                if (
                    len(rows) in kind.sizes
                    and not any((i, j) in apart for i in taken for j in taken)
                    and all(sum(x.values[i] for i in rows) <= x.cap for x in kind.limits)
                ):
                    yield taken, rows

    def charge(self, rows, matched):
        prior = next((x for x in self.case.rules if x["type"] == "prior"), None)
        if prior is None:
            return 0
        kept = -1 if matched is None else sorted(set(prior["labels"]) - {-1})[matched]
        return prior["penalty"] * sum(prior["labels"][i] not in (-1, kept) for i in rows)

    def duals(self, node, items, regions):
        """Prices and multipliers that solve the linear master problem, as floats."""
        classes, count = len(items.prior.classes) if items.prior else 0, items.count
        extra, types = count + len(regions), len(items.types)
        height = extra + classes + 2 * types + 1
        lines, costs = [], []
        for column_type in items.column_types:
            s = column_type.type
            for taken, rows in self.admissible(node, items, s):
                line = np.zeros(height)
                line[list(taken)] = 1
                for r, (step, answer) in enumerate(regions):
                    if step["type"] in (None, s) and self.inside(step, self.center(rows)):
                        line[count + r] = -1 if answer else 1
                if column_type.matched is not None:
                    line[extra + column_type.matched] = -1
                line[extra + classes + 2 * s :][:2] = 1, -1
                lines.append(line)
                costs.append(float(self.cost(rows) + self.charge(rows, column_type.matched)))
        for i in np.flatnonzero(items.may_leave):
            lines.append(np.eye(height)[i] - np.eye(height)[-1])
            costs.append(float(self.charge(self.rows_of(items, [i]), None)))
        for i in np.flatnonzero(items.twins != np.arange(count)):
            line = np.eye(height)[i] - np.eye(height)[items.twins[i]]
            lines += [line, -line]
            costs += [0, 0]
        worth = [*items.demand, *(-x["most"] if yes else x["most"] + 1 for x, yes in regions)]
        worth += [-1] * classes + [y for x in items.types for y in (x.count[0], -x.count[-1])]
        top = 4 * (max(costs) or 1)
        bounds = [(-1, 1)] * count + [(0, 1)] * (height - count)
        worth = np.array([*worth, -self.case.outliers])
        y = top * linprog(-worth, lines, np.array(costs) / top, bounds=bounds).x
        return y[:count], y[count:extra], y[extra : extra + classes], top


def clusters(labels):
    return [tuple(i for i, x in enumerate(labels) if x == c) for c in range(max(labels) + 1)]


def grow(roots, high, planes, choose):
    """The codes of a forest. `choose(root, low, high, decisions)` gives each node's code."""
    codes, axes = [], len(high)
    waiting = deque((root, [0] * axes, high, ()) for root in range(roots))
    while waiting:
        root, low, high, decisions = waiting.popleft()
        codes.append(code := choose(root, low, high, decisions))
        if (item := code - 2 - axes - len(planes)) >= 0:
            waiting += [(root, low, high, (*decisions, (item, x))) for x in (True, False)]
        elif code >= 2:
            axis, cut = planes[code - 2 - axes] if code >= 2 + axes else (code - 2, None)
            cut = (low[axis] + high[axis]) // 2 if cut is None else cut
            waiting.append((root, low, [*high[:axis], cut, *high[axis + 1 :]], decisions))
            waiting.append((root, [*low[:axis], cut, *low[axis + 1 :]], high, decisions))
    return codes


def towards(position, low, high, width):
    """The code that halves the widest side, if the box holds the position and is still wide."""
    sides = [b - a for a, b in zip(low, high, strict=True)]
    held = all(a <= x < b for a, x, b in zip(low, position, high, strict=True))
    return 2 + sides.index(max(sides)) if held and max(sides, default=0) > width else None


def tree_fields(rng, codes, axes, planes, kind, size, counted=False, sloped=False):
    """With multipliers up to about `size` on some of the type's lines."""
    lines = [*kind.values, *[np.ones(1)] * len(classes(kind)) * counted]
    limits = [t for t in range(len(lines)) if size and rng.random() < 0.6]
    first_item = 2 + axes + len(planes)
    count = sum(code < 2 or 0 <= code - first_item < kind.values.shape[1] for code in codes)
    parts, numbers = 1 + axes * sloped, []
    for _, t in product(range(parts), limits):
        top = size // (parts * len(limits) * max(1, int(abs(lines[t]).max())))
        middle, spread = rng.randint(-top // 2, top // 2), top // rng.choice([3, 50, 10**20])
        numbers += [middle + rng.randint(-spread, spread) for _ in range(count)]
    fields = {"nodes": packed(codes), "planes": planes, "limits": limits, "classes": counted}
    fields["multipliers"] = packed(numbers[: count * len(limits)])
    return fields | ({"slopes": packed(numbers[count * len(limits) :])} if sloped else {})


def classes(kind):
    """The items of each class."""
    columns = list(map(tuple, kind.values.T.tolist()))
    return [{i for i, x in enumerate(columns) if x == own} for own in sorted(set(columns))]


def random_cliques(rng, items):
    apart, cliques = {tuple(x) for x in items.apart.tolist()}, []
    for item in rng.sample(range(items.count), rng.choice([0, items.count, items.count])):
        fitting = [x for x in cliques if all((item, other) in apart for other in x)]
        fitting[0].append(item) if fitting else cliques.append([item])
    return cliques
