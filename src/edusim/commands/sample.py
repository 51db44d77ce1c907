"""The data that a world draws, to look at or to hand out."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import Field

from edusim.commands import options as o
from edusim.core import limits
from edusim.core.disk import write_new
from edusim.core.errors import InputError, describe
from edusim.core.options import Flag, command
from edusim.core.streams import world_stream
from edusim.core.wording import option
from edusim.reports.text import to_csv
from edusim.study.plan import Cell, make_cells
from edusim.study.running.ledger import run_here
from edusim.study.running.plug_ins import WORLD, plug_in_call, world_title


class SampleOptions(o.FromScenario):
    copies: Annotated[int, Flag("N")] = Field(1, ge=1, description="How many data sets to draw.")
    reveal: Annotated[bool, Flag()] = Field(
        False, description="Add the truth, in columns whose names start with true_."
    )
    out: Annotated[Path | None, Flag("DIR")] = Field(
        None, description="A new folder for homework: a file for each copy, and a key."
    )


@command
def sample(options: SampleOptions) -> pd.DataFrame:
    """Data drawn from a scenario's first cell, or from the one that settings choose.

    Copy k is the data of replicate k.
    """
    scenario, context = options.opened({})
    scenario, notes = o.first_cell(scenario)
    if not options.out:
        scenario = scenario.changed(methods={})
    elif options.reveal or not scenario.methods:
        raise InputError(
            f"{option('out')} keeps the truth in a key: it needs methods, and no "
            f"{option('reveal')}."
        )
    (cell,) = make_cells(scenario, context)
    copies = []
    for copy in range(options.copies):
        copies.append(_drawn(cell, copy, options.reveal))
        limits.require_within(options.copies * len(copies[0]), limits.STUDENTS, "sampled rows")
    table = pd.concat(copies, ignore_index=True)
    table.attrs["notes"] = notes
    if out := options.out:
        write_new(out, _homework(cell, copies))
        notes.append(f"Hand out the files in {out / 'classes'}. Keep {out / 'key.csv'}.")
        # The data went into files, so the command line shows only their sizes.
        table.attrs["shown"] = [{"class": k, "rows": len(rows)} for k, rows in enumerate(copies, 1)]
    return table


def _drawn(cell: Cell, copy: int, reveal: bool) -> pd.DataFrame:
    try:
        with plug_in_call(world_title(cell.world), cell.seed, copy, WORLD):
            draw = cell.task.draw(cell.world, world_stream(cell.seed, copy))
    except (Exception, SystemExit) as error:
        raise InputError(f"the world failed on copy {copy}: {describe(error)}") from error
    columns = {
        title: column.astype(int) if column.dtype == bool else column
        for title, column in cell.task.sample(draw, reveal).items()
    }
    return pd.DataFrame({"replicate": copy, **columns})


def _homework(cell: Cell, copies: list[pd.DataFrame]) -> dict[str, str]:
    """A file for each class, and a key with its truth and what the scenario's methods find."""
    digits = len(str(len(copies)))
    names = [f"class-{number:0{digits}}.csv" for number in range(1, len(copies) + 1)]
    files = {
        f"classes/{name}": to_csv(rows.drop(columns="replicate"))
        for name, rows in zip(names, copies, strict=True)
    }
    key = run_here(cell, range(len(copies))).rows.to_pandas()
    key.insert(0, "file", [names[replicate] for replicate in key.pop("replicate")])
    return files | {"key.csv": to_csv(key.drop(columns="cell").astype({"error": str}))}
