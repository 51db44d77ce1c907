"""The table and the picture of your-course.md."""

import numpy as np
import pandas as pd

import edusim
from edusim.core.phrases import with_error
from edusim.core.specs import Context
from edusim.gradebooks.page import picture_of_answer
from edusim.study.plan import make_cells
from results._runs import run

_DRAWS_FOR_AN_SD = 200


def example_answer():
    """The estimated effect on the exam in a simulated class, with its 95% interval"""
    students = edusim.sample("lessons/self-selection")
    columns = {"outcome": "exam", "group": "treated", "prior": ["prior_1", "prior_2"]}
    analysis = edusim.analyze(students, **columns)
    return picture_of_answer(analysis, analysis.box)


def gauntlet():
    results = run("gauntlet", replications=2000)
    spreads = _spreads(results.scenario)
    rows = []
    for kind, measured in results.summary.groupby("world", sort=False):
        of = dict(list(measured.groupby("measure")))
        has_effect = of["power"]["parameters.effect"] > 0
        replicates = measured["used"] + measured["failed"]
        rows.append(
            {
                "kind of class": kind,
                "false alarms (%)": _worst(of["power"][~has_effect], max, 100, 1),
                "coverage (%)": _worst(of["coverage"], min, 100, 1),
                "bias (SDs)": _worst(of["bias"], _largest, 1 / spreads[kind], 3),
                "power (%)": _worst(of["power"][has_effect], min, 100, 0),
                "declined (%)": f"{100 * (measured['failed'] / replicates).max():.1f}",
            }
        )
    table = pd.DataFrame(rows)
    table.attrs["caption"] = (
        f"Each kind has {replicates.max():,} replicates with an effect, and as many without. "
        "Coverage, bias and declines are the worse of the two; ± is the Monte Carlo error."
    )
    return table


def _largest(values):
    return max(values, key=abs)


def _worst(rows, choose, factor, decimals):
    row = rows[rows["value"] == choose(rows["value"].dropna())].iloc[0]
    text = with_error(factor * row["value"], factor * row["mcse"], decimals)
    return text.replace("-", "−")


def _spreads(scenario):
    """The SD of each kind's untreated outcome."""
    rng = np.random.default_rng(0)
    worlds = {cell.world.name: cell.world for cell in make_cells(scenario, Context())}
    return {
        name: np.std([world.draw(rng)[1].untreated for _ in range(_DRAWS_FOR_AN_SD)])
        for name, world in worlds.items()
    }
