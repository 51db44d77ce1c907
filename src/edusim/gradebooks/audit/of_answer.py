"""The very estimators of an analysis, on its own students, with no effect and with a known one."""

from dataclasses import replace

import pandas as pd
from joblib import parallel_config

from edusim.core.specs import validated
from edusim.core.threads import single_threaded
from edusim.effects.cohort import Cohort
from edusim.effects.estimands import TARGETS
from edusim.effects.estimator import Estimator
from edusim.gradebooks.analysis.findings import Finding, in_terms_of, of_whole_cohort
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.audit.command import USUAL_EFFECT, cell
from edusim.gradebooks.worlds.course import RealCourse
from edusim.gradebooks.worlds.gradebook import CourseAtHand
from edusim.study.chance import beyond_chance, p_as_often
from edusim.study.evaluation import evaluate
from edusim.study.scenario import Scenario
from edusim.study.summary import Performance

FALLS_SHORT = "falls short"


def audit_of(
    findings: list[Finding], methods: dict[str, Estimator], cohort: Cohort, options: AnalyzeOptions
) -> pd.DataFrame:
    """A row for each of the `findings` about the whole `cohort`, if `options` ask for an audit."""
    replications = options.replications
    # An audit assigns the groups anew, which neither activities nor uptake can follow.
    if not replications or cohort.activities or cohort.received is not None:
        return pd.DataFrame()
    assignment = "random" if options.is_randomised else "prior"
    # These are real students, so they stay here even if the caller has set up a cluster.
    with single_threaded(), parallel_config(backend="sequential"):
        world = CourseAtHand(course=RealCourse.of(in_terms_of(findings, cohort)))
        scenario = validated(Scenario, {"world": world, "methods": methods, "alpha": options.alpha})
        alarms, coverages = (
            evaluate(scenario, cell(assignment, effect), measure, replications, options.fixed_seed)
            for measure, effect in (("power", 0.0), ("coverage", USUAL_EFFECT))
        )
    # The wide interval of a mean over all such terms would excuse a method that is biased on these.
    at_hand = map(_at_hand, of_whole_cohort(findings))
    return pd.DataFrame(
        _tested(finding, _of(finding, alarms), _of(finding, coverages), options)
        for finding in {each.title: each for each in at_hand}.values()
    )


def _at_hand(finding: Finding) -> Finding:
    if not finding.estimate.overall:
        return finding
    return replace(finding, name=None, estimate=replace(finding.estimate, name=None))


def _of(finding: Finding, measured: list[Performance]) -> Performance:
    """An estimate without a title goes by its target, and is its method's first."""
    own = [each for each in measured if each.method == finding.label]
    titled = [each for each in own if each.estimand == finding.estimate.title]
    return (titled or [each for each in own if each.estimand in TARGETS] or own)[0]


def _tested(
    finding: Finding, alarms: Performance, coverage: Performance, options: AnalyzeOptions
) -> dict[str, object]:
    """How one row of an analysis did."""
    used = min(alarms.used, coverage.used)
    verdict = "gave no answer"
    if used:
        p = p_as_often(max(alarms.value, 1 - coverage.value), used, options.alpha)
        errs_too_often = beyond_chance(p, tests=2)
        verdict = FALLS_SHORT if errs_too_often else "no fault found"
    return {
        "method": finding.title,
        "false_alarms": alarms.value,
        "false_alarms_mcse": alarms.mcse,
        "coverage": coverage.value,
        "mcse": coverage.mcse,
        "used": used,
        "failed": (options.replications or 0) - used,
        "verdict": verdict,
    }
