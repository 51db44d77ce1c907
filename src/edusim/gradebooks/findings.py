"""Methods applied to one real cohort."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edusim.core.errors import InputError, describe
from edusim.core.lending import lend
from edusim.core.streams import method_stream
from edusim.core.threads import single_threaded
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, named_estimates
from edusim.gradebooks.reading.gradebook import Reading
from edusim.study.plug_ins import method_title, plug_in_call


@dataclass(frozen=True)
class Finding:
    label: str
    title: str
    """The label, with the estimate's name where a method gives several."""
    core: Any
    """The method, or the one that it wraps."""
    estimate: Estimate
    numbers: tuple[float, float, float, float, float]
    """The value, standard error, interval and p-value."""
    students: int
    cohort: Cohort | None
    """With the groups that were compared, where the estimate is of two groups."""

    @property
    def value(self) -> float:
        return self.numbers[0]


def find(
    reading: Reading, methods: Mapping[str, Any], seed: int, optional: Collection[str]
) -> tuple[list[Finding], list[str]]:
    """Every method's estimates, and notes on them. The `optional` methods may decline."""
    cohort, findings, notes = reading.cohort, [], []
    for label, method in methods.items():
        try:
            lent = lend(cohort)
            with single_threaded(), plug_in_call(method_title(label, method), seed, 0, label):
                answer = method(lent, method_stream(seed, 0, label))
            own = [_finding(reading, label, method, *each) for each in named_estimates(answer)]
        except (Exception, SystemExit) as error:
            cause = describe(error)
            if isinstance(error, InputError) and error.kind == "in experiment":
                name = reading.experiment_names[error.fields["number"]]
                cause = f"in {name}, {error.fields['cause']}"
            if label not in optional:
                raise InputError(f"{label}: {cause}") from error
            notes.append(f"{label} gave no estimate: {cause}")
            continue
        findings += own
        notes += [f"{label}: {note}" for each in own for note in each.estimate.notes]
    return findings, list(dict.fromkeys(notes))


def _finding(
    reading: Reading, label: str, method: Any, name: str | None, estimate: Estimate
) -> Finding:
    cohort = reading.cohort
    core, numbers = method.innermost(), estimate.inference(cohort.alpha)
    if estimate.experiment is not None:
        name = reading.experiment_names[estimate.experiment]
        cohort = cohort.take(np.asarray(cohort.experiment) == estimate.experiment)
    if estimate.groups is not None:
        first, second = estimate.groups
        cohort = replace(cohort, treated=first, compared=first | second)
    used = core.chosen(cohort)
    students = len(used) if used.compared is None else int(used.compared.sum())
    title = label if name is None else f"{label}: {name}"
    grouped = cohort if estimate.weights is None else None
    return Finding(label, title, core, estimate, numbers, students, grouped)
