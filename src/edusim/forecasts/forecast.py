"""Forecast a real class's scores from past classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from edusim.commands.paged import PagedResult
from edusim.core.catalog import Catalog
from edusim.core.errors import InputError, describe
from edusim.core.options import command
from edusim.core.specs import Context, build
from edusim.core.threads import single_threaded
from edusim.core.wording import option
from edusim.forecasts.bands import MESSAGES, Cuts, band_of
from edusim.forecasts.cut_offs import course_cuts
from edusim.forecasts.forecaster import Forecaster
from edusim.forecasts.options import ForecastOptions
from edusim.forecasts.reader import Classes, read_classes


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
        from edusim.forecasts.page import forecast_page  # Matplotlib is slow to load

        return forecast_page(self.forecaster, self.outcome, self.accuracy, self.notes)


@command
def forecast(options: ForecastOptions) -> Forecast:
    """A forecast for each current student, in the file's order, from past students."""
    predictor = build("predictor", options.method, Context(Catalog(options.plugins)), "method")
    classes = read_classes(options)
    cuts = course_cuts(classes, options.pass_above, options.fair_above, options.good_above)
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
        f"Intervals are at {100 - 100 * alpha:g}%, if this class is like the past.",
        f"Held-out R² (and RMSE): {'; '.join(fits)}.",
    ]
