"""A CSV copy states the same problem, and a student's copy states nothing else."""

import json
import shlex
from pathlib import Path

import pytest

import ccexact as cc
from ccexact.cli.problem import load_problem
from ccexact.cli.program import build_parser
from ccexact.generate import exercise, family_names, find_family, generate, write_csv
from ccexact.generate.families.degenerate import KINDS
from ccexact.generate.families.sites import CONDITIONS
from ccexact.generate.planting import CONSTRAINTS
from ccexact.io import read_instance
from ccexact.model.names import name_numbers
from ccexact.model.registry import OBJECTIVES

SOLVE = build_parser(["solve"])
pytestmark = pytest.mark.filterwarnings("error")


def meaning(problem):
    """Apart from the order of constraints and the numbers of a prior."""
    rules = [
        cc.Prior(name_numbers(x.labels), x.penalty) if isinstance(x, cc.Prior) else x
        for x in problem.constraints
    ]
    return problem.replace(constraints=sorted(rules, key=repr))


def stated(command):
    args = SOLVE.parse_args(shlex.split(command)[1:])
    return meaning(load_problem(args.data, args))


def requests():
    for name in family_names():
        yield name, {"random": 4} if find_family(name).is_reduction else {}
    for at, rule in enumerate(CONSTRAINTS):
        yield "planted", {"constraint": rule, "d": 1 + at % 4, "n": 12 + at % 2 * 20}
    for name in OBJECTIVES:
        yield "planted", {"objective": name, "p": "4/3" if name == "pnorm" else None}
    for kind in KINDS:
        yield from (("degenerate", {"kind": kind, "n": 36, "d": d}) for d in (1, 2))
    for condition in CONDITIONS:
        for candidates, rule in (("table", "max_load"), ("rows", "fair"), ("columns", "uncertain")):
            yield "sites", {"condition": condition, "candidates": candidates, "constraint": rule}
    yield "sites", {"candidates": "rows", "constraint": "fault_tolerant"}
    yield "links", {"penalty": "1/3", "noise": "1/2", "rate": "1/2"}
    yield "sqrt-sum", {"left": [10**99, 10**99, 3], "right": [2]}
    yield "coloring", {"graph": (3, [])}


def test_every_family_is_read_back_from_its_csv(tmp_path):
    for at, (family, parameters) in enumerate(requests()):
        problem = generate(family, seed=at, **parameters).problem
        command = write_csv(tmp_path / f"it's ${at}" / "a b.csv", problem)
        assert stated(command) == meaning(problem), (family, parameters)


@pytest.mark.parametrize(
    "problem",
    [
        cc.Problem(["1.234", "2.500", "-3.125"], 2),
        cc.Problem([["-1/3", "1/2020"], ["1e-60", "1e30"]], 2, weights=["1/3", 2]),
        cc.Problem(
            [0, 1, 2], 2, [cc.Chromatic(["=1+1", "1.0", "1"]), cc.MinSize(1), cc.MinSize(2)]
        ),
        cc.Problem([0, 1, 2], 2, [cc.Chromatic(["a", "b", "c"]), cc.Fair(["a", "a", "b"], 0.5)]),
        cc.Problem([0, 1], 2, [cc.SoftMustLink([(0, 1)]), cc.SoftMustLink([(0, 1)])]),
        cc.Problem([0, 1, 5], 2, objective="kcenter", metric="cityblock", round="floor"),
    ],
)
def test_awkward_problems_are_read_back(problem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert stated(write_csv("-a.csv.gz", problem)) == meaning(problem)


def test_what_csv_cannot_hold_is_refused(tmp_path):
    sites = cc.Sites([0, 1], colors=["=a", "b"], quota={"b": 1})
    long = cc.Chromatic([f"colour {i}" for i in range(10_000)])
    for problem in (
        cc.Problem([0, 1], 1, objective="kmedoids", sites=sites),
        cc.Problem(range(10_000), 1, [long]),
    ):
        with pytest.raises(cc.InputError, match="CSV cannot hold"):
            write_csv(tmp_path / "a.csv", problem)
    assert not list(tmp_path.iterdir())


def test_the_command_is_printed_and_the_lost_threshold_is_named(run):
    made = run("generate three-partition --items 4,4,4,4,5,5 -o out/a.csv")
    assert "does not hold the question and its threshold" in made.err and "40" in made.out
    command = made.out.splitlines()[-1].partition("ccexact ")[2]
    assert run(f"{command} --json").data["objective"] == "40"


@pytest.mark.parametrize("family", family_names())
def test_a_students_copy_has_only_the_problem_and_the_question(run, family):
    size = "--random 4 --answer yes" * find_family(family).is_reduction
    made = run(f"generate {family} {size} --student -o a.json --key key.json --json")
    key, student = read_instance("key.json"), read_instance("a.json")
    assert student == cc.io.Instance(key.problem, key.threshold, question=key.question)
    assert not {"family", "parameters", "seed", "known"} & set(
        json.loads(Path("a.json").read_text())
    )
    assert not any(made.data[x] for x in ("family", "seed", "known", "labels", "solution"))
    assert key.known["labels"] and key.seed > 1000 and not made.err
    assert exercise(family, seed=key.seed, **key.parameters).key == key


@pytest.mark.parametrize("family", ["planar-3sat --random 2", "coloring --random 5"])
def test_a_students_picture_and_report_do_not_tell_yes_from_no(run, family):
    made = run(f"generate {family} --seed 1 --student -o a.csv --key key.json --plot a.svg")
    assert read_instance("key.json").known["answer"] == "yes"
    for word in ("answer", "solution", "satisf", "known", "x1=", "cost"):
        assert word not in made.out + made.err + Path("a.svg").read_text()


def test_neither_the_order_of_rows_nor_names_give_the_clusters_away(tmp_path):
    rows = "".join(f"{i * i},{'abc'[i // 8]}\n" for i in range(24))
    (tmp_path / "a.csv").write_text(f"x,kind\n{rows}")
    key = exercise("links", table=tmp_path / "a.csv", classes="kind", seed=0).key
    places = [int(int(key.problem.points[i][0]) ** 0.5) for i in range(24)]
    assert places != sorted(places) and key.known["classes"] == [i // 8 for i in places]
    [items] = exercise("planted", constraint="uncertain", seed=0).student.problem.constraints
    assert list(map(int, items.items)) == name_numbers(items.items)


@pytest.mark.parametrize("option", ["--shuffle", "--student --key key.json"])
def test_links_for_shuffled_rows_come_only_with_those_rows(run, option):
    line = f"generate links t.csv --classes kind {option} --links-out links.txt"
    made = run(line, t_csv="x,kind\n0,a\n1,a\n5,b\n6,b\n")
    assert made.code == 2 and "shuffled" in made.err and not Path("links.txt").exists()
    assert run(f"{line} -o a.csv").code == 0
