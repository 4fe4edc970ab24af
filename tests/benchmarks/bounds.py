"""The sections of bounds.md: proved gaps, local search and the approximation algorithms."""

import time
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import ccexact as cc
from ccexact.model.clustering import cost, numbered
from tests.benchmarks import inputs
from tests.benchmarks.harness import isolated, run_of, table_row, timed

# For each peer of local search: the data, its rows and columns, and k.
HEURISTICS = {
    "means": [
        *(("digits", 1797, 64, k) for k in (3, 10, 50)),
        ("towns", 2000, 2, 50),
        *(("pixels", 100_000, 3, k) for k in (3, 10, 50)),
        *(("classes", 30_000, 32, k) for k in (3, 50)),
        ("low rank", 5000, 512, 10),
    ],
    "sizes": [
        ("digits", 1797, 64, 10),
        ("towns", 2000, 2, 50),
        ("pixels", 20_000, 3, 3),
        ("low rank", 2000, 512, 3),
    ],
    "medoids": [
        *(("digits", 1797, 64, k) for k in (10, 50)),
        ("towns", 2000, 2, 50),
        *(("pixels", 10_000, 3, k) for k in (3, 50)),
        ("classes", 5000, 32, 10),
        ("low rank", 2000, 512, 3),
    ],
}
# The rows of each file in links/ are in the order of their classes.
CLASS_SIZES = {"iris": [50, 50, 50], "wine": [59, 71, 48], "seeds": [70, 70, 70]}
STREAM_PEER = "scikit-learn MiniBatchKMeans"


def gaps(bench):
    from sklearn.datasets import load_sample_image

    rng = np.random.default_rng(7)
    pixels = rng.choice(load_sample_image("flower.jpg").reshape(-1, 3), 100_000, replace=False)
    plane = rng.random((10_000, 2)).round(4)
    four, fifty = inputs.five_blobs(rng, 20_000, 4, 2), inputs.five_blobs(rng, 20_000, 50, 1)
    # The title, the gap, and the arguments of the problem.
    cases = [
        ("100,000 pixels, k = 10", "0.001", pixels, 10),
        ("100,000 pixels, k = 50", "0.03", pixels, 50),
        ("10,000 uniform planar points, k = 100, balanced", "0.03", plane, 100, [cc.Balanced()]),
        *((f"20,000 × 4, k = 5, {x}", "0.01", four, 5, [], x) for x in ("kmedian", "kmedoids")),
        ("20,000 × 4, k = 5, 200 outliers", "0.01", four, 5, [cc.Outliers(200)]),
        *(
            (f"20,000 × 50, k = 5, {x}", "0.7", fifty, 5, [], x)
            for x in ("kmedian", "kmedoids", "pairwise")
        ),
    ]
    for title, gap, *arguments in bench.chosen(cases):
        run = bench.solve(title, cc.Problem(*arguments), 60, gap=gap)
        yield table_row(title, run, beside={"Gap asked for": f"{float(gap):.1%}"})


def bounds(bench):
    digits, blobs = inputs.sample("digits", 1797, 64), partial(inputs.sklearn_blobs, 20_000, 50)
    cases = [(f"Digits, k = {k}", digits, k, "sdp", 40) for k in (10, 50)]
    cases += [(f"20,000 rows in {k} blobs", blobs(k, 5), k, "split", 20) for k in (5, 50)]
    for title, points, k, method, limit in bench.chosen(cases):
        run = bench.solve(title, cc.Problem(points, k), limit, method=method)
        yield table_row(title, run, beside={"Method": method, "Limit s": bench.seconds(limit)})


def verify(bench):
    for title, n in bench.chosen((f"{n:,} points", n) for n in (10_000, 100_000)):
        (verdict, run), peak = isolated(_verified, n, bench.seconds(1200))
        yield table_row(title, replace(run, peak=peak)) | {"Result": verdict}


def _verified(n, limit):
    from sklearn.cluster import KMeans

    points = inputs.sklearn_blobs(n, 10, 5, 3)
    labels = KMeans(5, n_init=3, random_state=0).fit(points).labels_
    report, seconds = timed(
        lambda: cc.verify(cc.Problem(points, 5), labels, epsilon="0.05", time_limit=limit)
    )
    verdict = report.verdict
    if report.lower_bound:
        verdict += f", within {float(report.cost / report.lower_bound - 1):.1%}"
    return verdict, run_of(replace(report.result, seconds=seconds))


def heuristics(kind, bench):
    for name, n, d, k in HEURISTICS[kind]:
        if not bench.wants(f"{name}, k = {k}"):
            continue
        points = inputs.sample(name, n, d)
        # OR-Tools and HiGHS cannot always share a process.
        (labels, seconds), _ = isolated(_timed_peer, kind, points, k)
        problem = _heuristic_problem(kind, points, k)
        theirs = cost(problem, numbered(problem, labels)).high
        _local_search(kind, points[:1500], 3, 0.3)
        history = _local_search(kind, points, k, bench.seconds(max(2 * seconds, 3)))
        reached = min((t for t, ours in history if ours is not None and ours <= theirs), default=0)
        end, ours = history[-1]
        yield {
            "Data": name,
            "Rows": f"{n:,}",
            "Columns": d,
            "k": k,
            "Peer s": f"{seconds:.2f}",
            "To its cost s": f"{reached:.2f}" if reached else "never",
            "Ratio": f"{reached / seconds:.2f}" if reached else None,
            "Final cost": f"{float(ours / theirs - 1):+.3%}",
            "End s": f"{end:.1f}",
        }


def _size_bounds(n, k):
    return 9 * n // (10 * k), -(-9 * n // (8 * k))


def _heuristic_problem(kind, points, k):
    low, high = _size_bounds(len(points), k)
    sizes = [cc.MinSize(low), cc.MaxSize(high)] if kind == "sizes" else []
    return cc.Problem(points, k, sizes, "kmedoids" if kind == "medoids" else "kmeans")


def _peer_labels(kind, points, k):
    if kind == "means":
        from sklearn.cluster import KMeans

        return KMeans(k, n_init=10, random_state=0).fit_predict(points)
    if kind == "sizes":
        from k_means_constrained import KMeansConstrained

        model = KMeansConstrained(k, *_size_bounds(len(points), k), random_state=0)
        return model.fit_predict(points)
    from kmedoids import fasterpam
    from sklearn.metrics import pairwise_distances

    return fasterpam(pairwise_distances(points), k, random_state=0, n_cpu=1).labels.astype(int)


def _timed_peer(kind, points, k):
    _peer_labels(kind, points[:100], 2)
    with threadpool_limits(1):
        return timed(_peer_labels, kind, points, k)


def _local_search(kind, points, k, limit):
    """The seconds and cost of each better clustering, and then of the end."""
    from ccexact.solvers.engine.search import Search
    from ccexact.solvers.heuristics.start import good_clustering, improve

    with threadpool_limits(1):
        start = time.monotonic()
        search = Search(_heuristic_problem(kind, points, k))
        with search.running(limit):
            good_clustering(search)
            improve(search)
    history = search.result("heuristic").history
    return [(x.seconds + search.started - start, x.upper_bound) for x in history]


def approximation(bench):
    for objective in ("kmeans", "kmedian"):
        if not (names := list(filter(bench.wants, ("constant", "peeling", f"list-{objective}")))):
            continue
        problem = cc.Problem(inputs.iris(), 3, [cc.Sizes([50, 50, 50])], objective)
        optimum = cc.solve(problem)
        assert optimum.status == "optimal"
        for name in names:
            runs = [timed(cc.approximate, name, problem, seed=seed) for seed in range(10)]
            assert all(x.status == "done" and not x.details["polished"] for x, _ in runs)
            listed = [x.details["candidate_cost"] / optimum.lower_bound for x, _ in runs]
            own = [x.cost_bounds.high / optimum.lower_bound for x, _ in runs]
            yield {
                "Algorithm": name,
                "Objective": objective,
                "Within 1.1 at the candidate": f"{sum(x <= Fraction('1.1') for x in listed)} of 10",
                "Worst at the candidate": f"{float(max(listed)):.4f}",
                "Worst of the labels": f"{float(max(own)):.4f}",
                "Slowest run, s": f"{max(seconds for _, seconds in runs):.1f}",
            }


def pairwise(bench):
    methods = ["cop-kmeans", "pck-means", "pckm-mono", "3shacc"]
    for name, sizes in bench.chosen(CLASS_SIZES.items()):
        classes = np.repeat([0, 1, 2], sizes)
        problems = {words: bench.load(words)[0] for words in bench.link_files(name)}
        # The links were drawn from the classes, so they confirm the order of the rows.
        assert not any(c.violations(x, classes) for x in problems.values() for c in x.constraints)
        found = cc.compare(
            problems, methods, classes=classes, trials=3, time_limit=bench.seconds(60)
        )
        for x in found.summaries:
            means = {"Cost ratio": x.ratio, "Links broken": x.links_broken, "ARI": x.ari}
            yield {
                "Data": name.title(),
                "Method": x.algorithm,
                "Runs": x.runs,
                "Feasible": x.feasible,
                "Dead ends": x.failed,
                **{title: None if y is None else f"{float(y):.3f}" for title, y in means.items()},
                "Seconds": f"{x.seconds:.2f}",
            }


def streaming(bench):
    cases = [("doubling", 10**6), ("doubling", 10**7)]
    cases += [(name, 10**6) for name in ("doubling-random", "small-space", STREAM_PEER)]
    for name, n in bench.chosen(cases):
        # Compiling the loops takes memory of its own, and happens only once.
        _streamed_centers(name, _chunks(2000, []))
        (speed, distances), peak = isolated(_streamed, name, n)
        yield {
            "Algorithm": name,
            "Points": f"{n:,}",
            "Points a second": f"{float(f'{speed:.2g}'):,.0f}",
            "Peak MB": peak,
            "Radius": f"{distances.max():.2f}",
            "Mean distance": f"{distances.mean():.3f}",
        }


def _chunks(n, spent):
    """Twenty Gaussian blobs. The time taken to draw them is added to `spent`."""
    rng = np.random.default_rng(0)
    means = 5 * rng.normal(size=(20, 10))
    for start in range(0, n, 10_000):
        started, size = time.process_time(), min(10_000, n - start)
        chunk = means[rng.integers(20, size=size)] + rng.normal(size=(size, 10))
        spent.append(time.process_time() - started)
        yield chunk


def _streamed_centers(name, stream):
    if name != STREAM_PEER:
        return np.array(cc.approximate_stream(name, stream, 20).centers, float)
    from sklearn.cluster import MiniBatchKMeans

    model = MiniBatchKMeans(20, random_state=0)
    for chunk in stream:
        model.partial_fit(chunk)
    return model.cluster_centers_


def _streamed(name, n):
    """The points a second, and the distances of the first points from the final centres."""
    _streamed_centers(name, _chunks(2000, []))
    spent = []
    with threadpool_limits(1):
        stream = _chunks(n, spent)
        centers, seconds = timed(_streamed_centers, name, stream, clock=time.process_time)
    distances = [cdist(chunk, centers).min(axis=1) for chunk in _chunks(200_000, [])]
    return n / (seconds - sum(spent)), np.concatenate(distances)


SECTIONS = {
    "gaps": gaps,
    "bounds": bounds,
    "verify": verify,
    **{f"heuristics-{kind}": partial(heuristics, kind) for kind in HEURISTICS},
    "approximation": approximation,
    "pairwise": pairwise,
    "streaming": streaming,
}
