"""The sections of proofs.md: the time to a proof."""

import random
from dataclasses import replace
from functools import partial
from statistics import mean

import numpy as np

import ccexact as cc
from ccexact.model.clustering import cost, numbered
from tests.benchmarks import inputs, peers
from tests.benchmarks.harness import isolated, outcome, run_of, table_row, timed

MILLION = 10**6
GAPS = 0.001, 0.0001
ROUNDED = "--objective kmedoids --round floor"
BANK = "fair/bank_1000.csv -k 4 --colors marital --fair 0.2"
ADULT = "fair/adult_600.csv -k 4 --colors sex --fair 0.1"
SMALL_FILES = "iris", "ruspini", "german_postal", "seeds", "wine", "glass", "ecoli", "wdbc"
# The data, the values of k, and the seconds that Sudoso and Aloise report for those together.
PUBLISHED = [
    ("pr299", range(2, 11, 2), 328),
    ("fl417", range(2, 11, 2), 86),
    ("ali535", range(2, 11, 2), 3099),
    ("gr666", range(2, 11, 2), 10_284),
    ("u1060", range(10, 51, 10), 8244),
    ("u2152", range(20, 61, 10), 85_932),
    ("fl3795", range(40, 81, 10), 111_996),
]
SMALL = [
    "iris --sizes 50,50,50",
    "seeds --sizes 70,70,70",
    "wine --sizes 59,71,48",
    "iris --sizes 20,30,40,60",
    "glass -k 6",
    "ecoli -k 3",
    "wdbc -k 5",
    "gr202 -k 10",
]
# The data with its options, and the target in seconds.
LARGE = [
    *((f"{name} -k 10", 10) for name in ("pr2392", "pcb3038", "rl5934", "d15112")),
    ("s4 -k 15", 10),
    ("a3 -k 50", 10),
    ("pr2392 -k 100", 10),
    ("usa13509 -k 25", 60),
    ("pla85900 -k 5", 60),
    ("skin -k 5", 60),
    ("abalone -k 3", 20),
    ("rice_std -k 2", 20),
    ("htru2 -k 2", 20),
    ("pageblocks -k 5", 20),
    ("wifi_localization -k 5", 60),
    ("u1060 -k 10 --balanced", 20),
    ("u1060 -k 10 --min-size 95 --max-size 117", 20),
    ("iris -k 3 --objective kmedian", 3),
    ("iris --sizes 50,50,50 --objective kmedian", 3),
    ("u1060 -k 10 --objective kmedian", 10),
    ("u1060 -k 50 --objective kmedian", 10),
    ("pcb3038 -k 10 --objective kmedian", 15),
]
# The title, the data with its options, and the target.
MANY_COLUMNS = [
    ("ecg5000, 500 × 140, k = 5", "ecg5000 -k 5", 10),
    ("wafer, 1,000 × 152, k = 2", "wafer -k 2", 5.5),
    ("italypowerdemand, 1,096 × 24, k = 2", "italypowerdemand -k 2", 10.5),
    ("aspirin, 1,500 × 63, k = 3", "aspirin -k 3", 14.5),
    ("ethanol, 2,000 × 27, k = 2", "ethanol -k 2", 60),
]
# The data with its options, the seconds of Duran-Mateluna and others, and the target.
MEDOIDS = [
    ("rl1304 -k 10", 15.4, 5),
    ("rl1304 -k 50", 1.5, 5),
    ("rl1304 -k 100", 2.4, 5),
    ("rl1304 -k 500", 0.4, 5),
    ("pcb3038 -k 10", 18, 5),
    ("pcb3038 -k 50", 85, 42.5),
    ("pcb3038 -k 100", 96, 48),
    ("pcb3038 -k 500", 4, 5),
    ("rl5934 -k 10", 1864, 15),
    ("rl5934 -k 500", 44, 22),
    ("usa13509 -k 10", 755, 40),
]


def arguments(text):
    """The arguments of `ccexact solve` for the name of a data set and its options."""
    name, options = text.split(" ", 1)
    if name in ("gr202", "gr666"):
        return f"points/{name}.txt --header {options}"
    if name in SMALL_FILES:
        return f"points/{name}.txt {options}"
    return f"large/{name}.txt.gz --no-header {options}"


def published(bench):
    everything, total = [], 0
    for name, counts, seconds in bench.chosen(PUBLISHED):
        runs = [bench.solve_public(arguments(f"{name} -k {k}"), 1200) for k in counts]
        everything, total = everything + runs, total + seconds
        yield table_row(name, *runs, beside={"Published s": f"{seconds:,}"}, combine=sum)
    if everything:
        yield table_row("all", *everything, beside={"Published s": f"{total:,}"}, combine=sum)


def small(bench):
    for name in filter(bench.wants, SMALL_FILES[:3]):
        runs = [bench.solve_public(arguments(f"{name} -k {k}"), 100) for k in range(2, 11)]
        yield table_row(f"{name}, k = 2…10, worst", *runs)
    for title in filter(bench.wants, SMALL):
        yield table_row(title, bench.solve_public(arguments(title), 600))


def large(bench):
    for title, target in bench.chosen(LARGE):
        run = bench.solve_public(arguments(title), 2 * target + 10)
        yield table_row(title, run, beside={"Target s": target})


def sdp(bench):
    for title, text, target in bench.chosen(MANY_COLUMNS):
        run = bench.solve_public(arguments(f"{text} --method sdp"), 60)
        yield table_row(title, run, beside={"Target s": target})
    if bench.wants(title := "32 planar points, pairwise, 4 equal clusters"):
        points = np.random.default_rng(0).integers(0, 3000, (32, 2))
        run = bench.solve(title, cc.Problem(points, 4, [cc.Balanced()], "pairwise"), 60)
        yield table_row(title, run, beside={"Target s": 60})


def blobs(bench):
    if bench.wants(title := "standard deviation 3"):
        problem = cc.Problem(inputs.sklearn_blobs(4000, 50, 5, 3), 5)
        run = bench.solve(title, problem, 600, method="sdp")
        yield table_row(title, run, beside={"Target s": 600})


def million(bench):
    if bench.wants(title := "a million points, -k 5"):
        points = inputs.five_blobs(np.random.default_rng(0), MILLION, 2, 2.5)
        run = bench.solve(title, cc.Problem(points, 5), None)
        yield table_row(title, run, beside={"Target s": 120})


def rl5934(k, bench):
    """`batch` keeps no history of the bounds, so this calls `solve`."""
    if bench.wants(title := f"rl5934 -k {k}"):
        problem, args = bench.load(words := arguments(title))
        (run, reached), peak = isolated(_with_history, problem, bench.seconds(1200))
        bench.record(words, args, run)
        beside = {f"To {gap:.2%}, s": reached[gap] for gap in GAPS} | {"Target for 0.01%, s": 1200}
        yield table_row(title, replace(run, peak=peak), beside=beside)


def _with_history(problem, limit):
    result = cc.solve(problem, time_limit=limit)
    steps = [x for x in result.history if x.gap is not None]
    reached = {gap: next((round(x.seconds) for x in steps if x.gap <= gap), None) for gap in GAPS}
    return run_of(result), reached


def textbook(bench):
    iris = np.asarray(inputs.iris())

    def ours(method, points):
        title, problem = f"{method}, {len(points)} rows", cc.Problem(points, 3, [cc.Balanced()])
        row = bench.solve(title, problem, 60, method=method).row
        return row.seconds if row.proved else None

    def theirs(solver, points):
        return isolated(peers.textbook_kmeans, solver, points, bench.peer_limit or 60)[0]

    solvers = [(f"textbook MILP, {x}", partial(theirs, x)) for x in ("HiGHS", "SCIP")]
    solvers += [(f"ccexact {x}", partial(ours, x)) for x in ("milp", "sdp")]
    for title, solve in bench.chosen(solvers):
        times = {}
        for n in (36, 48, 60, 90, 120, 150):
            if (seconds := solve(iris[np.linspace(0, 149, n).astype(int)])) is None:
                break
            times[n] = f"{seconds:.1f}"
        reach = max(times, default=None)
        figures = {"Its seconds": times.get(reach), "Seconds at n = 36": times.get(36)}
        yield {"Method": title, "Largest n": reach} | figures


def constraints(bench):
    points, rows = inputs.iris(), np.arange(150)
    iris, species = partial(cc.Problem, points, 3), rows // 50
    # Each flower is at its own place, or at that of the flower five rows on.
    places = [[(points[i], "3/4"), (points[(i + 5) % 150], "1/4")] for i in range(150)]
    problems = {
        "r-gather: at least 45 rows": partial(iris, [cc.MinSize(45)]),
        "r-capacity: at most 55 rows": partial(iris, [cc.MaxSize(55)]),
        "2-diversity of the species": partial(iris, [cc.Diversity(species, 2)]),
        "chromatic: 50 colours": partial(iris, [cc.Chromatic(rows % 50)]),
        "fault tolerance: 2 centres": lambda **options: cc.fault_tolerant(iris(**options), 2),
        "semi-supervised: the species, at 1/2": partial(iris, [cc.Prior(species, "1/2")]),
        "probabilistic: 2 places": partial(cc.probabilistic, places, 3),
    }
    for name, make in problems.items():
        for objective in ("kmeans", "kmedian"):
            if bench.wants(title := f"{name}, {objective}"):
                run = bench.solve(title, make(objective=objective), 120)
                yield table_row(title, run, beside={"Target s": 120})


def links(bench):
    for name, seconds in bench.chosen([("iris", 15.9), ("wine", 45.5), ("seeds", 80)]):
        runs = [bench.solve_public(words, 600) for words in bench.link_files(name)]
        costs = [float(run.row.upper_bound or "nan") for run in runs]
        yield {
            "Data": name,
            "Result": f"{outcome(*runs)}, mean cost {mean(costs):.10g}",
            "Published mean s": seconds,
            "Mean s": f"{mean(run.row.seconds for run in runs):.1f}",
            "Slowest s": f"{max(run.row.seconds for run in runs):.1f}",
            "Mean check s": f"{mean(run.check for run in runs):.2f}",
        }


def loads(bench):
    points, cases = inputs.sixty_flowers()
    for title, listed in bench.chosen(cases.items()):
        yield table_row(title, bench.solve(title, cc.Problem(points, 3, listed), 60))


def fair(bench):
    for title, words in bench.chosen([("bank, 100 rows", BANK), ("adult, 100 rows", ADULT)]):
        run = bench.solve(title, inputs.first_rows(bench.load(words)[0], 100), 60)
        yield table_row(title, run, beside={"Target s": 30})
    if bench.wants(title := "bank, 1,000 rows, to 0.01%"):
        run = bench.solve_public(f"{BANK} --gap 0.0001", 60)
        yield table_row(title, run, beside={"Target s": 60})
    if bench.wants(title := "bank, 1,000 rows"):
        yield table_row(title, bench.solve_public(BANK, 120), beside={"Target s": None})


def fair_adult(bench):
    if bench.wants(title := "adult, 600 rows, to 0.1%"):
        run = bench.solve_public(f"{ADULT} --gap 0.001", 300)
        yield table_row(title, run, beside={"Target s": 300})


def graphs(bench):
    """`batch` would start a process for each graph, and the peer is timed without its imports."""
    runs, theirs, limit = [], [], bench.peer_limit or 20
    for name in filter(bench.wants, (f"pmed{number}" for number in range(1, 41))):
        problem, args = bench.load(words := f"medoids/{name}.txt --objective kmedoids")
        runs.append(run := run_of(cc.solve(problem, time_limit=bench.seconds(1200))))
        bench.record(words, args, run)
        value, seconds = peers.pbp_pmedian(problem, limit) or (None, None)
        assert value is None or run.row.lower_bound <= round(value) <= run.row.upper_bound, name
        theirs.append(seconds)
    if not runs:
        return
    ours, done = [run.row.seconds for run in runs], [x for x in theirs if x is not None]
    both = [i for i, run in enumerate(runs) if run.row.proved and theirs[i] is not None]
    stopped = len(runs) - len(done)
    for solver, result, total, times in (
        ("ccexact", outcome(*runs), f"{sum(ours):.0f}", ours),
        (
            "pbp-pmedian",
            f"{len(done)} of {len(runs)} within {limit:g} s",
            "over " * bool(stopped) + f"{sum(done) + limit * stopped:.0f}",
            theirs,
        ),
    ):
        yield {
            "Solver": solver,
            "Result": result,
            "Total s": total,
            "On those that both finish, s": f"{sum(times[i] for i in both):.0f}",
            "Slowest s": f"over {limit:g}" if None in times else f"{max(times):.1f}",
        }


def medoids(bench):
    for title, seconds, target in bench.chosen(MEDOIDS):
        run = bench.solve_public(arguments(f"{title} {ROUNDED}"), 30)
        yield table_row(title, run, beside={"Published s": seconds, "Target s": target})


def capacities(bench):
    cases = [(f"cpmp{number:02}", ROUNDED) for number in range(1, 21)]
    cases += [(name, "--objective kmedoids") for name in ("SJC1", "SJC2")]
    for name, options in bench.chosen(cases):
        run = bench.solve_public(f"medoids/{name}.txt {options}", 300)
        yield table_row(name, run, beside={"Target s": 300})


def sites(bench):
    kinds = {"opening costs": None, "capacities on rows": 1, "capacities on loads": 9}
    for kind, heaviest in kinds.items():
        if bench.wants(title := f"1,000 clients, 100 sites, {kind}"):
            run = bench.solve(title, problem := inputs.facilities(heaviest), 120)
            peer, _ = isolated(peers.facility_location, problem, bench.peer_limit or 40)
            yield table_row(title, run, beside={"HiGHS s": peer})
    for title, run in _bank_as_sites(bench, "kmedoids", 120):
        yield table_row(title, run, beside={"HiGHS s": None})


def _bank_as_sites(bench, objective, limit):
    words = f"{BANK} --objective {objective} --sites rows"
    if bench.wants(title := "Bank, 100 rows as sites, k = 4, fair with δ = 0.2"):
        yield title, bench.solve(title, inputs.first_rows(bench.load(words)[0], 100), limit)
    if bench.wants(title := "Bank, 1,000 rows as sites, k = 4, fair with δ = 0.2"):
        yield title, bench.solve_public(words, limit)


def covering(bench):
    def row(title, run, problem=None):
        fits = problem is not None and problem.n <= 1100
        peer = peers.kcenter_by_set_covers(problem, bench.peer_limit or 5) if fits else None
        return table_row(title, run, beside={"Peer s": peer})

    colors = np.random.default_rng(1).integers(3, size=1000)
    quotas = cc.Sites("rows", colors=colors, quota={0: 6, 1: 3, 2: 1})
    square, blobs = inputs.unit_square, inputs.ten_planar_blobs
    generated = [
        ("1,000 uniform points, k = 10, three quotas", square, 1000, 10, "kcenter", quotas, 60),
        ("Diameter, 100,000 uniform points, k = 5", square, 10**5, 5, "diameter", None, 60),
        ("A million points in 10 Gaussian blobs, k = 10", blobs, MILLION, 10, "kcenter", None, 120),
        ("A million uniform points, k = 10", square, MILLION, 10, "kcenter", None, 90),
    ]
    for title, draw, n, k, objective, candidates, limit in bench.chosen(generated):
        problem = cc.Problem(draw(n), k, objective=objective, sites=candidates)
        yield row(title, bench.solve(title, problem, limit), problem)
    public = "u1060 -k 10", "u1060 -k 20", "u1817 -k 10", "u1817 -k 20", "pcb3038 -k 10"
    for title in filter(bench.wants, public):
        words = arguments(f"{title} --objective kcenter")
        yield row(title, bench.solve_public(words, 60), bench.load(words)[0])
    for title, run in _bank_as_sites(bench, "kcenter", 60):
        yield row(title, run)


def objectives(bench):
    square, rng = inputs.integer_square, random.Random(0)
    twenty = partial(cc.Problem, square(20), 3)
    # A broken link costs about what an average row does.
    price = cc.solve(cc.Problem(square(20), 1, objective="kmedian")).upper_bound / 60
    soft = cc.SoftMustLink([rng.sample(range(20), 2) for _ in range(8)], f"{float(price):.2g}")
    points = np.random.default_rng(0).uniform(1, 100, (60, 2)).round(6)
    halves = partial(cc.Problem, points, 2, [cc.Sizes([30, 30])])
    cases = {
        "k-means, sizes {2, 3}, n = 300, any k": cc.Problem(
            square(300), None, [cc.AllowedSizes([2, 3])]
        ),
        "k-means, minimum size 3, n = 100, any k": cc.Problem(square(100), None, [cc.MinSize(3)]),
        "KL, n = 20, k = 3, maximum diameter": twenty([cc.MaxDiameter(800)], "kl"),
        "k-median, n = 20, k = 3, 8 soft must-links": twenty([soft], "kmedian"),
        "p = 3, n = 60, sizes 30, 30": halves(cc.PNorm(3)),
        "p = 1.5, n = 60, sizes 30, 30": halves(cc.PNorm("3/2")),
        "KL, n = 60, sizes 30, 30": halves("kl"),
    }
    for title, problem in bench.chosen(cases.items()):
        yield table_row(title, bench.solve(title, problem, 120))


def line(bench):
    """The peers return no certificate, so this times `solve`, which builds one only on request."""
    cases = [
        ("six decimals", "k = 10", 10, None),
        ("six decimals", "k = 50", 50, None),
        ("six decimals", "minimum size 5", None, 5),
        ("timestamps", "k = 10", 10, None),
    ]
    for kind, setting, k, least in cases:
        if bench.wants(f"{kind}, {setting}"):
            values = (inputs.gaussian(MILLION) + 1.7e9 * (kind == "timestamps")).round(6)
            yield {"Values": kind, "Problem": setting} | _beside_line_peer(values, k, least)


def _beside_line_peer(values, k, least):
    import ckmeans
    import microagg1d

    def problem_of(array):
        return cc.Problem(array, k, [cc.MinSize(least)] if least else [])

    def ours(array):
        result = cc.solve(problem_of(array))
        assert result.status == "optimal"
        return result.objective

    def peer(array):
        if least:
            return microagg1d.univariate_microaggregation(array, least)
        return ckmeans.ckmeans(array, k)

    def fastest(function):
        # The small run loads the compiled code.
        function(values[:10_000])
        return min((timed(function, values) for _ in range(3)), key=lambda pair: pair[1])

    (optimum, seconds), (labels, peer_seconds) = fastest(ours), fastest(peer)
    if not least:  # ckmeans returns the sorted clusters.
        labels, values = np.repeat(np.arange(k), list(map(len, labels))), np.sort(values)
    problem = problem_of(values)
    excess = cost(problem, numbered(problem, labels)).value / optimum - 1
    return {
        "Peer": "microagg1d" if least else "ckmeans",
        "ccexact, s": f"{seconds:.2f}",
        "Peer, s": f"{peer_seconds:.2f}",
        "Peer's excess": f"{float(excess):.1e}" if excess else "0",
    }


def line_certificate(bench):
    if bench.wants(title := "k = 10"):
        result = cc.solve(cc.Problem(inputs.gaussian(MILLION), 10))
        certificate, building = timed(lambda: result.certificate)
        report, checking = timed(cc.check, certificate)
        assert report.valid
        yield {"Problem": title, "Build, s": round(building), "Check, s": round(checking)}


def plane(bench):
    cases = [
        ("1,000,000 × 2, equal sizes", MILLION, 2, True, "plane"),
        ("1,000,000 × 2, any sizes", MILLION, 2, False, "plane"),
        ("10,000 × 3, any sizes", 10_000, 3, False, "plane"),
        ("10,000 × 2, equal sizes, by the bitangent sweep", 10_000, 2, True, "bitangent"),
    ]
    for title, n, d, equal, method in bench.chosen(cases):
        problem = cc.Problem(inputs.gaussian(n, d), 2, [cc.Sizes([n // 2] * 2)] * equal)
        yield table_row(title, bench.solve(title, problem, 120, method=method))


SECTIONS = {
    "published": published,
    "small": small,
    "large": large,
    "sdp": sdp,
    "blobs": blobs,
    "hardest-million": million,
    "hardest-60": partial(rl5934, 60),
    "hardest-100": partial(rl5934, 100),
    "textbook": textbook,
    "constraints": constraints,
    "links": links,
    "loads": loads,
    "fair": fair,
    "fair_adult": fair_adult,
    "graphs": graphs,
    "medoids": medoids,
    "capacities": capacities,
    "sites": sites,
    "covering": covering,
    "objectives": objectives,
    "line": line,
    "line_certificate": line_certificate,
    "plane": plane,
}
