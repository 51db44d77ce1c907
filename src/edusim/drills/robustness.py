"""How well policies hold up under rival models of the learner.

A policy's regret is one number: its shortfall from the best policy in one cell, as a share of the
uniform policy's value. Robustness is the whole picture: all regrets, and where the ranking flips.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from edusim.core.errors import InputError, require_known
from edusim.drills.measures import MEASURES
from edusim.study.record import RunRecord

_GAINS = [each.name for each in MEASURES if each.better == "higher"]
_LEAST_GAIN = 1e-4
"""Where the uniform policy gains less, nothing is learned, and there is nothing to regret."""
_CLEAR_LEAD = 3.0
"""A lead counts in a flip when it exceeds this many of its Monte Carlo errors."""
_ROUNDING_ERROR = 1e-9
_MOST_NAMED_CELLS = 6


@dataclass(frozen=True)
class Robustness:
    """The regrets of all policies on one measure, with the most robust policy first."""

    measure: str
    regret: pd.DataFrame
    """Policies × cells, then `worst`: the shortfall from the best, over uniform's value."""
    mcse: pd.DataFrame
    """The Monte Carlo error of each regret."""
    flips: list[str]
    """A sentence for each pair of policies of which each clearly beats the other somewhere."""


def robustness(run: RunRecord, measure: str) -> Robustness:
    """Compare a run's policies on a measure of gain, taking its cells as rival worlds."""
    gains = _Gains(run, measure)
    regret = gains.regret.rename(index=gains.cell_names).T
    mcse = gains.regret_mcse().rename(index=gains.cell_names).T
    worst_cell = regret.to_numpy().argmax(axis=1)
    mcse["worst"] = mcse.to_numpy()[np.arange(len(mcse)), worst_cell]
    regret["worst"] = regret.max(axis=1)
    order = regret["worst"].sort_values(kind="stable").index
    return Robustness(
        measure=measure,
        regret=regret.loc[order],
        mcse=mcse.loc[order],
        flips=_flips(gains, list(order)),
    )


def default_robustness(run: RunRecord) -> Robustness | None:
    """The table that a drill with several cells shows unasked, on its first headline measure."""
    varies_a_policy = any(key.startswith("methods.") for key in run.cells)
    if len(run.cells) < 2 or varies_a_policy:
        return None
    try:
        return robustness(run, run.headline[0])
    except InputError:
        return None


class _Gains:
    """One measure as cells × policies, in the cells where something is learned."""

    def __init__(self, run: RunRecord, measure: str) -> None:
        self._uniform = _label_of_uniform(run)
        require_known("measure of gain", [measure], _GAINS)
        measured = run.measured[run.measured["measure"] == measure]
        values = measured.pivot(columns="method", values="value")
        values = values[values[self._uniform] > _LEAST_GAIN].dropna(axis=1)
        if values.empty or self._uniform not in values:
            raise InputError(f"the uniform policy has no {measure} in any cell.")

        self.values = values
        shortfall = values.rsub(values.max(axis=1), axis=0)
        self.regret = shortfall.div(values[self._uniform], axis=0)
        self.cell_names = {
            cell: " ".join(map(str, run.cells.loc[cell])) or "all" for cell in values.index
        }
        self._best = values.idxmax(axis=1)
        self._variances = measured.pivot(columns="method", values="mcse") ** 2
        paired = run.paired[run.paired["measure"] == measure]
        self._paired_mcse = {
            (row.Index, frozenset((row.method, row.versus))): row.mcse
            for row in paired.itertuples()
        }

    def lead_mcse(self, cell: int, first: str, second: str) -> float:
        """The Monte Carlo error of the difference between two policies."""
        return self._paired_mcse.get((cell, frozenset((first, second))), 0.0)

    def regret_mcse(self) -> pd.DataFrame:
        """The Monte Carlo error of each regret."""
        return pd.DataFrame(
            {
                policy: {cell: self._regret_mcse(cell, policy) for cell in self.values.index}
                for policy in self.values
            }
        )

    def _regret_mcse(self, cell: int, policy: str) -> float:
        """By the delta method. Covariances follow from the errors of the paired differences."""
        best = self._best[cell]
        uniform = self._uniform
        variances = self._variances.loc[cell]
        regret = self.regret.at[cell, policy]
        # This is twice the covariance of the shortfall with uniform's value.
        twice_covariance = (
            variances[best]
            - variances[policy]
            - self.lead_mcse(cell, best, uniform) ** 2
            + self.lead_mcse(cell, policy, uniform) ** 2
        )
        of_shortfall = self.lead_mcse(cell, best, policy) ** 2
        variance = of_shortfall - regret * twice_covariance + regret**2 * variances[uniform]
        return np.sqrt(np.maximum(variance, 0)) / self.values.at[cell, uniform]

    def clear_wins(self, winner: str, loser: str) -> list[str]:
        """The names of the cells in which one policy clearly beats another."""
        leads = self.values[winner] - self.values[loser]
        return [
            self.cell_names[cell]
            for cell, lead in leads.items()
            if lead > _CLEAR_LEAD * self.lead_mcse(cell, winner, loser) + _ROUNDING_ERROR
        ]


def _label_of_uniform(run: RunRecord) -> str:
    for label, spec in run.scenario.methods.items():
        if spec.get("kind") == "uniform":
            return label
    raise InputError("regret is a share of the uniform policy's value: add it to [methods].")


def _flips(gains: _Gains, policies: list[str]) -> list[str]:
    flips = []
    for first, second in combinations(policies, 2):
        wins = ", ".join(gains.clear_wins(first, second)[:_MOST_NAMED_CELLS])
        losses = ", ".join(gains.clear_wins(second, first)[:_MOST_NAMED_CELLS])
        if wins and losses:
            flips.append(f"{first} beats {second} under {wins}, and loses under {losses}.")
    return flips
