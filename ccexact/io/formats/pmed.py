"""OR-Library's p-median graphs: a line `n m p`, then m lines `i j length`, with vertices from 1."""

import re
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from ccexact.io.formats.dataset import Dataset
from ccexact.io.formats.lines import TextLine, exact_column, number_lines, read_lines
from ccexact.io.tables.grid import check_cells
from ccexact.model.errors import InputError
from ccexact.model.matrix import RationalMatrix, magnitude, reduced

# Among fewer vertices, the rows of a table could pass for a graph, or for a damaged one.
_WHOLE, _DAMAGED = 4, 30


def recognizes(head: list[TextLine], data: bytes) -> bool:
    """A damaged graph counts too, since it would otherwise be read as points in dimension 3."""
    first = next(number_lines(head), None)
    if first is None or not first.has_integers(3):
        return False
    n, m, p = first.integers()
    if re.match(r"pmed\d", Path(first.source).name.lower()):
        return True
    if not 1 <= p <= n <= m + 1 or n < _WHOLE:
        return False
    ends, count, odd = set[int](), 0, 0
    for line in islice(number_lines(read_lines(data, first.source)), 1, None):
        pair = {int(x) for x in line.words[:2] if x.isdecimal() and len(x) < 19}
        if len(pair) == 2 and min(pair) >= 1 and max(pair) <= n:
            ends |= pair
            count += 1
        elif (odd := odd + 1) > 1:
            return False
    whole = count == m and not odd and len(ends) == n
    # A stream shows only its first lines.
    return whole or (m > n >= _DAMAGED and len(ends) > min(n // 2, 100))


def read(data: bytes, source: str) -> Dataset:
    first, *lines = list(number_lines(read_lines(data, source))) or [TextLine(source, 1, "", [])]
    if not first.has_integers(3) or min(first.integers()) < 0:
        raise first.expected("the numbers of vertices, edges and medians")
    n, m, p = first.integers()
    check_cells(source, n * n)
    # OR-Library's rule: where an edge is listed again, its last length counts.
    edges = {}
    for line in lines:
        if len(line.words) != 3:
            raise line.expected("two vertices and a length")
        i, j = sorted(line.integers(0, 2))
        if i < 1 or j > n:
            raise line.fault(f"a vertex is out of range; vertices are 1 to {n}")
        if line.words[2].startswith("-"):
            raise line.fault("the length is negative")
        edges[i - 1, j - 1] = line
    if len(lines) != m or not lines:
        raise first.fault(f"announces {m} edges, but {len(lines)} follow")
    lengths = exact_column([(line, line.words[2]) for line in edges.values()])
    paths = partial(_shortest_paths, source, n, list(edges), lengths)
    return Dataset(source, k=p, distances=paths, origin="shortest-path", rows=n)


def _shortest_paths(
    source: str, n: int, edges: list[tuple[int, int]], lengths: RationalMatrix
) -> RationalMatrix:
    from scipy.sparse import csgraph, csr_matrix

    # SciPy adds in doubles, which hold every integer below 2**53.
    if magnitude(lengths.numerators) * n >= 2**53:
        raise InputError(f"{source}: the lengths have too many digits to be added exactly")
    graph = csr_matrix((lengths.numerators[:, 0].astype(float), np.array(edges).T), (n, n))
    table = csgraph.dijkstra(graph, directed=False)
    for vertex in np.flatnonzero(np.isinf(table[0]))[:1]:
        raise InputError(f"{source}: no path leads from vertex 1 to vertex {vertex + 1}")
    return reduced(table.astype(np.int64), lengths.denominator)
