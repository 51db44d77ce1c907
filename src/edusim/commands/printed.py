"""What the command line shows of a command's result."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


class Printed(NamedTuple):
    """One table for standard output, and notes for standard error."""

    table: "pd.DataFrame | Callable[[], pd.DataFrame]"
    """Or what makes it, so that a result with a `text` need not import pandas."""
    notes: Sequence[str] = ()
    text: str | None = None
    """What to show in the table's place, unless CSV was asked for."""
    opening: Sequence[str] = ()
    """What that text opens with. Beside CSV, it goes to standard error."""
