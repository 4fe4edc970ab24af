"""Files in every released format keep opening. A folder here is added to, and never rewritten."""

import json
import shutil
from pathlib import Path

import pytest

import ccexact as cc
from ccexact.audit import audit, read_records
from ccexact.checker.rules import RULES
from ccexact.solvers.enumeration import partitions
from tests.checker.centers_reference import unpacked

HERE = Path(__file__).parent
CERTIFICATES = sorted(HERE.glob("*/certificates/*.json.gz"))


@pytest.mark.parametrize("path", CERTIFICATES, ids=lambda path: f"{path.parts[-3]}/{path.name}")
def test_an_instance_opens_whole_and_its_certificate_checks(path, tmp_path):
    stored = path.parents[1] / "instances" / path.stem
    instance = cc.read_instance(stored)
    report = cc.check(cc.read_certificate(path), instance.problem)
    assert report.valid, report.reason
    cc.write_instance(tmp_path / "again.json", instance)
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(stored.read_bytes())


# Every branching, program step, optional field and choice of program in the format.
FEATURES = """
    split:together split:twins split:kind split:size split:count split:match split:region
    step:bound step:ray step:tighten step:cut step:split step:point step:flat
    matrix.except matrix.links block.factor block.stretch block.limits block.products block.cuts
    line.hints line.terms line.except fan:cap fan:sizes fan:cut coloring.soft coloring.soft=False
    exhaust.except exhaust.bound=None boxes.except witness.except medoids.except medoids.cliques
    price.except price.steps price.steps=None price.halvings price.halvings=None
    threshold.except threshold.cliques threshold.level=None
    threshold:kcenter:True threshold:kcenter:False threshold:diameter:True threshold:diameter:False
    centers:kmeans centers:mahalanobis centers:kmedian centers:pnorm centers:kl
    centers:kmedoids centers:fault_tolerant centers:outliers centers:prior centers:soft_must_link
    centers:twins centers:duplicates centers:types centers:plane centers:item centers:multipliers
    centers:regions centers:matches centers.cliques centers.steps centers.steps=None centers.except
    centers:itakura_saito centers.infeasible region:low region:sites region:type
    sites.screen sites.screen=None sites.cliques sites.except screen.counted screen.cutoff
    screen.cutoff=None screen.unit=None sites:region
    status:optimal status:feasible status:unknown status:infeasible weights precomputed
"""


def features(certificate):
    problem = certificate["problem"]
    yield f"status:{certificate['claim']['status']}"
    yield from (key for key in problem if problem[key])
    for step in certificate["proof"]:
        if "split" in step:
            yield f"split:{step['split']}"
            yield from (f"{step['split']}:{key}" for key, x in step.items() if x is not None)
            continue
        yield (rule := step["rule"])
        yield from (f"{rule}.{key}" if x else f"{rule}.{key}={x}" for key, x in step.items())
        yield from (f"block.{key}" for x in step.get("blocks", ()) for key in x if x[key])
        yield from (f"step:{x['step']}" for x in step.get("steps") or ())
        yield from (f"fan:{x if isinstance(x, str) else 'cut'}" for x in step.get("fan", ()))
        if rule == "threshold" and step["level"]:
            yield f"threshold:{problem['objective']['type']}:{step['whole']}"
        if rule == "sites" and any(x.get("split") == "region" for x in certificate["proof"]):
            yield "sites:region"
        screen = step.get("screen") or {}
        yield from (f"screen.{key}" if x else f"screen.{key}={x}" for key, x in screen.items())
        if rule == "centers":
            yield from (f"centers:{x}" for x in parts_of_centers(problem, step))


def parts_of_centers(problem, leaf):
    yield from (x["type"] for x in (problem["objective"], *problem["constraints"]))
    yield from (key for key in ("regions", "matches") if any(leaf[key]))
    points = problem["points"]
    if len(set(map(tuple, points))) < len(points):
        yield "twins" if len(unpacked(leaf["prices"])) == len(points) else "duplicates"
    if len(leaf["trees"]) > 1 and not leaf["matches"]:
        yield "types"
    axes = 0 if problem["objective"]["type"] == "kmedoids" else len(leaf["axes"] or points[0])
    for tree in leaf["trees"]:
        codes = (x - 2 - axes for x in unpacked(tree["nodes"]))
        yield from ("plane" if x < len(tree["planes"]) else "item" for x in codes if x >= 0)
        yield from ("multipliers" for x in unpacked(tree["multipliers"]) if x)


def test_every_part_of_the_format_has_a_stored_certificate():
    used = {x for path in CERTIFICATES for x in features(cc.read_certificate(path))}
    assert not {*RULES, *FEATURES.split()} - used


def test_runs_open_whole():
    [path] = HERE.glob("1/audit/runs/*.jsonl")
    records = read_records(path)
    assert records.header["algorithm"]["function"] == "first.py:cluster"
    answers = {seed: (x.labels, x.error) for (_, seed), x in records.answers.items()}
    assert answers == {0: ((0, 1, 0, 1), None), 1: ((0, 1, 0, 1), None), 2: (None, "crash")}


def test_runs_with_centres_open_whole():
    [path] = HERE.glob("2/audit/runs/*.jsonl")
    answers = {seed: x.to_json() for (_, seed), x in read_records(path).answers.items()}
    assert answers == {
        0: {"labels": [0, 0, 1, 1], "centers": [["1/3"], [11]]},
        1: {"sites": [0, 3]},
    }
    [path] = HERE.glob("2/audit/*.run.json")
    assert cc.verify(cc.Problem([0, 1, 10, 12], 2), json.loads(path.read_bytes())).cost == 5


def test_an_audit_finds_its_stored_optimum(tmp_path):
    shutil.copytree(HERE / "1/audit", tmp_path / "store")
    problem = cc.Problem([0, 1, 10, 12], 2)
    assert audit("pck-means", problem, trials=1, store=tmp_path / "store").reused_optima == 1


def test_a_saved_case_replays():
    case = HERE / "1/audit/case-5febd07d5fd1.json"
    problem = cc.read_instance(case).problem
    assert cc.check(cc.read_certificate(case.with_suffix(".cert.json")), problem)
    labels = cc.read_labels(case.with_suffix(".run.json"), problem.n)
    assert cc.verify(problem, labels).cost == 2


def test_a_checkpoint_resumes_at_its_open_node(tmp_path, monkeypatch):
    """Its root branches on rows 1 and 2, and the side that joins them is closed."""
    problem, searched = cc.Problem([0, 1, 5, 6, 10, 12], 3, [cc.MaxSize(2)]), []
    saved, exhaust = shutil.copy(HERE / "1/half-tree.checkpoint", tmp_path), partitions.exhaust
    monkeypatch.setattr(
        partitions, "exhaust", lambda search, node: searched.append(node) or exhaust(search, node)
    )
    result = cc.solve(problem, "enumerate", checkpoint=saved, jobs=1)
    assert [node.path for node in searched] == [((("together", 1, 2), False),)]
    assert (result.status, result.objective) == ("optimal", 3)
    assert cc.check(result.certificate, problem)
