"""Forecasts for a real class, with intervals from the errors made on held-out past students."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import stdtrit

from edusim.core.arrays import Floats
from edusim.core.streams import method_stream
from edusim.forecasts.reader import Classes
from edusim.forecasts.task import r_squared
from edusim.predictors.crossfit import deal_folds, out_of_fold
from edusim.predictors.imputation import filled
from edusim.predictors.linear import Line, centre_and_scale
from edusim.predictors.predictor import Predictor

_FOLDS = 10
_MOST_ABLATIONS = 12


class _BestColumn(Predictor):
    def fit(self, x: Floats, y: Floats, rng: Generator) -> Line:
        centre, scale = centre_and_scale(x)
        pull = (y - y.mean()) @ (x - centre) / scale / len(y)
        slopes = np.where(np.arange(len(pull)) == np.abs(pull).argmax(), pull / scale, 0)
        return Line(y.mean() - centre @ slopes, slopes, 1)


@dataclass
class Forecaster:
    classes: Classes
    predictor: Predictor
    seed: int

    @cached_property
    def features(self) -> Floats:
        """The past students', without gaps. No score has a part in filling them."""
        return filled(self.classes.past, self.classes.past)

    def held_out(self, predictor: Predictor, features: Floats) -> Floats:
        rng = method_stream(self.seed, 0, "forecast")
        fold = deal_folds(np.zeros(len(features)), None, _FOLDS, rng)
        return out_of_fold(predictor, features, self.classes.scores, fold, rng)

    @cached_property
    def tried(self) -> Floats:
        return self.held_out(self.predictor, self.features)

    def forecasts(self, alpha: float, pass_mark: float) -> pd.DataFrame:
        """Each interval and chance comes from the past students whose forecasts were nearest."""
        scores, order = self.classes.scores, self.tried.argsort()
        model = self.predictor.fit(self.features, scores, method_stream(self.seed, 1, "forecast"))
        predicted = model.predict(filled(self.classes.current, self.classes.past))
        errors, count = (
            (scores - self.tried)[order],
            min(len(scores), int(np.clip(len(scores) // 3, 100, 1000))),
        )
        starts = (self.tried[order].searchsorted(predicted) - count // 2).clip(
            0, len(scores) - count
        )
        low, high, chance = np.empty((3, len(predicted)))
        for start in np.unique(starts):
            near, own = np.sort(errors[start : start + count]), starts == start
            if count + 1 >= 2 / alpha:
                # Weibull's positions make the chance of a new error beyond each end α/2.
                ends = np.quantile(near, [alpha / 2, 1 - alpha / 2], method="weibull")
            else:  # too few errors reach that far
                reach = (
                    stdtrit(count - 1, 1 - alpha / 2) * near.std(ddof=1) * (1 + 1 / count) ** 0.5
                )
                ends = near.mean() + np.array([-reach, reach])
            low[own], high[own] = predicted[own] + ends[:, None]
            chance[own] = (near.searchsorted(pass_mark - predicted[own], "right") + 0.5) / (
                count + 1
            )
        table = pd.DataFrame({"forecast": predicted, "low": low, "high": high})
        # The scale's ends are known only from a pile of scores there, or from none being negative.
        top = (
            scores.max() if np.sum(scores == scores.max()) >= max(3, len(scores) / 100) else np.inf
        )
        table = table.clip(0 if scores.min() >= 0 else -np.inf, top)
        return table.assign(fail_chance=chance)

    def accuracy(self) -> pd.DataFrame:
        """On held-out past students, beside two simple baselines."""
        scores = self.classes.scores
        rivals = {
            "these forecasts": self.tried,
            "a line on the best single column": self.held_out(_BestColumn(), self.features),
            "the past mean": (scores.sum() - scores) / (len(scores) - 1),
        }
        rows = [
            (name, r_squared(scores, each), np.sqrt(np.mean((scores - each) ** 2)))
            for name, each in rivals.items()
        ]
        return pd.DataFrame(rows, columns=["method", "r_squared", "rmse"])

    def indices(self) -> pd.DataFrame:
        """The boosting paper's, of a line through each feature alone. The strongest come first."""
        rows = []
        for name, feature in zip(self.classes.names, self.classes.past.T, strict=True):
            seen = ~np.isnan(feature)
            x, y = (each[seen] - each[seen].mean() for each in (feature, self.classes.scores))
            products, left = x @ y, y @ y - (x @ y) ** 2 / (x @ x)
            rows.append(
                (
                    name,
                    products,
                    products / (np.sqrt((x @ x) * (y @ y)) or 1),
                    left,
                    left / max(len(x) - 2, 1),
                )
            )
        table = pd.DataFrame(rows, columns=["feature", "SSxy", "r", "SSE", "MSE"])
        return table.sort_values("r", key=np.abs, ascending=False)

    def ablation(self) -> pd.DataFrame:
        """The held-out R² that is lost without each of the columns that correlate most."""
        owners, scores = np.array(self.classes.owners), self.classes.scores
        strongest = list(dict.fromkeys(owners[self.indices().index]))[:_MOST_ABLATIONS]
        full = r_squared(scores, self.tried)
        rows = [
            (
                name,
                full
                - r_squared(
                    scores, self.held_out(self.predictor, self.features[:, owners != name])
                ),
            )
            for name in strongest
            if len(strongest) > 1
        ]
        return pd.DataFrame(rows, columns=["feature", "r_squared_lost"])
