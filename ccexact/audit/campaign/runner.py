"""Solve each instance once, make each run once, and remember both."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ccexact.audit.answers import Answer
from ccexact.audit.campaign.instances import NamedInstance
from ccexact.audit.campaign.optimum import (
    Optimum,
    Run,
    decide_run,
    improved,
    solved_optimum,
)
from ccexact.audit.campaign.promise import Case, Promise
from ccexact.audit.campaign.records import RunFile
from ccexact.audit.campaign.result import promise_json
from ccexact.audit.campaign.tasks import (
    Sandboxed,
    attempt,
    prepare,
    price_within,
)
from ccexact.audit.executor import Executor
from ccexact.audit.optima import Settings, Solver
from ccexact.audit.priced import Priced
from ccexact.audit.store import open_store
from ccexact.io.reading import Source
from ccexact.model.problem import Problem
from ccexact.solvers.methods import method_refusal

# Called with a stage (solving, running, searching or shrinking), what is done, and of how much.
Progress = Callable[[str, int, int], None]


@dataclass
class Runner:
    """`resumed` and `reused` hold the runs and the optima that came from the store."""

    promise: Promise
    sandboxed: Sandboxed
    executor: Executor
    solvers: str
    method: str
    time_limit: float
    records: RunFile | None = None
    optima: dict[str, Optimum] = field(default_factory=dict)
    answers: dict[tuple[str, int], Answer] = field(default_factory=dict)
    prices: dict[tuple[str, Answer], Priced] = field(default_factory=dict)
    resumed: set[tuple[str, int]] = field(default_factory=set)
    reused: set[str] = field(default_factory=set)

    def load(self, folder: Source | None, tag: str) -> None:
        """Load the algorithm, and open the store of its runs in `folder`."""
        [(_, code)] = self.executor.finish([(0, (prepare, self.sandboxed, folder is not None))])
        self.sandboxed = replace(self.sandboxed, code=code)
        about = {
            "algorithm": self.sandboxed.algorithm.identity | {"code": code, "tag": tag},
            "promise": promise_json(self.promise),
            "timeout": str(self.sandboxed.timeout),
        }
        self.records = None if folder is None else RunFile(open_store(folder), about)

    def solve(
        self, instances: Sequence[NamedInstance], progress: Progress, deadline: float = math.inf
    ) -> None:
        todo = {x.digest: x for x in instances if x.digest not in self.optima}
        store = self.records.store if self.records else None
        solver = Solver(store, self.executor, self.solvers)

        def task(instance: NamedInstance) -> tuple[object, ...]:
            # The search makes problems that the chosen method may not cover.
            covered = self.method != "auto" and not method_refusal(self.method, instance.problem)
            seconds = min(self.time_limit, max(deadline - time.monotonic(), 0))
            return solver.task(
                instance.problem, Settings(self.method if covered else "auto", seconds)
            )

        progress("solving", 0, len(todo))
        finished = self.executor.finish((key, task(instance)) for key, instance in todo.items())
        for done, (key, value) in enumerate(finished, 1):
            solved = solver.receive(todo[key].problem, value).unless_unsaved()
            if solved.result.interrupted:
                raise KeyboardInterrupt
            self.optima[key] = solved_optimum(solved)
            if solved.reused:
                self.reused.add(key)
            progress("solving", done, len(todo))

    def run(
        self,
        instances: Sequence[NamedInstance],
        seeds: range,
        progress: Progress,
        deadline: float = math.inf,
    ) -> None:
        """No run starts after the deadline."""
        named = {x.digest: x for x in instances}
        for key, instance in named.items():
            for seed, answer in self.records.runs(instance, seeds) if self.records else ():
                if (key, seed) not in self.answers:
                    self._keep(instance, seed, answer)
                    self.resumed.add((key, seed))
        # Seed by seed, so that an interrupted audit has seen every instance.
        todo = [(key, seed) for seed in seeds for key in named if (key, seed) not in self.answers]
        tasks = (
            ((key, seed), (attempt, self.sandboxed, named[key].problem, seed))
            for key, seed in todo
            if time.monotonic() < deadline
        )
        total = len(named) * len(seeds)
        for done, (run, answer) in enumerate(self.executor.finish(tasks), total - len(todo) + 1):
            if self.records:
                self.records.add_run(named[run[0]], run[1], answer)
            self._keep(named[run[0]], run[1], answer)
            progress("running", done, total)

    def probe(self, problem: Problem, seed: int) -> Priced:
        """One run that is neither decided nor remembered."""
        [(_, answer)] = self.executor.finish([(0, (attempt, self.sandboxed, problem, seed))])
        return price_within(problem, answer, self.time_limit, self.promise.allowance)

    def _keep(self, instance: NamedInstance, seed: int, answer: Answer) -> None:
        """Answers are priced as they come, so that little is left to do after Ctrl-C."""
        key = instance.digest
        if (key, answer) not in self.prices:
            self.prices[key, answer] = price_within(
                instance.problem, answer, self.time_limit, self.promise.allowance
            )
        self.answers[key, seed] = answer

    def case(self, instance: NamedInstance, seeds: range) -> Case:
        """The finished runs on a solved instance, decided."""
        key = instance.digest
        answers = {seed: self.answers[key, seed] for seed in seeds if (key, seed) in self.answers}
        prices = {answer: self.prices[key, answer] for answer in answers.values()}
        optimum = improved(self.optima[key], prices.values())
        judged: dict[Answer, Run] = {}
        for seed, answer in answers.items():
            if answer not in judged:
                judged[answer] = decide_run(
                    optimum, self.promise.ratio, seed, answer, prices[answer]
                )
        runs = tuple(replace(judged[x], seed=seed, answer=x) for seed, x in answers.items())
        return Case(instance, optimum, runs, len(seeds) - len(runs))
