"""The effect task: a world draws a cohort, and estimators are scored against its truth."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Columns
from edusim.core.components import Settings, Spec, World
from edusim.core.errors import ContractError, unknown
from edusim.core.specs import SpecError
from edusim.core.task import Evidence, Row, Run, Shown, Summary, Task, Trial
from edusim.effects import checks
from edusim.effects.cohort import Cohort
from edusim.effects.estimands import TARGETS, estimand_of, true_value
from edusim.effects.estimate import listed
from edusim.effects.estimator import Estimator
from edusim.effects.estimators.splitting import EachArm
from edusim.effects.measures import MEASURES
from edusim.effects.truth import Truth

Draw = tuple[Cohort, Truth]
_TARGETS_IN_WORDS = {
    "everyone": "the mean effect on all who enrolled",
    "treated": "the mean effect on the treated",
    "overlap": "the overlap-weighted mean effect",
    "compliers": "the mean effect on compliers",
    "contrast": "the contrast in true added value between the groups compared",
}


class EffectTask(Task):
    """Each estimate is scored against the true value of its own target."""

    method_role = "estimator"
    columns = ("estimate", "se", "low", "high", "p", "truth")
    measures = MEASURES
    headline = ("bias", "coverage", "power")
    ranked_on = "rmse"
    sole_topic = "effect"

    def require_suited(self, world: World, methods: Mapping[str, Estimator]) -> None:
        """Refuse a target that the `world` does not define."""
        known = [*TARGETS, *world.targets()]
        given = {f"methods.{label}.target": each.given_target() for label, each in methods.items()}
        for place, target in {"target": self.target, **given}.items():
            if target is not None and target not in known:
                raise SpecError(place, unknown("target", target, known))

    def draw(self, world: World, rng: Generator) -> Draw:
        drawn = world.draw(rng)
        match drawn:
            case (Cohort() as cohort, Truth() as truth):
                _require_whole(truth, len(cohort))
            case _:
                raise ContractError("a world's draw must return (edusim.Cohort, edusim.Truth).")
        if cohort.alpha != self.alpha:
            cohort = replace(cohort, alpha=self.alpha)
        return cohort, truth

    def score(self, draw: Draw, method: Estimator, rng: Generator) -> list[Row]:
        cohort, truth = draw
        if cohort.arm is not None and not method.traits.takes_arms:
            method = EachArm.model_construct(of=method)
        target = method.given_target() or self.target
        rows = []
        for estimate in listed(method(cohort, rng)):
            found = estimate.inference(self.alpha)
            estimand = estimand_of(estimate, truth, target)
            values = {
                "estimate": found.value,
                "se": found.se,
                "low": found.low,
                "high": found.high,
                "p": found.p,
                "truth": true_value(estimand, cohort, truth, estimate),
            }
            extras = estimate.extras or {}
            if taken := [name for name in extras if name in values]:
                raise ContractError(f"the extra '{taken[0]}' has a column's name. Rename it.")
            unit = "" if estimate.experiment is None else str(estimate.experiment)
            rows.append(Row({**values, **extras}, estimate.title or estimand.name, unit))
        return rows

    def sample(self, draw: Draw, reveal: bool) -> Columns:
        cohort, truth = draw
        columns: Columns = {"student": np.arange(1, len(cohort) + 1), **cohort.columns()}
        return columns | truth.columns(cohort) if reveal else columns

    def topic(self, estimand: str) -> str:
        return "effect" if estimand in TARGETS else estimand

    def estimand_in_words(self, estimand: str) -> str:
        return _TARGETS_IN_WORDS.get(estimand, f"the true value of {estimand}")

    def held_to_ideal(self, rows: Summary) -> Summary:
        from edusim.effects.findings import held_to_ideal

        return held_to_ideal(rows)

    def findings(self, evidence: Evidence) -> list[str]:
        from edusim.effects.findings import findings

        return findings(evidence)

    def notes(self, run: Run) -> list[str]:
        from edusim.effects.findings import notes

        return notes(run)

    def first_figure(self, run: Run, cells: list[int]) -> Shown:
        from edusim.effects.findings import first_picture

        return first_picture(run, cells)

    def figures(self, run: Run, cells: list[int]) -> list[Shown]:
        from edusim.effects.zip_plot import zip_picture

        return [zip_picture(run, cells)]

    @classmethod
    def trial(cls, role: str, thing: Spec) -> Trial | None:
        if role == "estimator":
            return Trial(checks.LARGE_EFFECT, thing)
        if role == "predictor":
            return Trial(checks.LARGE_EFFECT, {"kind": "added-value", "predictor": thing})
        return None

    def check_method(self, method: Estimator, draws: list[Draw], in_own_trial: bool) -> list[str]:
        cohorts = [cohort for cohort, _ in draws]
        held = [checks.leaves_data_alone(method, cohorts[0])]
        if in_own_trial:
            held.append(checks.is_sensible(method, cohorts))
        return held

    def check_world(self, world: World, changed: Callable[[Settings], World]) -> list[str]:
        rng = np.random.default_rng(0)
        held = [checks.agrees_with_truth(*self.draw(world, rng))]
        if settings := world.no_effect():
            _, truth = self.draw(changed(settings), rng)
            held.append(checks.has_no_effect(truth, settings))
        return held


def _require_whole(truth: Truth, students: int) -> None:
    for scores in (truth.untreated, truth.treated):
        if np.shape(scores) != (students,) or not math.isfinite(np.sum(scores)):
            raise ContractError(
                "the Truth needs both outcomes of every student, dropouts too, as finite arrays "
                f"of shape ({students},)."
            )
