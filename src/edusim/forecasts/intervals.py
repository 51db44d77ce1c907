"""Intervals and chances of failing, from the errors made on past students with like forecasts."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from edusim.core.arrays import Floats

_FEWEST_NEIGHBOURS = 100
_MOST_NEIGHBOURS = 1000
_SMALLEST_PILE = 3


def with_intervals(
    forecasts: Floats, held_out: Floats, scores: Floats, alpha: float, pass_mark: float
) -> pd.DataFrame:
    """A table of each forecast, the ends of its interval, and its chance of failing.

    Args:
        forecasts: The current students' forecasts.
        held_out: The past students' forecasts, from models that never saw them.
        scores: The past students' real scores.
        alpha: The intervals have the level 1 − alpha.
        pass_mark: The highest failing score.
    """
    order = held_out.argsort()
    errors = (scores - held_out)[order]
    # A student's neighbours are the third of the past class whose forecasts were nearest.
    count = int(np.clip(len(scores) // 3, _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS))
    count = min(count, len(scores))
    middles = held_out[order].searchsorted(forecasts)
    starts = (middles - count // 2).clip(0, len(scores) - count)

    low, high, fail_chance = np.empty((3, len(forecasts)))
    for start in np.unique(starts):
        students = starts == start
        nearby = np.sort(errors[start : start + count])
        lowest, highest = _error_range(nearby, alpha)
        low[students] = forecasts[students] + lowest
        high[students] = forecasts[students] + highest
        would_fail = nearby.searchsorted(pass_mark - forecasts[students], "right")
        fail_chance[students] = (would_fail + 0.5) / (count + 1)
    table = pd.DataFrame({"forecast": forecasts, "low": low, "high": high})
    return table.clip(*_ends_of_scale(scores)).assign(fail_chance=fail_chance)


def _error_range(errors: Floats, alpha: float) -> Floats:
    """The two ends, beyond each of which a new error falls with a chance of α/2."""
    count = len(errors)
    if count + 1 >= 2 / alpha:
        return np.quantile(errors, [alpha / 2, 1 - alpha / 2], method="weibull")
    # Too few errors reach that far, so they are taken to be normal.
    reach = stdtrit(count - 1, 1 - alpha / 2) * errors.std(ddof=1) * (1 + 1 / count) ** 0.5
    return errors.mean() + np.array([-reach, reach])


def _ends_of_scale(scores: Floats) -> tuple[float, float]:
    """The bottom is known only if no score is negative, and the top from a pile of scores there."""
    bottom = 0 if scores.min() >= 0 else -np.inf
    has_ceiling = np.sum(scores == scores.max()) >= max(_SMALLEST_PILE, len(scores) / 100)
    top = scores.max() if has_ceiling else np.inf
    return bottom, top
