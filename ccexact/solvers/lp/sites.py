"""The textbook model of a problem with sites. Its LP is asked for, so nothing is tightened.

`open_j` is 1 when site j is open, and `x_i_j` when it serves row i.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ccexact.checker.node import Node
from ccexact.model.constraints.colors import ColorCounts, Diversity
from ccexact.model.constraints.fairness import ShareBounds
from ccexact.model.constraints.loads import LoadConstraint
from ccexact.model.distances import keys
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem
from ccexact.model.sites import Sites
from ccexact.solvers.cliques import link_cover
from ccexact.solvers.lp.assignment import Assignment
from ccexact.solvers.lp.model import Model, ones
from ccexact.solvers.lp.rows import add_constraints, missing_rows

# A name, a value for each row, and the most that those add up to in a cluster.
NamedLimit = tuple[str, Sequence[Fraction | int], Fraction | int]


def site_assignment(problem: Problem, sites: Sites) -> Assignment:
    """Without the rows' distances. The clusters are the sites, once for each cluster type."""
    if reason := missing_rows(problem):
        raise InputError(reason)
    model, node, count = Model(), Node(problem), sites.count(problem)
    types, firsts = problem.cluster_types, node.firsts.tolist()
    opens = [
        model.variable(f"open_{j}", sites.cost_of(j), int(j in sites.open)) for j in range(count)
    ]
    slots = [
        (s, j, f"{j}_{s}" if types[1:] else f"{j}") for s in range(len(types)) for j in range(count)
    ]
    # Limits hold for a site that has a cluster, and one that must be open may have none.
    used = [
        model.variable(f"used_{name}") if types[1:] or j in sites.open else opens[j]
        for _, j, name in slots
    ]
    barred = np.zeros((len(firsts), count), bool)
    if (reach := sites.reach(problem)) is not None:
        table = keys(problem, np.arange(problem.n), sites.columns(problem))
        barred = node.by_group(table > reach[:, None], np.logical_or)
    barred[[g for g, h in node.apart if g == h]] = True
    shared = [
        [model.variable(f"x_{i}_{name}", high=int(not barred[g, j])) for _, j, name in slots]
        for g, i in enumerate(firsts)
    ]
    x = [shared[g] for g in node.group_of]
    out = {i: model.variable(f"out_{i}") for i in node.firsts[node.may_leave].tolist()}
    for i in firsts:
        model.row(f"assign_{i}", ones([*x[i], out[i]] if i in out else x[i]), 1, True)
    model.row("outliers", ones(out.values()), problem.outliers)
    model.row("k", ones(opens if problem.k else ()), problem.k or 0)
    for t, (_, colored, most) in enumerate(sites.quotas()):
        model.row(f"quota_{t}", ones(opens[j] for j in colored), most)
    for j in range(count):
        model.row(f"once_{j}", [*ones(used[j::count]), (-1, opens[j])], 0)
    cliques = link_cover(node)
    for s, ctype in enumerate(types):
        stated, choices = _stated_limits(problem, ctype.clusters[0] if ctype.clusters else 0)
        if ctype.clusters:
            of_type = used[s * count : (s + 1) * count]
            model.row(f"clusters_{s}", ones(of_type), len(ctype.clusters), True)
        for c in range(s * count, (s + 1) * count):
            (_, j, name), members = slots[c], [row[c] for row in x]
            for i in firsts:
                model.row(f"link_{i}_{name}", [(1, x[i][c]), (-1, used[c])], 0)
            for t, clique in enumerate(cliques):
                terms = [*ones(shared[g][c] for g in clique), (-1, used[c])]
                model.row(f"apart_{t}_{name}", terms, 0)
            for what, values, cap in [*stated, *_capacity(problem, sites, j)]:
                model.row(
                    f"{what}_{name}",
                    [*zip(_whole([*values, -cap]), [*members, used[c]], strict=True)],
                    0,
                )
            for what, sizes in choices:
                has = {size: model.variable(f"{what}_{name}_is_{size}") for size in sizes}
                model.row(f"{what}_one_{name}", [*ones(has.values()), (-1, used[c])], 0, True)
                model.row(f"{what}_{name}", [*ones(members, -1), *has.items()], 0, True)
    add_constraints(model, problem, x)
    return Assignment(problem, model, x, used)


def _stated_limits(
    problem: Problem, cluster: int
) -> tuple[list[NamedLimit], list[tuple[str, Sequence[int]]]]:
    """The limits on a cluster as they were stated, and the sets of sizes that have gaps."""
    n, stated, choices = problem.n, list[NamedLimit](), list[tuple[str, Sequence[int]]]()
    if problem.exact_k:
        stated.append(("not_empty", [-1] * n, -1))
    for t, rule in enumerate(problem.constraints):
        name, limits = f"{rule.name}_{t}", list[tuple[Sequence[Fraction | int], Fraction | int]]()
        implied = isinstance(rule, ColorCounts) or (rule.name == "balanced" and problem.outliers)
        sizes = None if implied else rule.sizes(n, problem.exact_k, cluster)
        if isinstance(sizes, range):
            limits += [([-1] * n, -sizes.start)] * (sizes.start > 1)
            limits += [([1] * n, sizes.stop - 1)] * (sizes.stop <= n)
        elif sizes is not None:
            choices.append((name, [size for size in sizes if size <= n]))
        if isinstance(rule, LoadConstraint):
            limits.append(([rule.sign * x for x in rule.loads], rule.sign * rule.of(cluster)))
        elif isinstance(rule, ShareBounds | Diversity):
            for color in rule.totals:
                (low, high), own = rule.allowed(color, 1), [x == color for x in rule.colors]
                limits += [([low - x for x in own], 0)] * (low > 0)
                limits += [([x - high for x in own], 0)] * (high < 1)
        else:
            limits += [(limit.values, limit.cap) for limit in rule.limits(problem, cluster)]
        stated += [(f"{name}_{at}", *limit) for at, limit in enumerate(limits)]
    return stated, choices


def _capacity(problem: Problem, sites: Sites, site: int) -> list[NamedLimit]:
    if sites.capacity is None:
        return []
    capacity = sites.capacity[site % len(sites.capacity)]
    return [("capacity", sites.loads or [1] * problem.n, capacity)]


def _whole(values: Sequence[Fraction | int]) -> list[int]:
    common = math.lcm(*{x.denominator for x in values})
    return [x.numerator * (common // x.denominator) for x in values]
