"""What most commands return: a table with notes, and a page to save."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import pandas as pd

from edusim.commands.printed import Printed
from edusim.core.disk import saving, write_new
from edusim.core.threads import collection_paused
from edusim.core.wording import encodable
from edusim.reports.text import aligned, to_csv


class PagedResult(ABC):
    """A subclass has a DataFrame `table` and a list of `notes`, as fields or as properties."""

    table: Any
    notes: Any
    folder: Path | None = None

    @abstractmethod
    def files(self) -> dict[str, str]:
        """The page and its figures, by their paths in a folder."""

    def save(self, path: str | Path) -> Path:
        """Write the table, the page and its figures into the new or empty folder at `path`."""
        with collection_paused():  # most of the work is importing Matplotlib
            files = self.files()
        with saving(self):
            write_new(Path(path), {"table.csv": to_csv(self.table), **files})
        self.folder = Path(path)
        return self.folder

    def printed(self) -> Printed:
        """What the command line shows."""
        return Printed(self.table, self.notes)

    def __repr__(self) -> str:
        return encodable("\n".join([*aligned(self.table), "", *self.notes]))

    def _repr_html_(self) -> str:
        notes = pd.DataFrame({"notes": self.notes}).to_html(index=False, justify="left")
        return self.table.to_html(index=False, max_rows=200) + notes
