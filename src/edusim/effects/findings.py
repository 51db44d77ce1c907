"""What a study of estimators shows, in sentences."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from edusim.core.arrays import Flags
from edusim.core.mcse import ROUNDING
from edusim.core.phrases import decimals, percent
from edusim.core.wording import Note
from edusim.reports.evidence import Evidence
from edusim.reports.figures import Figure, Figures, named
from edusim.reports.on_ideals import Claim, graded
from edusim.study.record import RunRecord
from edusim.study.verdicts import topics_of

if TYPE_CHECKING:
    from edusim.reports.page import Picture

_RIVAL_TRUTHS = Note(
    "The methods aim at different truths, so a difference in bias or RMSE need not be one of "
    "merit. See the measure `truth`; a top-level `target` gives all one.",
    "rival truths",
)
_WARNING = "bias or faulty intervals make this misleading for {}"
_ANSWER = ["cell", "method", "estimand"]


def findings(evidence: Evidence) -> list[str]:
    """The sentences that the numbers support."""
    run = evidence.run
    truths = evidence.of("truth").set_index(_ANSWER)["value"]

    def finds(row: Figure) -> str:
        truth = truths[row.cell, row.method, row.estimand]
        found = evidence.figure(row, truth + row.value)
        return f"it finds {found} where the truth is {truth:z.{max(3, decimals(row.mcse))}f}"

    claims = {
        "bias": Claim("recover", "the true effect", finds),
        "coverage": Claim(
            "give",
            f"trustworthy {percent(1 - run.scenario.alpha)} intervals",
            lambda row: f"they hold the truth in {evidence.figure(row)} of studies",
            side=-1,
        ),
        "power": Claim(
            "keep",
            f"false alarms to {percent(run.scenario.alpha)}",
            lambda row: (
                f"it finds an effect that is not there in {evidence.figure(row)} of studies"
            ),
            scope="with no effect",
        ),
    }
    faulty = _distorting_power(evidence)
    found = evidence.in_general([*run.headline, "bias", "coverage"], claims)
    for place, sentence in enumerate(found):
        cited = [method for method in faulty if f"`{method}`" in sentence]
        if cited and re.search(rf"\b{re.escape(run.heading('power'))}\b", sentence):
            found[place] = f"{sentence[:-1]}; {_WARNING.format(named(cited))}."
    return found


def _distorting_power(figures: Figures) -> list[str]:
    """The methods whose bias or narrow intervals can pass for power, where there is an effect."""
    tests = graded(figures.judged)
    is_cautious = (tests["measure"] == "coverage") & (tests["gap"] > 0)
    has_no_effect = _shares_answers(tests, figures.tests_of("power"))
    return list(tests.loc[tests["is_off"] & ~is_cautious & ~has_no_effect, "method"].unique())


def first_picture(run: RunRecord, cells: list[int]) -> "Picture | None":
    """Estimates show bias best, and a plot of power must not let a biased method look best."""
    from edusim.reports.study_report import measure_picture  # Matplotlib is slow to load

    if run.headline[0] == "bias":
        return _estimates_picture(run, cells)
    if run.headline[0] != "power" or not (faulty := _distorting_power(Figures(run))):
        return None
    labels = {method: f"{run.scenario.label(method)} (misleading)" for method in faulty}
    marked = replace(run, scenario=run.scenario.changed(labels=run.scenario.labels | labels))
    return measure_picture(marked, cells, "power")


def _estimates_picture(run: RunRecord, cells: list[int]) -> "Picture":
    """Each method's mean estimate, against a line at the truth."""
    from edusim.reports.measure_plots import plot_measures
    from edusim.reports.page import Picture

    rows = run.measured.loc[cells]
    truths = rows.loc[rows["measure"] == "truth", "value"].to_numpy()
    biases = rows[rows["measure"] == "bias"]
    estimates = biases.assign(value=biases["value"] + truths, truth=truths)
    measure = replace(run.task.measure("bias"), label="mean estimate", ideal=None)
    caption = "What each method finds on average. The dashed line is the truth."
    return Picture("Estimates", plot_measures(run, [measure], estimates), caption)


def held_to_ideal(rows: pd.DataFrame) -> pd.DataFrame:
    """Power has an ideal only with no effect, and even sound methods exaggerate a small one."""
    truths = rows[rows["measure"] == "truth"]
    is_null = (truths["value"].abs() < ROUNDING) & ~(truths["mcse"] > ROUNDING)
    is_power = rows["measure"] == "power"
    applies = np.where(is_power, _shares_answers(rows, truths[is_null]), True)
    rows = rows.assign(better=rows["better"].mask(is_power, "lower"))
    return rows[applies & (rows["measure"] != "exaggeration")]


def _shares_answers(rows: pd.DataFrame, others: pd.DataFrame) -> Flags:
    """Which rows are of the same cell, method and estimand as one of the others."""
    return rows.set_index(_ANSWER).index.isin(others.set_index(_ANSWER).index)


def notes(run: RunRecord) -> list[str]:
    """What would mislead a reader who compares the methods."""
    return [_RIVAL_TRUTHS] if _truths_differ(run) else []


def _truths_differ(run: RunRecord) -> bool:
    truths = run.measured.query("measure == 'truth' and failed == 0")
    for _, own in truths[topics_of(run, truths) == run.task.sole_topic].groupby(level=0):
        if np.ptp(own["value"]) > max(6 * own["mcse"].max(), 0.05 * own["value"].abs().max()):
            return True
    return False
