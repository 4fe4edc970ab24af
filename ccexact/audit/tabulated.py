"""What the results of `batch`, `compare` and `audit` share: their tables and their plot."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ccexact.io.files import suffix_of
from ccexact.io.reading import Source
from ccexact.io.results import ResultTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Tabulated(ABC):
    """A result with a short table for a paper, and a full one for further analysis."""

    # The number of axes that `plot` draws on.
    panels = 2

    @abstractmethod
    def table(self) -> ResultTable:
        """The short table."""

    @abstractmethod
    def full_table(self) -> ResultTable:
        """The table with every detail."""

    @abstractmethod
    def plot(self, axes: "Sequence[Axes] | None" = None) -> "list[Axes]":
        """Draw the ratios and the times, on these axes or on new ones."""

    def to_frame(self) -> Any:
        """The full table as a pandas DataFrame."""
        return self.full_table().to_frame()

    def write_table(self, path: Source) -> None:
        """Write the full table to a `.csv` file, or the short one to a `.tex` or `.md` file."""
        (self.full_table() if suffix_of(path) == ".csv" else self.table()).write(path)

    def __str__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table().to_html()


def table_of(records: Iterable[object], columns: Sequence[str]) -> ResultTable:
    """A row for each record, with the attributes of these names."""
    return ResultTable(columns, [[getattr(x, name) for name in columns] for x in records])
