"""Instances with known answers: hardness reductions and seeded families."""

from ccexact.generate.catalog import Family, family_names, find_family, generate, reduce
from ccexact.generate.decision import Decision, decide
from ccexact.generate.reduction import Reduction
from ccexact.parameters import Parameter

__all__ = [
    "Decision",
    "Family",
    "Parameter",
    "Reduction",
    "decide",
    "family_names",
    "find_family",
    "generate",
    "reduce",
]
