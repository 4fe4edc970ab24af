"""A search resumes, runs on a cluster, and leaves its process as it found it."""

import json
import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ccexact as cc
from ccexact.checker.branching import Disjunction
from ccexact.checker.node import Node
from ccexact.model.stopping import poll
from ccexact.solvers.engine import remote
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.nodes import Branching
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import branch_and_bound
from ccexact.solvers.enumeration import partitions

ROOT = Path(cc.__file__).parents[1]
POINTS = np.random.default_rng(0).integers(0, 100, (11, 3))
PROBLEM = cc.Problem(POINTS, 3, [cc.MinSize(3)])
DEPTH = 4


@cache
def optimum():
    return cc.solve(PROBLEM, "enumerate").objective


def toy_method(search):
    """Branches four levels deep, and then enumerates. The environment can make a node fatal."""

    def explore(node, warm, report):
        depth = len(node.path)
        if depth < DEPTH:
            return Branching(Disjunction("together", depth, depth + 1), warm=np.arange(depth))
        mark = os.environ.get("FATAL_ONCE")
        if mark and not node.path[0][1] and not os.path.exists(mark):
            Path(mark).touch()
            search.checkpoint.flush(now=True)
            os.kill(os.getpid(), signal.SIGKILL)
        search.details["enumerated"] = search.details.get("enumerated", 0) + 1
        if leaf := partitions.exhaust(search, node):
            report(leaf)
        return None

    return explore


def run(checkpoint=None, cluster=None, jobs=1):
    from ccexact.solvers.engine.checkpoint import open_checkpoint

    search = Search(PROBLEM, jobs=jobs)
    search.cluster = cluster
    with search.running(None), open_checkpoint(checkpoint, PROBLEM) as search.checkpoint:
        search.resume()
        branch_and_bound(search, toy_method)
    result = search.result("toy")
    assert (result.status, result.objective) == ("optimal", optimum())
    assert cc.check(result.certificate, PROBLEM)
    return result.details.get("enumerated", 0)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_search_resumes_and_ends_with_a_whole_certificate(tmp_path):
    path = tmp_path / "saved"
    script = f"from tests.solvers.engine.test_engine import run; run({str(path)!r})"
    fatal = os.environ | {"FATAL_ONCE": str(tmp_path / "mark")}
    killed = subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=fatal)
    assert killed.returncode == -signal.SIGKILL
    assert 0 < run(path) < run(jobs=2)
    assert run(path) == 0


def test_a_false_checkpoint_proves_nothing(tmp_path):
    whole = run(path := tmp_path / "saved")
    false = json.dumps({"rule": "exhaust", "bound": "1000000", "order": list(range(11))})
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE saved SET value = ?", [false])
    assert run(path) == whole


def test_a_checkpoint_refuses_other_files_and_leaves_them_alone(tmp_path):
    cc.solve(PROBLEM, checkpoint=tmp_path / "saved")
    (tmp_path / "notes").write_text("not a database at all")
    with closing(sqlite3.connect(tmp_path / "other")) as database:
        database.execute("CREATE TABLE t (x)")
    for name, cause in (("saved", "another problem"), ("notes", "not a"), ("other", "another")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(cc.InputError, match=cause):
            cc.solve(PROBLEM.replace(k=2), checkpoint=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_enumeration_divides_its_work_when_it_is_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "SLICE_SECONDS", 0.002)
    result = cc.solve(PROBLEM, "enumerate", checkpoint=tmp_path / "saved")
    assert result.nodes > 1 and (result.status, result.objective) == ("optimal", optimum())
    assert cc.check(result.certificate)


def test_the_decomposition_bound_resumes(tmp_path, monkeypatch):
    problem = cc.Problem(np.random.default_rng(0).normal(size=(200, 2)).round(2), 3)
    first = cc.solve(problem, "split", gap="0.2", checkpoint=tmp_path / "saved", jobs=1)
    monkeypatch.delattr("ccexact.solvers.sdp.decomposition._bound_part")
    again = cc.solve(problem, "split", gap="0.2", checkpoint=tmp_path / "saved", jobs=1)
    assert again.lower_bound == first.lower_bound > 0 and cc.check(again.certificate)


def local_cluster(**options):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(
        protocol="tcp", scheduler_kwargs=scheduler, **settings, **options
    )


def test_a_cluster_survives_the_loss_of_a_worker(tmp_path):
    env = {"FATAL_ONCE": str(tmp_path / "mark"), "PYTHONPATH": str(ROOT)}
    with local_cluster(n_workers=2, env=env) as cluster, cluster.get_client() as client:
        assert run(cluster=client) == 0
        assert (tmp_path / "mark").exists()
        assert not any(client.run(lambda: len(remote._workers)).values())
        problem = cc.Problem(POINTS, None, [cc.MinSize(3), cc.Balanced()], "kmedoids")
        result = cc.solve(problem, "price", scheduler=cluster.scheduler_address)
    assert result.status == "optimal" and result.nodes > 1
    assert result.upper_bound == cc.solve(problem, "enumerate").upper_bound


@pytest.mark.parametrize(
    "lie",
    [
        {"leaf": {"rule": "empty"}, "branching": None},
        {"branching": Branching(Disjunction("twins", 0, 1))},
        {"labels": np.zeros(3, int)},
    ],
)
def test_nothing_that_a_worker_returns_is_believed(lie, monkeypatch):
    honest = remote.Outcome
    monkeypatch.setattr(remote, "Outcome", lambda *fields: replace(honest(*fields), **lie))
    with (
        local_cluster(n_workers=1, processes=False) as cluster,
        cluster.get_client() as client,
        pytest.warns(cc.Notice, match="bounded here"),
    ):
        assert run(cluster=client) > 0


def test_a_checked_leaf_is_plain_once_it_is_copied():
    assert type(pickle.loads(pickle.dumps(CheckedLeaf(Node(PROBLEM), {"rule": "zero"})))) is dict


@pytest.mark.parametrize(
    ("method", "d", "objective"),
    [("line", 1, "kmeans"), ("line", 1, cc.PNorm(3)), ("plane", 2, "kmeans"), ("sdp", 3, "kmeans")],
)
def test_results_pickle(method, d, objective):
    result = cc.solve(cc.Problem(POINTS[:, :d], 2, objective=objective), method)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.certificate == result.certificate and cc.check(copy.certificate)


def test_overlapping_solves_leave_blas_and_threads_as_they_were():
    hard = cc.Problem(np.random.default_rng(0).normal(size=(60, 12)).round(3), 7)
    cc.solve(PROBLEM, "sdp")
    with threadpool_limits(2):
        before = threadpool_info(), threading.active_count()
        with ThreadPoolExecutor(2) as pool:
            for limit in (0.2, 0.5):
                pool.submit(cc.solve, hard, "sdp", time_limit=limit, jobs=2)
                time.sleep(0.05)
        assert (threadpool_info(), threading.active_count()) == before


def test_a_solve_may_outlive_the_main_thread():
    script = """
import threading, ccexact as cc
from tests.solvers.engine.test_engine import PROBLEM, run
def late():
    threading.main_thread().join()
    run(jobs=2)
    print(cc.solve(PROBLEM).status)
threading.Thread(target=late).start()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "optimal\n", done.stderr


def test_an_error_in_the_progress_function_ends_the_search_and_is_raised():
    with pytest.raises(ZeroDivisionError), Search(PROBLEM).running(None, lambda _: 1 / 0):
        while True:
            poll()
