"""A few seconds' audit of an analysis's own methods, on its own course."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from edusim.effects.cohort import Cohort
from edusim.effects.estimators.added_value import CorrectedAddedValue
from edusim.effects.estimators.pooled import Pooled
from edusim.effects.task import EffectTask
from edusim.gradebooks.world import Gradebook
from edusim.study.ledger import Piece
from edusim.study.plan import Cell
from edusim.study.summary import performance
from edusim.study.worker import run_chunk

_MOST, _FEWEST = 200, 40
_MILLISECONDS = 1500
"""For each method at 500 students, by a fixed formula, so that the machine changes no number."""


def quick_audit(
    cohort: Cohort, methods: Mapping[str, Any], randomised: bool, seed: int, wanted: int | None
) -> pd.DataFrame:
    """Each method's coverage of a known effect of 0.3 SD, where nothing is hidden."""
    world, task, rows = (
        Gradebook.of(cohort, randomised),
        EffectTask(alpha=cohort.alpha),
        list[Any](),
    )
    for place, (label, method) in enumerate(methods.items()):
        method = _to_audit(method)
        budget = _MILLISECONDS * (1 if place else 2.5) * max(1, len(cohort) / 500)
        count = wanted or min(_MOST, int(budget / _cost(method.innermost(), cohort)))
        if count < _FEWEST and not wanted:
            rows.append((label, math.nan, math.nan, 0, 0, "too slow here: use edusim audit"))
            continue
        chunk = run_chunk(
            Cell(index=0, task=task, seed=seed, world=world, methods={label: method}), range(count)
        )
        found = next(
            r._asdict()
            for r in performance(task, Piece.of(chunk, task.columns).rows)
            if r.measure == "coverage"
        )
        verdict = _verdict(found["value"], found["used"], cohort.alpha)
        rows.append((label, *(found[key] for key in ("value", "mcse", "used", "failed")), verdict))
    return pd.DataFrame(rows, columns=["method", "coverage", "mcse", "used", "failed", "verdict"])


def _to_audit(method: Any) -> Any:
    """With one split, for speed. Of terms, the interval for those at hand, which leads the page."""
    if isinstance(method, Pooled) and method.pooling != "none":
        return method.model_copy(update={"pooling": "complete", "of": _to_audit(method.of)})
    if isinstance(method, CorrectedAddedValue):
        return method.model_copy(update={"splits": 1})
    return method


def _verdict(coverage: float, used: int, alpha: float) -> str:
    short = 1 - alpha - coverage
    if not short <= 2 * math.sqrt(alpha * (1 - alpha) / max(used, 1)):
        return "falls short"
    return "holds" if short <= 0.65 * alpha else "unclear: use edusim audit"


def _cost(core: Any, cohort: Cohort) -> float:
    """Roughly, in milliseconds."""
    students, priors = cohort.prior.shape
    terms = 1 if cohort.experiment is None else cohort.experiment.max() + 1
    sums = 0.3 * terms + students * (priors + 5) * 5e-5
    algebra = sums + students * priors**2 * 8e-7 * hasattr(core, "covariates")
    if not hasattr(core, "predictor"):
        return algebra
    speed = {"Symbolic": 2.5, "Ridge": 0.2, "Linear": 0.2}.get(type(core.predictor).__name__, 200)
    fits = 2 * getattr(core, "folds", 0.5) * getattr(core, "splits", 1)
    return algebra + fits * (speed * (terms + students / 1000) + 2 * algebra)
