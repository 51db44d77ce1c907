"""The audit on the page: each method on this very course, with no effect and with a known one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from joblib import parallel_config

from edusim.core.specs import validated
from edusim.core.threads import single_threaded
from edusim.effects.estimator import Estimator
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.audit.command import USUAL_EFFECT, cell
from edusim.gradebooks.audit_budget import affordable_replications, lightened
from edusim.gradebooks.worlds.course import RealCourse
from edusim.gradebooks.worlds.gradebook import CourseAtHand
from edusim.study.evaluation import evaluate
from edusim.study.scenario import Scenario
from edusim.study.summary import Performance

FALLS_SHORT = "falls short"
HOLDS = "holds"
_FEWEST_TO_KNOW = 400
_FEWEST_MISSES_EXPECTED = 20
"""A stricter level than 5% needs more replicates."""
_TOLERATED = 1.5
"""A method holds if it errs no more than this many times as often as it should."""
_ERRORS_BEYOND_LUCK = 2.6
"""So that luck alone condemns a sound method, in either of two trials, about once in 100."""


class Trial(NamedTuple):
    """How one method did. A figure that was not measured is NaN."""

    method: str
    false_alarms: float = math.nan
    false_alarms_mcse: float = math.nan
    coverage: float = math.nan
    mcse: float = math.nan
    used: int = 0
    failed: int = 0
    verdict: str = "too slow here: use edusim audit"


@dataclass(frozen=True)
class QuickAudit:
    """Regroups a real course, with nothing hidden."""

    course: RealCourse
    options: AnalyzeOptions

    def trial(self, label: str, method: Estimator, is_headline: bool) -> Trial:
        """Try a `method` with a known effect and, if it is the headline, with none too."""
        affordable = affordable_replications(method, self.course.cohort, is_headline)
        replications = self.options.replications or affordable
        if not replications:
            return Trial(label)
        method = lightened(method)
        held = self._measure(label, method, "coverage", USUAL_EFFECT, replications)
        trial = Trial(label, coverage=held.value, mcse=held.mcse)
        errors = [1 - held.value]
        used = held.used
        if is_headline:
            alarms = self._measure(label, method, "power", 0.0, replications)
            trial = trial._replace(false_alarms=alarms.value, false_alarms_mcse=alarms.mcse)
            errors.append(alarms.value)
            used = min(used, alarms.used)
        found = verdict(errors, used, self.options.alpha)
        return trial._replace(used=used, failed=replications - used, verdict=found)

    def _measure(
        self, label: str, method: Estimator, measure: str, effect: float, replications: int
    ) -> Performance:
        options = self.options
        world = CourseAtHand(course=self.course)
        table = {"world": world, "methods": {label: method}, "alpha": options.alpha}
        scenario = validated(Scenario, table)
        settings = cell("random" if options.is_randomised else "prior", effect)
        # These are real students, so they stay here even if the caller has set up a cluster.
        with single_threaded(), parallel_config(backend="sequential"):
            return evaluate(scenario, settings, measure, replications, options.fixed_seed)[0]


def verdict(error_rates: Iterable[float], used: int, alpha: float) -> str:
    """Judge rates that should each be `alpha`, and that were measured on `used` replicates."""
    if not used:
        return "gave no answer"
    worst = max(error_rates)
    if worst > alpha + _ERRORS_BEYOND_LUCK * math.sqrt(alpha * (1 - alpha) / used):
        return FALLS_SHORT
    if used < max(_FEWEST_TO_KNOW, _FEWEST_MISSES_EXPECTED / alpha):
        return "too few tries to know"
    return HOLDS if worst <= _TOLERATED * alpha else "unclear: use edusim audit"


def in_percent(audit: pd.DataFrame) -> pd.DataFrame:
    """The audit as a page shows it, with each rate and its MCSE in one cell."""

    def rates(name: str, error: str) -> list[str]:
        pairs = zip(100 * audit[name], 100 * audit[error], strict=True)
        return ["–" if math.isnan(rate) else f"{rate:.1f}% ± {mcse:.1f}" for rate, mcse in pairs]

    if audit.empty:
        return audit
    return pd.DataFrame(
        {
            "method": audit["method"],
            "verdict": audit["verdict"],
            "false alarms": rates("false_alarms", "false_alarms_mcse"),
            "held the effect": rates("coverage", "mcse"),
            "tries": audit["used"],
            "failed": audit["failed"],
        }
    )
