"""Apache Parquet, through pandas, so that a stored index is no column."""

import io
from dataclasses import replace

from ccexact.io.files import parsing
from ccexact.io.formats.dataset import Dataset
from ccexact.io.tables.frames import frame_table
from ccexact.io.tables.grid import cell_limit, check_cells
from ccexact.model.errors import InputError

MAGIC = b"PAR1"


def read(data: bytes, source: str) -> Dataset:
    try:
        import pandas  # noqa: F401
        from pyarrow import parquet
    except ImportError:
        raise InputError(f"{source}: to read Parquet, pip install 'ccexact[parquet]'") from None
    with parsing(source, "Parquet file"):
        file = parquet.ParquetFile(io.BytesIO(data))
        check_cells(source, file.metadata.num_rows * file.metadata.num_columns, limit=cell_limit())
        # Integers beside a missing value would otherwise be rounded to doubles.
        frame = file.read(use_threads=False).to_pandas(use_threads=False, integer_object_nulls=True)
    if frame.empty:
        raise InputError(f"{source}: there are no data")
    table = frame_table(frame)
    return Dataset(source, replace(table, grid=replace(table.grid, source=source)))
