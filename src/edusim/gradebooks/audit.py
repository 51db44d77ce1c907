"""Ask which methods can be trusted on a real course.

The command `audit` runs a grid of cells. The page of an analysis measures just one of them.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd
from joblib import parallel_config
from pydantic import Field

from edusim.commands.options import Methods, Replications, Set, Workers, by_label
from edusim.commands.results import Results
from edusim.commands.run import run
from edusim.core.components import Settings, Spec
from edusim.core.options import Alpha, Out, Plugins, Seed, command
from edusim.core.specs import validated
from edusim.effects.cohort import Cohort
from edusim.effects.estimator import Estimator
from edusim.gradebooks.audit_budget import affordable_replications, lightened
from edusim.gradebooks.options import AnalyzeOptions
from edusim.gradebooks.reading.columns import Columns
from edusim.gradebooks.world import CourseAtHand, RealCourse
from edusim.study.evaluation import evaluate
from edusim.study.scenario import Scenario
from edusim.tables.options import MainFile

_REPLICATIONS = 200
_USUAL_EFFECT = 0.3
_EFFECTS = (0.0, _USUAL_EFFECT, 0.8)
_HIDDEN_WHAT_IFS = (-0.2, 0.2)
_METHODS_WITH_PRIORS = ["raw", "ancova", "added-value", "added-value-corrected"]
_METHODS_WITHOUT_PRIORS = ["raw", "rank"]
_SLIGHT_SHORTFALL = 0.65
"""Coverage holds if it is short by no more than this share of alpha."""


class AuditOptions(Workers, Columns):
    """The options of `audit`."""

    positional = ("file",)

    file: MainFile
    methods: Methods = Field({})
    alpha: Alpha = 0.05
    replications: Replications = None
    seed: Seed = None
    set: Set = Field({})
    out: Out = None
    plugins: Plugins = ()


@command
def audit(options: AuditOptions) -> Results:
    """Inject known effects into a real course, and see which methods find them.

    Settings reach the parameters of the `gradebook` world, such as `students`.
    """
    columns = {name: value for name, value in options if name in Columns.model_fields}
    usual = _METHODS_WITH_PRIORS if options.has_priors else _METHODS_WITHOUT_PRIORS
    assignments = ["random", "prior"] if options.has_priors else ["random"]
    methods = options.methods or by_label(usual)
    if options.by:
        methods = {label: _in_each_subgroup(label, spec) for label, spec in methods.items()}
    scenario = {
        "title": f"Which methods recover a known effect on {options.outcome} in this course?",
        "replications": _REPLICATIONS,
        "alpha": options.alpha,
        "what_if": "hidden",
        "world": {"kind": "gradebook", "file": options.file, **columns},
        "vary": {"world": _grid(assignments)},
        "methods": methods,
    }
    for_run = ("replications", "seed", "set", "out", "plugins", *Workers.model_fields)
    return run(scenario, **{name: value for name, value in options if name in for_run})


def _cell(assignment: str, effect: float = _USUAL_EFFECT, hidden: float = 0.0) -> Settings:
    return {"hidden": hidden, "assignment": assignment, "effect": effect}


def _in_each_subgroup(label: str, method: Spec) -> Spec:
    if method is None or isinstance(method, dict):
        method = {"kind": label, **(method or {})}
    return {"kind": "each-subgroup", "of": method}


def _grid(assignments: list[str]) -> list[Settings]:
    plain = [_cell(assignment, effect) for assignment in assignments for effect in _EFFECTS]
    what_ifs = [_cell(assignments[-1], hidden=hidden) for hidden in _HIDDEN_WHAT_IFS]
    return plain + what_ifs


class _Coverage(NamedTuple):
    """One method's row on the page."""

    method: str
    coverage: float = math.nan
    mcse: float = math.nan
    used: int = 0
    failed: int = 0
    verdict: str = "too slow here: use edusim audit"


def audit_coverage(
    cohort: Cohort, methods: Mapping[str, Estimator], options: AnalyzeOptions
) -> pd.DataFrame:
    """Measure how often each method's interval holds the usual effect, with nothing hidden."""
    world = CourseAtHand(course=RealCourse.of(cohort))
    rows = []
    for label, method in methods.items():
        replications = options.replications or affordable_replications(method, cohort)
        if replications:
            rows.append(_coverage(world, label, lightened(method), replications, options))
        else:
            rows.append(_Coverage(label))
    return pd.DataFrame(rows)


def _coverage(
    world: Spec, label: str, method: Estimator, replications: int, options: AnalyzeOptions
) -> _Coverage:
    table = {"world": world, "methods": {label: method}, "alpha": options.alpha}
    scenario = validated(Scenario, table)
    cell = _cell("random" if options.is_randomised else "prior")
    # These are real students, so they stay here even if the caller has set up a cluster.
    with parallel_config(backend="sequential"):
        found = evaluate(scenario, cell, "coverage", replications, options.fixed_seed)[0]
    return _Coverage(
        method=label,
        coverage=found.value,
        mcse=found.mcse,
        used=found.used,
        failed=found.failed,
        verdict=_verdict(found.value, found.used, options.alpha),
    )


def _verdict(coverage: float, used: int, alpha: float) -> str:
    shortfall = 1 - alpha - coverage
    error_if_sound = math.sqrt(alpha * (1 - alpha) / max(used, 1))
    if math.isnan(shortfall) or shortfall > 2 * error_if_sound:
        return "falls short"
    if shortfall > _SLIGHT_SHORTFALL * alpha:
        return "unclear: use edusim audit"
    return "holds"
