"""List k-median: sampling by distance with copies of the chosen centres, then the partition step.

Objective: kmedian, under any constraints.
Guarantee: none. The theorem gives 1 + ε with constant probability, but needs a list that no
machine can make, and the candidate set of Kumar, Sabharwal and Sen for each subset. Here a subset
gives one point of its median grid.
Time: O(nkd) for each candidate, and about `steps` partition steps.
Source: Bhattacharya, Jaiswal and Kumar, Faster Algorithms for the Constrained k-means Problem.
"""

import math
from fractions import Fraction
from typing import Any

from ccexact.approx.schemes.sampling import SAMPLING_PARAMETERS, sampled_list
from ccexact.approx.schemes.scheme import SELECTION_PARAMETERS, CandidateList, list_scheme
from ccexact.approx.schemes.space import check_problem
from ccexact.approx.schemes.theory import UNVERIFIED, list_needs, theorem_epsilon
from ccexact.model.problem import Problem

PARAMETERS = (*SAMPLING_PARAMETERS, *SELECTION_PARAMETERS)


def requirements(problem: Problem, *, epsilon: Fraction, **_: object) -> dict[str, Any]:
    k, epsilon = check_problem(problem, "list-kmedian", ("kmedian",)), theorem_epsilon(epsilon)
    return {
        "ratio": 1 + epsilon,
        **list_needs(k, math.ceil(k / epsilon**6), math.ceil(1 / epsilon**4)),
        "constants": f"N = α·k/ε⁶ and M = β/ε⁴ are {UNVERIFIED}. α and β are not known, and "
        "count as 1 here; each subset would also need 2^poly(1/ε) candidate medians",
    }


def make_list(problem: Problem, **settings: Any) -> CandidateList:
    return sampled_list(problem, check_problem(problem, "list-kmedian", ("kmedian",)), **settings)


ALGORITHM = list_scheme(__doc__, PARAMETERS, make_list, requirements, "kmedian")
