"""What the module of a command must define. Only mypy reads this."""

from argparse import ArgumentParser, Namespace
from typing import Protocol

from ccexact.cli.commands import (
    approx,
    audit,
    batch,
    check,
    compare,
    example,
    feasible,
    generate,
    reproduce,
    solve,
    verify,
)
from ccexact.cli.output import Report


class Module(Protocol):
    def configure(self, parser: ArgumentParser) -> None:
        """Add the arguments; --json is already there."""

    def run(self, args: Namespace) -> Report:
        """Do the work, and print nothing."""


_: list[Module] = [
    solve,
    check,
    feasible,
    verify,
    batch,
    audit,
    compare,
    approx,
    generate,
    reproduce,
    example,
]
