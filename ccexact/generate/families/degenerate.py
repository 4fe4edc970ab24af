"""Inputs with ties or extreme numbers: duplicates, collinear points, grids, large offsets."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from random import Random

from ccexact.generate import planting
from ccexact.io.documents import Instance
from ccexact.model.arrays import rational_matrix
from ccexact.parameters import Parameter, choice

Points = Sequence[Sequence[int | Fraction]]


def _scattered(rng: Random, n: int, d: int) -> list[list[int]]:
    return [[rng.randint(1, 20) for _ in range(d)] for _ in range(n)]


def _duplicates(rng: Random, n: int, d: int) -> Points:
    return rng.choices(_scattered(rng, max(2, n // 3), d), k=n)


def _collinear(rng: Random, n: int, d: int) -> Points:
    start, step = _scattered(rng, 2, d)
    places = rng.sample(range(3 * n), n)
    return [[x + t * dx for x, dx in zip(start, step, strict=True)] for t in places]


def _grid(rng: Random, n: int, d: int) -> Points:
    side = next(side for side in range(1, n + 1) if side**d >= n)
    return [[1 + i // side**axis % side for axis in range(d)] for i in range(n)]


def _offset(rng: Random, n: int, d: int) -> Points:
    """From timestamps to numbers that floats cannot tell apart."""
    shift = 10 ** rng.choice([9, 12, 15, 18])
    return [[x + shift for x in row] for row in _scattered(rng, n, d)]


def _scales(rng: Random, n: int, d: int) -> Points:
    """Two groups whose distance dwarfs the differences that decide the optimum."""
    return [[x + i % 2 * 10**8 for x in row] for i, row in enumerate(_scattered(rng, n, d))]


KINDS: dict[str, Callable[[Random, int, int], Points]] = {
    "duplicates": _duplicates,
    "identical": lambda rng, n, d: _scattered(rng, 1, d) * n,
    "collinear": _collinear,
    "grid": _grid,
    "offset": _offset,
    "tiny": lambda rng, n, d: [[Fraction(x, 10**9) for x in row] for row in _scattered(rng, n, d)],
    "scales": _scales,
}

PARAMETERS = (
    Parameter("kind", choice(KINDS), None, f"one of {', '.join(KINDS)} (default: the seed picks)"),
    *planting.SHAPE,
    *planting.CONSTRAINT_AND_OBJECTIVE,
)


def build(
    rng: Random,
    kind: str | None,
    n: int,
    k: int,
    d: int,
    constraint: str,
    objective: str | None,
    p: Fraction | None,
) -> Instance:
    chosen = planting.choose_objective(objective, p, n, d)
    labels = sorted(planting.planted_labels(rng, n, k, d, constraint))
    points = sorted(map(tuple, KINDS[kind or rng.choice(list(KINDS))](rng, n, d)))
    order = rng.sample(range(n), n)
    slabs = planting.Planting(
        rng, rational_matrix([points[i] for i in order]), [labels[i] for i in order]
    )
    return planting.plant(slabs, constraint, chosen)
