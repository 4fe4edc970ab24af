"""The example in the docstring of every public name runs, with no clone at hand."""

import doctest
import inspect
from importlib import import_module

import pytest

from tests.test_imports import DOCUMENTED


def public_names():
    """Each name that a documented module exports, under its shortest path."""
    found = {}
    for path in sorted(DOCUMENTED, key=len):
        module = import_module(path)
        for name in sorted({*getattr(module, "__all__", ()), *DOCUMENTED[path].split()}):
            value = getattr(module, name, None)  # A subpackage may not be loaded yet.
            if inspect.isfunction(inspect.unwrap(value)) or isinstance(value, type):
                found.setdefault(value, f"{path}.{name}")
    return {path: value for value, path in found.items()}


PUBLIC = public_names()


@pytest.mark.parametrize("name", [x for x in PUBLIC if ">>>" in (PUBLIC[x].__doc__ or "")])
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    # With no globals, an example must import all that it uses.
    for example in doctest.DocTestFinder().find(PUBLIC[name], name, globs={}):
        runner.run(example, out=report.append)
    assert runner.tries and not runner.failures, "".join(report)
