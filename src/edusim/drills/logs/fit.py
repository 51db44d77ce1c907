"""Fit learners and items to an answer log."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
import tomli_w
from pydantic import BeforeValidator, Field

from edusim.commands.paged import PagedResult
from edusim.commands.printed import Printed
from edusim.commands.progress import progress_bar
from edusim.core import limits
from edusim.core.errors import require_known
from edusim.core.options import Flag, Out, command, one_or_many
from edusim.core.threads import single_threaded
from edusim.core.wording import command_on
from edusim.drills.items.bank import MOST_ITEMS
from edusim.drills.logs.curves import curves_of, distance
from edusim.drills.logs.features import pairs
from edusim.drills.logs.fitting import MODELS, Fits, fit_log
from edusim.drills.logs.reading import Log, LogOptions, read_log
from edusim.drills.logs.replay import replayed
from edusim.drills.logs.scenario import scenario_like

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(repr=False)
class LogFit(PagedResult):
    """The models' held-out `table`, their `coefficients`, the `items`, and a `scenario` to run."""

    table: pd.DataFrame
    coefficients: pd.DataFrame
    items: pd.DataFrame
    scenario: dict[str, Any]
    notes: list[str]
    fits: Fits
    curves: pd.DataFrame
    """The share right by try at a skill: held out, and in the world's replay of those schedules."""

    def printed(self) -> Printed:
        """What the command line shows."""
        advice = (
            f"Try policies on it: {command_on('run', Path(self.folder or '', 'scenario.toml'))}"
        )
        return Printed(self.table, [*self.notes, advice])

    def plot(self) -> "Figure":
        """Observed against simulated learning curves."""
        from edusim.drills.report.plots import plot_fit

        return plot_fit(self.curves)

    def files(self) -> dict[str, str]:
        """The page, its figure and the scenario, by their paths in a folder."""
        from edusim.reports.page import Picture, answer_page

        caption = (
            "Held-out answers ± two standard errors, and fresh learners of the written world on "
            "the same schedules. Where real answers decided what was asked next, or when, even "
            "the true model would miss."
        )
        tables = {
            "On held-out learners": self.table,
            "Coefficients, in log-odds": self.coefficients,
        }
        page = answer_page(
            "Models of the answer log",
            self.notes,
            tables,
            [Picture("Learning curves", self.plot(), caption)],
        )
        return page | {"scenario.toml": tomli_w.dumps(self.scenario)}


class FitOptions(LogOptions):
    """The options of `fit`."""

    positional = ("file",)

    methods: Annotated[
        tuple[str, ...], BeforeValidator(one_or_many), Flag("NAME", "method", repeats=True)
    ] = Field(
        (), description="Models to compare: rasch, tutor-web, counts, bkt or traces. Default: all."
    )
    out: Out = None


@command
def fit(options: FitOptions) -> LogFit:
    """Compare models of a file or DataFrame with one row an answer, and write a drill like it.

    `skill` and `order` default to the columns of those names, if there are any. DataShop's
    exports by student-step and by transaction need no names, and nor does one person's Anki log.
    """
    require_known("model", options.methods, MODELS)
    names = list(dict.fromkeys(options.methods or MODELS))
    with single_threaded(), progress_bar([], "Steps of the fit") as update:
        update(total=len(names) + 2)  # also reading and the replay
        log = read_log(options)
        limits.require_within(len(log.item_names), MOST_ITEMS, "items")
        update(advance=1)
        fits = fit_log(log, names, lambda: update(advance=1))
        held_out = np.isin(log.learner, log.learner[fits.testing])
        model = fits.traces.model
        curves = curves_of(log, replayed(log, held_out, model, fits.traces.learning))
        predicted = np.full(len(log.item), np.nan)
        predicted[fits.testing] = model.one_step_ahead(fits.traces.answers[fits.testing])
    result = LogFit(
        table=_held_out_scores(fits),
        coefficients=_coefficients(fits),
        items=pd.DataFrame({"item": log.item_names, "b": model.item_difficulties}),
        scenario=scenario_like(log, fits.traces),
        notes=[*_notes(log, fits), distance(curves, curves_of(log, predicted))],
        curves=curves,
        fits=fits,
    )
    if options.out:
        result.save(options.out)
    return result


def _held_out_scores(fits: Fits) -> pd.DataFrame:
    from sklearn.metrics import log_loss, roc_auc_score

    return pd.DataFrame(
        {
            "model": name,
            "auc": roc_auc_score(fits.outcomes, chances),
            "log_loss": log_loss(fits.outcomes, chances),
        }
        for name, chances in fits.held_out.items()
    )


def _coefficients(fits: Fits) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": name, "term": term, "coefficient": slope}
        for name, model in fits.models.items()
        for term, slope in zip(model.terms, model.slopes, strict=True)
    )


def _notes(log: Log, fits: Fits) -> list[str]:
    unit = "card" if log.is_one_person else "learner"
    notes = [*log.notes, f"Every fifth {unit} was held out, and predicted one answer ahead."]
    if log.days is None:
        notes.append("The log has no dates and no clock in `seconds`, so nothing is forgotten.")
    if fits.stops_at_mastery:
        notes.append(
            "Learners seem to stop at mastery, so only the weak reach later tries. The fit allows "
            "for that, but a replay of their schedules cannot."
        )
    if pairs(log.item, log.skill).max() == log.skill.max():
        notes.append(
            "No skill has two items, so the log cannot tell skill from memory of an item. "
            "Do not rely on the scenario's transfer."
        )
    if at_bounds := fits.traces.at_bounds():
        notes.append(
            f"These parameters of traces ended at a bound: {', '.join(at_bounds)}. The log does "
            "not pin them down, or the model does not suit it."
        )
    return notes
