"""The effect task: a world draws a cohort, and estimators are scored against its truth."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edusim.core.arrays import Floats
from edusim.core.components import World, is_plain
from edusim.core.errors import ContractError
from edusim.core.mcse import Measured, Replicates, mean, ratio, root_mean, share, spread
from edusim.core.task import Row, Task
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import TARGETS, named_estimates
from edusim.effects.truth import Truth

Draw = tuple[Cohort, Truth]
MEANINGS = {
    "bias": "Mean of the estimate less the truth.",
    "coverage": "Share of intervals that hold the truth. It should be 1 − alpha.",
    "power": "Share of p-values below alpha. With no effect: the false alarms.",
    "rmse": "Root mean squared error.",
    "empirical_se": "SD of the errors: what a standard error ought to be.",
    "model_se": "Root mean square of the method's own standard errors.",
    "wrong_sign": "Share of significant results whose sign is wrong.",
    "exaggeration": "Mean size of the significant estimates, over the mean size of their truths.",
    "truth": "Mean true value of what the method estimates.",
}


@dataclass(frozen=True)
class EffectTask(Task):
    role: ClassVar = "estimator"
    columns: ClassVar = ("estimate", "se", "low", "high", "p", "truth")
    headline: ClassVar = ("bias", "coverage", "power")
    paired: ClassVar = ("bias", "rmse", "empirical_se", "coverage", "power")
    meanings: ClassVar = MEANINGS

    def draw(self, world: World, rng: Generator) -> Draw:
        match world.draw(rng):
            case (Cohort() as cohort, Truth() as truth):
                for scores in (truth.untreated, truth.treated):
                    if np.shape(scores) != (len(cohort),) or not math.isfinite(np.sum(scores)):
                        raise ContractError(
                            "the Truth needs both outcomes of every student, dropouts too, as "
                            f"finite arrays of shape ({len(cohort)},)."
                        )
                same_level = cohort.alpha == self.alpha
                return cohort if same_level else replace(cohort, alpha=self.alpha), truth
        raise ContractError("a world's draw must return (edusim.Cohort, edusim.Truth).")

    def score(self, draw: Draw, method: Any, rng: Generator) -> list[Row]:
        cohort, truth = draw
        rows = []
        for name, estimate in named_estimates(
            method(cohort if is_plain(method) else cohort.copy(), rng)
        ):
            target = "contrast" if truth.dosed else self.target or estimate.target
            numbers = (*estimate.inference(self.alpha), truth.effect(cohort, estimate, target))
            unit = "" if estimate.experiment is None else str(estimate.experiment)
            rows.append(Row(target if name is None else str(name), unit, numbers))
        return rows

    def measures(self, rows: Mapping[str, Floats], by: Replicates) -> dict[str, Measured]:
        estimate, truth = rows["estimate"], rows["truth"]
        error, significant = estimate - truth, rows["p"] < self.alpha
        found = significant & (truth != 0)
        each = by.average
        return {
            "truth": mean(each(truth)),
            "bias": mean(each(error)),
            "empirical_se": spread(error, by),
            "rmse": root_mean(each(error**2)),
            "model_se": root_mean(each(rows["se"] ** 2)),
            "coverage": share(each((rows["low"] <= truth) & (truth <= rows["high"]))),
            "power": share(each(significant)),
            "wrong_sign": ratio(each(found & (estimate * truth < 0)), each(found)),
            "exaggeration": ratio(each(found * np.abs(estimate)), each(found * np.abs(truth))),
        }

    def topic(self, estimand: str) -> str:
        return "effect" if estimand in TARGETS else estimand

    def sample(self, draw: Draw, reveal: bool) -> dict[str, NDArray[Any]]:
        cohort, truth = draw
        students = {"student": np.arange(1, len(cohort) + 1)}
        return students | cohort.columns() | (truth.columns(cohort) if reveal else {})
