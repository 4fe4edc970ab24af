"""3-Partition to clustering with given sizes on the line.

The items, each between B/4 and B/2, are to be split into triples of sum B.
"""

from collections import Counter
from fractions import Fraction
from random import Random
from typing import Any

from ccexact.generate.answers import AlwaysYes, Drawn
from ccexact.generate.limits import check_size
from ccexact.generate.reduction import Reduction
from ccexact.io.documents import Instance
from ccexact.model.constraints.sizes import Sizes
from ccexact.model.errors import InputError, shown
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import fraction_text
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.pnorm import MAX_P, PNorm
from ccexact.model.problem import Problem
from ccexact.parameters import Parameter, whole, wholes

MAX_ITEMS = 3000
MAX_POINTS = 200_000
# All the triples of sum 25 whose items are between a quarter and a half of that.
TRIPLES = ((7, 7, 11), (7, 8, 10), (7, 9, 9), (8, 8, 9))
SOLUTION = "for each item, the number of its triple"
PARAMETERS = (
    Parameter(
        "items",
        wholes(1, MAX_ITEMS),
        None,
        "the numbers to split into triples of equal sum, such as 4,4,4,4,5,5",
        source=True,
    ),
    Parameter("p", whole(1, MAX_P), 2, "the exponent of the cost"),
)


def reduce(items: tuple[int, ...], p: int) -> Reduction:
    check_size(sum(items), "points", MAX_POINTS)
    target = _target(items)
    points = [x for x in range(len(items) // 3 * (target + 1)) if x % (target + 1) < target]
    objective: Objective | str = "kmeans" if p == 2 else PNorm(p)
    runs = sum(abs(2 * t - size + 1) ** p for size in items for t in range(size))

    def encode(triples: list[int]) -> list[int]:
        if len(triples) != len(items):
            raise InputError(f"the solution has {len(triples)} values for {len(items)} items")
        totals = dict.fromkeys(triples, 0)
        for triple, size in zip(triples, items, strict=True):
            totals[triple] += size
        for triple, total in totals.items():
            if total != target:
                raise InputError(f"triple {triple} has the sum {total}, not {target}")
        order = sorted(range(len(items)), key=triples.__getitem__)
        return [item for item in order for _ in range(items[item])]

    problem, threshold = Problem(points, None, [Sizes(items)], objective), Fraction(runs, 2**p)
    return Reduction(
        Instance(problem, threshold, known={"lower_bound": fraction_text(threshold)}),
        encode,
        lambda labels: [rows[0] // target for rows in clusters_of(labels)],
    )


def _target(items: tuple[int, ...]) -> int:
    count, left = divmod(len(items), 3)
    if left:
        raise InputError(f"the number of items must be a multiple of 3, not {len(items)}")
    target, left = divmod(sum(items), count)
    if left:
        raise InputError(f"the items' sum {sum(items)} is no multiple of their {count} triples")
    for size in items:
        if not target < 4 * size < 2 * target:
            raise InputError(
                f"the item {shown(size)} is not strictly between B/4 and B/2, where B = {target}"
            )
    return target


def draw(rng: Random, size: int) -> dict[str, Any]:
    """`size` triples of sum 21, stirred by moves that keep the total."""
    items = [7] * (3 * size)
    for _ in range(2 * len(items)):
        i, j = rng.sample(range(len(items)), 2)
        if items[i] > 6 and items[j] < 10:
            items[i], items[j] = items[i] - 1, items[j] + 1
    return {"items": tuple(items)}


def draw_answer(rng: Random, size: int, answer: bool, **_: object) -> Drawn:
    """Planted triples of sum 25. For a no, one unit moves so that the items cannot be split."""
    if not answer and size < 2:
        raise AlwaysYes("three items are always one triple")
    while True:
        # With many triples of every kind, the items could still be split after any move.
        kinds = (*TRIPLES[:2], rng.choice(TRIPLES[2:]))
        planted = [(item, triple) for triple in range(size) for item in rng.choice(kinds)]
        rng.shuffle(planted)
        items = [item for item, _ in planted]
        if answer:
            return Drawn({"items": tuple(items)}, [triple for _, triple in planted])
        items[0], items[1] = items[0] - 1, items[1] + 1
        if items[0] >= 7 and items[1] <= 11 and not _can_split(items):
            reason = f"the items cannot be split into the triples of sum 25: {str(TRIPLES)[1:-1]}"
            rng.shuffle(items)
            return Drawn({"items": tuple(items)}, reason=reason)


def _can_split(items: list[int]) -> bool:
    """Only one triple holds 11, one 10, and one other 8, so their numbers are forced in turn."""
    left = Counter(items)
    for forcing, triple in ((11, TRIPLES[0]), (10, TRIPLES[1]), (8, TRIPLES[3]), (9, TRIPLES[2])):
        left.subtract(triple * (left[forcing] // triple.count(forcing)))
    return not any(left.values())
