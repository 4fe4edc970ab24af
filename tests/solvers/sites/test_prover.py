"""Constraint × condition on sites: the method agrees with brute force, and its proof checks."""

import json
import random

import pytest

import ccexact as cc
from tests.matrix import CONSTRAINTS, FULL, ROUNDS
from tests.sites_brute import CONDITIONS, optimum, pricer, sited_case

# By default, one condition for each constraint.
CELLS = [
    (constraint, condition)
    for row, constraint in enumerate(CONSTRAINTS)
    for column, condition in enumerate(CONDITIONS)
    if FULL or constraint == "none" or (row + column) % len(CONDITIONS) == 0
]


def agree_with_brute_force(sited, monkeypatch, priced):
    if priced:
        monkeypatch.setattr("ccexact.solvers.sites.prover.FEW_COLUMNS", 0)
    result, expected = cc.solve(sited.to_problem(), "sites", jobs=1, time_limit=15), optimum(sited)
    report = cc.check(json.loads(json.dumps(result.certificate)), sited.to_problem())
    assert report.valid, report.reason
    assert result.status == ("infeasible" if expected is None else "optimal"), result.reason
    if expected is not None:
        assignment = [result.sites[c] if c >= 0 else -1 for c in result.labels]
        found = [result.lower_bound, result.upper_bound, pricer(sited)(assignment)]
        assert [float(x) for x in found] == [pytest.approx(expected)] * 3
        assert sorted(result.sites) == sorted({*assignment, *sited.sites.get("open", ())} - {-1})


@pytest.mark.parametrize(("constraint", "condition"), CELLS)
def test_each_constraint_with_each_condition(constraint, condition, monkeypatch):
    for seed in range(ROUNDS):
        sited = sited_case(seed, [constraint], [condition], n=4 + FULL, m=3 + FULL)
        agree_with_brute_force(sited, monkeypatch, seed or len(constraint + condition) % 2)


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_constraints_and_conditions_combine(seed, monkeypatch):
    rng = random.Random(seed)
    names = rng.sample(sorted(set(CONSTRAINTS) - {"uncertain", "fault_tolerant"}), 1)
    names.append(rng.choice(["outliers", "prior", "soft_must_link", "min_size", "balanced"]))
    conditions = rng.sample(sorted(set(CONDITIONS) - {"capacity"}), 2)
    center = seed % 4 == 3 and "opening_cost" not in conditions
    sited = sited_case(seed, sorted(set(names)), conditions, "kcenter" if center else "kmedoids", 4)
    agree_with_brute_force(sited, monkeypatch, seed % 2 == 0)
