"""What the command line shows of a command's result."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from edusim.core.wording import Note, encodable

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


class Description(Note):
    """Text that shows as itself at a prompt, with a `table` of what it describes."""

    def __repr__(self) -> str:
        return encodable(str.__str__(self))

    __str__ = __repr__

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each thing that the text describes."""
        import pandas as pd

        return pd.DataFrame(**self.fields)

    def printed(self) -> Printed:
        """What the command line shows."""
        return Printed(lambda: self.table, text=self)
