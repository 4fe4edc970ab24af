"""Feasibility on its own: is there any clustering, and if not, which rules are to blame?"""

from ccexact.solvers.feasibility.links import (
    CleanLinks,
    clean_links,
    least_infeasibility,
)
from ccexact.solvers.feasibility.questions import (
    DeadEnd,
    Feasibility,
    dead_end,
    feasible,
    with_any_k,
)

__all__ = [
    "CleanLinks",
    "DeadEnd",
    "Feasibility",
    "clean_links",
    "dead_end",
    "feasible",
    "least_infeasibility",
    "with_any_k",
]
