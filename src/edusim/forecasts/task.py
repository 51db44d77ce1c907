"""The forecast task: predictors learn from past students, and are scored three ways."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edusim.core.arrays import Floats
from edusim.core.errors import ContractError
from edusim.core.task import Row, Task
from edusim.forecasts.classifiers import CUTS
from edusim.forecasts.measures import MEASURES
from edusim.forecasts.years import Records, Years


def r_squared(scores: Floats, predicted: Floats) -> float:
    return float(1 - np.mean((scores - predicted) ** 2) / scores.var())


class ForecastTask(Task):
    """The estimands are training, split (a single 70/30 one), new, and new without a feature."""

    method_role = "predictor"
    columns = (
        *("r_squared", "mse", "best", "reached", "caught", "failing", "flagged"),
        *("covariance", "variance", "excess", "lost"),
    )
    headline = ("r_squared", "rmse", "recall")
    measures = MEASURES

    def draw(self, world: Any, rng: Generator) -> Years:
        if not isinstance(years := world.draw(rng), Years):
            raise ContractError("a forecast world's draw must return edusim.forecasts.years.Years.")
        return years

    def score(self, draw: Years, method: Any, rng: Generator) -> list[Row]:
        past, current = draw.past, draw.current
        # Students come in random order, so every method meets the same split.
        cut, model = round(0.7 * len(past.score)), method.fit(past.features, past.score, rng)
        held = Records(*(each[cut:] for each in vars(past).values()))
        partial = method.fit(past.features[:cut], past.score[:cut], rng)
        rows = [
            _row("training", draw, past, model.predict(past.features)),
            _row("split", draw, held, partial.predict(held.features)),
            _row("new", draw, current, model.predict(current.features)),
        ]
        for name in draw.ablate:
            kept = [each.partition("=")[0] != name for each in draw.names]
            predicted = method.fit(past.features[:, kept], past.score, rng).predict(
                current.features[:, kept]
            )
            rows.append(
                _row(f"without {name}", draw, current, predicted, rows[2].values["r_squared"])
            )
        return rows

    def sample(self, draw: Years, reveal: bool) -> dict[str, NDArray[Any]]:
        """Past students, then current ones, whose final score only `reveal` shows."""
        both = draw.past, draw.current
        features, score, best = (
            np.concatenate(parts) for parts in zip(*(vars(r).values() for r in both), strict=True)
        )
        is_past = np.arange(len(score)) < len(draw.past.score)
        letter = np.array(["below C", "C", "B", "A"])[np.searchsorted(CUTS, score)]
        shown = {
            "student": np.arange(1, len(score) + 1),
            "year": np.where(is_past, "past", "current"),
        }
        shown |= dict(zip(draw.names, features.T, strict=True))
        shown |= {
            "final": np.where(is_past, score, np.nan),
            "letter": np.where(is_past, letter, ""),
        }
        return shown | {"true_final": score, "true_expected": best} if reveal else shown


def _row(
    estimand: str, years: Years, students: Records, predicted: Any, full: float = math.nan
) -> Row:
    scores, predicted = students.score, np.asarray(predicted, float)
    if predicted.shape != scores.shape or not np.isfinite(predicted).all():
        raise ContractError("predict must return one finite number for each student.")
    failing, flagged, fit = (
        scores <= years.pass_mark,
        predicted <= years.pass_mark,
        r_squared(scores, predicted),
    )
    centred = (predicted - predicted.mean()) * (np.ptp(predicted) > 0)
    values = (
        *(
            fit,
            np.mean((scores - predicted) ** 2),
            r_squared(scores, students.best),
            fit >= years.claim,
        ),
        *((failing & flagged).sum(), failing.sum(), flagged.sum()),
        *(np.mean(centred * scores), np.mean(centred**2), np.mean(predicted - scores), full - fit),
    )
    return Row(dict(zip(ForecastTask.columns, values, strict=True)), estimand)
