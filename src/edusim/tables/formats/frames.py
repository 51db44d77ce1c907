"""Tables that have typed columns: DataFrames, and files of Parquet, Stata and SPSS."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from edusim.core import limits
from edusim.core.errors import InputError, describe
from edusim.core.sources import Content
from edusim.tables.cells import Cells, as_cells
from edusim.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow.parquet as pq

_PARQUET = b"PAR1"
_STATA = b"<stata_dta>"
_SPSS = (b"$FL2", b"$FL3")
_MOST_ROWS = 2_000_000
_MOST_UNPACKED_BYTES = 2 * limits.FILE_BYTES
_BATCH_BYTES = 50_000_000


def is_typed(content: Content) -> bool:
    """Whether a file is of Parquet, Stata or SPSS."""
    # Stata's files have no signature before version 13.
    is_old_stata = content.name.lower().endswith(".dta")
    return is_old_stata or content.data.startswith((_PARQUET, _STATA, *_SPSS))


def read_typed(content: Content) -> Table:
    """The table in a file of Parquet, Stata or SPSS."""
    read = _read_parquet if content.data.startswith(_PARQUET) else _read_labelled
    with refusing_damage(f"{content.name} cannot be read"):
        return read(content)


@contextmanager
def refusing_damage(message: str) -> Iterator[None]:
    """No library that reads a format documents all that it raises on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{message} ({describe(error):.200}).") from None


def _read_labelled(content: Content) -> Table:
    """Stata's or SPSS's numbers, with their labels. What the file declares missing is blank."""
    import pyreadstat

    read = pyreadstat.read_sav if content.data.startswith(_SPSS) else pyreadstat.read_dta
    _, about = read(io.BytesIO(content.data), metadataonly=True, output_format="dict")
    rows = about.number_rows or 0
    _require_small(content.name, rows, about.number_columns or 0)
    width = sum(about.variable_storage_width.values())
    _require_few_bytes(content.name, rows * width)
    values, about = read(io.BytesIO(content.data), output_format="dict")
    columns = []
    labels = {}
    for title, column in values.items():
        is_single = about.readstat_variable_types[title] == "float"
        columns.append(as_cells(_texts(np.array(column, np.float32) if is_single else column)))
        named = about.variable_value_labels.get(title, {})
        labels[title] = dict(zip(_texts(named), _told_apart(named), strict=True))
    return _table_of(content.name, values, columns, value_labels=labels)


def _told_apart(labels: dict[float, str]) -> list[str]:
    """Values that share a label stay different, as Other (1) and Other (3)."""
    names = [label.strip() for label in labels.values()]
    counts = Counter(map(str.casefold, names))
    return [
        f"{name} ({value})" if counts[name.casefold()] > 1 else name or value
        for value, name in zip(_texts(labels), names, strict=True)
    ]


def _read_parquet(content: Content) -> Table:
    """A few bytes can stand for any number of equal cells, so they are counted first."""
    import pandas as pd
    import pyarrow.parquet as pq

    file = pq.ParquetFile(io.BytesIO(content.data))
    # A list or a record is no cell, and one alone can be of any size.
    flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
    _require_small(content.name, file.metadata.num_rows, len(flat))
    _require_little_text(content.name, file, flat)
    # With NumPy's types, a null would turn whole numbers into floats and round the long ones.
    frame = pd.read_parquet(
        io.BytesIO(content.data), columns=flat, dtype_backend="numpy_nullable", use_threads=False
    )
    return from_frame(frame, content.name)


def _require_small(name: str, rows: int, columns: int) -> None:
    limits.require_within(rows, _MOST_ROWS, f"rows in {name}")
    limits.require_within(rows * columns, limits.WORKBOOK_CELLS, f"cells in {name}")


def _require_few_bytes(name: str, unpacked: int) -> None:
    limits.require_within(unpacked, _MOST_UNPACKED_BYTES, f"bytes or more in {name}, unpacked,")


def _require_little_text(name: str, file: "pq.ParquetFile", titles: list[str]) -> None:
    """Unpack each column of text in batches that surely fit, and stop at the limit."""
    groups = [file.metadata.row_group(place) for place in range(file.num_row_groups)]
    unpacked = 0
    for place, column in enumerate(file.schema):
        if column.path not in titles or not column.physical_type.endswith("BYTE_ARRAY"):
            continue
        # No text is longer than the chunk that stores it.
        longest = max((each.column(place).total_uncompressed_size for each in groups), default=0)
        _require_few_bytes(name, longest)
        rows = 1 + _BATCH_BYTES // max(longest, 1)
        for batch in file.iter_batches(rows, columns=[column.path], use_threads=False):
            cells = batch.column(0)
            is_packed = pa.types.is_dictionary(cells.type)
            unpacked += (cells.dictionary_decode() if is_packed else cells).nbytes
            _require_few_bytes(name, unpacked)


def from_frame(frame: "pd.DataFrame", source: str = "the DataFrame") -> Table:
    """A DataFrame's cells as text. An index that has a name becomes a column."""
    if not hasattr(frame, "columns"):
        raise InputError(f"expected a path or a DataFrame, not {type(frame).__name__}.")
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    unordered = [
        str(title)
        for title, kind in frame.dtypes.items()
        if getattr(kind, "ordered", None) is False
    ]
    with refusing_damage(f"{source} cannot be read"):  # as with text that is no valid Unicode
        columns = [as_cells(_cells(column)) for _, column in frame.items()]
    return _table_of(source, frame.columns, columns, categories=frozenset(unordered))


def _cells(column: "pd.Series") -> list[str]:
    """Each column keeps its own type. Widened, a float32's −99.9 would be −99.90000153."""
    is_single = str(column.dtype).lower() in ("float32", "float[pyarrow]")
    cells = np.full(len(column), "", object)
    values = column.dropna().to_numpy(np.float32 if is_single else object)
    cells[column.notna().to_numpy()] = _texts(values)
    return list(cells)


def _texts(values: Iterable[object]) -> list[str]:
    return list(map(cell_text, values))


def cell_text(value: object) -> str:
    """A typed value as a cell. A whole number has no point, and NaN is blank."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0") if value == value else ""
    return "" if value is None else str(value)


def _table_of(source: str, titles: Iterable[object], columns: list[Cells], **known: Any) -> Table:
    lines = range(1, max(map(len, columns), default=0) + 1)
    return Table(
        source=source, header=list(map(str, titles)), columns=columns, lines=lines, **known
    )
