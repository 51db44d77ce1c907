"""Run one replicate of a saved study again."""

import sys
import traceback
from typing import Annotated

import pandas as pd
from pydantic import Field

from edusim.commands import options as o
from edusim.core.catalog import Catalog
from edusim.core.errors import InputError, printable
from edusim.core.options import Flag, command
from edusim.core.specs import Context
from edusim.study.folders.folder import Folder
from edusim.study.plan import make_plan
from edusim.study.record import RunRecord
from edusim.study.running.ledger import Ledger, run_here


class ReplayOptions(o.Amendments):
    positional = ("folder", "replicate")

    folder: o.ResultFolder
    replicate: Annotated[int, Flag("N")] = Field(description="Its number, counted from 0.")
    methods: o.Methods = Field({})


@command
def replay(options: ReplayOptions) -> pd.DataFrame:
    """Run one replicate again in this process, and print the traceback of each failure.

    Every cell is replayed, unless settings choose one. Changed code is welcome here, since nothing
    is saved.
    """
    folder = Folder(options.folder)
    manifest = folder.read_manifest()
    scenario = folder.read_scenario(manifest)
    if not 0 <= options.replicate < scenario.replications:
        raise InputError(f"{folder.path} has the replicates 0 to {scenario.replications - 1}.")
    rows_only = scenario.model_copy(update={"measures": None, "precision": None})
    context = Context(Catalog(options.plugins), folder.path)
    plan = make_plan(options.amended(rows_only, options.methods), context)
    only = range(options.replicate, options.replicate + 1)
    ledger = Ledger()
    for cell in plan.cells:
        ledger.add(run_here(cell, only, on_failure=_print_traceback))
    record = RunRecord(scenario=plan.scenario, manifest=manifest, task=plan.task, ledger=ledger)
    return record.replicates.drop(columns="cell")


def _print_traceback(who: str, error: BaseException) -> None:
    lines = "".join(traceback.format_exception(error))
    print(printable(f"{who} failed:\n{lines}"), file=sys.stderr)
