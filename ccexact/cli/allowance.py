"""The options of a bicriteria guarantee, for `verify` and `audit`."""

import argparse


def add_allowance_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "bicriteria guarantees (what the answer may break, though the optimum may not)"
    ).add_argument
    about = "a cluster may miss a bound on its size, load or colours"
    add("--allow-violation", metavar="A|NAME=A,..", help=f"{about} by A")
    add("--allow-factor", metavar="F|NAME=F,..", help=f"{about} by the factor F")
    add("--allow-centers", metavar="N", help="up to N centres: a number, or like 2k or k+1")
