"""A lesson's script: one file in cells, which `reproduce` runs and the notebook is made from.

- The docstring has the title, an introduction and a last paragraph `Source: …`.
- A line `# %%` starts a cell of code, and `# %% [markdown]` a comment that holds prose.
- The first cell has a line `name = default  # Help, from LOW to HIGH.` for each parameter. The
  default is an integer, a Fraction, or a list whose help also says `up to N numbers`. The last
  parameter is `seed`, which needs no range.
- The script imports only public names. It defines `claims`, a function `draw(axes)` and the number
  of `panels` that this takes. It may define `animate(ax)`.
"""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from ccexact.parameters import Parameter, Reader, number, read_parameters, whole, wholes

CELL = re.compile(r"^# %%( \[markdown\])?\n", re.MULTILINE)
PARAMETER = re.compile(r"^(\w+) = .*?  # (.*)$", re.MULTILINE)
MAX_SEED = 2**32 - 1


class Cell(NamedTuple):
    prose: bool
    text: str


@dataclass(frozen=True)
class Script:
    """`code` is the whole file, and `cells` are those after its docstring."""

    name: str
    path: Path
    code: str
    title: str
    introduction: str
    source: str
    cells: tuple[Cell, ...]

    @property
    def text(self) -> str:
        return "\n\n".join([self.introduction, *(cell.text for cell in self.cells if cell.prose)])

    @property
    def animated(self) -> bool:
        return "\ndef animate(" in self.code

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        defaults: dict[str, Any] = {}
        exec(self.cells[0].text, defaults)
        return tuple(
            Parameter(name, _reader(defaults[name], about), defaults[name], about)
            for name, about in PARAMETER.findall(self.cells[0].text)
        )

    def read(self, given: Mapping[str, object]) -> dict[str, Any]:
        return read_parameters(self.name, self.parameters, given)

    def first_cell(self, values: Mapping[str, Any]) -> str:
        """The cell of parameters, with these values in place of the defaults."""
        return PARAMETER.sub(lambda x: f"{x[1]} = {values[x[1]]!r}  # {x[2]}", self.cells[0].text)

    def run(self, values: Mapping[str, Any], variables: dict[str, Any]) -> None:
        """Run every cell. `variables` keeps what they define, even if one of them raises."""
        code = self.code.replace(self.cells[0].text, self.first_cell(values), 1)
        exec(compile(code, self.path, "exec"), variables)


def read_script(name: str, path: Path) -> Script:
    code = path.read_text(encoding="utf-8")
    head, *parts = CELL.split(code)
    title, *introduction, source = str(ast.get_docstring(ast.parse(head))).split("\n\n")
    cells = tuple(
        Cell(bool(prose), (re.sub(r"(?m)^# ?", "", text) if prose else text).strip())
        for prose, text in zip(parts[::2], parts[1::2], strict=True)
    )
    source = source.removeprefix("Source: ").replace("\n", " ")
    return Script(
        name, path, code, title.removesuffix("."), "\n\n".join(introduction), source, cells
    )


def _reader(default: object, about: str) -> Reader:
    if not (limits := re.search(r"from (\d[\d/]*) to (\d[\d/]*)", about)):
        return whole(0, MAX_SEED)
    if isinstance(default, Fraction):
        return number(limits[1], limits[2])
    one = whole(int(limits[1]), int(limits[2]))
    if count := re.search(r"up to (\d+) numbers", about):
        several = wholes(int(limits[1]), int(count[1]))
        return lambda value, name: [one(x, name) for x in several(value, name)]
    return one
