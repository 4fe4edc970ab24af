"""Instances with known answers: hardness reductions and seeded families."""

from ccexact.generate.catalog import Family, family_names, find_family, generate, reduce
from ccexact.generate.decision import Decision, Undecided, decide
from ccexact.generate.exercises import Exercise, exercise
from ccexact.generate.export import write_csv
from ccexact.generate.reduction import Reduction
from ccexact.parameters import Parameter

__all__ = [
    "Decision",
    "Exercise",
    "Family",
    "Parameter",
    "Reduction",
    "Undecided",
    "decide",
    "exercise",
    "family_names",
    "find_family",
    "generate",
    "reduce",
    "write_csv",
]
