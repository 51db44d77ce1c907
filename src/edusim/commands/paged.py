"""What most commands return: a table with notes, and a page to save."""

from pathlib import Path
from typing import Any

import pandas as pd

from edusim.reports.text import aligned, to_csv
from edusim.study.folder import write_new


class PagedResult:
    table: Any
    notes: Any
    folder: Path | None = None

    def files(self) -> dict[str, str]:
        """The page and its figures, by their paths in a folder."""
        raise NotImplementedError

    def save(self, path: str | Path) -> Path:
        """Write the table, the page and its figures into a new or empty folder."""
        write_new(Path(path), {"table.csv": to_csv(self.table), **self.files()})
        self.folder = Path(path)
        return self.folder

    def __repr__(self) -> str:
        return "\n".join([*aligned(self.table), "", *self.notes])

    def _repr_html_(self) -> str:
        notes = pd.DataFrame({"notes": self.notes}).to_html(index=False, justify="left")
        return self.table.to_html(index=False, max_rows=200) + notes
