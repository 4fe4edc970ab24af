"""MATLAB's .mat up to version 7, through SciPy. One variable is the table."""

import io
import math

import numpy as np

from ccexact.io.files import parsing
from ccexact.io.formats.dataset import Dataset
from ccexact.io.tables.grid import cell_limit, check_cells
from ccexact.io.tables.reader import parse_table
from ccexact.model.errors import InputError, notify, shown

MAGIC = (b"MATLAB 5.0 MAT-file", b"MATLAB 7.3 MAT-file")
_NOT_NUMBERS = ("char", "cell", "struct", "object", "function", "opaque", "unknown")


def read(data: bytes, source: str, part: str | None, labels: bool = False) -> Dataset:
    """Without `part`, the variable is the only matrix, or for `labels` the only vector."""
    from scipy.io import loadmat, whosmat

    if data.startswith(MAGIC[1]):
        raise InputError(f"{source}: version 7.3 cannot be read; in MATLAB, save it with -v7")
    with parsing(source, ".mat file"):
        listed = whosmat(io.BytesIO(data))
    shapes = {name: shape for name, shape, kind in listed if kind not in _NOT_NUMBERS}
    if not shapes:
        raise InputError(f"{source}: none of its variables is an array of numbers")
    arrays = [name for name, shape in shapes.items() if max(shape) > 1]
    fitting = [name for name in arrays if (min(shapes[name]) == 1) == labels] or arrays
    if part is None and len(fitting) == 1:
        part = fitting[0]
        if len(shapes) > 1:
            notify(f"{source}: reading its variable {shown(part)}")
    if part not in shapes:
        wrong = "" if part is None else f", not {shown(part)}"
        raise InputError(f"{source}: give --part with one of its arrays {', '.join(shapes)}{wrong}")
    check_cells(source, math.prod(shapes[part]), limit=cell_limit())
    with parsing(source, ".mat file"):
        array = loadmat(io.BytesIO(data), variable_names=[part])[part]
    array = array.toarray() if hasattr(array, "toarray") else array
    # MATLAB has no flat arrays, so a single row is a list of values.
    np.save(stream := io.BytesIO(), array.T if len(array) == 1 else array)
    table = parse_table(stream.getvalue(), f"{source} ({part})", None, None, None, None)
    return Dataset(source, table)
