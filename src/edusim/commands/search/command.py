"""The world in which a method breaks, or a method's best setting."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, InstanceOf, PlainValidator

from edusim.commands import options as o
from edusim.commands.paged import PagedResult
from edusim.commands.progress import progress_bar
from edusim.commands.search.halving import (
    FIELDS,
    MOST_FAILED,
    Candidate,
    Halving,
    fails_often,
    require_one_estimand,
    worst,
)
from edusim.commands.search.space import Space, as_space, with_whole_numbers
from edusim.core import limits
from edusim.core.components import Settings, Spec
from edusim.core.errors import InputError, listing
from edusim.core.measure import Measure
from edusim.core.options import Flag, Out, command
from edusim.core.specs import Context
from edusim.core.wording import option
from edusim.study.evaluation import Evaluations, Workshop
from edusim.study.plan import make_plan
from edusim.study.running.remote import connected
from edusim.study.running.repeatable import require_repeatable
from edusim.study.running.runner import count_workers
from edusim.study.scenario import Scenario, path_of, settings_text, shown
from edusim.study.scenario_files import scenario_text
from edusim.study.summary import Performance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USUAL_COST = 5
"""The search and its confirmation together, in units of the confirmation's replicates."""


@dataclass(repr=False, kw_only=True)
class Search(PagedResult):
    """The confirmed winner in `table`, and every candidate in `tried`."""

    table: pd.DataFrame
    tried: pd.DataFrame
    notes: list[str]
    title: str
    settings: Settings
    """The winner's values, as `set` takes them."""
    scenario: Scenario
    """The run that confirmed it."""
    failed: int
    """How many replicates of that run failed."""

    def plot(self) -> "Figure":
        """The measure against each parameter."""
        from edusim.commands.search.plot import plot_search

        return plot_search(self.tried, self.table, list(self.table.columns[: len(self.settings)]))

    def files(self) -> dict[str, str]:
        """The page, its figure, the candidates, and the scenario that was found."""
        from edusim.reports.page import Picture, answer_page
        from edusim.reports.text import to_csv

        caption = (
            "Each grey dot is a candidate, and larger ones had more replicates. The other "
            "parameters differ between dots. The winner is shown on fresh seeds, with its 95% "
            "Monte Carlo interval."
        )
        figures = [Picture("Candidates", self.plot(), caption)]
        page = answer_page(self.title, self.notes, {"On fresh seeds": self.table}, figures)
        found = scenario_text(self.scenario)
        return page | {"tried.csv": to_csv(self.tried), "scenario.toml": found}


class SearchOptions(o.Workers, o.FromScenario):
    """The options of `search`."""

    over: Annotated[
        Space, PlainValidator(as_space), Flag("KEY=LOW:HIGH", repeats=True, is_text=True)
    ] = Field(
        description="A range for a parameter of the world or for methods.LABEL.PARAM, or choices "
        "as KEY=a,b,c. In Python, a dict of (low, high) tuples and of lists."
    )
    method: Annotated[dict[str, Spec], BeforeValidator(o.by_label), Flag("NAME")] = Field(
        {}, description="The method to measure, unless the scenario has only one."
    )
    minimize: Annotated[str | InstanceOf[Measure] | None, Flag("MEASURE")] = Field(
        None, description="The measure to make least. Of several cells, the highest counts."
    )
    maximize: Annotated[str | InstanceOf[Measure] | None, Flag("MEASURE")] = Field(
        None, description="The measure to make greatest. Of several cells, the lowest counts."
    )
    replications: Annotated[int, Flag("N", "reps")] = Field(
        2000,
        ge=2,
        description="Replicates that confirm the winner. The search takes four times as many.",
    )
    out: Out = None


@command
def search(options: SearchOptions) -> Search:
    """Find the parameters, of the world or of a method, at which a measure is least or greatest.

    The winner is measured again on fresh seeds, since the best of many noisy runs flatters.
    """
    scenario, context = options.opened(options.method)
    scenario = _for_one_method(scenario, options)
    measure, sign = _aim(options, context)
    budget = options.replications
    cost = _USUAL_COST * budget * len(scenario.grid())
    limits.require_within(cost, limits.RESULT_ROWS, "replicates")
    space = with_whole_numbers(options.over, scenario, context)
    workshop = Workshop(context=context, on_piece=lambda p: update(advance=len(p.replicates)))
    evaluations = Evaluations(scenario, [measure], workshop)
    halving = Halving(space, evaluations, sign, budget, scenario.seed)
    first = next(each for each in halving.candidates if each.number is not None)
    plan = make_plan(scenario.pinned(first.settings), context, [measure])
    plan = replace(plan, cells=evaluations.cells)
    with connected(plan, options.scheduler, options.send_data), progress_bar(plan.cells) as update:
        evaluations.workshop = workshop = replace(workshop, workers=count_workers(options.jobs))
        require_repeatable(plan.cells, workshop.workers)
        update(total=cost)
        winner = halving.winner()
        fresh_seed = int(np.random.default_rng([scenario.seed, 1]).integers(2**31))
        found = scenario.pinned(winner.settings).changed(seed=fresh_seed)
        update(total=cost, completed=cost - budget * len(found.grid()))
        fresh = Evaluations(found, [measure], workshop)
        cells = require_one_estimand(fresh.measured([fresh.add({})], budget)[0])
    if plan.task.added:
        found = found.changed(measures=tuple(dict.fromkeys([*(found.measures or ()), measure])))
    answer = worst(cells, sign)
    row = {name: getattr(answer, name) for name in ("method", "measure", "value", "mcse")}
    result = Search(
        table=pd.DataFrame([_columns(winner) | row]),
        tried=pd.DataFrame(_tried(each, sign) for each in halving.candidates),
        notes=[
            *_confirmation_notes(found, cells, answer, fresh.first_error(0)),
            *_search_notes(halving.candidates),
        ],
        title=f"The {'least' if sign > 0 else 'greatest'} {measure} found for {answer.method}",
        settings=winner.settings,
        failed=sum(cell.failed for cell in cells),
        scenario=make_plan(found, context, [measure]).scenario,
    )
    if options.out is not None:
        result.save(options.out)
    return result


def _aim(options: SearchOptions, context: Context) -> tuple[str, int]:
    """The measure's name, and the sign that makes it a loss."""
    aims = [each for each in (options.minimize, options.maximize) if each]
    if len(aims) != 1:
        raise InputError(f"give one measure, to {option('minimize')} or to {option('maximize')}.")
    return o.offered(aims, context.catalog)[0], 1 if options.minimize else -1


def _for_one_method(scenario: Scenario, options: SearchOptions) -> Scenario:
    """The scenario without the other methods, and without what is varied of them."""
    o.require_methods(scenario)
    label, *others = options.method or scenario.methods
    if others:
        names = listing([label, *others])
        raise InputError(f"a search takes one method. With {option('method')}, choose: {names}.")

    def matters(key: str) -> bool:
        path = path_of(key, scenario.methods)
        return path[0] == "world" or path[1] == label

    for key in options.over:
        if not matters(key):
            raise InputError(f"{key} is no parameter of {label}, the method that is measured.")
    bare: Settings = {"what_if": None, "precision": None, "lesson": None}
    return scenario.model_copy(update=bare).changed(
        methods={label: scenario.methods[label]},
        vary={key: values for key, values in scenario.vary.items() if matters(key)},
        replications=options.replications,
    )


def _columns(candidate: Candidate) -> Settings:
    """A key that has the name of another column is spelled in full."""
    taken = (*Performance._fields, "problem")
    return {
        f"world.{key}" if key in taken else key: shown(value)
        for key, value in candidate.settings.items()
    }


def _tried(candidate: Candidate, sign: int) -> Settings:
    row = {"value": np.nan, "mcse": np.nan, "used": 0, "failed": 0}
    if candidate.cells:
        cell = worst(candidate.cells, sign)
        failed = sum(each.failed for each in candidate.cells)
        row = {"value": cell.value, "mcse": cell.mcse, "used": cell.used, "failed": failed}
    return _columns(candidate) | row | {"problem": candidate.problem}


def _confirmation_notes(
    found: Scenario, cells: list[Performance], answer: Performance, error: str
) -> list[str]:
    notes = [f"Confirmed on {found.replications:,} fresh replicates, with seed {found.seed}."]
    if len(cells) > 1:
        where = settings_text(found.grid()[cells.index(answer)])
        notes.append(f"The value is that of the worst of {len(cells)} cells: {where}.")
    if failed := sum(cell.failed for cell in cells):
        notes.append(f"In confirming it, {failed:,} replicates failed, such as: {error}")
    if any(map(fails_often, cells)):
        notes.append("That is too many to trust the value. Search again with more replicates.")
    return notes


def _search_notes(candidates: list[Candidate]) -> list[str]:
    cells = [cell for each in candidates for cell in each.cells]
    failed = sum(cell.failed for cell in cells)
    spent = failed + sum(cell.used for cell in cells)
    notes = [
        f"The search tried {len(candidates)} candidates in {len(FIELDS)} rounds, on {spent:,} "
        f"replicates, of which {failed:,} failed. It can miss a narrow optimum."
    ]
    groups = {
        "Skipped as impossible": [each for each in candidates if each.number is None],
        f"Left out, for no value or over {MOST_FAILED:.0%} of failures": [
            each for each in candidates if each.cells and each.problem
        ],
    }
    for what, group in groups.items():
        if group:
            cause = Counter(each.problem for each in group).most_common(1)[0][0]
            notes.append(f"{what}: {len(group)} of the candidates, such as: {cause}")
    return notes
