"""What a study of estimators shows, in sentences."""

import numpy as np

from edusim.core.wording import Note
from edusim.effects.estimands import TARGETS
from edusim.study.record import RunRecord

_RIVAL_TRUTHS = Note(
    "The methods aim at different truths, so a difference in bias or RMSE need not be one of "
    "merit. See the measure `truth`; a top-level `target` gives all one.",
    "rival truths",
)


def findings(run: RunRecord) -> list[str]:
    """The sentences that the numbers support."""
    return [_RIVAL_TRUTHS] if _truths_differ(run) else []


def _truths_differ(run: RunRecord) -> bool:
    truths = run.measured.query("measure == 'truth' and failed == 0")
    for _, own in truths[truths["estimand"].isin(list(TARGETS))].groupby(level=0):
        if np.ptp(own["value"]) > max(6 * own["mcse"].max(), 0.05 * own["value"].abs().max()):
            return True
    return False
