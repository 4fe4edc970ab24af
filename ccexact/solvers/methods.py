"""The methods of `solve`: what each covers, and how it starts.

Solvers are imported only when they run, since some take a second to load.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ccexact.checker.centers import regions
from ccexact.checker.dual import plane, split
from ccexact.checker.enumerating import exhaust
from ccexact.checker.line import program as line
from ccexact.checker.node import Node
from ccexact.checker.programs import pricing
from ccexact.checker.programs.clusters import size_range
from ccexact.checker.programs.slots import center_refusal
from ccexact.model.ceiling import ceiling
from ccexact.model.cluster_types import cluster_counts
from ccexact.model.decimal_matrix import row_chunks
from ccexact.model.errors import InputError, shown
from ccexact.model.objectives.kmeans import KMeans
from ccexact.model.objectives.metric import Diameter, KCenter, KMedoids
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited, seconds_left
from ccexact.solvers.engine.closing import solve_by_count
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import forget_tree
from ccexact.solvers.enumeration.partitions import TINY, enumerate_partitions
from ccexact.solvers.feasibility.diameter import diameter_refusal, settle_diameter
from ccexact.solvers.heuristics.start import good_clustering, improve

MAX_MILP_ROWS = 200
# Up to here the p-median program is as quick as branch and price, and far quicker among ties.
MAX_COMPACT_ROWS = 100
# The master keeps several bit sets for each cluster, and their overlaps.
MAX_PRICED_CLUSTERS = 1000
MAX_PRICED_CELLS = 200_000_000
# Each row's cost at each site is kept.
MAX_SITES = 20_000
# Counted over all blocks, to keep a node under 4 GB. Dense rows leave a quarter of it.
MAX_SDP_ENTRIES = 4000**2
# With more pairs of a row and a site, one pass over them takes seconds.
MANY_PAIRS = 20_000_000
# The local search keeps tables of n × k floats.
MAX_SPLIT_CELLS = 40_000_000


@dataclass(frozen=True)
class Method:
    """`refusal` says why it does not cover a problem. `run` offers clusterings and proofs.

    `trial` does too, but gives up once the method's own progress shows that it is a poor choice.
    """

    refusal: Callable[[Problem], str | None]
    run: Callable[[Search], None]
    trial: Callable[[Search], None] | None = None
    outliers: bool = True
    sites: bool = False


def _at_most(problem: Problem, rows: int) -> str | None:
    return f"it takes at most {rows:,} rows" if problem.n > rows else None


def few_rows(problem: Problem) -> bool:
    return problem.n <= MAX_MILP_ROWS


def _line(search: Search) -> None:
    from ccexact.checker.line.costs import line_of
    from ccexact.solvers.line.solver import LineSolver

    LineSolver(line_of(search.problem)).run(search)


def _plane(search: Search) -> None:
    from ccexact.solvers.plane.solver import decide

    decide(search, iter)


def _bitangent_refusal(problem: Problem) -> str | None:
    from ccexact.solvers.plane.bitangent import MAX_ROWS

    return plane.refusal(problem, 2) or _at_most(problem, MAX_ROWS)


def _bitangent(search: Search) -> None:
    from ccexact.solvers.plane.solver import decide, swept

    decide(search, swept)


def _boxes_refusal(problem: Problem) -> str | None:
    if problem.objective.name not in (*regions.EUCLIDEAN, *regions.SEPARABLE):
        return "it needs an objective whose centres may be anywhere"
    if problem.d > regions.MAX_AXES:
        return f"it takes at most {regions.MAX_AXES} coordinates"
    return _too_many_columns(problem)


def _too_many_columns(problem: Problem) -> str | None:
    most = max(cluster_counts(problem).stop - 1, 1)
    if most > MAX_PRICED_CLUSTERS:
        return f"it takes at most {MAX_PRICED_CLUSTERS:,} clusters"
    return _at_most(problem, min(regions.MAX_ROWS, MAX_PRICED_CELLS // most))


def _branch_and_price(search: Search, trial: bool = False) -> None:
    problem = search.problem
    if problem.n <= TINY:
        # That is done before the pricer has loaded.
        return enumerate_partitions(search)
    from ccexact.solvers.colgen.prover import branch_and_price
    from ccexact.solvers.colgen.rounds import PricingBudget

    if not trial:
        return branch_and_price(search, PricingBudget())
    # About the work of the method that would follow, which is `split` beyond the others' reach.
    n = problem.n
    large = bool(_sdp_refusal(problem)) and n > 100
    tests = max(6e8, 3000 * n) if large else 4e7 + 40 * n * n
    # The semidefinite bound takes part of a row to meet a share, and its branching is slow to help.
    if shares := bool(problem.named("fair", "shares", "diversity")):
        tests = max(tests, 6e6 * n)
    tests = min(tests, 2e7 * max(seconds_left(), 0.1)) / (1 + problem.d / 8)
    return branch_and_price(search, PricingBudget(tests, 0.01 * (n > 1000 or shares)))


def priced(problem: Problem) -> bool:
    """Whether the pricers see every constraint. The others are only branched on."""
    others = [x.name for x in problem.constraints if not x.viewed(problem)]
    return set(others) <= {"outliers", "prior"} and others.count("prior") <= 1


def _coloring_refusal(problem: Problem) -> str | None:
    points = problem.points
    apart = any((points.at(rows) != points.at(0)).any() for rows in row_chunks(*points.shape))
    return "it needs all points to coincide" if apart else None


def _coloring(search: Search) -> None:
    from ccexact.solvers.feasibility.settle import settle_all

    settle_all(search, soft=True)


def _medoids_refusal(problem: Problem) -> str | None:
    if problem.objective != KMedoids():
        return "it is for kmedoids"
    return _medoid_pricer_refusal(problem) and center_refusal(problem)


def _medoid_pricer_refusal(problem: Problem) -> str | None:
    if not priced(problem):
        return "the pricer does not see its constraints"
    return _at_most(problem, MAX_SITES) or _too_many_columns(problem)


def _medoids(search: Search) -> None:
    """The p-median program, which has rows for every constraint, takes over from the pricer."""
    from ccexact.solvers.colgen.medoids import close_node

    problem = search.problem
    small = TINY < problem.n <= MAX_COMPACT_ROWS and not problem.constraints
    if not (small or _medoid_pricer_refusal(problem)):
        _branch_and_price(search)
    if not (search.finished or center_refusal(problem)):
        forget_tree(search)
        solve_by_count(search, close_node)


def _sites_refusal(problem: Problem) -> str | None:
    return None if problem.sites else "it is for problems with sites"


def _sites(search: Search) -> None:
    from ccexact.solvers.sites.prover import prove

    problem = search.problem
    if problem.sites and (pairs := problem.n * problem.sites.count(problem)) > MANY_PAIRS:
        _first_bounds(search, min(pairs / MANY_PAIRS / 10, 10, seconds_left() / 3))
    prove(search)


def _price_refusal(problem: Problem) -> str | None:
    if problem.objective.bottleneck:
        return "it needs a cost that is a sum over the clusters"
    if problem.n > pricing.MAX_GROUPS:
        return _at_most(problem, pricing.MAX_GROUPS)
    if not problem.objective.regular and ceiling(problem) is None:
        return "the objective states no ceiling on its cost"
    if largest_cluster(problem) > pricing.MAX_DEPTH:
        return f"it takes clusters of at most {pricing.MAX_DEPTH} rows"
    return None


def largest_cluster(problem: Problem) -> int:
    return size_range(Node(problem))[1]


def _price(search: Search) -> None:
    from ccexact.solvers.colgen.generation import close_node

    solve_by_count(search, close_node)


def _threshold_refusal(problem: Problem) -> str | None:
    covered = problem.objective in (KCenter(), Diameter())
    return None if covered else "it is for kcenter and diameter"


def _threshold(search: Search) -> None:
    from ccexact.solvers.covering.levels import close_node

    solve_by_count(search, close_node)
    # Its integer program was too large even to tell whether there is a clustering.
    if not (search.best or search.finished or search.problem.sites):
        forget_tree(search)
        _coloring(search)


def _sdp_refusal(problem: Problem) -> str | None:
    types = problem.cluster_types
    if problem.objective.name == "pairwise":
        if any(1 in ctype.sizes for ctype in types):
            return "for pairwise, it needs a least size for the clusters"
    elif not sums_squares(problem):
        return "the matrix bound is for kmeans, mahalanobis and pairwise"
    linked = all(c.name in ("must_link", "cannot_link") for c in problem.constraints)
    entries = MAX_SDP_ENTRIES if linked else MAX_SDP_ENTRIES // 4
    return _at_most(problem, math.isqrt(entries // (len(types) + bool(problem.outliers) or 1)))


def sums_squares(problem: Problem) -> bool:
    return problem.objective.name in split.OBJECTIVES


def _sdp(search: Search) -> None:
    from ccexact.solvers.sdp.admm import Admm
    from ccexact.solvers.sdp.prover import prove

    prove(search, Admm)


def _sdp_root(search: Search) -> None:
    from ccexact.solvers.sdp.admm import Admm
    from ccexact.solvers.sdp.prover import prove

    prove(search, Admm, branching=False)


def _split_refusal(problem: Problem) -> str | None:
    if not sums_squares(problem):
        return "the split bound is for kmeans and mahalanobis"
    if problem.n * (cluster_counts(problem).stop - 1) > MAX_SPLIT_CELLS:
        return f"it takes n·k up to {MAX_SPLIT_CELLS:,}"
    return None


def _split(search: Search, once: bool = False) -> None:
    from ccexact.solvers.sdp.decomposition import decompose

    decompose(search, once)


def _milp_refusal(problem: Problem) -> str | None:
    if problem.n <= MAX_MILP_ROWS and problem.objective != KMeans() and not _linear(problem):
        return "no linear program here proves its optimum"
    return _at_most(problem, MAX_MILP_ROWS)


def _linear(problem: Problem) -> str | None:
    """The method whose linear programs suit an objective other than k-means."""
    names = "medoids", "threshold", "price"
    return next((x for x in names if not method_refusal(x, problem)), None)


def _milp(search: Search) -> None:
    if search.problem.objective == KMeans():
        from ccexact.solvers.sdp.prover import prove
        from ccexact.solvers.sdp.simplex import Simplex

        prove(search, Simplex, _ask_highs)
    elif name := _linear(search.problem):
        _ask_highs(search)
        METHODS[name].run(search)


def _ask_highs(search: Search) -> None:
    from ccexact.solvers.lp.formulations import float_labels

    # Without a formulation, the proof tree finds its own incumbents. HiGHS finds its answer early
    # and then spends long on a bound that we cannot use.
    with suppress(InputError), limited(1 + search.problem.n / 25):
        if (labels := float_labels(search.problem)) is not None:
            search.offer(labels)


def _first_bounds(search: Search, seconds: float = 0) -> None:
    from ccexact.solvers.neighbors import prove_neighbors_bound

    good_clustering(search)
    if not search.finished:
        # In few dimensions the bound is very weak, and a far better one is soon to come.
        worth = search.problem.n * (search.problem.d - 4) * 1e-6
        prove_neighbors_bound(search, max(seconds, min(worth, 3), 0.05))


def _heuristic(search: Search) -> None:
    # A better bound has made the rest of the rows' neighbours idle.
    weak = not search.best or 4 * search.lower < 3 * search.best.cost.low
    _first_bounds(search, 10 * weak)
    improve(search)


METHODS = {
    "bitangent": Method(_bitangent_refusal, _bitangent, outliers=False),
    "boxes": Method(_boxes_refusal, _branch_and_price, partial(_branch_and_price, trial=True)),
    "coloring": Method(_coloring_refusal, _coloring),
    "enumerate": Method(lambda p: _at_most(p, exhaust.MAX_GROUPS), enumerate_partitions),
    "feasibility": Method(diameter_refusal, settle_diameter, outliers=False),
    "heuristic": Method(lambda p: None, _heuristic, _first_bounds, sites=True),
    "line": Method(line.refusal, _line, outliers=False),
    "medoids": Method(_medoids_refusal, _medoids),
    "milp": Method(_milp_refusal, _milp),
    "plane": Method(plane.refusal, _plane, outliers=False),
    "price": Method(_price_refusal, _price),
    "sdp": Method(_sdp_refusal, _sdp, _sdp_root),
    "sites": Method(_sites_refusal, _sites, sites=True),
    "split": Method(_split_refusal, _split, partial(_split, once=True), outliers=False),
    "threshold": Method(_threshold_refusal, _threshold, sites=True),
}


def method_refusal(name: str, problem: Problem) -> str | None:
    """Why the method does not cover the problem."""
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"unknown method {shown(name)}; choose from auto, {', '.join(METHODS)}")
    if problem.outliers and not METHODS[name].outliers:
        return "it does not handle outliers"
    if problem.sites and not METHODS[name].sites:
        return "it does not handle sites"
    return METHODS[name].refusal(problem)
