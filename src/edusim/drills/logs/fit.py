"""Fit learners and items to an answer log."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import tomli_w
from pydantic import Field

from edusim.commands.paged import PagedResult
from edusim.commands.printed import Printed
from edusim.core import limits
from edusim.core.errors import InputError
from edusim.core.options import Out, command
from edusim.core.threads import single_threaded
from edusim.drills.items import MOST_ITEMS
from edusim.drills.logs.fitting import Fits, fit_log
from edusim.drills.logs.reading import Log, read_log
from edusim.tables.options import FileOptions, MainFile, MaybeName, Name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TERMS = {
    "tutor-web": ["rankdiff", "numseen", "numseen²", "numseen³", "natt", "natt²"],
    "counts": [
        *(
            f"ln(1 + {mark} on the {unit})"
            for unit in ("item", "skill")
            for mark in ("right", "wrong")
        ),
        *("ln(1 + times seen)", "ln(1 + attempts)"),
    ],
    "drill": ["tries at the skill", "ln(1 + times seen)"],
}


@dataclass(repr=False)
class LogFit(PagedResult):
    """The models' held-out `table`, their `coefficients`, the `items`, and a `scenario` to run."""

    table: pd.DataFrame
    coefficients: pd.DataFrame
    items: pd.DataFrame
    scenario: dict[str, Any]
    notes: list[str]
    fits: Fits

    def printed(self) -> Printed:
        """What the command line shows."""
        advice = f"Try policies on it: edusim run {Path(self.folder or '', 'scenario.toml')}"
        return Printed(self.table, [*self.notes, advice])

    def plot(self) -> "Figure":
        """Observed against simulated learning curves."""
        from edusim.drills.plots import plot_fit

        return plot_fit(self.fits.opportunity, self.fits.simulated)

    def files(self) -> dict[str, str]:
        from edusim.reports.page import Picture, answer_page

        caption = (
            "Fresh learners meet the log's own items. Where real learners stopped at mastery, the "
            "observed curve lies below the true one."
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


class FitOptions(FileOptions):
    positional = ("file",)

    file: MainFile
    learner: Name = Field("learner", description="Column of who answered.")
    item: Name = Field("item", description="Column of the item.")
    correct: Name = Field("correct", description="Column of 1 or 0; empty if only studied.")
    skill: MaybeName = Field(None, description="Column of the item's skill. Default: skill.")
    order: MaybeName = Field(
        None, description="Column of numbers or dates that order the answers. Default: order."
    )
    out: Out = None


@command
def fit(options: FitOptions) -> LogFit:
    """Compare models of a file or DataFrame with one row an answer, and write a drill like it.

    `skill` and `order` default to the columns of those names, if there are any. DataShop's
    exports by student-step and by transaction need no names.
    """
    from sklearn.metrics import log_loss, roc_auc_score

    log = read_log(
        options.file,
        options.learner,
        options.item,
        options.correct,
        options.skill,
        options.order,
        options,
    )
    limits.require_within(len(log.item_names), MOST_ITEMS, "items")
    if len(set(log.correct[(log.learner % 5 == 0) & ~np.isnan(log.correct)])) < 2:
        raise InputError("the held-out fifth of the learners needs both right and wrong answers.")
    with single_threaded():
        fits = fit_log(log)
    scores = [
        (name, roc_auc_score(fits.outcomes, each), log_loss(fits.outcomes, each))
        for name, each in fits.held_out.items()
    ]
    terms = [
        (name, *pair)
        for name, own in _TERMS.items()
        for pair in zip(own, fits.models[name].slopes, strict=True)
    ]
    drill = fits.models["drill"]
    items = pd.DataFrame({"item": log.item_names, "b": drill.difficulty[:-1] - drill.intercept})
    notes = [*log.notes, "Every fifth learner was held out, and predicted one answer ahead."]
    if fits.stops_at_mastery:
        how = (
            "fitted to the first five tries at each skill"
            if log.skill.any()
            else "fitted by marginal likelihood"
        )
        notes.append(
            f"Learners seem to stop at mastery. The scenario's rate allows for that: it is {how}."
        )
    result = LogFit(
        pd.DataFrame(scores, columns=["model", "auc", "log_loss"]),
        pd.DataFrame(terms, columns=["model", "term", "coefficient"]),
        items,
        _scenario(log, fits, items["b"]),
        notes,
        fits,
    )
    if options.out:
        result.save(options.out)
    return result


def _scenario(log: Log, fits: Fits, difficulty: pd.Series) -> dict[str, Any]:
    drill, learners = fits.models["drill"], log.learner.max() + 1
    # The drill has one skill, and each of the log's questions practised only one of its many.
    skills = np.unique(log.learner * (log.skill.max() + 1) + log.skill).size / learners
    rate, memory = (round(float(each), 4) for each in drill.slopes / [skills, 1])
    return {
        "title": "Which policy suits the items and learners of this log?",
        "replications": 50,
        "world": {
            "kind": "drill",
            "learners": int(min(learners, 500)),
            "ability_sd": round(float(np.clip(drill.ability_sd, 0.01, 5)), 3),
            "rate": min(rate, 2.0),
            "stop": {"after": int(min(np.median(np.bincount(log.learner)), 200))},
            "items": {"b": difficulty.round(3).tolist()},
        },
        # The log shows how much is learned, but not which difficulty teaches best.
        "vary": {
            "learning": [
                {"kind": kind, "memory": memory} for kind in ("flat", "challenge", "success")
            ]
        },
        "methods": {name: {} for name in ("uniform", "tutor-web", "target", "hedge")},
    }
