"""Every public name is documented and in the API reference, and its examples run with no clone."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

from tests.test_imports import DOCUMENTED

# Older manuals show helpers from these modules, which still work but are no longer advertised.
RETIRED = ("ccexact.model.", "ccexact.generate.planar.")


def public_names():
    """Each name that a documented module exports, under its shortest path."""
    found = {}
    for path in sorted((x for x in DOCUMENTED if not f"{x}.".startswith(RETIRED)), key=len):
        module = import_module(path)
        for name in sorted({*getattr(module, "__all__", ()), *DOCUMENTED[path].split()}):
            value = getattr(module, name, None)  # A subpackage may not be loaded yet.
            if inspect.isfunction(inspect.unwrap(value)) or isinstance(value, type):
                found.setdefault(value, f"{path}.{name}")
    return {path: value for value, path in found.items()}


PUBLIC = public_names()


def section(doc, headings):
    """The text under any of these headings."""
    return "".join(re.findall(rf"^(?:{headings}):\n((?: .*\n|\n)*)", doc + "\n", re.MULTILINE))


def arguments(value):
    """The parameters of a function or a constructor. A plain exception has no signature."""
    plain = not inspect.isfunction(value.__init__)
    if isinstance(value, type) and issubclass(value, BaseException) and plain:
        return []
    return [name for name in inspect.signature(value).parameters if not name.startswith("_")]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_is_complete(name):
    value = PUBLIC[name]
    doc = inspect.cleandoc(value.__doc__ or "")
    assert doc.split("\n\n")[0].endswith((".", "?")), "it starts with what is guaranteed"
    listed = re.findall(r"^ {4}\**(\w+)(?: \(.*?\))?:", section(doc, "Parameters|Attributes"), re.M)
    assert [x for x in arguments(value) if x not in listed] == []
    returned = inspect.signature(value).return_annotation if not isinstance(value, type) else None
    assert returned in (None, "None") or section(doc, "Returns|Yields")
    assert ">>>" in section(doc, "Examples")


def test_the_reference_has_every_public_name_once():
    pages = (Path(__file__).parents[1] / "docs/api").glob("*.md")
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    listed = [resolve_name(name) for name in re.findall(r"^::: (.*)", text, re.MULTILINE)]
    assert [name for name, value in PUBLIC.items() if listed.count(value) != 1] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    # With no globals, an example must import all that it uses.
    for example in doctest.DocTestFinder().find(PUBLIC[name], name, globs={}):
        runner.run(example, out=report.append)
    assert runner.tries and not runner.failures, "".join(report)
