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
from edusim.drills.logs.curves import curves_of, distance, replay_distance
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
    """The share right by try at a skill: held out, and in a run of the scenario."""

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
            "Held-out answers, and a run of the written scenario under uniform allocation and flat "
            "learning, each ± two standard errors. Where real learners stopped at mastery, only "
            "the weak reach later tries, so the observed curve lies below the true one."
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
    ] = Field((), description="Models to compare: rasch, tutor-web, counts or bkt. Default: all.")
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
        update(total=len(names) + 3)  # also reading, the drill's own model, and its run
        log = read_log(options)
        limits.require_within(len(log.item_names), MOST_ITEMS, "items")
        update(advance=1)
        fits = fit_log(log, names, lambda: update(advance=1))
        scenario = scenario_like(log, fits.learners)
        curves = curves_of(log, fits.testing, scenario)
        held_out = np.isin(log.learner, log.learner[fits.testing])
        chances = replayed(log, held_out, fits.learners.model, scenario["world"])
    drill = fits.models["drill"]
    result = LogFit(
        table=_held_out_scores(fits),
        coefficients=_coefficients(fits),
        items=pd.DataFrame({"item": log.item_names, "b": drill.item_difficulties}),
        scenario=scenario,
        notes=[*_notes(log, fits), distance(curves), replay_distance(log, chances)],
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
        how = (
            "to the first five tries at each skill" if log.has_skills else "by marginal likelihood"
        )
        notes.append(
            "Learners seem to stop at mastery. The scenario's rate allows for that: it is "
            f"fitted {how}."
        )
    return notes
