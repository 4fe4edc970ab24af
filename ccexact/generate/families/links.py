"""Must-links and cannot-links drawn from class labels, at a given rate and noise.

The points and classes come from a table, or else they are planted.
"""

import math
import os
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from random import Random

import numpy as np

from ccexact.generate import planting
from ccexact.generate.limits import MAX_VALUES, check_size
from ccexact.io.documents import Instance
from ccexact.io.formats.registry import read_table
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.links import CannotLink, MustLink
from ccexact.model.constraints.penalties import SoftCannotLink, SoftMustLink
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import RationalMatrix
from ccexact.model.names import name_numbers
from ccexact.model.problem import Problem
from ccexact.parameters import Parameter, choice, flag, number, whole

MAX_LINKS = 200_000


def _text(value: object, name: str) -> str:
    if not isinstance(value, str | int | os.PathLike):
        raise InputError(f"{name} must be a name, not {shown(value)}")
    return str(value)


PARAMETERS = (
    Parameter("table", _text, None, "points with their classes (default: planted)", file=True),
    Parameter("classes", _text, None, "the table's column of classes"),
    Parameter("shuffle", flag, None, "put the table's rows in a random order"),
    Parameter("rate", number(0, 1), "1/10", "the share of pairs, or of rows, to draw"),
    Parameter(
        "of",
        choice(["pairs", "rows"]),
        "pairs",
        "pairs: link that share of all pairs; rows: draw that share of rows, and link every two",
    ),
    Parameter("noise", number(0, 1), 0, "the chance that a link is of the wrong kind"),
    Parameter("penalty", number(0, 10**18), None, "make the links soft, at this price"),
    Parameter(
        "k",
        whole(1, planting.MAX_CLUSTERS),
        None,
        "the number of clusters (default: that of the table's classes, or 3)",
    ),
    Parameter("n", whole(2, MAX_VALUES), None, "the number of planted points (default: 12)"),
    Parameter("d", whole(1, 1000), None, "the dimension of planted points (default: 2)"),
    Parameter(
        "separation",
        planting.SEPARATION.read,
        None,
        "the distance between planted centres, in standard deviations (default: 3)",
    ),
)


def build(
    rng: Random,
    table: str | None,
    classes: str | None,
    shuffle: bool | None,
    rate: Fraction,
    of: str,
    noise: Fraction,
    penalty: Fraction | None,
    k: int | None,
    n: int | None,
    d: int | None,
    separation: Fraction | None,
) -> Instance:
    if (table is None) != (classes is None):
        raise InputError("a table and the name of its column of classes go together")
    if table is not None and classes is not None:
        if (n, d, separation) != (None, None, None):
            raise InputError("n, d and separation are for planted points, not for a table")
        points, labels = _read(table, classes)
        if shuffle:
            order = rng.sample(range(len(labels)), len(labels))
            points, labels = points.take(np.array(order)), [labels[i] for i in order]
    else:
        labels = planting.planted_labels(rng, n or 12, k or 3, d or 2, "links")
        points = planting.blobs(
            rng, labels, d or 2, Fraction(3) if separation is None else separation
        )
    must: list[tuple[int, int]] = []
    cannot: list[tuple[int, int]] = []
    wrong = 0
    for i, j in _pairs(rng, len(labels), rate, of):
        flip = rng.random() < noise
        (must if (labels[i] == labels[j]) != flip else cannot).append((i, j))
        wrong += flip
    rules: list[Constraint] = [MustLink(must), CannotLink(cannot)]
    if penalty is not None:
        rules = [SoftMustLink(must, penalty), SoftCannotLink(cannot, penalty)]
    problem = Problem(points, k or max(labels) + 1, rules)
    known = {"classes": labels, "wrong_links": wrong}
    if problem.k == max(labels) + 1 and (penalty is not None or not wrong):
        known |= planting.known_from(problem, np.array(labels))
    return Instance(problem, known=known)


def _read(path: str, classes: str) -> tuple[RationalMatrix, list[int]]:
    table = read_table(path)
    return table.points(without=[classes]), name_numbers(table.texts(classes))


def _pairs(rng: Random, n: int, rate: Fraction, of: str) -> Sequence[tuple[int, int]]:
    if of == "rows":
        count = math.ceil(rate * n)
        check_size(math.comb(count, 2), "links", MAX_LINKS)
        return list(combinations(sorted(rng.sample(range(n), count)), 2))
    count = math.ceil(rate * math.comb(n, 2))
    check_size(count, "links", MAX_LINKS)
    # The pair (i, j) with i < j has the number C(j, 2) + i.
    drawn = rng.sample(range(math.comb(n, 2)), count)
    return [(t - math.comb(j := (1 + math.isqrt(8 * t + 1)) // 2, 2), j) for t in drawn]
