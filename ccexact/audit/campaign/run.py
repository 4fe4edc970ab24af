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
    """Run `algorithm` on each instance with `trials` seeds from `seed` on, and decide every run.

    The algorithm is a built-in's name, a `Builtin`, a `Command`, "module:function",
    "file.py:function", or a function from a problem and a seed to an answer. That is labels,
    or a mapping with `labels`, `centers` or `sites`, as `verify` takes. It runs in a child
    process, for at most `timeout` seconds a run. The instances are problems, instance files or a
    `Generated`; each is solved once, for at most `time_limit` seconds.

    It promises cost ≤ ratio·optimum, where ratio = 1 + epsilon is 1 by default: always, with at
    least a `probability`, or in `expectation`. A bicriteria promise has the allowances of `verify`.

    `search` also looks for worse inputs, and shrinks one that breaks the promise. `search_over` is
    "points", "metrics" or "graphs", by default whichever the instances are. With `search_first`
    it stops at the first input that breaks the promise. Its finds go to the folder `save`.

    With the folder `store`, results are kept as they come and used again. Ctrl-C returns what is
    known so far.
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
