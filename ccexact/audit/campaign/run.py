"""Test an algorithm's promise on many instances and seeds."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ccexact.audit.allowance import Stated, read_allowance
from ccexact.audit.campaign.algorithms import read_algorithm
from ccexact.audit.campaign.counterexamples import CounterexampleSearch, quiet
from ccexact.audit.campaign.instances import NamedInstance, path_argument, read_instances
from ccexact.audit.campaign.promise import breaks, decide, read_promise
from ccexact.audit.campaign.result import Audit, Searched, check_report_name
from ccexact.audit.campaign.runner import Progress, Runner
from ccexact.audit.campaign.spaces import Space
from ccexact.audit.campaign.tasks import Sandboxed, read_seeds, read_timeout
from ccexact.audit.executor import open_executor
from ccexact.io.files import check_outputs
from ccexact.io.reading import Source, naming
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import Number, integer
from ccexact.model.stopping import seconds_allowed
from ccexact.parameters import flag
from ccexact.solvers.auto import choose_method

MAX_RUNS = 10**6


def audit(
    algorithm: object,
    instances: object,
    *,
    epsilon: Number | None = None,
    ratio: Number | None = None,
    probability: Number | None = None,
    expectation: bool = False,
    confidence: Number = "0.95",
    max_ratio: Number | None = None,
    allow_violation: Stated = None,
    allow_factor: Stated = None,
    allow_centers: int | str | None = None,
    trials: int = 20,
    seed: int = 0,
    timeout: Number | None = 60,
    method: str = "auto",
    time_limit: Number | None = 60,
    search: bool = False,
    search_over: str | None = None,
    search_first: bool = False,
    search_steps: int = 400,
    search_time: Number | None = 45,
    save: Source | None = None,
    report: Source | None = None,
    store: Source | None = None,
    tag: str = "",
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Test the guarantee cost ≤ ratio·optimum, with every run decided in exact arithmetic.

    Each instance is solved once, and its certificate is checked. The verdict "violated" proves
    that the algorithm breaks its guarantee. "holds" speaks only of the runs that were made, and
    "supported" and "refuted" are statistical.

    Parameters:
        algorithm: A built-in's name, a `Builtin`, a `Command`, "module:function",
            "file.py:function", or a function from a problem and a seed to an answer. An answer is
            labels, or a mapping with `labels`, `centers` or `sites`, as `verify` takes.
        instances: Problems, instances, instance files or a `Generated`; one or several.
        epsilon: The guarantee's ratio is 1 + epsilon. The default is 0.
        ratio: The guarantee's ratio, in place of `epsilon`.
        probability: The guarantee holds with at least this probability, and not always.
        expectation: The guarantee is about the mean cost over seeds.
        confidence: The level of the confidence bounds on a probability or an expectation.
        max_ratio: For an expectation, your word that no run can exceed this ratio.
        allow_violation: For a bicriteria guarantee, as in `verify`.
        allow_factor: Likewise.
        allow_centers: Likewise.
        trials: The runs on each instance.
        seed: That of the first run. The others count up.
        timeout: The seconds for one run, which takes place in a child process.
        method: The method of `solve` that proves the optima.
        time_limit: The seconds for proving one optimum, and for pricing one answer.
        search: Also look for worse inputs, and shrink one that breaks the guarantee.
        search_over: "points", "metrics" or "graphs". By default, whichever the instances are.
        search_first: Stop at the first input that breaks the guarantee.
        search_steps: The inputs to try before shrinking.
        search_time: The seconds for searching and shrinking.
        save: The folder for the inputs that the search finds.
        report: The name of an HTML page to write.
        store: A folder that keeps runs and optima as they come. A later audit resumes from it,
            and `batch` and `compare` share its optima.
        tag: Only runs that were stored with this tag are used again.
        jobs: The cores to use, with one solve or run on each.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
        progress: Called with the name of a stage, what is done, and of how much.

    Returns:
        An `Audit`. After Ctrl-C it has what is known so far.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit import audit
        >>> def halves(problem, seed):
        ...     return [2 * row // problem.n for row in range(problem.n)]
        >>> found = audit(halves, cc.Problem([0, 1, 2, 9], k=2), ratio=2, trials=3)
        >>> found.verdict, found.violated, found.worst_ratio
        ('violated', 3, Fraction(25, 2))
    """
    started = time.monotonic()
    check_report_name(report)
    allowance = read_allowance(allow_violation, allow_factor, allow_centers)
    promise = read_promise(
        epsilon, ratio, probability, expectation, confidence, max_ratio, allowance
    )
    seeds = read_seeds(seed, trials, 2 if search and not promise.always else 1)
    steps, search_seconds = integer(search_steps, "search steps"), seconds_allowed(search_time)
    space, first = Space(search_over), flag(search_first, "search_first")
    solving, running = seconds_allowed(time_limit), read_timeout(timeout)
    if not isinstance(tag, str):
        raise InputError(f"the tag is text, not {shown(tag)}")
    sandboxed = Sandboxed(secrets.token_hex(8), read_algorithm(algorithm, promise.ratio), running)
    named = read_instances(instances)
    if len(seeds) * len(named) > MAX_RUNS:
        raise InputError(f"an audit makes at most {MAX_RUNS:,} runs")
    for instance in named:
        with naming(instance.name):
            choose_method(instance.problem, method)
            allowance.validate(instance.problem)
            space.validate(instance.problem)
    check_outputs([report], [word for instance in named for word in instance.arguments[:1]])
    check_outputs([report], sandboxed.algorithm.roots()[0])
    if save is not None and search:
        check_outputs([Path(save, "case")])

    solvers, watch = secrets.token_hex(8), progress or quiet
    with open_executor(integer(jobs, "jobs", 1), scheduler, sandboxed.pool, solvers) as executor:
        runner = Runner(promise, sandboxed, executor, solvers, method, solving)
        finder = (
            CounterexampleSearch(runner, seeds, steps, search_seconds, watch, space, first)
            if search
            else None
        )
        try:
            interrupted = False
            runner.load(store, tag)
            _work(runner, named, seeds, finder, watch)
        except KeyboardInterrupt:
            interrupted = True
    found = _summary(runner, named, seeds, finder, interrupted)
    if finder and save is not None:
        found = _saved(found, {instance.digest for instance in finder.found()}, save)
    found = replace(found, seconds=time.monotonic() - started)
    if report is not None:
        found.write_report(report)
    return found


def _work(
    runner: Runner,
    named: Sequence[NamedInstance],
    seeds: range,
    finder: CounterexampleSearch | None,
    progress: Progress,
) -> None:
    runner.solve(named, progress)
    feasible = [x for x in named if runner.optima[x.digest].status != "infeasible"]
    if not feasible:
        raise InputError("no instance has a feasible clustering, so nothing is promised on any")
    runner.run(feasible, seeds, progress)
    answers = list(runner.answers.values())
    if all(answer.error == "refused" for answer in answers):
        raise InputError(str(answers[0].message))
    if finder:
        finder.run(feasible)
        runner.run(finder.found(), seeds, progress)


def _saved(found: Audit, digests: set[str], folder: Source) -> Audit:
    """Write the cases with these digests, which from now on are replayed from their files."""
    cases = list(found.cases)
    for at, case in enumerate(cases):
        if case.instance.digest in digests:
            path = found.save(case, folder)
            instance = replace(case.instance, arguments=(path_argument(path),))
            cases[at] = replace(case, instance=instance)
            if case is found.counterexample:
                found = replace(found, counterexample=cases[at], saved=path)
    return replace(found, cases=tuple(cases))


def _summary(
    runner: Runner,
    given: Sequence[NamedInstance],
    seeds: range,
    finder: CounterexampleSearch | None,
    interrupted: bool,
) -> Audit:
    known = {instance.digest for instance in given}
    added = {x.digest: x for x in (finder.found() if finder else ()) if x.digest not in known}
    named = [*given, *added.values()]
    solved = [runner.case(x, seeds) for x in named if x.digest in runner.optima]
    cases = tuple(case for case in solved if case.optimum.status != "infeasible")
    conclusion = decide(runner.promise, cases, len(named) - len(solved))
    by_digest = {case.instance.digest: case for case in cases}
    searched = [by_digest[x.digest] for x in reversed(finder.found() if finder else [])]
    small = next((case for case in searched if breaks(runner.promise, case)), None)
    runs = {(case.instance.digest, run.seed) for case in cases for run in case.runs}
    return Audit(
        **vars(conclusion),
        algorithm=runner.sandboxed.algorithm,
        promise=runner.promise,
        seeds=seeds,
        timeout=runner.sandboxed.timeout,
        cases=cases,
        skipped=tuple(x.instance.name for x in solved if x.optimum.status == "infeasible"),
        search=Searched(finder.tried, finder.errors, finder.timed_out) if finder else None,
        counterexample=small if conclusion.verdict in ("violated", "refuted") else None,
        interrupted=interrupted,
        resumed_runs=len(runner.resumed & runs),
        reused_optima=len(runner.reused & {instance.digest for instance in named}),
    )
