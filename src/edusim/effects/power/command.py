"""How many students, sections or experiments it takes, or how large an effect."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import pandas as pd
from pydantic import Field

from edusim.commands import options as o
from edusim.commands.paged import PagedResult
from edusim.commands.progress import progress_bar
from edusim.core import limits
from edusim.core.disk import require_empty
from edusim.core.errors import InputError
from edusim.core.options import Flag, Out, command
from edusim.effects.power.planner import Planner
from edusim.study.plan import make_plan
from edusim.study.remote import connected
from edusim.study.repeatable import require_repeatable
from edusim.study.runner import count_workers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST, _REPLICATIONS = 100, 8000


@dataclass(repr=False)
class Power(PagedResult):
    """Each method's value and 95% interval in `table`, and every run of the search in `curve`."""

    table: pd.DataFrame
    curve: pd.DataFrame
    notes: list[str]
    key: str
    target: float

    def plot(self) -> "Figure":
        from edusim.effects.power.plot import plot_power

        return plot_power(self.curve, self.table, self.key, self.target)

    def files(self) -> dict[str, str]:
        from edusim.reports.page import Picture, answer_page
        from edusim.reports.text import to_csv

        title = f"The value of {self.key} that gives a power of {self.target:g}"
        figures = [
            Picture(
                "Power curve",
                self.plot(),
                "Every run of the search, with 95% Monte Carlo intervals.",
            )
        ]
        page = answer_page(title, self.notes, {"With 95% intervals": self.table}, figures)
        return page | {"curve.csv": to_csv(self.curve)}


class PowerOptions(o.Workers, o.FromScenario):
    solve: Annotated[str, Flag("KEY")] = Field(
        description="The number of the world to solve for, such as students."
    )
    target: Annotated[float, Flag("P")] = Field(0.8, description="The power to reach.")
    replications: Annotated[int, Flag("N", "reps")] = Field(
        _REPLICATIONS, description="Replicates that confirm each answer. The search takes as many."
    )
    methods: o.Methods = Field({})
    out: Out = None


@command
def power(options: PowerOptions) -> Power:
    """Find the value of one of the world's parameters at which each method reaches a power.

    A method gets no value where its test is not valid, or the target cannot be reached.
    """
    solve, target, replications, out = (
        options.solve,
        options.target,
        options.replications,
        options.out,
    )
    scheduler, send_data, jobs = options.scheduler, options.send_data, options.jobs
    given, context = options.opened(options.methods)
    given, notes = o.first_cell(given.changed(replications=replications), solve)
    if not given.alpha < target < 1:
        raise InputError(f"the target must lie between alpha and 1, not {target}.")
    if replications < _FEWEST:
        raise InputError(f"a search needs at least {_FEWEST} replicates, not {replications}.")
    limits.require_within(replications, limits.RESULT_ROWS // 10, "replicates")
    o.require_methods(given)
    if out is not None:
        require_empty(out)
    key, plan = solve.removeprefix("world."), make_plan(given, context)
    with connected(plan, scheduler, send_data), progress_bar(plan.cells) as update:
        require_repeatable(plan.cells, count_workers(jobs))
        update(total=round(1.7 * replications * len(given.methods)))
        planner = Planner(
            given,
            context,
            key,
            target,
            plan.scenario.replications,
            count_workers(jobs),
            lambda piece: update(advance=len(piece.replicates)),
        )
        solutions = list(planner.solutions())
    table = pd.DataFrame(
        [(each.title, *each.answer) for each in solutions],
        columns=["method", "value", "low", "high"],
    )
    runs = [
        (each.title, p.value, p.power, p.mcse, p.replications - p.failed, p.failed)
        for each in solutions
        for p in sorted(each.points)
    ]
    curve = pd.DataFrame(runs, columns=["method", "value", "power", "mcse", "used", "failed"])
    result = Power(
        table, curve, [*notes, *(f"{each.title}: {each.note}" for each in solutions)], key, target
    )
    if out is not None:
        result.save(out)
    return result
