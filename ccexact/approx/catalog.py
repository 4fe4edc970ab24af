"""The algorithms, by the names that users give them."""

from ccexact.approx import swaps
from ccexact.approx.algorithm import Algorithm
from ccexact.approx.pairwise import cop_kmeans, pck_means, pckm_mono, shacc
from ccexact.approx.schemes import constant, list_kmeans, list_kmedian, peeling
from ccexact.approx.streaming import doubling, doubling_random, gonzalez, small_space
from ccexact.parameters import Parameter, choice, positive

ALGORITHMS: dict[str, Algorithm] = {
    "3shacc": shacc.ALGORITHM,
    "constant": constant.ALGORITHM,
    "cop-kmeans": cop_kmeans.ALGORITHM,
    "doubling": doubling.ALGORITHM,
    "doubling-random": doubling_random.ALGORITHM,
    "gonzalez": gonzalez.ALGORITHM,
    "list-kmeans": list_kmeans.ALGORITHM,
    "list-kmedian": list_kmedian.ALGORITHM,
    "pck-means": pck_means.ALGORITHM,
    "pckm-mono": pckm_mono.ALGORITHM,
    "peeling": peeling.ALGORITHM,
    "single-swap": swaps.ALGORITHM,
    "small-space": small_space.ALGORITHM,
}
TIME_LIMIT = Parameter(
    "time_limit", positive, None, "stop after this many seconds, with the best clustering so far"
)


def algorithm_names() -> list[str]:
    """The names that `approximate` takes.

    Returns:
        The name of each built-in algorithm.

    Examples:
        >>> from ccexact.approx import algorithm_names
        >>> "gonzalez" in algorithm_names()
        True
    """
    return list(ALGORITHMS)


def find_algorithm(name: str) -> Algorithm:
    return ALGORITHMS[choice(ALGORITHMS)(name, "algorithm")]


def parameters_of(name: str) -> tuple[Parameter, ...]:
    """What the algorithm declares, after `epsilon` if it has one, and before the time limit."""
    algorithm = find_algorithm(name)
    epsilon = Parameter("epsilon", positive, algorithm.epsilon, "aim at 1 + EPSILON")
    return (*([epsilon] if algorithm.epsilon else []), *algorithm.parameters, TIME_LIMIT)
