"""Fit the learning model `traces` to a log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.items.response import Reals
from edusim.drills.learning.traces import Curve, Traces
from edusim.drills.logs.logistic import Logistic, LogRows, fit_logistic
from edusim.drills.logs.reading import Log
from edusim.drills.logs.replay import follow

_UNITS = ("item", "skill")
Ranges = dict[str, tuple[float, float]]
_RANGES: Ranges = {
    "slope": (0, 20),
    "strength": (0.01, 100),
    "decay": (-0.5, 1),
    "success": (0, 1),
    "recency": (0.1, 1000),
}
_WITHOUT_TIME: Ranges = {"decay": (0, 0), "recency": (1, 1)}
"""Where nothing fades, all traces are alike."""
_ON_LOG_SCALE = np.isin(list(_RANGES), ["strength", "recency"])
_MASSING = 0.695
"""It is held, and not fitted. It is from Cepeda's points, with a session as one practice."""
_START = Curve(strength=0.5, decay=0)
_RIVAL_SUCCESSES = (0.5, 0.0, 1.0)
"""All answers teach the skill alike, only errors do, or only right answers do."""
_NEAR = 0.01
_ROUNDS = 3
_SHAPING_ROWS = 40_000
"""So many answers are enough for the shapes of the curves."""


@dataclass(frozen=True)
class FittedTraces:
    """The model of learning, with the logistic model that holds abilities and difficulties."""

    learning: Traces
    model: Logistic
    answers: LogRows
    """All rows of the log, with that model's features."""
    rivals: list[Curve]
    """The skills' fitted curve, and then its rivals."""

    def at_bounds(self) -> list[str]:
        """The parameters that ended at an edge of their range. A slope of 0 makes the rest moot."""
        return [
            f"{unit}.{name} = {value:g}"
            for unit in _UNITS
            for curve in [getattr(self.learning, unit)]
            for name, value in curve
            if np.isclose(value, _RANGES[name], rtol=_NEAR, atol=_NEAR / 10).any()
            and (curve.slope or name == "slope")
        ]


def fit_traces(log: Log, training: Flags) -> FittedTraces:
    """Fit abilities, difficulties and slopes, and then the shapes of the curves, in turns."""
    learning = Traces(forgets=log.days is not None, massing=_MASSING)
    traces = _traces_before(log, learning.massing)
    curves = [_START] * len(_UNITS)
    ranges = _RANGES if learning.forgets else _RANGES | _WITHOUT_TIME
    for number in range(_ROUNDS):
        terms = {
            f"traces of the {unit}": _with_slope(curve, 1)(own)
            for unit, curve, own in zip(_UNITS, curves, traces, strict=True)
        }
        answers = LogRows.of(log, terms)
        model = _without_harm(answers[training], len(log.item_names))
        curves = list(map(_with_slope, curves, model.slopes))
        if number < _ROUNDS - 1:
            some = slice(None, None, 1 + training.sum() // _SHAPING_ROWS)
            rows = np.flatnonzero(training)[some]
            rest = model.fitted[some] - answers.features[rows] @ model.slopes
            curves = _reshaped(curves, ranges, traces[:, rows], rest, log.correct[rows])
    learning = learning.model_copy(update=dict(zip(_UNITS, curves, strict=True)))
    rivals = _rivals(curves[1], traces[1])
    return FittedTraces(learning=learning, model=model, answers=answers, rivals=rivals)


def _with_slope(curve: Curve, slope: float) -> Curve:
    return curve.model_copy(update={"slope": round(float(slope), 4)})


def _rivals(fitted: Curve, traces: Reals) -> list[Curve]:
    """A curve, and others that add as much on average over a log, but reward other answers.

    A log does not show which difficulty teaches: a right answer may only reveal what was known.
    """
    rivals = [fitted]
    for success in _RIVAL_SUCCESSES:
        rival = fitted.model_copy(update={"success": success})
        if rival != fitted and (added := rival(traces).mean()):
            slope = min(fitted.slope * fitted(traces).mean() / added, _RANGES["slope"][1])
            rivals.append(_with_slope(rival, slope))
    return rivals


def _traces_before(log: Log, massing: float) -> Reals:
    """(Item, skill) × rows × traces, from the real answers. Study fills as an error does."""
    found = np.empty((len(_UNITS), len(log.item), Traces.cells_an_item), np.float32)

    def answer(now: Codes, of_item: Reals, of_skill: Reals) -> Flags:
        found[:, now] = of_item, of_skill
        return log.correct[now] == 1

    follow(log, np.arange(len(log.item)), log.learner, massing, answer)
    return found


def _without_harm(answers: LogRows, items: int) -> Logistic:
    """In a drill, practice does no harm: a term that would is left out."""
    model = fit_logistic(answers, items)
    while (harms := model.slopes < 0).any():
        answers = replace(answers, features=answers.features * ~harms)
        model = fit_logistic(answers, items)
        model = replace(model, slopes=model.slopes * answers.features.any(axis=0))
    return model


def _reshaped(
    curves: list[Curve], ranges: Ranges, traces: Reals, rest: Floats, correct: Floats
) -> list[Curve]:
    """The likeliest curves, given the `rest` of the log-odds up to a constant."""
    traces = traces.astype(float)
    scale = len(correct) ** -0.5

    def loss(free: Floats) -> tuple[float, Floats]:
        tables = free[1:].reshape(len(curves), -1)
        sums = [1 + own @ _weights(table) for own, table in zip(traces, tables, strict=True)]
        log_odds = rest + free[0] + tables[:, 0] @ np.log(sums)
        misses = expit(log_odds) - correct
        gradient = [misses.sum()]
        for own, table, total in zip(traces, tables, sums, strict=True):
            by_weight = table[0] * (misses / total) @ own
            by_shape = by_weight @ approx_fprime(table, _weights)
            gradient += [misses @ np.log(total), *by_shape[1:]]
        surprise = np.logaddexp(0, log_odds * (1 - 2 * correct)).sum()
        return scale * surprise, scale * np.array(gradient)

    start = np.concatenate([[0], *(_free([value for _, value in curve]) for curve in curves)])
    lowest, highest = map(_free, zip(*ranges.values(), strict=True))
    bounds = [(None, None), *list(zip(lowest, highest, strict=True)) * len(curves)]
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}
    )
    tables = found.x[1:].reshape(len(curves), -1)
    return [Curve(**{name: round(value, 4) for name, value in _curve(table)}) for table in tables]


def _free(values: Sequence[float]) -> Floats:
    """A curve's parameters, on the scales on which they are searched."""
    return np.log(values, out=np.array(values, float), where=_ON_LOG_SCALE)


def _curve(free: Floats) -> Curve:
    """The reverse. It is unchecked, since a derivative steps just past a bound."""
    values = np.where(_ON_LOG_SCALE, np.exp(free), free).tolist()
    return Curve.model_construct(**dict(zip(_RANGES, values, strict=True)))


def _weights(free: Floats) -> Floats:
    return _curve(free).weights()
