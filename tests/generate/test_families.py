"""What each family says that it knows is true, and its record gives the same instance again."""

import math
from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np
import pytest

import ccexact as cc
from ccexact.generate import family_names, find_family, generate
from ccexact.generate.families.degenerate import KINDS
from ccexact.generate.families.sites import CONDITIONS
from ccexact.generate.planting import CONSTRAINTS, PAIRWISE_CONSTRAINTS
from ccexact.io import read_instance, write_instance
from ccexact.model.clustering import cost, violations
from ccexact.model.registry import OBJECTIVES, built_in
from tests.brute import Case, kmeans_cost, optimum


def confirm(instance):
    """Compare what is known with the solver's optimum. Returns whether it is said to be optimal."""
    problem, known = instance.problem, instance.known
    labels, result = np.array(known["labels"]), cc.solve(problem, "enumerate", jobs=1)
    assert not violations(problem, labels)
    assert cost(problem, labels).high == Fraction(known["upper_bound"]) >= result.lower_bound
    assert Fraction(known.get("lower_bound", 0)) <= result.upper_bound
    assert Fraction(known.get("optimum", result.upper_bound)) == result.upper_bound
    return "lower_bound" in known


@pytest.mark.parametrize("name", family_names())
def test_the_record_gives_the_same_instance(name, tmp_path):
    given = {"random": 4} if find_family(name).is_reduction else {}
    instance = generate(name, seed=5, **given)
    write_instance(tmp_path / "a.json", instance)
    read = read_instance(tmp_path / "a.json")
    assert read == instance == generate(read.family, seed=read.seed, **read.parameters)
    assert instance != generate(name, seed=6, **given)


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_planted_clusterings_are_feasible_and_far_ones_optimal(constraint):
    shape = {"n": 4 if constraint == "fault_tolerant" else 7, "k": 2, "constraint": constraint}
    assert not confirm(generate("planted", separation=0, **shape))
    proved = confirm(generate("planted", separation=100, **shape))
    assert proved or constraint in ("outliers", "fault_tolerant")
    for kind in KINDS:
        instance = generate("degenerate", kind=kind, constraint=constraint)
        assert not violations(instance.problem, np.array(instance.known["labels"]))


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_planted_bounds_hold_under_every_objective(objective):
    given = {"n": 5, "k": 2, "objective": objective, "p": 3 if objective == "pnorm" else None}
    proved = [confirm(generate("planted", separation=x, **given)) for x in (0, 4, 1000)]
    assert not proved[0]


@pytest.mark.parametrize("kind", KINDS)
def test_degenerate_inputs_are_solved_like_any_other(kind):
    instance = generate("degenerate", kind=kind, n=6, k=2)
    confirm(instance)
    case = Case(list(instance.problem.points), 2, balanced=True)
    assert cc.solve(instance.problem).objective == optimum(case)


def test_no_tuple_of_centres_serves_more_clusterings_than_the_count_allows():
    epsilon, m = Fraction(1, 9), 3
    instance = generate("list-bound", k=2, epsilon=epsilon)
    assert confirm(instance) and instance.known["optimum"] == "4"
    halves = [set(x) for x in combinations(range(2 * m), m)]
    assert instance.known["optima"] == str(len(halves) // 2)
    for a, b in combinations(halves, 2):
        means = [np.isin(range(2 * m), list(x)) * Fraction(1, m) for x in (a, b)]
        assert 2 * ((means[0] - means[1]) ** 2).sum() == Fraction(2 * len(a ^ b), m * m)
    # k = 4 and m = 10: clusterings that one tuple serves differ in at most 7 points.
    optima = math.factorial(40) // math.factorial(10) ** 4 // 24
    served = sum(math.comb(40, t) * 3**t for t in range(8))
    size = int(generate("list-bound", k=4, epsilon="0.01").known["list_size"])
    assert size == math.ceil(Fraction(optima, served)) > 10**9


def test_the_optimum_without_locality_defeats_sampling():
    instance = generate("no-locality", n=9, k=3, ratio=50)
    known, xs = instance.known, [x for (x,) in instance.problem.points]
    labels, best = known["labels"], Fraction(known["optimum"])
    assert confirm(instance) and kmeans_cost([[x] for x in xs], labels) == best
    means = [sum(x for x, c in zip(xs, labels, strict=True) if c == own) / 3 for own in range(3)]
    gaps = [abs(xs[known["stray_row"]] - mean) for mean in means]
    assert min(gaps) < gaps[labels[known["stray_row"]]]
    failing = Fraction(0)
    for drawn in permutations(xs, 3):
        chance = Fraction(1, 9)
        for t in (1, 2):
            weights = {x: min((x - c) ** 2 for c in drawn[:t]) for x in xs}
            chance *= weights[drawn[t]] / sum(map(weights.get, xs))
        price = sum((x - sorted(drawn)[i // 3]) ** 2 for i, x in enumerate(sorted(xs)))
        failing += chance * (price >= Fraction(known["sampled_cost"]))
    assert failing >= Fraction(known["failure_chance"])
    assert Fraction(known["sampled_cost"]) > 50 * best


@pytest.mark.parametrize(("of", "noise"), list(product(("pairs", "rows"), (0, "0.3", 1))))
def test_links_follow_the_classes_at_the_rate_and_noise(of, noise):
    instance = generate("links", n=40, rate="1/4", of=of, noise=noise)
    must, cannot = (rule.pairs for rule in instance.problem.constraints)
    same = np.equal.outer(*[instance.known["classes"]] * 2)
    wrong = sum(not same[pair] for pair in must) + sum(same[pair] for pair in cannot)
    count = len({*must, *cannot})
    assert count == {"pairs": 195, "rows": 45}[of] and all(i < j for i, j in must + cannot)
    assert wrong == instance.known["wrong_links"]
    assert wrong == noise * count if noise in (0, 1) else 0.1 < wrong / count < 0.5
    assert ("labels" in instance.known) == (noise == 0)


def test_links_from_a_table(tmp_path):
    (path := tmp_path / "a.csv").write_text("x,kind,y\n0,1,0\n1,1,0\n5,2,5\n")
    problem = generate("links", table=path, classes="kind", rate=1).problem
    links = [cc.MustLink([(0, 1)]), cc.CannotLink([(0, 2), (1, 2)])]
    assert problem == cc.Problem([[0, 0], [1, 0], [5, 5]], 2, links)


@pytest.mark.parametrize(
    ("family", "parameters", "cause"),
    [
        ("../cli", {}, "unknown family"),
        ("planted", {"size": 3}, "no parameter 'size'"),
        ("planted", {"n": 5}, "at least 6 points"),
        ("planted", {"n": 10**6, "d": 3}, "the limit is"),
        ("planted", {"n": 10**6, "constraint": "max-radius"}, "the limit is 2,000"),
        ("planted", {"separation": -1}, "separation must be from 0"),
        ("planted", {"objective": "pnorm"}, "go together"),
        ("planted", {"constraint": "round"}, "unknown constraint"),
        ("planted", {"seed": "x"}, "seed"),
        ("list-bound", {"k": 100, "epsilon": "0.0001"}, "the limit is"),
        ("no-locality", {"n": 10}, "multiple of k"),
        ("links", {"n": 10**4}, "the limit is"),
        ("links", {"classes": "kind"}, "go together"),
    ],
)
def test_bad_parameters_are_refused(family, parameters, cause):
    with pytest.raises(cc.InputError, match=cause):
        generate(family, **parameters)


@pytest.mark.parametrize(("turn", "constraint"), list(enumerate(CONSTRAINTS)))
def test_planted_sites_are_feasible_and_bound_the_optimum(turn, constraint):
    condition = list(CONDITIONS)[turn % len(CONDITIONS)]
    between_rows = issubclass(built_in(cc.Constraint, constraint) or object, PAIRWISE_CONSTRAINTS)
    candidates = ("table", "rows", "columns")[turn % (3 - between_rows)]
    given = {"condition": condition, "constraint": constraint, "candidates": candidates}
    instance = generate("sites", n=6, k=2, count=3, **given)
    served = np.array([*instance.known["sites"], -1])[instance.known["labels"]]
    assert not violations(instance.problem, served)
    assert cost(instance.problem, served).high == Fraction(instance.known["upper_bound"])
