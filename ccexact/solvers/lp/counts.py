"""How many like groups each cluster has. Once these counts are whole, a flow is left.

This is for programs with a column for each group in each cluster. Branching on single columns
there would only trade one group for its like.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from ccexact.checker.programs.program import BinaryProgram
from ccexact.model.labels import renumbered
from ccexact.model.numbers import Array
from ccexact.solvers.lp.tree import Choose, fractional


def count_sums(program: BinaryProgram, by_class: bool = True) -> csr_array:
    """A row of ones for the columns of each cluster, and of each class with one size and load."""
    node = program.node
    assert program.cluster is not None
    placing = program.row < len(node.groups)
    groups, columns = program.row[placing], program.column[placing]
    sets = program.cluster[columns] + 1
    if by_class and len(sets):
        names: dict[tuple[int, ...], int] = {}
        table = zip(node.group_sizes.tolist(), *chain(*node.limit_values), strict=True)
        classes = np.array([names.setdefault(line, len(names)) for line in table])
        sets = renumbered(sets * len(names) + classes[groups])
    shape = sets.max(initial=0) + 1, len(program.cost)
    return csr_array((np.ones(len(sets)), (sets, columns)), shape=shape)


def by_counts(program: BinaryProgram) -> Choose:
    """Branches on the number of groups in a cluster, and then on that in each class."""
    levels = count_sums(program, by_class=False), count_sums(program)

    def choose(program: BinaryProgram, x: Array) -> Iterator[Array]:
        for sums in levels:
            for s in np.sort(fractional(sums @ x)):
                yield sums.indices[sums.indptr[s] : sums.indptr[s + 1]]

    return choose
