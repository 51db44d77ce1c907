"""Forecast a real class's scores from past classes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from edusim.commands.paged import PagedResult
from edusim.core.catalog import Catalog
from edusim.core.components import Spec
from edusim.core.errors import InputError, describe
from edusim.core.options import Alpha, Flag, Out, Plugins, Seed, command
from edusim.core.sources import Source
from edusim.core.specs import Context, as_table, build
from edusim.core.threads import single_threaded
from edusim.forecasts.classifiers import CUTS, MESSAGES, TwoStage
from edusim.forecasts.forecaster import Forecaster
from edusim.forecasts.reader import Classes, read_classes
from edusim.tables.options import MarksOptions, MaybeName, Name, Names

_IN_THE_HEAT_MAP = 15


@dataclass(repr=False)
class Forecast(PagedResult):
    """A `table` with a row for each current student, and its `accuracy` on held-out past ones."""

    table: pd.DataFrame
    accuracy: pd.DataFrame
    notes: list[str]
    forecaster: Forecaster
    outcome: str

    def files(self) -> dict[str, str]:
        from edusim.reports.heat_map import plot_correlations
        from edusim.reports.page import Picture, answer_page

        classes, indices = self.forecaster.classes, self.forecaster.indices()
        shown = indices.index[:_IN_THE_HEAT_MAP]
        columns = np.column_stack([classes.scores, classes.past[:, shown]])
        heat = plot_correlations(
            pd.DataFrame(columns, columns=[self.outcome, *indices["feature"][shown]])
        )
        with single_threaded():
            ablation = self.forecaster.ablation()
        tables = {
            "On held-out past students": self.accuracy,
            "What is lost without a column": ablation,
            "Each feature alone": indices.head(40),
        }
        figures = [
            Picture("Correlations", heat, "Among past students, for the strongest features.")
        ]
        return answer_page(f"Forecasts of {self.outcome}", self.notes, tables, figures)


class ForecastOptions(MarksOptions):
    positional = ("past", "current")

    past: Annotated[Source, Flag("PAST", is_argument=True)] = Field(
        description="A table of past students, with their outcome."
    )
    current: Annotated[Source, Flag("CURRENT", is_argument=True)] = Field(
        description="A table of the students to forecast."
    )
    outcome: Name = Field(description="Column of the final score.")
    feature: Names = Field(
        (), description="Columns to use. Default: all that both have, but for identifiers."
    )
    ignore: Names = Field((), description="Columns not to use.")
    method: Annotated[Spec, Flag("NAME")] = Field("ridge", description="A predictor.")
    pass_above: Annotated[float | None, Flag("X")] = Field(
        None, description="The highest failing score. Default, out of 100: 64."
    )
    fair_above: Annotated[float | None, Flag("X")] = Field(
        None, description='Forecasts above it are "Fair". Default, out of 100: 74.'
    )
    good_above: Annotated[float | None, Flag("X")] = Field(
        None, description='Forecasts above it are "Good". Default, out of 100: 84.'
    )
    id: MaybeName = Field(None, description="Column that identifies students, to show.")
    alpha: Alpha = 0.1
    seed: Seed = 0
    out: Out = None
    plugins: Plugins = ()


@command
def forecast(options: ForecastOptions) -> Forecast:
    """A forecast for each current student, in the file's order, from past students."""
    method, alpha, outcome, out = options.method, options.alpha, options.outcome, options.out
    pass_above, fair_above, good_above = options.pass_above, options.fair_above, options.good_above
    seed = options.seed or 0
    predictor = build("predictor", method, Context(Catalog(options.plugins)), "method")
    classes = read_classes(
        options.past, options.current, outcome, options.feature, options.ignore, options.id, options
    )
    cuts = _cuts(classes, pass_above, fair_above, good_above)
    if cuts and isinstance(predictor, TwoStage) and "cuts" not in as_table(method):
        predictor = predictor.model_copy(update={"cuts": cuts})
    forecaster = Forecaster(classes, predictor, seed)
    try:
        with single_threaded():
            table, accuracy = (
                forecaster.forecasts(alpha, cuts[0] if cuts else 0),
                forecaster.accuracy(),
            )
    except Exception as error:
        raise InputError(f"the predictor failed: {describe(error)}") from error

    if cuts:
        table["message"] = np.array(MESSAGES)[np.searchsorted(cuts, table["forecast"])]
        scale = "Above {:.3g} passes, above {:.3g} is Fair, and above {:.3g} Good.".format(*cuts)
    else:
        table = table.assign(fail_chance=np.nan, message="")
        scale = "Scores may not be out of 100. For chances and messages, give --pass-above."
    if (unknown := np.isnan(classes.current).all(axis=1)).any():
        table.loc[unknown] = np.nan, np.nan, np.nan, np.nan, ""
        scale += f" Students with no mark at all get no forecast: {unknown.sum()}."
    for name, values in classes.labels.items():
        table.insert(0, name, values)
    scores = "; ".join(f"{name} {fit:.2f} ({rmse:.3g})" for name, fit, rmse in accuracy.to_numpy())
    notes = [
        *classes.notes,
        scale,
        f"Intervals are at {100 - 100 * alpha:g}%, if this class is like the past.",
    ]
    result = Forecast(
        table, accuracy, [*notes, f"Held-out R² (and RMSE): {scores}."], forecaster, outcome
    )
    if out is not None:
        result.save(out)
    return result


def _is_out_of_100(classes: Classes) -> bool:
    """The file says so, or else its best score is "Good" and leaves room only for a bonus."""
    if classes.full_marks is not None:
        return classes.full_marks == 100
    return CUTS[-1] < classes.scores.max() <= 110


def _cuts(classes: Classes, *given: float | None) -> tuple[float, ...]:
    scores = classes.scores
    if given[0] is None and not _is_out_of_100(classes):
        if given[1] is not None or given[2] is not None:
            raise InputError("these scores may not be out of 100, so --pass-above is needed too.")
        return ()
    low, top = (CUTS[0], 100) if given[0] is None else (given[0], max(scores.max(), given[0]))
    usual = [low + (top - low) * (cut - CUTS[0]) / (100 - CUTS[0]) for cut in CUTS]
    cuts = tuple(
        float(default if own is None else own) for own, default in zip(given, usual, strict=True)
    )
    if not cuts[0] <= cuts[1] <= cuts[2]:
        raise InputError(
            "the cut-offs must rise from pass to fair to good, not {:g}, {:g}, {:g}.".format(*cuts)
        )
    return cuts
