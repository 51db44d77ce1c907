"""Regression problems of different shapes, and the real courses."""

from pathlib import Path

import numpy as np
import pandas as pd

from edusim.effects.worlds.course import Course

COURSES = Path(__file__).resolve().parents[2] / "shared" / "data" / "courses"


def _course(rng, rows, **settings):
    cohort, _ = Course(students=rows, effect=0, **settings).draw(rng)
    return np.array(cohort.prior), np.array(cohort.outcome)


def _items(rng, rows):
    """Equation 2 of the Added Value paper."""
    ability = rng.normal(size=(rows, 1))
    x = (0.6 * ability + 0.8 * rng.normal(size=(rows, 12)) > -0.3) * 1.0
    x[:, 0] = np.digitize(0.6 * ability[:, 0] + 0.8 * rng.normal(size=rows), [-1, 0.4]) / 2
    signal = 14.21 * x[:, 3] * x[:, 6] + 14.82 * x[:, 0] * x[:, 1] * x[:, 8] + 22.16 * (x[:, 0] > 0)
    return x, 36.89 + signal + 11 * rng.normal(size=rows)


def _chemistry(rng, rows):
    x = np.clip(70 + 10 * rng.normal(size=(rows, 1)) + 11 * rng.normal(size=(rows, 3)), 0, 100)
    signal = 0.81 * x[:, 0] + 0.06 * x[:, 2] ** 2 * np.exp(-0.0417 * x[:, 0])
    return x, signal + 3 * rng.normal(size=rows)


def _threshold(rng, rows):
    x = rng.uniform(0, 100, (rows, 6))
    return x, 20 * (x[:, 0] > 78) + 0.5 * np.maximum(35 - x[:, 1], 0) + 6 * rng.normal(size=rows)


def _interaction(rng, rows):
    x = rng.normal(size=(rows, 8))
    return x, x[:, 0] * x[:, 1] + 0.7 * x[:, 2] + 0.8 * rng.normal(size=rows)


def _friedman(rng, rows):
    x = rng.random((rows, 10))
    signal = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
    return x, signal + 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(size=rows)


GENERATORS = {
    "linear course": _course,
    "curved course": lambda rng, rows: _course(rng, rows, curved=True),
    "25 grades": lambda rng, rows: _course(rng, rows, grades=25),
    "pass/fail items": _items,
    "chemistry": _chemistry,
    "thresholds": _threshold,
    "interaction": _interaction,
    "Friedman 1": _friedman,
    "pure noise": lambda rng, rows: (rng.normal(size=(rows, 8)), rng.normal(size=rows)),
}
_LATER = ["vocabPost", "mathPost", "MCSpost", "mathGrp", "mathSel"]
REAL = {
    "student-mat": ("student-mat.csv", "G3", []),
    "student-mat, no grades": ("student-mat.csv", "G3", ["G1", "G2"]),
    "student-por": ("student-por.csv", "G3", []),
    "student-por, no grades": ("student-por.csv", "G3", ["G1", "G2"]),
    "wsc_keller, maths": ("wsc_keller.csv", "mathPost", _LATER),
    "wsc_keller, vocabulary": ("wsc_keller.csv", "vocabPost", _LATER),
    "star_k": ("star_k.csv", "math_k", ["school", "teacher", "math_g1", "math_g3"]),
}


def split(name, seed):
    """200 training rows, and the rest: 2,000 new ones, or what the real course has left."""
    rng = np.random.default_rng(seed)
    if name in GENERATORS:
        x, y = GENERATORS[name](rng, 2200)
    else:
        file, outcome, unused = REAL[name]
        table = pd.read_csv(COURSES / file, sep=";" if "student" in file else ",")
        table = (
            table.drop(columns=set(unused) - {outcome}).dropna().sample(frac=1, random_state=rng)
        )
        y = table.pop(outcome).to_numpy(float, copy=True)
        x = pd.get_dummies(table, drop_first=True).to_numpy(float)
    return x[:200], y[:200], x[200:], y[200:]
