"""Parse the arguments, run one command, and print its report."""

import argparse
import json
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NoReturn

from ccexact.cli.commands import COMMANDS
from ccexact.cli.output import Exit, Report, collect_notice, emit, failures, print_notices
from ccexact.model.errors import InputError, Notice, printable


class Parser(argparse.ArgumentParser):
    """Reports bad usage in one line. Options are spelt in full, so new ones break no script."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        # Adds options that are costly to load, if the line asks for help or has an unknown one.
        self.more: Callable[[argparse.ArgumentParser], None] | None = None

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        known = {"-", *self._option_string_actions} - {"-h", "--help"}
        if self.more and any(x[:1] == "-" and x.partition("=")[0] not in known for x in args):
            self.more(self)
            self.more = None
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def build_parser(names: Sequence[str]) -> Parser:
    parser = Parser(prog="ccexact", description="Exact constrained clustering, with certificates.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    if not names:
        from ccexact.cli.overview import list_commands

        list_commands(commands)
    for name in names:
        module = import_module(f"ccexact.cli.commands.{name}")
        command = commands.add_parser(name, description=module.__doc__)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        command.set_defaults(run=module.run)
        module.configure(command)
    return parser


def run(argv: list[str], listen: Callable[[], None] = lambda: None) -> int:
    """Run a command and return its exit code. `listen` is called once it is loaded."""
    started, as_json = time.monotonic(), "--json" in argv
    failures.clear()
    try:
        with warnings.catch_warnings(action="always", category=Notice):
            warnings.showwarning = collect_notice
            report = _report(argv, started, listen)
        print_notices()
        emit(report.json() if as_json else report.text(), sys.stdout)
        for failure in list(failures):
            emit(f"ccexact: {printable(failure)}", sys.stderr)
        return int(Exit.BAD_INPUT if failures else report.code)
    except InputError as error:
        code, message = Exit.BAD_INPUT, str(error)
    except KeyboardInterrupt:
        code, message = Exit.STOPPED, "interrupted"
    except MemoryError:
        code, message = Exit.INTERNAL, "out of memory"
    except Exception as error:
        emit(traceback.format_exc().rstrip(), sys.stderr)
        code, message = Exit.INTERNAL, f"internal error: {error!r}"
    print_notices(discard=True)
    emit(f"ccexact: {printable(message)}", sys.stderr)
    if as_json:
        emit(json.dumps({"error": message}), sys.stdout)
    return int(code)


def _report(argv: list[str], started: float, listen: Callable[[], None]) -> Report:
    parser = build_parser([word for word in argv[:1] if word in COMMANDS])
    listen()
    args = parser.parse_args(argv, argparse.Namespace(started=started))
    if args.version:
        from importlib.metadata import version

        return Report(Exit.YES, {"version": (found := version("ccexact"))}, [f"ccexact {found}"])
    if "run" not in args:
        parser.error(f"give a command: {', '.join(COMMANDS)}")
    report: Report = args.run(args)
    return report
