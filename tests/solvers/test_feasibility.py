"""Feasibility, conflicts, dead ends and link counts against brute force."""

import json
import random
from dataclasses import dataclass, replace
from itertools import combinations, product

import networkx as nx
import pytest

import ccexact as cc
from ccexact.cli import main
from ccexact.model.constraints.geometry import MinSeparation, NeighborWithin
from ccexact.model.constraints.loads import MaxLoad, MinLoad
from ccexact.model.infeasibility import infeasibility
from ccexact.solvers.feasibility.questions import dead_end, feasible, with_any_k
from ccexact.solvers.links import clean_links, least_infeasibility
from ccexact.solvers.partition import screen
from tests.brute import Case, feasible_partitions, obeys, partitions
from tests.graphs import GRAPHS
from tests.matrix import ROUNDS, mixed_case, pairs


def checked(problem, **options):
    found = feasible(problem, **options)
    report = cc.check(json.loads(json.dumps(found.certificate)), problem)
    assert report.valid, report.reason
    assert (report.claim["status"] == "infeasible") == (found.status == "infeasible")
    return found


@pytest.mark.parametrize("seed", range(25 * ROUNDS))
def test_feasible_matches_brute_force(seed):
    case = replace(mixed_case(seed, n=5, free_k=0.3), cannot=pairs(random.Random(seed), 5, 3))
    found = checked(case.to_problem())
    if next(feasible_partitions(case), None):
        assert found.status == "feasible" and obeys(case, found.labels)
    else:
        assert found.status == "infeasible" and found.minimal


@pytest.mark.parametrize("seed", range(10 * ROUNDS))
def test_a_conflict_of_links_is_minimal_and_the_least_count_is_right(seed):
    rng = random.Random(seed)
    case = Case(
        [[i] for i in range(6)], 2 + seed % 2, must=pairs(rng, 6, 2), cannot=pairs(rng, 6, 9)
    )
    every = [x for x in partitions(6) if max(x) + 1 == case.k]
    links = [(True, x) for x in case.must] + [(False, x) for x in case.cannot]

    def broken(labels, links):
        return sum((labels[i] == labels[j]) != joins for joins, (i, j) in links)

    problem, least = case.to_problem(), min(broken(x, links) for x in every)
    result = least_infeasibility(problem)
    assert (result.status, result.objective) == ("optimal", least)
    assert infeasibility(problem, result.labels) == least and cc.check(result.certificate)
    conflict = [(type(c) is cc.MustLink, x) for c in checked(problem).conflict for x in c.pairs]
    assert set(conflict) <= set(links)
    assert any(not broken(x, conflict) for x in every) == (least == 0)
    for link in conflict:
        assert any(not broken(x, set(conflict) - {link}) for x in every)


@dataclass(frozen=True)
class EqualPointsTogether(cc.Constraint):
    name = "equal_points_together"

    def together(self, problem):
        points = problem.points
        return tuple(x for x in combinations(range(problem.n), 2) if points[x[0]] == points[x[1]])

    def violations(self, problem, labels):
        return cc.MustLink(self.together(problem)).violations(problem, labels)

    def viewed(self, problem):
        return True

    def describe(self):
        return "equal points together"


@pytest.mark.parametrize(
    "constraint", [cc.Monotonic(), cc.NeighborWithin(1), cc.MaxRadius(9), EqualPointsTogether()]
)
def test_the_least_count_refuses_what_moving_the_points_would_change(constraint):
    """Each is feasible with a broken link or none, but not always once the points coincide."""
    with pytest.raises(cc.InputError, match="depends on the points"):
        least_infeasibility(cc.Problem([0, 1, 2, 3], 2, [constraint, cc.MustLink([(0, 3)])]))


@pytest.mark.parametrize(
    ("others", "least"),
    [
        ([cc.MaxDiameter(2)], 1),
        ([cc.Balanced(), cc.Outliers(1)], 0),
        ([cc.MaxLoad([2, 1, 1, 2], 3), cc.Fair(list("abab"), 0)], 1),
    ],
)
def test_the_least_count_keeps_the_other_constraints(others, least):
    result = least_infeasibility(cc.Problem([0, 1, 2, 3], 2, [*others, cc.MustLink([(0, 3)])]))
    assert (result.status, result.objective) == ("optimal", least)


def test_points_in_place_of_a_problem_are_refused():
    for call in (with_any_k, clean_links):
        with pytest.raises(cc.InputError, match="expected a Problem"):
            call([0, 1])
    for call in (dead_end, cc.closed_forms, screen):
        with pytest.raises(cc.InputError, match="expected a Problem"):
            call([0, 1], [0, 1])


@pytest.mark.parametrize("name", GRAPHS)
def test_graphs_at_their_chromatic_number_and_below(name):
    graph, colors = GRAPHS[name]
    links = [cc.CannotLink(list(graph.edges))]
    for k, status in ((colors, "optimal"), (colors - 1, "infeasible")):
        result = cc.solve(cc.Problem([0] * len(graph), k, links))
        assert result.status == status and cc.check(result.certificate)
        found = checked(cc.Problem(range(len(graph)), k, links), explain=False)
        assert (found.status == "feasible") == (k == colors)


def test_the_conflict_leaves_out_what_is_not_to_blame():
    wheel = list(nx.wheel_graph(6).edges)
    rules = [cc.CannotLink([*wheel, (5, 6), (7, 8)]), cc.MustLink([(8, 9)]), cc.MaxSize(7)]
    found = checked(cc.Problem(range(10), 3, rules))
    assert found.conflict == (cc.CannotLink(wheel),) and found.minimal


@pytest.mark.parametrize(
    "clauses", [list(combinations(range(4), 3)), [(0, 1, 2), (1, 2, 3), (0, 3, 4), (2, 4, 5)]]
)
def test_the_hierarchical_question_decides_one_in_three(clauses):
    size = 6 + len(clauses)
    table = [[2 * (i != j) for j in range(size)] for i in range(size)]
    for c, clause in enumerate(clauses, 6):
        for v in clause:
            table[c][v] = table[v][c] = 1
    rules = [
        cc.MustLink([(6, c) for c in range(7, size)]),
        cc.CannotLink([pair for clause in clauses for pair in combinations(clause, 2)]),
        NeighborWithin(1),
        MinSeparation(1),
    ]
    found = checked(with_any_k(cc.Problem(table, 1, rules, "diameter", precomputed=True)))
    truths = product([0, 1], repeat=6)
    satisfiable = any(all(sum(x[v] for v in clause) == 1 for clause in clauses) for x in truths)
    assert (found.status == "feasible") == satisfiable


def test_loads_are_refuted_in_total_and_against_sizes():
    loads = [1 + i % 7 for i in range(70)]
    assert "total" in checked(cc.Problem(range(70), 3, [MaxLoad(loads, 93)])).reason
    rules = [cc.Sizes([10, 60]), MinLoad(loads, [71, 0]), cc.CannotLink([(0, 1)])]
    found = checked(cc.Problem(range(70), 2, rules))
    assert (found.status, found.conflict) == ("infeasible", tuple(rules[:2]))
    assert checked(cc.Problem(range(70), 4, [MaxLoad(loads, 70)])).status == "feasible"


def test_loads_that_fit_only_in_fractions_get_a_certificate():
    problem = cc.Problem(range(33), 5, [MaxLoad([7] * 17 + [11] * 16, 59)])
    found = cc.feasible(problem, explain=False)
    assert found.status == "infeasible" and cc.check(found.certificate, problem)


def test_dead_ends():
    problem = cc.Problem(range(4), 2, [cc.CannotLink([(0, 1), (1, 2), (2, 3)])])
    assert dead_end(problem, [0, 1, 2, 0]).dead is True
    assert dead_end(problem, [0, 1, 0, 2]).dead is False
    assert dead_end(problem, [0, -1, 1, -1]).dead is False
    assert dead_end(problem, [0, -1, 1, -1], merging=False).dead is True
    assert dead_end(problem.replace(k=1), [0, 1, 2, 0]).dead is False


def test_clean_links():
    must, cannot = [(0, 1), (0, 2), (1, 2), (4, 4)], [(0, 3), (1, 3), (1, 2), (4, 4)]
    found = clean_links(cc.Problem(range(5), 2, [cc.MustLink(must), cc.CannotLink(cannot)]))
    assert (found.groups, found.must, found.cannot) == ([[0, 1, 2]], must[:2], [(0, 3)])
    assert (found.redundant_must, found.redundant_cannot) == (must[2:], [(1, 3)])
    assert found.contradictions == [[1, 0, 2], [4]]
    assert found.closure() == (cc.MustLink(must[:3]), cc.CannotLink([(0, 3), (1, 3), (2, 3)]))


@pytest.mark.parametrize(
    ("options", "code", "key", "value"),
    [
        ("-k 2", 1, "conflict", [{"type": "cannot_link", "pairs": [[0, 1], [0, 2], [1, 2]]}]),
        ("-k 3 --certificate c.json --labels-out l.txt", 0, "status", "feasible"),
        ("--hierarchical", 0, "labels", [0, 1, 2, 3]),
        ("-k 2 --least-broken", 0, "broken", "1"),
        ("--count-broken labels.txt", 1, "broken", 1),
        ("-k 3 --dead-end labels.txt", 1, "dead_end", True),
        ("--clean", 0, "redundant_cannot", []),
        ("--closure", 0, "must", []),
    ],
)
def test_command(options, code, key, value, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("0.5\n7\n3\n9\n")
    (tmp_path / "links.txt").write_text("CL 0 1\nCL 1 2\nCL 0 2\nCL 2 3\n")
    (tmp_path / "labels.txt").write_text("0\n0\n1\n2\n")
    words = ["feasible", "data.csv", "--links", "links.txt", *options.split()]
    assert main([*words, "--json"]) == code
    assert json.loads(capsys.readouterr().out)[key] == value
    assert main(words) == code
