"""Approximation algorithms and heuristics, behind one interface."""

from ccexact.approx.catalog import algorithm_names
from ccexact.approx.grids import approximate_simplex_grid, median_grid, simplex_grid
from ccexact.approx.result import Approximation, Guarantee, Interrupted
from ccexact.approx.run import approximate, approximate_stream, candidate_tuples, requirements
from ccexact.approx.schemes.selection import select

__all__ = [
    "Approximation",
    "Guarantee",
    "Interrupted",
    "algorithm_names",
    "approximate",
    "approximate_simplex_grid",
    "approximate_stream",
    "candidate_tuples",
    "median_grid",
    "requirements",
    "select",
    "simplex_grid",
]
