"""Look inside a study: one replicate again, or the data that a world draws."""

import sys
import traceback
from pathlib import Path
from typing import Any

import pandas as pd

from edusim.commands.homework import write_homework
from edusim.commands.options import (
    Methods,
    Plugins,
    ScenarioSource,
    Settings,
    amended,
    first_cell,
    open_scenario,
)
from edusim.core import limits
from edusim.core.catalog import Catalog
from edusim.core.errors import InputError, describe, printable
from edusim.core.specs import Context
from edusim.core.streams import world_stream
from edusim.study.folder import Folder, require_empty
from edusim.study.ledger import Ledger, Piece
from edusim.study.plan import make_plan
from edusim.study.plug_ins import WORLD, plug_in_call, world_title
from edusim.study.record import RunRecord
from edusim.study.worker import run_chunk


def replay(
    folder: str | Path,
    replicate: int,
    *,
    set: Settings = None,
    methods: Methods = None,
    world: Any = None,
    plugins: Plugins = (),
) -> pd.DataFrame:
    """Run one replicate again in this process, and print the traceback of each failure.

    `set` chooses a cell; without it, every cell is replayed. Changed code is welcome here, since
    nothing is saved.
    """
    saved = Folder(Path(folder))
    manifest = saved.read_manifest()
    scenario = saved.read_scenario(manifest)
    if not 0 <= replicate < scenario.replications:
        raise InputError(f"{folder} has the replicates 0 to {scenario.replications - 1}.")
    plan = make_plan(amended(scenario, world, methods, set), Context(Catalog(plugins), saved.path))
    ledger = Ledger()
    for cell in plan.cells:
        chunk = run_chunk(cell, range(replicate, replicate + 1), on_failure=_print_traceback)
        ledger.add(Piece.of(chunk, cell.task.columns))
    return RunRecord(plan.scenario, manifest, ledger).replicates.drop(columns="cell")


def _print_traceback(who: str, error: BaseException) -> None:
    print(
        printable(f"{who} failed:\n{''.join(traceback.format_exception(error))}"), file=sys.stderr
    )


def sample(
    scenario: ScenarioSource,
    *,
    copies: int = 1,
    reveal: bool = False,
    seed: int | None = None,
    set: Settings = None,
    world: Any = None,
    out: str | Path | None = None,
    plugins: Plugins = (),
) -> pd.DataFrame:
    """Data drawn from a scenario's first cell, or the one that `set` chooses.

    Copy k is the data of replicate k. `reveal` adds the truth, in columns named true_….
    `out` gets a file for each copy in classes/, and an answer key apart from them.
    """
    if copies < 1:
        raise InputError(f"copies must be at least 1, not {copies}.")
    given, context = open_scenario(scenario, plugins)
    given, notes = first_cell(amended(given.changed(seed=seed), world, None, set))
    if out is not None:
        require_empty(Path(out))
        if reveal or not given.methods:
            raise InputError("--out keeps the truth in a key: it needs methods, and no --reveal.")
    (cell,) = make_plan(given.changed(methods=None if out else {}), context).cells
    tables = []
    for copy in range(copies):
        try:
            with plug_in_call(world_title(cell.world), cell.seed, copy, WORLD):
                draw = cell.task.draw(cell.world, world_stream(cell.seed, copy))
        except (Exception, SystemExit) as error:
            raise InputError(f"the world failed on copy {copy}: {describe(error)}") from error
        tables.append(pd.DataFrame({"replicate": copy, **cell.task.sample(draw, reveal)}))
        limits.require_within(copies * len(tables[0]), limits.STUDENTS, "sampled rows")
    table = pd.concat(tables, ignore_index=True)
    table = table.astype(dict.fromkeys(table.select_dtypes("bool"), int))
    if out is not None:
        write_homework(Path(out), cell, table, copies)
        notes.append(f"Hand out the files in {Path(out, 'classes')}. Keep {Path(out, 'key.csv')}.")
    table.attrs["notes"] = notes
    return table
