"""Farthest-first traversal for k-center: within 2, with a witness that proves it.

Objective: kcenter or diameter, without constraints or weights.
Guarantee: at most 2 times the optimum, always. The k centres and the row farthest from them are
the witness: they are pairwise at least as far apart as any row is from its centre.
Time: O(nkd), in exact arithmetic. The seed picks the first centre.
Source: Gonzalez's algorithm, as told in the Geomblog's "Large-Data Clustering Part I".
"""

from fractions import Fraction

import numpy as np

from ccexact.approx.algorithm import Algorithm
from ccexact.approx.result import Guarantee, Outcome
from ccexact.approx.scope import cluster_count
from ccexact.approx.streaming.metric import traversal, witnessed_outcome
from ccexact.model.problem import Problem

GUARANTEE = Guarantee(Fraction(2), "a witness of k + 1 rows")


def run(problem: Problem, *, seed: int) -> Outcome:
    k = cluster_count(problem, "gonzalez", ("kcenter", "diameter"), weights=False)
    first = int(np.random.default_rng(seed).integers(problem.n))
    found = traversal(problem, [first], k)
    gaps = np.where(np.isin(np.arange(problem.n), found.centers), -1, found.gaps)
    witness = [*found.centers, int(gaps.argmax())] if k < problem.n else []
    return witnessed_outcome(problem, found, witness, GUARANTEE)


ALGORITHM = Algorithm(__doc__, run, objective="kcenter")
