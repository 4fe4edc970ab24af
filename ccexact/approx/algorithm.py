"""What an algorithm provides."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ccexact.approx.grids import Point
from ccexact.approx.result import Outcome
from ccexact.parameters import Parameter


@dataclass(frozen=True)
class Algorithm:
    """Every function gets the `parameters` by name, and `epsilon` too if that has a default here.

    The command loads every algorithm, so heavy imports stay inside functions.
    """

    # The first line is the help. The rest gives the objective, guarantee, time and source.
    about: str
    # (problem, *, seed). It raises InputError for a problem that it does not take, and returns its
    # best so far once `stopped()`. It need not price or check its labels.
    run: Callable[..., Outcome]
    parameters: tuple[Parameter, ...] = ()
    epsilon: Fraction | None = None
    # The command's default for a table.
    objective: str | None = None
    # (chunks, k, *, seed), if one pass is enough.
    run_stream: Callable[..., Outcome] | None = None
    # (problem): what its theorem would need.
    requirements: Callable[..., Mapping[str, Any]] | None = None
    # (problem, *, seed): its candidate tuples.
    make_list: Callable[..., Iterator[tuple[Point, ...]]] | None = None
    # It takes problems with sites. Its labels are then the rows' sites, and its detail
    # `center_rows` lists the open sites in the order of their first rows.
    sites: bool = False
