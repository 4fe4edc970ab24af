"""Why a problem with sites has no solution, in the user's terms. A proof has shown that already."""

from fractions import Fraction

import numpy as np

from ccexact.checker.node import Node
from ccexact.checker.programs.sites import Facilities
from ccexact.model.distances import strips
from ccexact.model.errors import counted, shown
from ccexact.model.problem import Problem
from ccexact.model.sites import Sites
from ccexact.model.text import exact_text


def site_reason(problem: Problem, sites: Sites) -> str | None:
    """None if there is no simple cause."""
    forced = set(sites.open)
    if problem.k and len(forced) > problem.k:
        return f"{len(forced)} sites must be open, but k is {problem.k}"
    for color, members, most in sites.quotas():
        if (count := len(forced.intersection(members.tolist()))) > most:
            has = f"the colour {shown(color)} has {counted(count, 'site')} that must be open"
            return f"{has}, but its quota is {most}"
    found = Facilities(Node(problem))
    sizes = [(sites.capacity or [0])[j % len(sites.capacity or [0])] for j in range(found.count)]
    # The most sites that may open, and of those the largest.
    opened, spare = list(forced), np.array([most for _, most in found.quotas], int)
    marks = np.array([x for x, _ in found.quotas], int).reshape(-1, found.count)
    for j in sorted(set(range(found.count)) - forced, key=lambda j: -sizes[j]):
        if (spare >= marks[:, j]).all():
            opened.append(j)
            spare -= marks[:, j]
    if len(opened) < (needed := max(found.node.count.start, 1)):
        need = f"the rows need {counted(needed, 'cluster')}"
        return f"{need}, but at most {counted(len(opened), 'site')} can open"
    if sites.capacity is not None:
        loads = sorted(sites.loads or [Fraction(1)] * problem.n)[: problem.n - problem.outliers]
        room = sum(sizes[j] for j in opened)
        if sum(loads) > room:
            need = f"the rows need a capacity of {exact_text(sum(loads))}"
            have = f"{counted(len(opened), 'open site')} can hold at most {exact_text(room)}"
            return f"{need}, but {have}"
    return _unserved(found)


def _unserved(found: Facilities) -> str | None:
    node, served = found.node, np.zeros(len(found.node.group_sizes), bool)
    if found.reach is None and found.loads is None:
        return None
    for run in strips(np.arange(found.count), node.problem.n):
        served |= found.keys(run)[1].any(axis=1)
    lost = np.flatnonzero(~served)
    if len(lost) <= node.problem.outliers and not len(lost := lost[~node.may_leave[lost]]):
        return None
    causes = ["is within the radius of"] * (found.reach is not None)
    causes += ["has room for"] * (found.loads is not None)
    linked = " and the rows linked to it" * int(node.group_sizes[lost[0]] > 1)
    more = f", nor {counted(len(lost) - 1, 'other row')}" * (len(lost) > 1)
    return f"no site {' and '.join(causes)} row {node.firsts[lost[0]]}{linked}{more}"
