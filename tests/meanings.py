"""What each constraint and objective means, written apart from the package, for `tests.brute`."""

import math
from fractions import Fraction
from itertools import combinations, permutations
from operator import le

import numpy as np


def square(a, b):
    return sum((Fraction(x) - Fraction(y)) ** 2 for x, y in zip(a, b, strict=True))


def holds(case, rule, labels):
    points, kind = case.points, rule["type"]
    weights = case.weights or [1] * len(points)
    clusters = [[i for i, x in enumerate(labels) if x == c] for c in range(max(labels) + 1)]
    colors = rule.get("colors") or rule.get("items")
    shades = [[colors[i] for i in rows] for rows in clusters] if colors else None

    def near(i, j, key):
        return square(points[i], points[j]) <= Fraction(rule[key]) ** 2

    if kind in ("chromatic", "fault_tolerant", "distinct_diversity"):
        return all(len(set(x)) == len(x) >= rule.get("level", 1) for x in shades)
    if kind == "diversity":
        return all(
            x.count(color) * Fraction(rule["level"]) <= len(x) for x in shades for color in x
        )
    if kind == "fair":
        keep = 1 - Fraction(rule["delta"])
        overall = {color: Fraction(colors.count(color), len(colors)) for color in colors}
        shares = [(Fraction(x.count(c), len(x)), p) for x in shades for c, p in overall.items()]
        return all(keep * p <= share <= p / keep for share, p in shares)
    if kind == "shares":
        return all(
            Fraction(low) <= Fraction(x.count(color), len(x)) <= Fraction(high)
            for x in shades
            for color, (low, high) in rule["shares"]
        )
    if kind == "min_per_color":
        return all(x.count(color) >= least for x in shades for color, least in rule["counts"])
    if kind in ("max_load", "min_load"):
        bound = rule.get("capacity", rule.get("minimum"))
        bounds = bound if isinstance(bound, list) else [bound] * len(clusters)
        loads = [sum(rule["loads"][i] for i in rows) for rows in clusters]
        pairs = zip(loads, bounds, strict=True)
        return all(a <= b if kind == "max_load" else a >= b for a, b in pairs)
    if kind == "max_diameter":
        return all(near(i, j, "diameter") for rows in clusters for i in rows for j in rows)
    if kind == "max_radius" and rule["around"] == "row":
        return all(any(all(near(i, j, "radius") for i in rows) for j in rows) for rows in clusters)
    if kind == "max_radius":
        for rows in clusters:
            mass = Fraction(sum(weights[i] for i in rows))
            axes = range(len(points[0]))
            mean = [sum(weights[i] * points[i][a] for i in rows) / mass for a in axes]
            if any(square(points[i], mean) > rule["radius"] ** 2 for i in rows):
                return False
    if kind == "min_separation":
        across = [(i, j) for a, b in combinations(clusters, 2) for i in a for j in b]
        return all(square(points[i], points[j]) >= rule["delta"] ** 2 for i, j in across)
    if kind == "neighbor_within":
        crowds = [rows for rows in clusters if len(rows) > 1]
        return all(any(near(i, j, "epsilon") for j in x if j != i) for x in crowds for i in x)
    if kind == "monotonic":
        kept = [i for rows in clusters for i in rows]
        steps = [(i, j) for i in kept for j in kept if all(map(le, points[i], points[j]))]
        ranks = permutations(range(len(clusters)))
        return any(all(rank[labels[i]] <= rank[labels[j]] for i, j in steps) for rank in ranks)
    if kind == "uncertain" and rule["assigned"]:
        same = [(i, j) for i, j in combinations(range(len(points)), 2) if colors[i] == colors[j]]
        return all(labels[i] == labels[j] != -1 for i, j in same)
    return True


def price(rule, labels):
    if rule["type"] in ("soft_must_link", "soft_cannot_link"):
        wanted = rule["type"] == "soft_must_link"
        links = zip(rule["pairs"], rule["penalty"], strict=True)
        return sum(p for (i, j), p in links if (labels[i] == labels[j] != -1) != wanted)
    if rule["type"] == "prior":
        known = [(old, new) for old, new in zip(rule["labels"], labels, strict=True) if old >= 0]
        names = permutations(range(max(*labels, *rule["labels"]) + 1))
        return rule["penalty"] * min(sum(name[old] != new for old, new in known) for name in names)
    return 0


def point_cost(objective, point, center):
    """A float, without the point's weight."""
    x, c, kind = np.array(point, float), np.array(center, float), objective["type"]
    if kind == "kmeans":
        return ((x - c) ** 2).sum(axis=-1)
    if kind == "pnorm":
        return (abs(x - c) ** float(Fraction(objective["p"]))).sum(axis=-1)
    if kind == "mahalanobis":
        return (((x - c) @ np.array(objective["matrix"], float)) * (x - c)).sum(axis=-1)
    if kind == "kl":
        return (x * np.log(x / c) - x + c).sum(axis=-1)
    if kind == "itakura_saito":
        return (x / c - np.log(x / c) - 1).sum(axis=-1)
    return np.sqrt(((x - c) ** 2).sum(axis=-1))


def cluster_cost(case, rows):
    """A float, good to about six digits on small data."""
    kind = case.objective["type"]
    points = np.array([case.points[i] for i in rows], float)
    weights = np.array([case.weights[i] if case.weights else 1 for i in rows], float)
    table = np.array([[math.dist(a, b) for b in points] for a in points])
    if kind == "kmedoids":
        return (table @ weights).min()
    if kind == "kcenter":
        return (table * weights).max(axis=1).min()
    if kind == "diameter":
        return table.max()
    if kind == "pairwise":
        return weights @ table @ weights / 2
    center = weights @ points / weights.sum()
    if kind == "preference":
        return abs((points - center).sum(axis=1)) @ weights / case.k
    if kind in ("kmedian", "pnorm"):
        # These costs are convex, so a grid that shrinks slowly around its best point finds them.
        grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 13)] * points.shape[1]), -1)
        grid, span = grid.reshape(-1, points.shape[1]), table.max()
        for _ in range(26):
            tried = np.vstack([center + span * grid, points])
            center = tried[np.argmin(point_cost(case.objective, points, tried[:, None]) @ weights)]
            span /= 2
    return point_cost(case.objective, points, center) @ weights
