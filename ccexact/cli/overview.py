"""The list of commands in --help, which loads none of them or of their libraries."""

import ast
from pathlib import Path
from typing import Any

from ccexact.cli.commands import COMMANDS


def list_commands(commands: Any) -> None:
    for name in COMMANDS:
        module = ast.parse((Path(__file__).parent / "commands" / f"{name}.py").read_bytes())
        commands.add_parser(name, help=str(ast.get_docstring(module)).splitlines()[0])
