"""solve, verify and check, as a user runs them."""

from fractions import Fraction
from pathlib import Path

import pytest

import ccexact as cc
from ccexact.cli.output import number_text
from ccexact.io import Instance, write_instance

LINE = "0\n1\n2\n10\n11\n12\n"
PLANE = "0 0\n1 0\n0 1\n9 9\n9 7\n"
TABLE = "x,w,Color\n0,3,r\n1,3,r\n2,1,b\n9,1,b\n"


def test_solve_then_check(run):
    solved = run("solve a --sizes 1,5 --certificate c.gz --labels-out b --json", a=LINE)
    assert (solved.code, solved.err) == (0, "")
    assert solved.data["status"] == "optimal"
    assert solved.data["objective"] == solved.data["lower_bound"] == "554/5"
    assert Path("b").read_text().split() == list(map(str, solved.data["labels"]))
    checked = run("check c.gz --data a --sizes 1,5")
    assert checked.code == 0 and "554/5 = 110.8" in checked.out and "sizes 1, 5" in checked.out
    other = run("check c.gz --data a --sizes 2,4 --json")
    assert (other.code, other.data["valid"]) == (1, False)
    assert run("verify a b --sizes 1,5").code == 0


def test_a_false_certificate_is_rejected(run):
    run("solve a -k 2 --certificate c", a=LINE)
    forged = run("check d --json", d=Path("c").read_text().replace('"4"', '"5"'))
    assert (forged.code, forged.data["valid"]) == (1, False)


def test_endings_have_their_exit_codes(run):
    infeasible = run("solve a -k 2 --max-size 2 --labels-out b", a=LINE)
    assert infeasible.code == 1 and "infeasible" in infeasible.out and not Path("b").exists()
    rows = "".join(f"{i * 7 % 41} {i * i % 43}\n" for i in range(40))
    stopped = run("solve a -k 5 --method enumerate --time-limit 0.1 --certificate c --json", a=rows)
    assert stopped.code == 3 and "time limit" in stopped.data["reason"]
    assert run("check c").code == 0


@pytest.mark.parametrize(
    ("options", "optimum"),
    [
        ("-k 2 --columns x", "2"),
        ("-k 2 --weights w", "24/7"),
        ("-k 2 --loads W --capacity 4", "34"),
        ("-k 2 --loads w --min-load 4", "34"),
        ("-k 2 --columns x --balanced", "25"),
        ("--columns x --allowed-sizes 2", "25"),
        ("-k 2 --columns 0 --colors color --chromatic", "34"),
        ("--columns x --colors color --diversity 2", "34"),
        ("-k 2 --colors color,w --fair 0.1", "34"),
        ("--columns x --colors color --distinct-diversity 2", "34"),
        ("-k 2 --columns x --links links", "34"),
        ("-k 2 --columns x --soft-links links --link-penalty 0.5", "5/2"),
        ("-k 2 --columns x --prior prior --prior-penalty 3", "5"),
        ("-k 1 --columns x --outliers 1", "2"),
        ("-k 2 --columns x --max-diameter 1", None),
        ("-k 2 --columns x --max-radius 0.9 --radius-around row", None),
        ("-k 3 --columns x --min-separation 2", None),
        ("-k 1 --columns x --neighbor-within 2", None),
        ("-k 2 --columns x --fault-tolerance 2", "100"),
        ("-k 1 --columns x --objective k-median", "10"),
        ("-k 1 --columns x --objective kcenter", "7"),
        ("-k 2 --columns x --p 4", "2"),
        ("-k 2 --columns x --matrix matrix", "6"),
    ],
)
def test_each_option_states_its_problem(run, options, optimum):
    files = {"a": TABLE, "links": "CL 0 1\nCL 2 3\n", "prior": "p\np\nq\nq\n", "matrix": "3\n"}
    solved = run(f"solve a {options} --labels-out b --json", **files)
    assert (solved.code, solved.data["objective"]) == (int(optimum is None), optimum)
    if optimum is not None:
        assert run(f"verify a b {options} --json").data["verdict"] == "holds"


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ("--colors pay --shares <=50K=1/3:1", "38"),
        ("--colors pay,smoker --min-per-color <=50K=1,smoker:1.0=1,", "38"),
        ("--colors pay,smoker --min-per-color <=50K=1,smoker:0=2", "2 clusters with 2 of it"),
        ("--colors smoker,wed --shares 1=0:1", "several columns have '1'; write COLUMN:1"),
        ("--colors pay --shares low=0:1", "no row has the colour 'low'; the colours are '<=50K'"),
        ("--colors pay --shares >50K", "entries such as red=0.3:0.6"),
        ("--colors pay --shares >50K=0.5", "needs two bounds"),
        ("--fair 0.2", "--fair needs --colors"),
    ],
)
def test_colours_are_named_as_the_table_has_them(run, options, outcome):
    table = "x,pay,smoker,wed\n0,<=50K,1,1\n1,<=50K,1,0\n8,>50K,0,1\n9,>50K,0,0\n"
    solved = run(f"solve a -k 2 --columns x {options}", a=table)
    assert outcome in solved.out + solved.err


def test_uncertain_items_and_distance_matrices(run):
    table = "item,x,p\na,0,0.5\na,10,0.5\nb,1,1\n"
    options = "-k 2 --uncertain item --weights p --json"
    assert run(f"solve a {options}", a=table).data["item_labels"] == [[0, 0], [1]]
    assert run(f"solve a {options} --unassigned").data["objective"] == "1/3"
    matrix = ",p,q,r\np,0,1,8\nq,1,0,9\nr,8,9,0\n"
    options = "-k 2 --precomputed --objective kmedoids --json"
    assert run(f"verify a b --centers {options}", a=matrix, b="1\n2\n").data["verdict"] == "holds"


@pytest.mark.parametrize(("threshold", "answer"), [(4, "yes"), ("3.999999999999999999999", "no")])
def test_an_instance_with_a_threshold(run, threshold, answer):
    write_instance("a.json", Instance(cc.Problem(LINE.split(), 2), Fraction(threshold)))
    assert run("solve a.json --json").data["answer"] == answer
    changed = run("solve a.json -k 3 --json")
    assert changed.data["objective"] == "5/2" and "answer" not in changed.data


def test_verdicts(run):
    violated = run("verify a b -k 2 --labels-out c --json", a=LINE, b="p\np\nq\nq\nq\nq\n")
    assert (violated.code, violated.data["cost"]) == (1, "253/4")
    assert violated.data["better_labels"] == [0, 0, 0, 1, 1, 1]
    assert run("verify a b -k 2 --epsilon 15 --certificate d").code == run("check d").code == 0
    broken = run("verify a b -k 2 --links e --json", e="ML 1 2\n")
    assert (broken.code, broken.data["violations"][0]["rows"]) == (1, [1, 2])
    assert run("verify a c -k 2 --claimed-cost 4.0").code == 0
    assert run("verify a c -k 2 --claimed-cost 3.9").code == 1
    assert run("verify a f -k 2 --centers --epsilon 0.75", f="1\n12\n").code == 0
    assert run("verify a f -k 2 --centers --epsilon 0.74").code == 1


def test_all_sizes_agrees_with_single_solves(run):
    series = run("solve a --all-sizes --json", a=PLANE).data
    assert [entry["sizes"] for entry in series["all_sizes"]] == [[1, 4], [2, 3]]
    for entry in series["all_sizes"]:
        single = run("solve a --sizes {},{} --json".format(*entry["sizes"]))
        assert single.data["objective"] == entry["objective"]
    assert series["objective"] == "10/3"


def test_all_k_marks_the_counts_that_the_sizes_exclude(run):
    series = run("solve a -k 4 --min-size 2 --all-k --json", a=LINE).data
    assert [entry["objective"] for entry in series["all_k"]] == ["154", "4", "33", None]
    assert (series["status"], series["labels"]) == ("optimal", [0, 0, 0, 1, 1, 1])


def test_models_and_pictures_are_written(run):
    assert run("solve a --sizes 2,3 --export-model m.lp --plot p.svg", a=PLANE).code == 0
    assert "Minimize" in Path("m.lp").read_text() and "<svg" in Path("p.svg").read_text()
    assert run("verify a b -k 2 --plot p.pdf", b="0 0 1 1 1").code == 1
    assert Path("p.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "give a command"),
        ("solve missing -k 2", "missing: cannot read"),
        ("solve a", "give -k"),
        ("solve a -k 0", "at least 1"),
        ("solve a -k two", "'two'"),
        ("solve a -k 2 --sizes 1,x", "--sizes"),
        ("solve a -k 2 --gap 1", "gap"),
        ("solve a -k 2 --time-limit -1", "time limit"),
        ("solve a -k 2 --method magic", "invalid choice"),
        ("solve a -k 2 --colors color", "--colors needs"),
        ("solve a -k 2 --objective kmeans --p 3", "--p belongs"),
        ("solve a -k 2 --links b", "b, line 1"),
        ("solve a -k 2 --labels-out a", "also an input"),
        ("solve a -k 2 --certificate a/c", "cannot write"),
        ("solve a -k 2 --plot p.bmp", "must end in"),
        ("solve a -k 2 --plot p.gif", "bitangent"),
        ("solve a -k 2 --export-model m.txt", "m.txt: "),
        ("solve a --all-sizes --min-size 2", "without weights or constraints"),
        ("verify a b -k 2", "b: 2 labels for 4 rows"),
        ("check a", "a, line 1"),
        ("check a -k 2", "needs --data"),
    ],
)
def test_bad_input_gets_one_line(run, line, cause):
    failed = run(line, a=TABLE, b="0\n1\n")
    assert (failed.code, failed.out, failed.err.count("\n")) == (2, "", 1)
    assert cause in failed.err


def test_json_holds_the_error_and_notices_go_to_standard_error(run):
    assert "cannot read" in run("solve a -k 1 --json").data["error"]
    assert "'Color' holds text" in run("solve a -k 1 --json", a=TABLE).err


def test_a_bug_is_no_verdict(run, monkeypatch):
    monkeypatch.setattr("ccexact.cli.commands.solve.solve", lambda *_, **__: 1 / 0)
    assert run("solve a -k 2", a=LINE).code == 4


def test_numbers_of_any_size_are_shown_honestly():
    assert number_text(Fraction(1, 3)) == "1/3 ≈ 0.3333333333"
    assert number_text(Fraction(10**5000)) == "1e+5000"
    assert number_text(Fraction(1, 3 * 10**400)) == "≈ 3.333333333e-401"


@pytest.mark.parametrize("option", ["", "--label-column side"])
def test_labels_in_the_data_file_are_no_coordinate(run, option):
    name = "side" if option else "cluster"
    table = f"x,{name}\n0,0\n0.2,0\n0.8,0\n1,1\n"
    found = run(f"verify a.csv a.csv -k 2 {option} --json", a_csv=table)
    assert (found.data["verdict"], found.data["upper_bound"]) == ("violated", "1/25")


@pytest.mark.parametrize("options", ["--max-size 1 --max-size 3", "--columns 0 --columns 1"])
def test_a_repeated_option_never_drops_the_first(run, options):
    found = run(f"solve a.csv -k 2 {options}", a_csv="1 1\n2 5\n3 9\n")
    assert found.code == 2 and "given twice" in found.err


def test_the_best_k_of_a_series_is_not_drawn_as_broken(run):
    found = run("solve a.csv -k 4 --all-k --min-size 3 --plot a.svg", a_csv="0\n0\n0\n1\n5\n5\n9\n")
    assert found.code == 0 and "broken" not in Path("a.svg").read_text(encoding="utf-8")


def test_any_constraint_can_be_stated_as_json(run):
    apart = '--constraint {"type":"cannot_link","pairs":[[0,1]]}'
    sizes = '--constraint {"type":"sizes","values":[2,2]}'
    found = run(f"solve a.csv {apart} {sizes} --json", a_csv="0\n1\n5\n6\n")
    assert (found.code, found.data["objective"]) == (0, "25")
    audited = run(f"audit pck-means a.csv -k 2 {apart} --trials 1 --json")
    assert apart.replace(" ", "=") in audited.data["worst"]["replay"]
    for text, cause in (("{type}", "not valid JSON"), ('{"type":"quota"}', "unknown constraint")):
        found = run(f"solve a.csv -k 2 --constraint {text}")
        assert found.code == 2 and "--constraint" in found.err and cause in found.err


@pytest.mark.parametrize(
    "line",
    [
        "solve a -k 2 --labels-out l/l.txt --certificate c/d/c.json --export-model m/m.lp "
        "--checkpoint s/s.json --plot p/p.svg",
        "verify a b -k 2 --labels-out l/l.txt --certificate c/c.json",
        "feasible a -k 2 --labels-out l/l.txt",
        "approx gonzalez a -k 2 --labels-out l/l.txt",
    ],
)
def test_the_folders_of_outputs_are_created(run, line):
    Path("a").write_text("0\n1\n5\n6\n")
    Path("b").write_text("0\n1\n1\n1\n")
    assert run(line).code in (0, 1)
    assert all(Path(word).is_file() for word in line.split() if "/" in word)
