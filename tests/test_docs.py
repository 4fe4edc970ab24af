"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path
from textwrap import dedent

import pytest

from ccexact.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "proofs/**/*.md", "instances/**/*.md")
    for path in ROOT.glob(pattern)
)


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", text(page), re.DOTALL | re.MULTILINE)


def commands(page):
    """Each `ccexact` line of the page's shell blocks, and the lines shown as its output."""
    for block in map(dedent, examples(page, "(?:sh|console)")):
        yield from re.findall(r"^(?:\$ )?ccexact (.*)\n((?:(?!\$ |ccexact ).*\n)*)", block, re.M)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A folder with the files that examples read, in which they may write."""
    for name in ("docs", "instances", "proofs", "species.txt"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")])
def test_python_examples_run(page, clone):
    names = {"__name__": "__main__"}
    for example in examples(page, "python"):
        exec(compile(example, page, "exec"), names)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))])
def test_commands_run_and_print_what_is_shown(page, clone, capsys):
    for line, shown in commands(page):
        code = main(shlex.split(line, comments=True))
        out, err = capsys.readouterr()
        assert code == int("# exit code 1" in line), (line, out, err)
        for expected in set(shown.splitlines()) - {"...", ""}:
            assert expected.split() in map(str.split, out.splitlines()), (line, out)


@pytest.mark.parametrize("page", PAGES)
def test_no_command_hides_from_the_test_above(page):
    rest = re.sub(r"```(sh|console|python)\n.*?```", "", text(page), flags=re.DOTALL)
    assert (
        re.findall(r"^(?: {4,}|\$ |)ccexact [a-z]+ [^\n]*?(?: -|\.json|\.csv).*", rest, re.M) == []
    )


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`.*?`", "", text(page), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []
