"""Friedman's and Wilcoxon's tests, on the ranks of algorithms over instances."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np


@dataclass(frozen=True)
class PairTest:
    """Wilcoxon's two-sided signed-rank test. `adjusted` is Holm's correction over the pairs."""

    first: str
    second: str
    wins: int
    losses: int
    p_value: float
    adjusted: float


@dataclass(frozen=True)
class RankTests:
    """The tests for one measure, on the `instances` where every algorithm has a value.

    On an instance, the lesser share of broken runs wins, whatever the measure says.
    Rank 1 is best. `friedman` is the p-value of Friedman's test, which needs three algorithms.
    """

    measure: str
    instances: int
    mean_ranks: Mapping[str, float]
    friedman: float | None
    wilcoxon: tuple[PairTest, ...]


def rank_tests(
    measure: str, values: Mapping[str, Mapping[str, tuple[float, float]]]
) -> RankTests | None:
    """`values` has each algorithm's share of broken runs and its measure, for each instance.

    None unless two algorithms have values on two instances.
    """
    from scipy.stats import friedmanchisquare, rankdata, wilcoxon

    names = list(values)
    shared = [title for title in values[names[0]] if all(title in x for x in values.values())]
    if len(names) < 2 or len(shared) < 2:
        return None
    standings = np.array([[values[name][x] for x in shared] for name in names])
    shares, table = standings[..., 0], standings[..., 1]
    # A greater share of broken runs loses by more than any difference in the measure.
    table = table + (rankdata(shares, "dense", axis=0) - 1) * (4 * np.abs(table).max() + 1)
    ranks = dict(zip(names, rankdata(table, axis=0).mean(axis=1).tolist(), strict=True))
    friedman = None
    if len(names) > 2:
        friedman = float(friedmanchisquare(*table).pvalue) if np.ptp(table, axis=0).any() else 1.0
    pairs = list(combinations(range(len(names)), 2))
    gaps = [table[a] - table[b] for a, b in pairs]
    raw = [float(wilcoxon(gap).pvalue) if gap.any() else 1.0 for gap in gaps]
    adjusted, floor = {}, -math.inf
    for place, pair in enumerate(sorted(range(len(raw)), key=raw.__getitem__)):
        adjusted[pair] = floor = max(floor, min(1.0, raw[pair] * (len(raw) - place)))
    tests = tuple(
        PairTest(names[a], names[b], int(sum(gap < 0)), int(sum(gap > 0)), raw[i], adjusted[i])
        for i, ((a, b), gap) in enumerate(zip(pairs, gaps, strict=True))
    )
    return RankTests(measure, len(shared), ranks, friedman, tests)
