"""List the example files, such as iris.csv, or copy some into the current folder."""

import argparse
import os

from ccexact.cli.output import Exit, Report
from ccexact.io.examples import EXAMPLES, example
from ccexact.io.files import write_bytes
from ccexact.io.reading import read_bytes
from ccexact.model.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="FILE", help=", ".join(EXAMPLES))


def run(args: argparse.Namespace) -> Report:
    contents = {name: read_bytes(example(name)) for name in args.names}
    for name, data in contents.items():
        if os.path.exists(name) and read_bytes(name) != data:
            raise InputError(f"{name} exists with other contents; move it, or use another folder")
    for name, data in contents.items():
        if not os.path.exists(name):
            write_bytes(name, data)
    about = {name: EXAMPLES[name][1] for name in contents or EXAMPLES}
    hint = [] if contents else ["", "Copy one into this folder with: ccexact example FILE"]
    return Report(Exit.YES, {"examples": about}, [*about.items(), *hint])
