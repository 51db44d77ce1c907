"""Forecast a real class's scores from past classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from edusim.commands.paged import PagedResult
from edusim.core.catalog import Catalog
from edusim.core.errors import InputError, describe
from edusim.core.options import command
from edusim.core.phrases import percent
from edusim.core.specs import Context, build
from edusim.core.threads import single_threaded
from edusim.core.wording import option
from edusim.forecasts.bands import CUTS, MESSAGES, PASS_MARK, Cuts, band_of
from edusim.forecasts.forecaster import Forecaster
from edusim.forecasts.options import ForecastOptions
from edusim.forecasts.reader import Classes, read_classes

_FULL_MARKS = 100
_IN_THE_HEAT_MAP = 15
_IN_THE_TABLE = 40


@dataclass(repr=False, kw_only=True)
class Forecast(PagedResult):
    """A `table` with a row for each current student, and its `accuracy` on held-out past ones."""

    table: pd.DataFrame
    accuracy: pd.DataFrame
    notes: list[str]
    forecaster: Forecaster
    outcome: str

    def files(self) -> dict[str, str]:
        """The page and its figure, by their paths in a folder."""
        from edusim.reports.heat_map import plot_correlations  # Matplotlib is slow to load
        from edusim.reports.page import Picture, answer_page

        indices = self.forecaster.indices()
        with single_threaded():
            tables = {
                "On held-out past students": self.accuracy,
                "What is lost without a column": self.forecaster.ablation(),
                "Each feature alone": indices.head(_IN_THE_TABLE),
            }
        classes = self.forecaster.classes
        strongest = indices["feature"].head(_IN_THE_HEAT_MAP)
        values = np.column_stack([classes.scores, classes.past[:, strongest.index]])
        figure = plot_correlations(pd.DataFrame(values, columns=[self.outcome, *strongest]))
        heat_map = Picture(
            "Correlations", figure, "Among past students, for the strongest features."
        )
        return answer_page(f"Forecasts of {self.outcome}", self.notes, tables, [heat_map])


@command
def forecast(options: ForecastOptions) -> Forecast:
    """A forecast for each current student, in the file's order, from past students."""
    predictor = build("predictor", options.method, Context(Catalog(options.plugins)), "method")
    classes = read_classes(options)
    cuts = _course_cuts(classes, options)
    if cuts:
        predictor = predictor.with_cuts(cuts)
    forecaster = Forecaster(classes, predictor, options.seed or 0)
    try:
        with single_threaded():
            forecasts = forecaster.forecasts(options.alpha, pass_mark=cuts[0] if cuts else 0)
            accuracy = forecaster.accuracy()
    except Exception as error:
        raise InputError(f"the predictor failed: {describe(error)}") from error

    result = Forecast(
        table=_table(forecasts, classes, cuts),
        accuracy=accuracy,
        notes=_notes(classes, cuts, options.alpha, accuracy),
        forecaster=forecaster,
        outcome=options.outcome,
    )
    if options.out is not None:
        result.save(options.out)
    return result


def _table(forecasts: pd.DataFrame, classes: Classes, cuts: Cuts | None) -> pd.DataFrame:
    """The forecasts with their messages and labels, and blank where nothing can be said."""
    if cuts:
        bands = band_of(forecasts["forecast"].to_numpy(), cuts)
        table = forecasts.assign(message=np.array(MESSAGES)[bands])
    else:
        table = forecasts.assign(fail_chance=np.nan, message="")
    table.loc[classes.unmarked, forecasts.columns] = np.nan
    table.loc[classes.unmarked, "message"] = ""
    for name, values in classes.labels.items():
        table.insert(0, name, values)
    return table


def _notes(classes: Classes, cuts: Cuts | None, alpha: float, accuracy: pd.DataFrame) -> list[str]:
    if cuts:
        passing, fair, good = cuts
        bands = f"Above {passing:.3g} passes, above {fair:.3g} is Fair, and above {good:.3g} Good."
    else:
        bands = (
            f"Scores may not be out of 100. For chances and messages, give {option('pass_above')}."
        )
    if classes.unmarked.any():
        bands += f" Students with no mark at all get no forecast: {classes.unmarked.sum()}."
    fits = [f"{row.method} {row.r_squared:.2f} ({row.rmse:.3g})" for row in accuracy.itertuples()]
    return [
        *classes.notes,
        bands,
        f"Intervals are at {percent(1 - alpha)}, if this class is like the past.",
        f"Held-out R² (and RMSE): {'; '.join(fits)}.",
    ]


def _course_cuts(classes: Classes, options: ForecastOptions) -> Cuts | None:
    """The cuts for the scores of some `classes`, or None if their scale is not known.

    Those that the `options` do not give get their usual places.
    """
    given = options.pass_above, options.fair_above, options.good_above
    if (lowest := options.pass_above) is not None:
        # These divide the passing scores as the usual cuts do out of 100.
        top = max(classes.scores.max(), lowest)
        usual = np.interp(CUTS, [PASS_MARK, _FULL_MARKS], [lowest, top]).tolist()
    elif _is_out_of_100(classes):
        usual = CUTS
    elif given == (None, None, None):
        return None
    else:
        raise InputError(
            f"these scores may not be out of 100, so {option('pass_above')} is needed too."
        )
    passing, fair, good = (
        cut if own is None else own for own, cut in zip(given, usual, strict=True)
    )
    if not passing <= fair <= good:
        raise InputError(
            "the cut-offs must rise from pass to fair to good, "
            f"not {passing:g}, {fair:g}, {good:g}."
        )
    return passing, fair, good


def _is_out_of_100(classes: Classes) -> bool:
    """The file says so, or else its best score is "Good" and no more than 100."""
    if classes.full_marks is not None:
        return classes.full_marks == _FULL_MARKS
    return CUTS[-1] < classes.scores.max() <= _FULL_MARKS
