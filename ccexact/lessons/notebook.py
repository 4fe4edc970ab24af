"""A lesson as a Jupyter notebook."""

from typing import Any

from ccexact.io.files import write_text
from ccexact.io.reading import Source
from ccexact.lessons.catalog import find_script
from ccexact.model.errors import InputError

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
HOW_TO = (
    "Change the parameters in the next cell, or any step, and run all cells again. Nothing here "
    "checks the parameters' ranges, and outside them a step may be slow or a claim may not apply."
)
FIGURE = "from ccexact.lessons import new_axes\n\ndraw(new_axes(panels))"


def check_notebook(path: Source) -> None:
    if not str(path).lower().endswith(".ipynb"):
        raise InputError(f"{path}: the name of a notebook must end in .ipynb")


def write_notebook(name: str, path: Source, *, seed: int | None = None, **parameters: Any) -> None:
    """Write a lesson as a notebook that students can run and alter. The lesson is not run.

    The cells hold the same code that `reproduce` runs, which imports only public names. The first
    code cell sets the parameters, and has the tag `parameters`. The last draws the figure.

    Parameters:
        name: One of `lesson_names()`.
        path: A file whose name ends in `.ipynb`.
        seed: The seed for the first cell; by default the lesson's own.
        **parameters: Other values for the first cell, as for `reproduce`.

    Raises:
        InputError: For an unknown lesson or parameter, a value out of range, or a bad path.

    Examples:
        >>> import pathlib, tempfile
        >>> from ccexact.lessons import write_notebook
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "lloyd.ipynb")
        ...     write_notebook("lloyd", path, width=100)
        ...     "width = 100" in path.read_text(encoding="utf-8")
        True
    """
    import nbformat
    from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

    script = find_script(name)
    values = script.read({**parameters, "seed": seed})
    check_notebook(path)
    opening = [f"# {script.title}", script.introduction, f"Source: {script.source}", HOW_TO]
    cells = [
        new_markdown_cell("\n\n".join(opening)),
        new_code_cell(script.first_cell(values), metadata={"tags": ["parameters"]}),
        *(new_markdown_cell(x) if prose else new_code_cell(x) for prose, x in script.cells[1:]),
        new_code_cell(FIGURE),
    ]
    # The library's own identifiers are random, and the same lesson should give the same file.
    for place, cell in enumerate(cells):
        cell.id = f"cell-{place}"
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    write_text(path, nbformat.writes(notebook) + "\n")
