"""The checker is small enough to read, needs only NumPy and FLINT, and has no import circle."""

import ast
import json
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import ccexact as cc
from ccexact.model.registry import CONSTRAINTS, OBJECTIVES, built_in

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/stored/1/certificates"
COMMAND = "from ccexact.cli import main; assert main(['check', sys.argv[1]]) == 0"
LIBRARY = "import ccexact as cc; assert cc.check(cc.read_certificate(sys.argv[1]))"


def loaded(code, path):
    """The file of each module that the code loads in a new process."""
    files = "{k: getattr(m, '__file__', None) for k, m in sys.modules.items() if k not in old}"
    script = f"import json, sys; old = set(sys.modules); {code}; print(json.dumps({files}))"
    out = subprocess.check_output([sys.executable, "-c", script, path], cwd=ROOT, text=True)
    return {name: file for name, file in json.loads(out.splitlines()[-1]).items() if file}


@pytest.mark.parametrize("code", [COMMAND, LIBRARY], ids=["command", "library"])
def test_kmeans_with_sizes_and_links_loads_under_3000_lines(code):
    modules = loaded(code, STORED / "matrix-sizes-links.json.gz")
    ours = [Path(file) for name, file in modules.items() if name.startswith("ccexact")]
    assert sum(len(path.read_bytes().splitlines()) for path in ours) < 3000


def test_no_certificate_needs_another_library():
    modules = loaded(COMMAND, STORED)
    libraries = {name.split(".")[0] for name, file in modules.items() if "site-packages" in file}
    assert libraries - {"ccexact"} == {"numpy", "flint"}


def test_the_program_and_a_check_against_an_instance_need_no_other_library(tmp_path):
    path = STORED / "matrix-sizes-links.json.gz"
    cc.write_instance(data := tmp_path / "a.json", cc.check(cc.read_certificate(path)).problem)
    confirm = COMMAND.replace("]])", f"], '--data', {str(data)!r}])")
    modules = loaded(f"{confirm}; assert main(['--version']) == 0", path)
    libraries = {name.split(".")[0] for name, file in modules.items() if "site-packages" in file}
    assert libraries - {"ccexact"} == {"numpy", "flint"}


def imports(node):
    """The modules that may be imported when the code runs, inside functions too."""
    if isinstance(node, ast.ImportFrom):
        yield from (node.module, *(f"{node.module}.{x.name}" for x in node.names))
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def test_there_is_no_import_circle():
    paths = [*ROOT.glob("ccexact/checker/**/*.py"), *ROOT.glob("ccexact/model/**/*.py")]
    names = (".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths)
    needs = (set(imports(ast.parse(path.read_bytes()))) for path in paths)
    assert list(TopologicalSorter(dict(zip(names, needs, strict=True))).static_order())


@pytest.mark.parametrize(
    ("base", "table"), [(cc.Constraint, CONSTRAINTS), (cc.Objective, OBJECTIVES)]
)
def test_the_tables_name_their_classes(base, table):
    assert [built_in(base, name).name for name in table] == list(table)
