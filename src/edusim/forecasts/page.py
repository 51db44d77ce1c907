"""The page of a forecast: how good it is, and which columns it rests on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from edusim.core.threads import single_threaded
from edusim.forecasts.forecaster import Forecaster
from edusim.forecasts.reader import Classes
from edusim.reports.heat_map import plot_correlations
from edusim.reports.page import Picture, answer_page

_IN_THE_HEAT_MAP = 15
_IN_THE_TABLE = 40


def forecast_page(
    forecaster: Forecaster, outcome: str, accuracy: pd.DataFrame, notes: Sequence[str]
) -> dict[str, str]:
    """The page and its figure, by their paths in a folder.

    Args:
        forecaster: What made the forecasts.
        outcome: The name of the final score.
        accuracy: How good the forecasts were on held-out past students.
        notes: What the reader should know.
    """
    indices = forecaster.indices()
    with single_threaded():
        ablation = forecaster.ablation()
    tables = {
        "On held-out past students": accuracy,
        "What is lost without a column": ablation,
        "Each feature alone": indices.head(_IN_THE_TABLE),
    }
    heat_map = _heat_map(forecaster.classes, outcome, indices.head(_IN_THE_HEAT_MAP))
    return answer_page(f"Forecasts of {outcome}", notes, tables, [heat_map])


def _heat_map(classes: Classes, outcome: str, strongest: pd.DataFrame) -> Picture:
    values = np.column_stack([classes.scores, classes.past[:, strongest.index]])
    figure = plot_correlations(pd.DataFrame(values, columns=[outcome, *strongest["feature"]]))
    return Picture("Correlations", figure, "Among past students, for the strongest features.")
