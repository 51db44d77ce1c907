"""The sums behind ReLOOP, in which no student's outcome is imputed from their own.

Students come with the treated first. Each arm is then a slice, which costs nothing to take.
"""

import math
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.effects.estimate import Estimate

_FULL_LEVERAGE = 1e-9
_ROUNDING = 1e-13


class _ArmLine(NamedTuple):
    """The least-squares line of one arm's outcomes on their predictions."""

    fitted: Floats
    """Its height at every student, of either arm."""
    direction: Floats
    """The arm's predictions, centred and scaled to a length of 1."""
    left_out_errors: Floats
    """By how much each of the arm's students is missed by the line of the others."""


def line_without_self(outcome: Floats, predicted: Floats, arm: slice) -> Floats:
    """Everyone's `outcome` in an `arm`, from a line on `predicted` that leaves them out."""
    line = _arm_line(outcome, predicted, arm)
    imputed = line.fitted
    imputed[arm] = outcome[arm] - line.left_out_errors
    return imputed


def _arm_line(outcome: Floats, predicted: Floats, arm: slice) -> _ArmLine:
    x = predicted[arm]
    y = outcome[arm]
    x_mean = x.sum() / len(x)
    y_mean = y.sum() / len(y)
    direction = x - x_mean
    length = math.sqrt(direction @ direction)
    direction /= length
    slope = direction @ y / length
    fitted = (y_mean - slope * x_mean) + slope * predicted
    residuals = y - fitted[arm]
    room = 1 - 1 / len(y) - direction * direction  # 1 less the leverage
    if room.min() < _FULL_LEVERAGE:
        # Without a student who alone differs from the rest, the line is their mean.
        alone = room.argmin()
        residuals[alone] = y[alone] - y_mean
        room[alone] = 1 - 1 / len(y)
    return _ArmLine(fitted, direction, residuals / room)


def blend(outcome: Floats, predicted: Floats, forest: Floats, arm: slice) -> Floats:
    """γ·`forest` + (1 − γ)·line, for the line of an `arm`'s `outcome` on `predicted`.

    Each student's γ best fits the arm's other students. It is the slope of the line's residuals on
    the forest's departures from the line.
    """
    line, direction, errors = _arm_line(outcome, predicted, arm)
    residuals = (outcome - line)[arm]
    departures = (forest - line)[arm]
    products = np.full(len(line), residuals @ departures)
    squares = np.full(len(line), departures @ departures)
    # Leaving i out moves the line at j by −H[i, j]·errors[i], so both sums have a closed form.
    leverage = 1 / len(direction) + direction * direction
    projected = departures.mean() + direction * (direction @ departures)
    own_departure = departures + leverage * errors
    products[arm] += errors * projected + errors**2 * leverage - errors * own_departure
    squares[arm] += 2 * errors * projected + errors**2 * leverage - own_departure**2
    line[arm] = outcome[arm] - errors
    gamma = np.clip(products / np.maximum(squares, 1e-300), 0, 1)
    return line + gamma * (forest - line)


def loop(
    outcome: Floats, arms: tuple[slice, slice], if_treated: Floats, if_control: Floats, p: float
) -> Estimate:
    """The leave-one-out potential outcomes estimator (Wu and Gagnon-Bartsch 2018).

    Args:
        outcome: Each student's outcome.
        arms: The treated, and the controls.
        if_treated: Each student's imputed outcome with the treatment.
        if_control: The same without it.
        p: The probability of treatment.
    """
    treated, control = arms
    students = len(outcome)
    residuals = outcome - (1 - p) * if_treated - p * if_control
    value = (residuals[treated].sum() / p - residuals[control].sum() / (1 - p)) / students

    missed_1 = outcome[treated] - if_treated[treated]
    missed_0 = outcome[control] - if_control[control]
    variance_1 = (1 - p) / p * (missed_1 @ missed_1) / len(missed_1)
    variance_0 = p / (1 - p) * (missed_0 @ missed_0) / len(missed_0)
    se = (math.sqrt(variance_1) + math.sqrt(variance_0)) / math.sqrt(students)
    if se <= _ROUNDING * math.sqrt(outcome @ outcome / students):
        raise InputError("the outcome is constant in each arm, or an exact line on the prediction.")
    df = 1 / ((1 - p) ** 2 / (len(missed_1) - 2) + p**2 / (len(missed_0) - 2))
    return Estimate(float(value), se, df)
