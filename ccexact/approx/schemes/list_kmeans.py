"""List k-means: D²-sampling with copies of the chosen centres, then the partition step.

Objective: kmeans, mahalanobis, or kl and itakura_saito on positive data; any constraints.
Guarantee: none. The theorem gives 1 + ε with probability 1/2, but needs a list that no machine
can make; `requirements` says how long.
Time: O(nkd) for each candidate, and about `steps` partition steps.
Source: Bhattacharya, Jaiswal and Kumar, Faster Algorithms for the Constrained k-means Problem.
"""

import math
from fractions import Fraction
from typing import Any

from ccexact.approx.schemes.sampling import SAMPLING_PARAMETERS, sampled_list
from ccexact.approx.schemes.scheme import SELECTION_PARAMETERS, CandidateList, list_scheme
from ccexact.approx.schemes.space import check_problem
from ccexact.approx.schemes.theory import UNVERIFIED, list_needs, similarity, theorem_epsilon
from ccexact.model.objectives.bregman import Bregman
from ccexact.model.problem import Problem

OBJECTIVES = ("kmeans", "mahalanobis", "kl", "itakura_saito")
PARAMETERS = (*SAMPLING_PARAMETERS, *SELECTION_PARAMETERS)


def requirements(problem: Problem, *, epsilon: Fraction, **_: object) -> dict[str, Any]:
    k, epsilon = check_problem(problem, "list-kmeans", OBJECTIVES), theorem_epsilon(epsilon)
    mu = similarity(problem)
    # For a divergence only Inaba's 1/μ is counted, so these sizes are a floor.
    sample, subset = math.ceil(136448 * k / epsilon**3 / mu), math.ceil(100 / epsilon / mu)
    return {
        "ratio": 1 + epsilon,
        "probability": Fraction(1, 2),
        **({"mu": mu} if isinstance(problem.objective, Bregman) else {}),
        **list_needs(k, sample, subset),
        "constants": f"N = 136448·k/ε³ and M = 100/ε are {UNVERIFIED}",
    }


def make_list(problem: Problem, **settings: Any) -> CandidateList:
    return sampled_list(problem, check_problem(problem, "list-kmeans", OBJECTIVES), **settings)


ALGORITHM = list_scheme(__doc__, PARAMETERS, make_list, requirements)
