"""The table of commands. Each is a module, whose docstring starts with its line of help.

`args.started` is the `time.monotonic()` at which the command began. `cli.problem` and `cli.search`
hold the options that commands share. Bad input raises InputError.
"""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from ccexact.cli.output import Report


class Module(Protocol):
    def configure(self, parser: ArgumentParser) -> None:
        """Add the arguments; --json is already there."""

    def run(self, args: Namespace) -> Report:
        """Do the work, and print nothing."""


# In the order of --help. Only the command that runs is imported.
COMMANDS = (
    "solve",
    "check",
    "feasible",
    "verify",
    "audit",
    "compare",
    "approx",
    "generate",
    "reproduce",
    "example",
)

if TYPE_CHECKING:
    from . import (
        approx,
        audit,
        check,
        compare,
        example,
        feasible,
        generate,
        reproduce,
        solve,
        verify,
    )

    _: list[Module] = [
        solve,
        check,
        feasible,
        verify,
        audit,
        compare,
        approx,
        generate,
        reproduce,
        example,
    ]


def load_command(name: str) -> Module:
    return import_module(f"{__name__}.{name}")
