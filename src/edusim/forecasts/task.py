"""The forecast task: predictors learn from past students, and are scored three ways."""

import math

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Columns, Floats, lend
from edusim.core.components import World
from edusim.core.errors import ContractError
from edusim.core.task import Evidence, Row, Summary, Task
from edusim.forecasts.bands import LETTERS, band_of
from edusim.forecasts.measures import MEASURES
from edusim.forecasts.years import Records, Years, without_level
from edusim.predictors.predictor import Fitted, Predictor

_TRAINING_SHARE = 0.7
_ESTIMANDS_IN_WORDS = {
    "training": "the students to whom the model was fitted",
    "split": "the held-out students of one 70/30 split",
    "new": "a new class",
}


def r_squared(scores: Floats, predicted: Floats) -> float:
    """The share of the variance of the `scores` that is `predicted`. It can be negative."""
    return float(1 - np.mean((scores - predicted) ** 2) / scores.var())


class ForecastTask(Task):
    """The estimands are training, split (a single 70/30 one), new, and new without a feature."""

    method_role = "predictor"
    columns = (
        "r_squared",
        "mse",
        "best",
        "reached",
        "caught",
        "failing",
        "flagged",
        "covariance",
        "variance",
        "excess",
        "lost",
    )
    headline = ("r_squared", "rmse", "recall")
    measures = MEASURES

    def draw(self, world: World, rng: Generator) -> Years:
        """A past and a current class of a `world`, drawn by `rng`."""
        years = world.draw(rng)
        if not isinstance(years, Years):
            raise ContractError(f"a forecast world's draw must return {Years.__module__}.Years.")
        return years

    def score(self, draw: Years, method: Predictor, rng: Generator) -> list[Row]:
        """Fit a `method` with `rng` to the past students of a `draw`, and score each estimand."""
        past = draw.past
        current = draw.current
        # Students come in random order, so every method meets the same split.
        cut = round(_TRAINING_SHARE * len(past.score))
        held_out = past.take(slice(cut, None))
        on_all = _fit(method, past.features, past.score, rng)
        on_part = _fit(method, past.features[:cut], past.score[:cut], rng)

        training = _values(draw, past, _predict(on_all, past.features))
        split = _values(draw, held_out, _predict(on_part, held_out.features))
        new = _values(draw, current, _predict(on_all, current.features))
        rows = [Row(training, "training"), Row(split, "split"), Row(new, "new")]
        for name in draw.ablate:
            kept = [without_level(each) != name for each in draw.names]
            model = _fit(method, past.features[:, kept], past.score, rng)
            without = _values(draw, current, _predict(model, current.features[:, kept]))
            without["lost"] = new["r_squared"] - without["r_squared"]
            rows.append(Row(without, f"without {name}"))
        return rows

    def sample(self, draw: Years, reveal: bool) -> Columns:
        """A `draw`'s past students, then its current ones, whose final only `reveal` shows."""
        features = np.concatenate([draw.past.features, draw.current.features])
        score = np.concatenate([draw.past.score, draw.current.score])
        is_past = np.arange(len(score)) < len(draw.past.score)
        columns: Columns = {
            "student": np.arange(1, len(score) + 1),
            "year": np.where(is_past, "past", "current"),
            **dict(zip(draw.names, features.T, strict=True)),
            "final": np.where(is_past, score, np.nan),
            "letter": np.where(is_past, np.array(LETTERS)[band_of(score)], ""),
        }
        if reveal:
            columns["true_final"] = score
            columns["true_expected"] = np.concatenate([draw.past.best, draw.current.best])
        return columns

    def estimand_in_words(self, estimand: str) -> str:
        """The students on whom an `estimand` scores a forecast."""
        return _ESTIMANDS_IN_WORDS.get(estimand, f"a new class {estimand}")

    def held_to_ideal(self, rows: Summary) -> Summary:
        """Only the `rows` of new students, since only there a forecast is meant to hold."""
        return rows[rows["estimand"] == "new"]

    def findings(self, evidence: Evidence) -> list[str]:
        """What the `evidence` shows, and on which students."""
        found = evidence.in_general()
        found.insert(1, f"Forecasts are scored on {self.estimand_in_words(self.target or 'new')}.")
        return found

    def in_question(self, rows: Summary) -> Summary:
        """One measure's `rows` for the target, or else for new students, if it has any such."""
        asked = rows[(rows["estimand"] == (self.target or "new")) & rows["value"].notna()]
        return asked if len(asked) else rows


# A predictor is reached only through the next two functions. They hand over copies, because a
# slice would still lead to the whole array, with its held-out scores or its truth.


def _fit(predictor: Predictor, features: Floats, scores: Floats, rng: Generator) -> Fitted:
    return predictor.fit(lend(features), lend(scores), rng)


def _predict(model: Fitted, features: Floats) -> Floats:
    predicted = np.asarray(model.predict(lend(features)), float)
    if predicted.shape != (len(features),) or not np.isfinite(predicted).all():
        raise ContractError("predict must return one finite number for each student.")
    return predicted


def _values(years: Years, students: Records, predicted: Floats) -> dict[str, float]:
    """The task's columns, for the forecasts of some students."""
    scores = students.score
    fit = r_squared(scores, predicted)
    failing = scores <= years.pass_mark
    flagged = predicted <= years.pass_mark
    # The mean of equal forecasts can be off by rounding, which must not count as variance.
    varies = np.ptp(predicted) > 0
    centred = predicted - predicted.mean() if varies else np.zeros(len(predicted))
    return {
        "r_squared": fit,
        "mse": float(np.mean((scores - predicted) ** 2)),
        "best": r_squared(scores, students.best),
        "reached": fit >= years.claim,
        "caught": (failing & flagged).sum(),
        "failing": failing.sum(),
        "flagged": flagged.sum(),
        "covariance": float(np.mean(centred * scores)),
        "variance": float(np.mean(centred**2)),
        "excess": float(np.mean(predicted - scores)),
        "lost": math.nan,
    }
