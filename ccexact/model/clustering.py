"""What a clustering breaks, and what it costs. With sites, `labels` are an assignment to them."""

from fractions import Fraction

import numpy as np

from ccexact.model.budget import earn
from ccexact.model.constraints.constraint import Violation
from ccexact.model.errors import InputError, counted
from ccexact.model.labels import Labels, clusters_of, outliers_alone, renumbered
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import BITS, PRECISIONS, Enclosure


def numbered(problem: Problem, labels: Labels) -> Array:
    """Labels in the form that the other functions take. The numbers of sites stay as they are."""
    found = clusters(problem, labels)
    return problem.sites.assignment(problem, labels) if problem.sites else found


def clusters(problem: Problem, labels: Labels) -> Array:
    """Number the clusters of any integer labelling so that they fit the problem if they can.

    Where the problem allows outliers or has sites, −1 stays −1.
    """
    array = np.asarray(labels)
    if array.shape != (problem.n,):
        raise InputError(f"{counted(array.size, 'label')} for {counted(problem.n, 'row')}")
    if array.dtype.kind not in "iu":
        raise InputError("labels must be integers")
    may_leave = problem.outliers or problem.sites
    array = _in_order(array) if may_leave and array.dtype.kind == "i" else renumbered(array)
    if len(problem.cluster_types) == 1 or array.max() + 1 != problem.k:
        return array
    # Where every cluster has an exact size and no limit, sorting is the matching.
    fixed = [x for x in problem.cluster_types if len(x.sizes) == 1 and not x.limits]
    slots = sorted((x.sizes[0], c) for x in fixed for c in x.clusters)
    sizes = np.bincount(array + 1)
    if [size for size, _ in slots] == sorted(sizes[1:].tolist()):
        ranks = np.argsort(np.argsort(sizes[1:], kind="stable"))
        return np.take([*(slots[rank][1] for rank in ranks), -1], array)
    from ccexact.model.matching import match_types

    return np.take([*match_types(problem.cluster_types, clusters_of(array)), -1], array)


def _in_order(labels: Array) -> Array:
    return renumbered(np.append(-1, labels))[1:] - 1


def violations(problem: Problem, labels: Array) -> list[Violation]:
    """The constraints that a clustering breaks. Its clusters are numbered from 0, without gaps."""
    found = problem.sites.violations(problem, labels) if problem.sites else []
    labels = clusters(problem, labels) if problem.sites else labels
    count = int(labels.max()) + 1
    if problem.k and problem.exact_k not in (None, count):
        message = f"the labels form {counted(count, 'cluster')}, but k is {problem.k}"
        found.append(Violation("k", message, amount=abs(count - problem.k)))
    if not problem.outliers and labels.min() < 0:
        rows = tuple(np.flatnonzero(labels < 0).tolist())
        found.append(Violation("k", f"row {rows[0]} is in no cluster", rows, len(rows)))
    for constraint in problem.constraints:
        earn()
        if constraint.named_clusters() in (None, count):
            found += constraint.violations(problem, labels)
    return found


def cost(problem: Problem, labels: Array, bits: int = BITS) -> Enclosure:
    """The cost of a clustering whose clusters are numbered from 0, without gaps."""
    bare = labels if problem.sites else outliers_alone(labels)
    total = problem.objective.total_cost(problem, bare, bits)
    return total + Enclosure.of(penalty(problem, labels)) if problem.penalties else total


def penalty(problem: Problem, labels: Array) -> Fraction:
    """The part of the cost that soft links and priors add to the objective."""
    labels = _in_order(labels) if problem.sites else labels
    return sum((constraint.price(problem, labels) for constraint in problem.penalties), Fraction(0))


def compare(problem: Problem, labels: Array, other: Array | Fraction) -> int | None:
    """The sign of cost(labels) minus a value or another clustering's cost. None: not proved."""
    second, value = (None, other) if isinstance(other, Fraction) else (other, Fraction(0))
    same, alone = (np.asarray, np.asarray) if problem.sites else (_in_order, outliers_alone)
    if second is not None and np.array_equal(same(labels), same(second)):
        return 0
    for bits in PRECISIONS:
        against = Enclosure.of(value) if second is None else cost(problem, second, bits)
        if (sign := cost(problem, labels, bits).compare(against)) is not None:
            return sign
        if bits == BITS:
            # The same comparison in terms of the objective alone.
            paid = penalty(problem, labels) - (0 if second is None else penalty(problem, second))
            bare = alone(labels), None if second is None else alone(second)
            if problem.objective.difference_is(problem, *bare, value - paid):
                return 0
    return problem.objective.difference_sign(problem, *bare, value - paid)
