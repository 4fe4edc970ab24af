"""Lessons, and the helpers that their notebooks use (docs/lessons.md)."""

from ccexact.lazy import from_stub

__getattr__, __dir__ = from_stub(__name__, __file__)
