"""Exact checkers for the statements that the guarantees rest on (docs/lessons.md)."""

from ccexact.audit.lemmas.candidates import constant_ratio, key_lemma, list_property
from ccexact.audit.lemmas.centroids import centroid_identity, inaba_expectation, inaba_probability
from ccexact.audit.lemmas.finding import Finding
from ccexact.audit.lemmas.simplex import (
    approximate_simplex_lemma,
    median_simplex_lemma,
    simplex_lemma,
)
from ccexact.audit.lemmas.small_space import pieces_lemma, weighted_lemma
from ccexact.audit.lemmas.structure import locality, separation, string_property

__all__ = [
    "Finding",
    "approximate_simplex_lemma",
    "centroid_identity",
    "constant_ratio",
    "inaba_expectation",
    "inaba_probability",
    "key_lemma",
    "list_property",
    "locality",
    "median_simplex_lemma",
    "pieces_lemma",
    "separation",
    "simplex_lemma",
    "string_property",
    "weighted_lemma",
]
