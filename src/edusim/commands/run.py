"""Run a study, or carry one on."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from edusim.commands import options as o
from edusim.commands.progress import Update, progress_bar
from edusim.commands.results import Results, load
from edusim.core import limits
from edusim.core.catalog import Catalog
from edusim.core.disk import claimed, locked
from edusim.core.errors import InputError
from edusim.core.options import Flag, Out, command
from edusim.core.specs import Context
from edusim.core.wording import Note, command_on
from edusim.study.dumping import require_unchanged
from edusim.study.folders.folder import Folder
from edusim.study.folders.manifest import Manifest, exhibits
from edusim.study.folders.reuse import Stock, gives_same_numbers
from edusim.study.plan import Plan, make_plan
from edusim.study.running.extras import require_extras
from edusim.study.running.ledger import Ledger, Piece
from edusim.study.running.remote import connected
from edusim.study.running.repeatable import require_repeatable
from edusim.study.running.runner import count_workers, run_missing

_USUAL_CAP = 100_000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `results` holds the replicates that had finished."""

    def __init__(self, results: Results) -> None:
        where = "it is in this exception's `results` (sys.last_value.results)"
        if results.folder:
            where = f"finish it with: {command_on('resume', results.folder)}"
        super().__init__(f"Stopped. Finished work is kept; {where}")
        self.results = results


class RunOptions(o.Workers, o.FromScenario):
    replications: o.Replications = None
    precision: Annotated[dict[str, float] | None, Flag("MEASURE=MCSE", repeats=True)] = Field(
        None, description="Stop each cell at these Monte Carlo errors. Replicates are then a cap."
    )
    methods: o.Methods = Field({})
    measures: o.Measures = ()
    reuse: Annotated[Path | None, Flag("FOLDER")] = Field(
        None, description="Take every row that still holds from this result folder."
    )
    out: Out = None


@command
def run(options: RunOptions) -> Results:
    """Run a study. Methods that you name are added to the scenario's own."""
    scenario, context = options.opened(options.methods)
    o.require_methods(scenario)
    replications = options.replications
    if options.precision and replications is None:
        rows_of_a_replicate = len(scenario.grid()) * len(scenario.methods)
        replications = min(_USUAL_CAP, limits.RESULT_ROWS // rows_of_a_replicate)
    scenario = scenario.changed(replications=replications, precision=options.precision)
    plan = make_plan(scenario, context, o.offered(options.measures, context.catalog))
    earlier = _earlier_run(options.reuse, options.out) if options.reuse else None
    with connected(plan, options.scheduler, options.send_data), progress_bar(plan.cells) as update:
        workers = count_workers(options.jobs)
        require_repeatable(plan.cells, workers)
        results = Results(
            scenario=plan.scenario,
            manifest=Manifest.of(plan, exhibits(plan)),
            task=plan.task,
            ledger=Ledger(),
            folder=options.out,
        )
        results.ledger.extras |= require_extras(plan.cells, set())
        stock = Stock(plan, earlier.manifest, earlier.ledger) if earlier else None
        with claimed(options.out) if options.out else nullcontext():
            if options.out:
                Folder(options.out).begin(results.scenario, results.manifest)
            _complete(plan, results, workers, update, stock)
    if stock:
        text = f"Reused from {options.reuse}: {stock.account(results.ledger)}."
        results.reuse_notes.append(Note(text, "reused", replicates=stock.taken))
    return results


def _earlier_run(folder: Path, out: Path | None) -> Results:
    if out and out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} is reused, and stays as it is. Put the new results elsewhere.")
    return load(folder)


class ResumeOptions(o.Workers, o.Amendments):
    positional = ("folder",)

    folder: o.ResultFolder
    replications: o.Replications = None
    methods: o.Methods = Field({})
    measures: o.Measures = ()


@command
def resume(options: ResumeOptions) -> Results:
    """Finish a run, or extend it to more replicates.

    A folder holds no code, so give again what came from plug-ins or as Python objects. Anything
    that differs from the first run is refused.
    """
    folder = Folder(options.folder)
    folder.read_manifest()  # only a result folder gets a lock
    with locked(folder.path):
        saved = load(folder.path)
        plan = _plan_again(saved, options)
        with (
            connected(plan, options.scheduler, options.send_data),
            progress_bar(plan.cells) as update,
        ):
            workers = count_workers(options.jobs)
            _require_same_numbers(plan, saved)
            saved.ledger.extras |= require_extras(plan.cells, saved.ledger.extras)
            folder.write_own_values({}, saved.manifest)
            folder.write_scenario(plan.scenario, saved.manifest)
            results = replace(saved, scenario=plan.scenario, task=plan.task, saved_values={})
            return _complete(plan, results, workers, update)


def _plan_again(saved: Results, options: ResumeOptions) -> Plan:
    scenario = saved.scenario.changed(replications=options.replications)
    context = Context(Catalog(options.plugins), options.folder)
    own = [each.name for each in saved.task.added]
    if new := set(o.offered(options.measures, context.catalog)) - set(own):
        raise InputError(f"the run had no measure {new.pop()}, and resume cannot add one.")
    plan = make_plan(options.amended(scenario, options.methods), context, own)
    require_unchanged(saved.manifest.fingerprint, plan.fingerprint, options.folder)
    ends = [saved.ledger.pieces(cell)[-1].replicates.stop for cell in saved.ledger.cells()]
    if scenario.replications < max(ends, default=0):
        raise InputError(
            f"{options.folder} has reached {max(ends)} replicates; resume cannot take any away."
        )
    return plan


def _require_same_numbers(plan: Plan, saved: Results) -> None:
    if not saved.ledger.size:
        return
    cell = saved.ledger.cells()[-1]
    if not gives_same_numbers(plan.cells[cell], saved.ledger.pieces(cell)[0]):
        raise InputError(
            f"cannot resume {saved.folder}: saved replicates now give other numbers. Code or a "
            "library has changed, or a method draws random numbers from outside its rng."
        )


def _complete(
    plan: Plan, results: Results, workers: int, update: Update, stock: Stock | None = None
) -> Results:
    """Run what is missing, store each piece as it comes, and at last write the report."""
    goals: dict[int, int] = {}

    def wanted(cell: int) -> int:
        goals[cell] = results.goals.wanted(cell)
        if cell == len(plan.cells) - 1:
            total = sum(goals.values())
            update(total=total, completed=total - results.missing)
        return goals[cell]

    def keep(piece: Piece) -> None:
        if results.folder:
            Folder(results.folder).write_piece(piece, results.manifest)
        update(advance=len(piece.replicates))

    def take(piece: Piece) -> None:
        results.ledger.add(piece)
        keep(piece)

    try:
        if stock:
            stock.supply(wanted, workers, take)
        run_missing(plan.cells, wanted, results.ledger, workers, keep)
        if results.folder:
            results.finish(Folder(results.folder))
    except KeyboardInterrupt:
        raise Interrupted(results) from None
    return results
