"""A predictor at work on a real class, and how well it does on held-out past students."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.core.streams import method_stream
from edusim.forecasts.intervals import with_intervals
from edusim.forecasts.reader import Classes
from edusim.forecasts.task import r_squared
from edusim.predictors.crossfit import deal_folds, out_of_fold
from edusim.predictors.imputation import impute
from edusim.predictors.linear import Line, centre_and_scale
from edusim.predictors.predictor import Predictor

_FOLDS = 10
_MOST_ABLATIONS = 12


class _BestColumn(Predictor):
    """A baseline: the line through the one feature that correlates most with the score."""

    def fit(self, x: Floats, y: Floats, rng: Generator) -> Line:
        centre, scale = centre_and_scale(x)
        slopes_per_sd = (y - y.mean()) @ (x - centre) / scale / len(y)
        best = np.abs(slopes_per_sd).argmax()
        slopes = np.zeros(x.shape[1])
        slopes[best] = slopes_per_sd[best] / scale[best]
        return Line(y.mean() - centre @ slopes, slopes)


@dataclass
class Forecaster:
    """A predictor, with the class that it learns from and the class that it forecasts."""

    classes: Classes
    predictor: Predictor
    seed: int

    def forecasts(self, alpha: float, pass_mark: float) -> pd.DataFrame:
        """A row for each current student.

        Its interval has the level 1 − `alpha`, and its chance is of a score up to the `pass_mark`.
        """
        scores = self.classes.scores
        held_out = self._held_out
        model = self.predictor.fit(self._features, scores, method_stream(self.seed, 1, "forecast"))
        forecasts = model.predict(impute(self.classes.current, self.classes.past))
        return with_intervals(forecasts, held_out, scores, alpha, pass_mark)

    def accuracy(self) -> pd.DataFrame:
        """The R² and RMSE on held-out past students, beside those of two simple baselines."""
        scores = self.classes.scores
        rivals = {
            "these forecasts": self._held_out,
            "a line on the best single column": self._cross_fitted(_BestColumn(), self._features),
            "the past mean": (scores.sum() - scores) / (len(scores) - 1),
        }
        return pd.DataFrame(
            {
                "method": name,
                "r_squared": r_squared(scores, predicted),
                "rmse": np.sqrt(np.mean((scores - predicted) ** 2)),
            }
            for name, predicted in rivals.items()
        )

    def indices(self) -> pd.DataFrame:
        """The boosting paper's indices of each feature alone. The strongest features come first."""
        table = pd.DataFrame(
            {"feature": name, **_indices(feature, self.classes.scores)}
            for name, feature in zip(self.classes.names, self.classes.past.T, strict=True)
        )
        return table.sort_values("r", key=np.abs, ascending=False)

    def ablation(self) -> pd.DataFrame:
        """The held-out R² that is lost without each of the columns that correlate most."""
        scores = self.classes.scores
        titles = np.array(self.classes.titles)
        strongest = list(dict.fromkeys(titles[self.indices().index]))[:_MOST_ABLATIONS]
        with_all = r_squared(scores, self._held_out)
        rows = []
        if len(strongest) > 1:  # or else nothing would be left
            for title in strongest:
                without = self._cross_fitted(self.predictor, self._features[:, titles != title])
                rows.append((title, with_all - r_squared(scores, without)))
        return pd.DataFrame(rows, columns=["feature", "r_squared_lost"])

    @cached_property
    def _features(self) -> Floats:
        """The past students' features, without gaps. No score has a part in filling them."""
        return impute(self.classes.past, self.classes.past)

    @cached_property
    def _held_out(self) -> Floats:
        """Each past student's forecast, from a model that never saw that student."""
        return self._cross_fitted(self.predictor, self._features)

    def _cross_fitted(self, predictor: Predictor, features: Floats) -> Floats:
        rng = method_stream(self.seed, 0, "forecast")  # every call gets the same folds
        fold = deal_folds(np.zeros(len(features)), None, _FOLDS, rng)
        return out_of_fold(predictor, features, self.classes.scores, fold, rng)


def _indices(feature: Floats, scores: Floats) -> dict[str, float]:
    """The indices of a line through one feature, among the students who have it."""
    seen = ~np.isnan(feature)
    x = feature[seen] - feature[seen].mean()
    y = scores[seen] - scores[seen].mean()
    products = x @ y
    squared_errors = y @ y - products**2 / (x @ x)
    return {
        "SSxy": products,
        "r": products / (np.sqrt((x @ x) * (y @ y)) or 1),
        "SSE": squared_errors,
        "MSE": squared_errors / max(len(x) - 2, 1),
    }
