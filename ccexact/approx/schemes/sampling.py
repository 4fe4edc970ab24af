"""The list of Bhattacharya, Jaiswal and Kumar: D²-sampling with copies of the chosen centres."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ccexact.approx.schemes.scheme import (
    LIST_PARAMETERS,
    MAX_SAMPLE,
    MAX_SUBSET,
    CandidateList,
    default_subset,
)
from ccexact.approx.schemes.space import Center, SamplePool, ScaledPoints, draw
from ccexact.approx.schemes.subsets import subset_centers
from ccexact.approx.schemes.tree import Path, grow
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem
from ccexact.parameters import Parameter, whole

SUBSET_SIZE = Parameter(
    "subset_size",
    whole(1, MAX_SUBSET),
    None,
    "the drawn rows that make one centre (default: 1/ε, from 4 to 50)",
)
SAMPLING_PARAMETERS = (
    Parameter(
        "sample_size",
        whole(1, MAX_SAMPLE),
        None,
        "the rows drawn at each node (default: 3·k·SUBSET_SIZE)",
    ),
    SUBSET_SIZE,
    *LIST_PARAMETERS,
)


def sample_sizes(
    k: int, epsilon: Fraction, sample_size: int | None, subset_size: int | None
) -> dict[str, int]:
    subset = subset_size or min(default_subset(epsilon), sample_size or MAX_SUBSET)
    sample = sample_size or min(3 * k * subset, MAX_SAMPLE)
    if sample < subset:
        raise InputError(f"subset_size {subset} is above sample_size {sample}")
    return {"sample_size": sample, "subset_size": subset}


def sampled_list(
    problem: Problem,
    k: int,
    *,
    seed: int,
    epsilon: Fraction,
    sample_size: int | None,
    subset_size: int | None,
    candidates: int,
    branching: int | None,
    trees: int | None,
    **_: object,
) -> CandidateList:
    """The list. It never looks at the constraints."""
    space, rng = ScaledPoints(problem), np.random.default_rng(seed)
    sizes = sample_sizes(k, epsilon, sample_size, subset_size)
    sample, subset = sizes["sample_size"], sizes["subset_size"]

    def children(_: int, path: Path, most: int) -> Iterator[Center]:
        places = np.array([center.place for center in path])
        masses = space.costs(places).min(axis=0) if path else space.weights
        return subset_centers(
            SamplePool(space, draw(rng, masses, sample), path, subset), subset, most, rng
        )

    return CandidateList(space, grow(children, k, candidates, branching, trees), sizes)
