"""The comparison's measures against independent ones, and its rank tests on known numbers."""

from fractions import Fraction

import pytest

import ccexact as cc
from ccexact.approx import approximate
from ccexact.audit.answers import Answer
from ccexact.audit.compare import ComparedRun, compare, summarize
from ccexact.io.documents import Instance
from tests.brute import Case, kmeans_cost, optimum

POINTS = [[0], [1], [2], [10], [11], [12]]
CASES = {"free": Case(POINTS, 2), "linked": Case(POINTS, 2, must=[(2, 3)], cannot=[(0, 5)])}


def test_ratios_are_exact_and_broken_links_are_counted():
    problems = {name: case.to_problem() for name, case in CASES.items()}
    cheap = {"pck-means": {"penalty": "1/100"}}
    found = compare(problems, ["cop-kmeans", "pck-means"], classes=list("aaabbb"), parameters=cheap)
    assert [(x.algorithm, x.runs) for x in found.summaries] == [
        ("optimum", 2),
        ("cop-kmeans", 10),
        ("pck-means", 10),
    ]
    for run in found.runs:
        if run.algorithm == "cop-kmeans":
            labels = approximate(run.algorithm, problems[run.instance], seed=run.seed).labels
            assert run.ratio == kmeans_cost(POINTS, labels) / optimum(CASES[run.instance])
        elif (run.algorithm, run.instance) == ("pck-means", "linked"):
            assert (run.status, run.links_broken, run.ari, run.nmi) == ("broken", 1, 1, 1)
            assert run.ratio < 1


def test_there_is_no_ratio_without_a_proved_optimum():
    triangle = cc.Problem([0, 1, 2], 2, [cc.CannotLink([(0, 1), (1, 2), (0, 2)])])
    found = compare([triangle], ["cop-kmeans", "pck-means"], trials=1)
    assert found.optima["0"].status == "infeasible" and not found.tests
    assert [(x.failed, x.ratio) for x in found.summaries] == [(1, None), (0, None)]


def test_the_rank_tests_on_a_clear_order():
    runs = [
        ComparedRun(
            str(i), name, 0, "done", None, 1 + Fraction(rank * (i + 1), 9), 0, -rank, None, 0
        )
        for i in range(6)
        for rank, name in enumerate("abc")
    ]
    ratio, links, ari = summarize(runs, {}).tests
    assert ratio.mean_ranks == ari.mean_ranks == {"a": 1, "b": 2, "c": 3}
    # χ² = 12 with two degrees of freedom; all six signs agree in 2 of 64 ways.
    assert ratio.friedman == pytest.approx(0.00247875)
    assert {(x.wins, x.p_value, x.adjusted) for x in ratio.wilcoxon} == {(6, 2 / 64, 6 / 64)}
    assert links.friedman == links.wilcoxon[0].p_value == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algorithms": ["nonesuch"]}, "unknown algorithm"),
        ({"algorithms": ["3shacc"] * 2}, "twice"),
        ({"classes": [1, 2]}, "2 classes for 6 rows"),
        ({"parameters": {"doubling": {}}}, "not compared"),
        ({"algorithms": ["gonzalez"]}, "0: gonzalez is for kcenter"),
        ({"algorithms": ["a.py"]}, "a.py:FUNCTION"),
        ({"algorithms": ["a:b"], "parameters": {"a:b": {"x": 1}}}, "no built-in"),
        ({"trials": 0}, "at least 1"),
    ],
)
def test_nonsense_is_refused(settings, cause):
    with pytest.raises(cc.InputError, match=cause):
        compare([cc.Problem(POINTS, 2)], **{"algorithms": ["3shacc"]} | settings)


def test_any_function_is_compared_and_a_crash_is_a_failed_run():
    def halves(problem, seed):
        assert seed, "the first seed"
        return list("aabbbb")

    instance = Instance(cc.Problem(POINTS, 2), known={"classes": [0, 0, 1, 1, 1, 1]})
    cut = {"peeling": {"time_limit": "1e-12"}}
    runs = compare([instance], [halves, "peeling"], trials=2, parameters=cut).runs
    _, crashed, _, own, best_so_far = runs
    assert crashed.status == "failed" and "the first seed" in crashed.reason
    assert (own.ratio, own.ari) == (kmeans_cost(POINTS, [0, 0, 1, 1, 1, 1]) / 4, 1)
    assert best_so_far.status == "done"


def test_ctrl_c_keeps_the_seeds_that_every_algorithm_finished(monkeypatch):
    def attempt(sandboxed, problem, seed):
        if (sandboxed.algorithm.name, seed) == ("peeling", 2):
            raise KeyboardInterrupt
        return Answer((0, 0, 0, 1, 1, 1))

    monkeypatch.setattr("ccexact.audit.compare.prepare", lambda *_: None)
    monkeypatch.setattr("ccexact.audit.compare.attempt", attempt)
    found = compare([cc.Problem(POINTS, 2)] * 2, ["constant", "peeling"])
    assert found.interrupted and [(x.runs, x.ratio) for x in found.summaries] == [
        (1, 1),
        (2, 1),
        (2, 1),
    ]
    with pytest.raises(KeyboardInterrupt):
        compare([cc.Problem(POINTS, 2)], ["constant", "peeling"], seed=2)


def test_a_mean_of_bounds_is_a_bound():
    def run(low, high):
        blank = dict.fromkeys(["cost", "ratio", "links_broken", "ari", "nmi"])
        return ComparedRun("a", "f", 0, "done", seconds=0, ratio_low=low, ratio_high=high, **blank)

    tiny = Fraction(1, 10**30)
    [close] = summarize([run(2 - tiny, 2 + tiny)], {}).summaries
    [huge] = summarize([run(1, Fraction(10**305))], {}).summaries
    assert close.ratio_low < 2 < close.ratio_high and huge.ratio_high >= 1e305


def test_runs_that_miss_an_optimum_of_zero_count_in_the_table():
    def lucky(problem, seed):
        return [0, seed, 1]

    table = compare([cc.Problem([0, 0, 1], 2)], [lucky], trials=2).table()
    assert "ratio" not in table.header and table.column("ratio_low") == [1, float("inf")]
