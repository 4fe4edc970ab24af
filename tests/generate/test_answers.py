"""An instance with a given answer has it, by the solver and by a brute force of its source."""

from itertools import combinations, combinations_with_replacement, product

import pytest

import ccexact as cc
from ccexact.generate import Undecided, decide, generate, reduce
from ccexact.generate.answers import satisfiable
from ccexact.generate.families.three_partition import _can_split
from ccexact.io import read_instance, write_instance


def splits(items):
    first, *rest = items or [None]
    return not items or any(
        splits([x for at, x in enumerate(rest) if at not in (i, j)])
        for i, j in combinations(range(len(rest)), 2)
        if first + rest[i] + rest[j] == 25
    )


def assignment_exists(formula, holds):
    count, clauses = formula
    return any(
        all(holds([values[abs(x) - 1] == (x > 0) for x in clause]) for clause in clauses)
        for values in product((False, True), repeat=count)
    )


def halves(graph, cut):
    n, edges = graph
    sides = combinations(range(1, n + 1), n // 2)
    return any(sum((u in side) != (v in side) for u, v in edges) <= cut for side in sides)


def colorable(graph):
    colorings = product(range(3), repeat=graph[0])
    return any(all(c[u - 1] != c[v - 1] for u, v in graph[1]) for c in colorings)


# The sizes to try, and the source's answer.
SOURCES = {
    "three-partition": ([2, 3, 4], splits),
    "bisection": ([4, 6, 10], halves),
    "coloring": ([4, 5, 7], colorable),
    "one-in-three": ([4, 9], lambda formula: assignment_exists(formula, lambda x: sum(x) == 1)),
    "planar-3sat": ([2, 7], lambda formula: assignment_exists(formula, any)),
    "sqrt-sum": (
        [2, 5],
        lambda left, right: sum(a**0.5 for a in left) > sum(b**0.5 for b in right),
    ),
}


@pytest.mark.parametrize("answer", ["yes", "no"])
@pytest.mark.parametrize("family", SOURCES)
def test_the_answer_is_the_one_asked_for(family, answer, tmp_path):
    sizes, solvable = SOURCES[family]
    for seed, size in enumerate(sizes):
        reduction = reduce(family, random=size, answer=answer, seed=seed, time_limit=None)
        instance, known = reduction.instance, reduction.instance.known
        assert known["answer"] == answer and solvable(**known["source"]) == (answer == "yes")
        assert generate(family, **known["source"]).problem == instance.problem
        if answer == "yes":
            assert reduction.from_labels(known["labels"]) == known["solution"]
        if not seed:
            assert decide(instance, jobs=1).answer is (answer == "yes")
            write_instance(tmp_path / "a.json", instance)
            read = read_instance(tmp_path / "a.json")
            assert generate(family, seed=read.seed, time_limit=None, **read.parameters) == read


def test_counting_triples_agrees_with_a_search():
    lists = [x for x in combinations_with_replacement(range(7, 12), 9) if sum(x) == 75]
    assert {(_can_split(list(x)), splits(list(x))) for x in lists} == {(True, True), (False, False)}


@pytest.mark.parametrize("family", ["three-partition", "one-in-three"])
def test_a_no_is_found_at_the_largest_size(family):
    assert generate(family, random=300, answer="no").known["answer"] == "no"


def test_a_large_no_names_the_part_that_has_no_solution():
    known = generate("coloring", random=200, answer=False, time_limit=None).known
    core = [int(word) for word in known["reason"].replace(",", "").split()[2:14]]
    edges = [[core.index(v) + 1 for v in e] for e in known["source"]["graph"][1] if {*e} <= {*core}]
    assert decide(generate("coloring", graph=(12, edges))).answer is False


@pytest.mark.parametrize(
    ("family", "size"),
    [("three-partition", 1), ("coloring", 3), ("one-in-three", 3), ("planar-3sat", 1)],
)
def test_a_source_too_small_for_a_no_is_refused(family, size):
    with pytest.raises(cc.InputError, match="no such instance with the answer no"):
        generate(family, random=size, answer="no")
    for seed in range(2):
        assert generate(family, random=size, answer="any", seed=seed).known["answer"] == "yes"


def test_any_three_clauses_have_one_true_variable_each():
    for rest in combinations(combinations(range(1, 8), 3), 2):
        assert satisfiable([(1, 2, 3), *rest], lambda truths: sum(truths) == 1)


def test_a_given_source_is_decided():
    assert generate("three-partition", items="4,4,4,4,4,6", answer="any").known["answer"] == "no"
    assert (
        len(generate("three-partition", items="4,4,4,4,5,5", answer="yes").known["solution"]) == 6
    )


def test_without_time_there_is_no_claim():
    with pytest.raises(Undecided):
        generate("bisection", random=8, answer="no", time_limit=0)
