"""How many students, sections or experiments it takes, or how large an effect."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import pandas as pd
from pydantic import Field

from edusim.commands import options as o
from edusim.commands.paged import PagedResult
from edusim.commands.progress import progress_bar
from edusim.core import limits
from edusim.core.errors import InputError
from edusim.core.options import Flag, Out, command
from edusim.effects.power.planner import NULL_SHARE, PowerQuestion, Solution
from edusim.effects.power.search import USUAL_COST
from edusim.study.evaluation import Workshop
from edusim.study.plan import make_plan
from edusim.study.running.remote import connected
from edusim.study.running.repeatable import require_repeatable
from edusim.study.running.runner import count_workers
from edusim.study.scenario import Scenario

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST_REPLICATIONS = 100
_USUAL_REPLICATIONS = 8000


@dataclass(repr=False, kw_only=True)
class Power(PagedResult):
    """Each method's value and 95% interval in `table`, and every run of the search in `curve`."""

    table: pd.DataFrame
    curve: pd.DataFrame
    notes: list[str]
    key: str
    target: float

    def plot(self) -> "Figure":
        """The power curve of each method."""
        from edusim.effects.power.plot import plot_power

        return plot_power(self.curve, self.table, self.key, self.target)

    def files(self) -> dict[str, str]:
        """The page, its figure, and the curve as a table."""
        from edusim.reports.page import Picture, answer_page
        from edusim.reports.text import to_csv

        title = f"The value of {self.key} that gives a power of {self.target:g}"
        caption = "Every run of the search, with 95% Monte Carlo intervals."
        figures = [Picture("Power curve", self.plot(), caption)]
        page = answer_page(title, self.notes, {"With 95% intervals": self.table}, figures)
        return page | {"curve.csv": to_csv(self.curve)}


class PowerOptions(o.Workers, o.FromScenario):
    """The options of `power`."""

    solve: Annotated[str, Flag("KEY")] = Field(
        description="The number of the world to solve for, such as students."
    )
    target: Annotated[float, Flag("P")] = Field(0.8, description="The power to reach.")
    replications: Annotated[int, Flag("N", "reps")] = Field(
        _USUAL_REPLICATIONS,
        description="Replicates that confirm each answer. The search takes as many.",
    )
    methods: o.Methods = Field({})
    out: Out = None


@command
def power(options: PowerOptions) -> Power:
    """Find the value of one of the world's parameters at which each method reaches a power.

    A method gets no value where its test is not valid, or the target cannot be reached.
    """
    scenario, context = options.opened(options.methods)
    scenario = scenario.changed(replications=options.replications)
    scenario, notes = o.first_cell(scenario, quiet=options.solve)
    _require_answerable(scenario, options)
    key = options.solve.removeprefix("world.")
    plan = make_plan(scenario, context)
    budget = plan.scenario.replications
    with connected(plan, options.scheduler, options.send_data), progress_bar(plan.cells) as update:
        workers = count_workers(options.jobs)
        require_repeatable(plan.cells, workers)
        update(total=round((USUAL_COST + NULL_SHARE) * budget * len(scenario.methods)))
        workshop = Workshop(
            context=context,
            workers=workers,
            on_piece=lambda piece: update(advance=len(piece.replicates)),
        )
        question = PowerQuestion(
            scenario=scenario, key=key, target=options.target, budget=budget, workshop=workshop
        )
        solutions = list(question.solutions())
    notes = [*notes, *question.new_notes(solutions)]
    result = Power(
        table=pd.DataFrame({"method": each.title, **each.answer._asdict()} for each in solutions),
        curve=_curve(solutions),
        notes=[*notes, *(f"{each.title}: {each.note}" for each in solutions)],
        key=key,
        target=options.target,
    )
    if options.out is not None:
        result.save(options.out)
    return result


def _require_answerable(scenario: Scenario, options: PowerOptions) -> None:
    if not scenario.alpha < options.target < 1:
        raise InputError(f"the target must lie between alpha and 1, not {options.target}.")
    if options.replications < _FEWEST_REPLICATIONS:
        raise InputError(
            f"a search needs at least {_FEWEST_REPLICATIONS} replicates, "
            f"not {options.replications}."
        )
    limits.require_within(options.replications, limits.RESULT_ROWS // 10, "replicates")
    o.require_methods(scenario)


def _curve(solutions: list[Solution]) -> pd.DataFrame:
    """Every run of every search, in the order of their values."""
    runs = [
        {
            "method": solution.title,
            "value": point.value,
            "power": point.power,
            "mcse": point.mcse,
            "used": point.replications - point.failed,
            "failed": point.failed,
        }
        for solution in solutions
        for point in sorted(solution.points, key=lambda each: each.value)
    ]
    return pd.DataFrame(runs, columns=["method", "value", "power", "mcse", "used", "failed"])
