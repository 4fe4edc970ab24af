"""DataFrames, which the model cannot read. The package's `__init__` names their reader."""

from collections.abc import Callable
from typing import Any

# (frame, columns=None): the positions of the coordinate columns, and their numbers.
read_frame: Callable[..., tuple[list[int], Any]]
