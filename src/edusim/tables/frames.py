"""Tables that have typed columns: DataFrames, and Parquet and Stata files."""

import io
import warnings
from typing import TYPE_CHECKING

from edusim.core import limits
from edusim.core.errors import InputError, describe
from edusim.core.sources import Content
from edusim.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

_PARQUET = b"PAR1"
_STATA = b"<stata_dta>"
_MOST_UNPACKED_BYTES = 10 * limits.FILE_BYTES


def is_typed(content: Content) -> bool:
    """Whether a file is of Parquet or of Stata."""
    # Stata's files have no signature before version 13.
    return content.data.startswith((_PARQUET, _STATA)) or content.name.lower().endswith(".dta")


def read_typed(content: Content) -> Table:
    """The table in a file of Parquet or of Stata."""
    import pandas as pd

    try:
        if content.data.startswith(_PARQUET):
            _require_small_parquet(content)
            frame = pd.read_parquet(io.BytesIO(content.data))
        else:
            with warnings.catch_warnings(action="ignore"):
                frame = pd.read_stata(io.BytesIO(content.data))
    except InputError:
        raise
    except Exception as error:  # neither reader documents what it raises on a damaged file
        raise InputError(f"{content.name} cannot be read ({describe(error):.200}).") from None
    return from_frame(frame, content.name)


def _require_small_parquet(content: Content) -> None:
    """A few bytes can stand for any number of equal rows."""
    import pyarrow.parquet as pq

    about = pq.read_metadata(io.BytesIO(content.data))
    cells = about.num_rows * about.num_columns
    limits.require_within(cells, limits.TYPED_CELLS, f"cells in {content.name}")
    groups = map(about.row_group, range(about.num_row_groups))
    unpacked = sum(group.total_byte_size for group in groups)
    limits.require_within(unpacked, _MOST_UNPACKED_BYTES, f"bytes in {content.name}, unpacked,")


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
    cells = frame.astype(object).where(frame.notna(), "").to_numpy()
    return Table(
        source=source,
        header=[str(title) for title in frame.columns],
        rows=[[str(cell) for cell in row] for row in cells],
        lines=range(1, len(cells) + 1),
        categories=frozenset(unordered),
    )
