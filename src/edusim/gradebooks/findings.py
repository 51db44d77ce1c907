"""Methods applied to one real cohort."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from edusim.core.errors import InputError, describe
from edusim.core.lending import lend
from edusim.core.streams import method_stream
from edusim.core.threads import single_threaded
from edusim.core.wording import option
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, Inference, named_estimates
from edusim.effects.estimator import Estimator, Traits
from edusim.gradebooks.reading.gradebook import Reading
from edusim.study.plug_ins import method_title, plug_in_call


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One estimate of one method."""

    label: str
    name: str | None
    """Where a method gives several estimates, this one's name, such as an activity's."""
    estimator: Estimator
    """The method, or the one at the heart of its wrappers."""
    estimate: Estimate
    inference: Inference
    students: int
    cohort: Cohort | None
    """The students, in the groups that it compared. It is None for a dose, which has none."""

    @property
    def title(self) -> str:
        """What tables and notes call it."""
        return self.label if self.name is None else f"{self.label}: {self.name}"

    @property
    def traits(self) -> Traits:
        """All that is known of its estimator."""
        return self.estimator.traits

    @property
    def value(self) -> float:
        """The estimated effect."""
        return self.inference.value


def of_whole_cohort(findings: list[Finding]) -> list[Finding]:
    """Leave out the findings that are about a single experiment."""
    return [each for each in findings if each.estimate.experiment is None]


def apply_methods(
    reading: Reading, methods: Mapping[str, Estimator], seed: int, optional: Collection[str] = ()
) -> tuple[list[Finding], list[str]]:
    """Get every method's estimates, and remarks on them. The `optional` methods may decline."""
    findings = []
    remarks = []
    for label, method in methods.items():
        try:
            own = _apply(reading, label, method, seed)
        except (Exception, SystemExit) as error:
            cause = _cause(error, reading.experiment_names)
            if label not in optional:
                raise InputError(f"{label}: {cause}") from error
            remarks.append(f"{label} gave no estimate: {cause}")
        else:
            findings += own
            remarks += [f"{label}: {note}" for each in own for note in each.estimate.notes]
    return findings, list(dict.fromkeys(remarks))


def _apply(reading: Reading, label: str, method: Estimator, seed: int) -> list[Finding]:
    with single_threaded(), plug_in_call(method_title(label, method), seed, 0, label):
        answer = method(lend(reading.cohort), method_stream(seed, 0, label))
    return [
        _finding(reading, label, method.innermost(), name, estimate)
        for name, estimate in named_estimates(answer)
    ]


def _cause(error: BaseException, experiment_names: list[str]) -> str:
    """Why a method failed, with the user's own names for experiments and options."""
    cause = describe(error)
    if not isinstance(error, InputError):
        return cause
    if error.kind == "in experiment":
        cause = f"in {experiment_names[error.fields['number']]}, {error.fields['cause']}"
    if needed := error.fields.get("option"):
        cause += f" Give {option(needed)}."
    return cause


def _finding(
    reading: Reading, label: str, estimator: Estimator, name: str | None, estimate: Estimate
) -> Finding:
    cohort = reading.cohort
    inference = estimate.inference(cohort.alpha)
    if estimate.experiment is not None:
        name = reading.experiment_names[estimate.experiment]
        cohort = cohort.take(np.asarray(cohort.experiment) == estimate.experiment)
    if estimate.groups is not None:
        first, second = estimate.groups
        cohort = replace(cohort, treated=first, compared=first | second)
    used = estimator.chosen(cohort)
    return Finding(
        label=label,
        name=name,
        estimator=estimator,
        estimate=estimate,
        inference=inference,
        students=len(used) if used.compared is None else int(used.compared.sum()),
        cohort=cohort if estimate.weights is None else None,
    )
