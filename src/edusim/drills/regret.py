"""How far each policy falls short of the best, under each rival model of the learner."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from edusim.core.errors import InputError, unknown
from edusim.drills.measures import MEASURES
from edusim.study.record import RunRecord

GAINS = [each.name for each in MEASURES if each.better == "higher"]
_CLEAR = 3.0
"""A lead counts in a flip when it exceeds this many of its Monte Carlo errors."""


@dataclass(frozen=True)
class Robustness:
    measure: str
    regret: pd.DataFrame
    """Policies × cells, then `worst`: the shortfall from the best, over uniform's value."""
    mcse: pd.DataFrame
    flips: list[str]


def baseline(run: RunRecord) -> str | None:
    labels = [
        label for label, spec in run.scenario.methods.items() if spec.get("kind") == "uniform"
    ]
    return labels[0] if labels else None


def robustness(run: RunRecord, measure: str) -> Robustness:
    if not (uniform := baseline(run)):
        raise InputError("regret is a share of the uniform policy's value: add it to [methods].")
    if measure not in GAINS:
        raise InputError(unknown("measure of gain", measure, GAINS))
    values = run.measured.query("measure == @measure").pivot(columns="method", values="value")
    # Where nothing is learned there is nothing to regret.
    values = values[values[uniform] > 1e-4].dropna(axis=1)
    if values.empty or uniform not in values:
        raise InputError(f"the uniform policy has no {measure} in any cell.")
    errors = {}
    for row in run.paired.query("measure == @measure").itertuples():
        errors[row.Index, row.method, row.versus] = errors[row.Index, row.versus, row.method] = (
            row.mcse
        )
    names = {cell: " ".join(map(str, run.cells.loc[cell])) or "all" for cell in values.index}
    best = values.idxmax(axis=1)
    regret = values.rsub(values.max(axis=1), axis=0).div(values[uniform], axis=0)
    alone = run.measured.query("measure == @measure").pivot(columns="method", values="mcse") ** 2

    def error(cell: int, policy: str) -> float:
        """By the delta method. Covariances follow from the errors of the paired differences."""
        gap, top, own = (
            errors.get((cell, a, b), 0.0) ** 2
            for a, b in ((best[cell], policy), (best[cell], uniform), (policy, uniform))
        )
        variances, share = alone.loc[cell], regret.at[cell, policy]
        twice_covariance = variances[best[cell]] - variances[policy] - top + own
        variance = gap - share * twice_covariance + share**2 * variances[uniform]
        return np.sqrt(np.maximum(variance, 0)) / values.at[cell, uniform]

    mcse = pd.DataFrame({m: {c: error(c, m) for c in values.index} for m in values})
    regret, mcse = (each.rename(index=names).T for each in (regret, mcse))
    mcse["worst"] = mcse.to_numpy()[np.arange(len(mcse)), regret.to_numpy().argmax(axis=1)]
    regret["worst"] = regret.max(axis=1)
    order, flips = regret["worst"].sort_values(kind="stable").index, []
    for first, second in combinations(order, 2):
        lead = values[first] - values[second]
        clear = lead.abs() > [_CLEAR * errors[cell, first, second] + 1e-9 for cell in values.index]
        ahead, behind = (
            ", ".join(names[c] for c in values.index[clear & side][:6])
            for side in (lead > 0, lead < 0)
        )
        if ahead and behind:
            flips.append(f"{first} beats {second} under {ahead}, and loses under {behind}.")
    return Robustness(measure, regret.loc[order], mcse.loc[order], flips)


def default_robustness(run: RunRecord) -> Robustness | None:
    """The table that a drill with several cells shows unasked, on its first headline measure."""
    if len(run.cells) < 2 or any(key.startswith("methods.") for key in run.cells):
        return None
    try:
        return robustness(run, run.headline[0])
    except InputError:
        return None
