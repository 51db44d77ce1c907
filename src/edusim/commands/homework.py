"""A different class for each student to analyse, and a key for the teacher."""

from pathlib import Path

import pandas as pd

from edusim.reports.text import to_csv
from edusim.study.folder import write_new
from edusim.study.ledger import Piece
from edusim.study.plan import Cell
from edusim.study.worker import run_chunk


def write_homework(folder: Path, cell: Cell, table: pd.DataFrame, copies: int) -> None:
    """The key has the truth of each class, and what the scenario's methods find in it."""
    names = [f"class-{k + 1:0{len(str(copies))}}.csv" for k in range(copies)]
    classes = zip(names, table.groupby("replicate"), strict=True)
    files = {
        f"classes/{name}": to_csv(rows.drop(columns="replicate")) for name, (_, rows) in classes
    }
    key = Piece.of(run_chunk(cell, range(copies)), cell.task.columns).rows.to_pandas()
    key.insert(0, "file", [names[replicate] for replicate in key.pop("replicate")])
    write_new(folder, files | {"key.csv": to_csv(key.drop(columns="cell").astype({"error": str}))})
