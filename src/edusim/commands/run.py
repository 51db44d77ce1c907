"""Run a study, or carry one on."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from edusim.commands.options import (
    Methods,
    Plugins,
    ScenarioSource,
    Settings,
    amended,
    open_scenario,
)
from edusim.commands.progress import progress_bar
from edusim.commands.results import Results, finish, load
from edusim.core import limits
from edusim.core.catalog import Catalog
from edusim.core.errors import InputError
from edusim.core.specs import Context
from edusim.lessons.exhibits import exhibits
from edusim.study.fingerprint import require_unchanged
from edusim.study.folder import Folder, Manifest, claimed, locked, require_empty
from edusim.study.ledger import Ledger, Piece
from edusim.study.plan import Plan, make_plan
from edusim.study.remote import connected
from edusim.study.repeatable import require_repeatable
from edusim.study.runner import count_workers, run_missing
from edusim.study.worker import run_chunk

_USUAL_CAP = 100_000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `results` holds the replicates that had finished."""

    def __init__(self, results: Results) -> None:
        kept = (
            f"finish it with: edusim resume {results.folder}"
            if results.folder
            else "it is in this exception's `results` (sys.last_value.results)"
        )
        super().__init__(f"Stopped. Finished work is kept; {kept}")
        self.results = results


def run(
    scenario: ScenarioSource,
    *,
    replications: int | None = None,
    precision: Mapping[str, float] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    set: Settings = None,
    methods: Methods = None,
    world: Any = None,
    scheduler: str | None = None,
    send_data: bool = False,
    out: str | Path | None = None,
    plugins: Plugins = (),
) -> Results:
    """Run a scenario: a bundled name, a path, or a dict.

    `methods` are added to the scenario's own, `world` replaces its world, and `set` fixes
    parameters. `jobs` defaults to every core. Nothing is written without `out`.

    With `precision`, such as {"coverage": 0.005}, each cell stops at that MCSE, and `replications`
    is the cap. `scheduler` is a Dask address. Students' rows go there only with `send_data`.
    """
    given, context = open_scenario(scenario, plugins)
    given = amended(given.changed(seed=seed, precision=precision), world, methods, set)
    if not given.methods:
        raise InputError("the scenario has no methods. List them under [methods].")
    if precision and replications is None:
        replications = min(
            _USUAL_CAP, limits.RESULT_ROWS // (len(given.grid()) * len(given.methods))
        )
    plan = make_plan(given.changed(replications=replications), context)
    folder = None if out is None else Path(out)
    if folder:
        require_empty(folder)
    with connected(plan, scheduler, send_data), progress_bar(plan.cells) as update:
        workers, first = count_workers(jobs), plan.cells[0]
        require_repeatable(plan.cells, workers)
        notes = list(dict.fromkeys(note for cell in plan.cells for note in cell.world.notes()))
        manifest = Manifest(
            task=first.world.task,
            fingerprint=plan.fingerprint,
            notes=notes,
            exhibits=exhibits(plan),
        )
        with claimed(folder) if folder else nullcontext():
            if folder:
                Folder(folder).begin(plan.scenario, manifest)
            results = Results(plan.scenario, manifest, Ledger(), folder)
            return _complete(plan, results, workers, update)


def resume(
    folder: str | Path,
    *,
    replications: int | None = None,
    jobs: int | None = None,
    set: Settings = None,
    methods: Methods = None,
    world: Any = None,
    scheduler: str | None = None,
    send_data: bool = False,
    plugins: Plugins = (),
) -> Results:
    """Finish a run, or extend it to more replicates.

    A folder holds no code, so give again what came from `plugins` or as Python objects in
    `methods`, `world` or `set`. Anything that differs from the first run is refused.
    """
    path = Path(folder)
    Folder(path).read_manifest()  # only a result folder gets a lock
    with locked(path):
        saved = load(path)
        given = amended(saved.scenario.changed(replications=replications), world, methods, set)
        plan = make_plan(given, Context(Catalog(plugins), path))
        require_unchanged(saved.manifest.fingerprint, plan.fingerprint, path)
        ends = [saved.ledger.pieces(cell)[-1].replicates.stop for cell in saved.ledger.cells()]
        if given.replications < max(ends, default=0):
            raise InputError(
                f"{path} has reached {max(ends)} replicates; resume cannot take any away."
            )
        with connected(plan, scheduler, send_data), progress_bar(plan.cells) as update:
            workers = count_workers(jobs)
            _require_same_numbers(plan, saved)
            Folder(path).write_scenario(plan.scenario, saved.manifest)
            results = Results(plan.scenario, saved.manifest, saved.ledger, path)
            return _complete(plan, results, workers, update)


def _require_same_numbers(plan: Plan, saved: Results) -> None:
    """Redo a saved replicate, to catch what no fingerprint sees: a helper, a global, a library."""
    for cell in saved.ledger.cells()[-1:]:
        piece, columns = saved.ledger.pieces(cell)[0], list(saved.task.columns)
        again = run_chunk(plan.cells[cell], piece.replicates[:10], patience=1).values
        before = piece.rows.slice(0, len(again)).select(columns).to_pandas().to_numpy()
        if before.shape != again.shape or not np.allclose(before, again, 1e-7, 1e-10, True):
            raise InputError(
                f"cannot resume {saved.folder}: saved replicates now give other numbers. Code or a "
                "library has changed, or a method draws random numbers from outside its rng."
            )


def _complete(plan: Plan, results: Results, workers: int, update: Callable[..., None]) -> Results:
    folder = results.folder and Folder(results.folder)
    goals: dict[int, int] = {}

    def wanted(cell: int) -> int:
        goals[cell] = results.goals.wanted(cell)
        if cell == len(plan.cells) - 1:
            update(total=sum(goals.values()), completed=sum(goals.values()) - results.missing)
        return goals[cell]

    def keep(piece: Piece) -> None:
        if folder:
            folder.write_piece(piece, results.manifest)
        update(advance=len(piece.replicates))

    try:
        run_missing(plan.cells, wanted, results.ledger, workers, keep)
        if folder:
            finish(folder, results)
    except KeyboardInterrupt:
        raise Interrupted(results) from None
    return results
