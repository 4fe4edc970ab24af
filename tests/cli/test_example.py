"""The example files reach a user who has no clone."""

import tomllib
from pathlib import Path

import ccexact as cc
from ccexact.io.examples import EXAMPLES

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_example():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    copied = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert {ROOT / source: target for source, target in copied.items()} == {
        cc.example(name): f"ccexact/io/data/{name}" for name in EXAMPLES
    }


def test_examples_are_listed_and_copied(run, tmp_path):
    assert "Fisher" in run("example").out and not list(tmp_path.iterdir())
    for _ in range(2):
        assert run(f"example {' '.join(EXAMPLES)}").code == 0
    assert all(Path(name).read_bytes() == cc.example(name).read_bytes() for name in EXAMPLES)


def test_a_users_own_file_is_never_replaced(run):
    Path("iris.csv").write_text("1,2\n")
    assert "other contents" in run("example wine.csv iris.csv").err
    assert Path("iris.csv").read_text() == "1,2\n" and not Path("wine.csv").exists()
    assert "iris.csv" in run("example iris").err
