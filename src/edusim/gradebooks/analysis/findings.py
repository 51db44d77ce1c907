"""Methods applied to one real cohort."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from edusim.core.errors import CannotAnswer, InputError, describe
from edusim.core.lending import lend
from edusim.core.streams import method_stream
from edusim.core.threads import single_threaded
from edusim.core.wording import Note, option
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, Inference, named_estimates
from edusim.effects.estimator import Estimator, Traits
from edusim.effects.estimators.added_value import CorrectedAddedValue
from edusim.gradebooks.parts import Part, parts_of
from edusim.gradebooks.reading.gradebook import Reading
from edusim.gradebooks.terms import for_these_students, is_thin_term
from edusim.study.running.plug_ins import method_title, plug_in_call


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
    arm: str | None = None
    """With three or more groups, the one that is compared with the control."""
    subgroup: str | None = None
    """The subgroup that it is about, if not everyone."""
    at_hand: Estimate | None = None
    """For a mean over all such terms: the same method's answer for these students."""

    @property
    def title(self) -> str:
        """What notes call it."""
        part = ", ".join(name for name in (self.arm, self.subgroup) if name is not None)
        return f"{self.row} ({part})" if part else self.row

    @property
    def row(self) -> str:
        """What the table calls it, beside its arm and subgroup."""
        return self.label if self.name is None else f"{self.label}: {self.name}"

    @property
    def chosen(self) -> str | None:
        """The method that `recommended` chose."""
        return next((note.fields["method"] for note in _notes(self.estimate, "chosen")), None)

    @property
    def traits(self) -> Traits:
        """All that is known of its estimator."""
        return self.estimator.traits

    @property
    def value(self) -> float:
        """The estimated effect."""
        return self.inference.value


def of_whole_cohort(findings: list[Finding]) -> list[Finding]:
    """Leave out the findings that are about a single experiment or subgroup."""
    return [each for each in findings if each.estimate.experiment is None and not each.subgroup]


def apply_methods(
    reading: Reading, methods: Mapping[str, Estimator], seed: int, optional: Collection[str] = ()
) -> tuple[list[Finding], list[str]]:
    """Get every method's estimates, and remarks on them. The `optional` methods may decline."""
    findings = []
    remarks = []
    for part in parts_of(reading):
        headline: Finding | None = None
        for label, method in methods.items():
            if headline and (known := _already_estimated(headline, method, part.cohort)):
                findings.append(_finding(reading, part, label, method, None, known))
                continue
            title = f"{label} ({', '.join(part.names)})" if part.names else label
            try:
                own, thin = _apply(reading, part, label, method, seed)
            except (Exception, SystemExit) as error:
                cause = _cause(error, reading.experiment_names)
                if label not in optional and part.subgroup is None:
                    raise _refusal(error, title, cause, part) from error
                remarks.append(f"{title} gave no estimate: {cause}")
                continue
            is_headline = label == next(iter(methods))
            findings += _led_by_these_students(own) if is_headline else own
            notes = [*thin, *(note for each in own for note in each.estimate.notes)]
            remarks += [f"{title}: {_worded(note, reading.experiment_names)}" for note in notes]
            if is_headline:
                headline = own[0]
                # The other methods get the students that the headline had.
                left_out = [*thin, *_notes(own[0].estimate, "left out")]
                part = part.without_terms([note.fields["number"] for note in left_out])
    findings.sort(key=lambda each: list(methods).index(each.label))
    return findings, list(dict.fromkeys(remarks))


def _apply(
    reading: Reading, part: Part, label: str, method: Estimator, seed: int
) -> tuple[list[Finding], list[Note]]:
    """A method's findings on one part, and a note on each term that was too thin for it."""
    thin: list[Note] = []
    while True:
        try:
            return _findings(reading, part, label, method, seed), thin
        except InputError as error:
            if not is_thin_term(error, part.cohort):
                raise
            thin.append(Note(str(error), "left out", **error.fields))
            part = part.without_terms([error.fields["number"]])


def _findings(
    reading: Reading, part: Part, label: str, method: Estimator, seed: int
) -> list[Finding]:
    cohort = part.cohort
    is_one_term = cohort.experiment is not None and len(np.unique(cohort.experiment)) == 1
    if is_one_term and method.traits.pools and dict(method).get("by") == "experiment":
        method = dict(method)[method.traits.wraps]
    with single_threaded(), plug_in_call(method_title(label, method), seed, 0, label):
        answer = method(lend(cohort), method_stream(seed, 0, label))
    estimator = method.innermost()
    named = list(named_estimates(answer))
    findings = [_finding(reading, part, label, estimator, *each) for each in named]
    if not findings[0].estimate.overall:
        return findings
    at_hand = for_these_students([estimate for _, estimate in named], estimator.chosen(cohort))
    return [replace(findings[0], at_hand=at_hand), *findings[1:]]


def _already_estimated(headline: Finding, method: Estimator, cohort: Cohort) -> Estimate | None:
    """Corrected Added Value is costly, so it is not repeated where the headline has just run it."""
    is_plain = cohort.experiment is None and cohort.block is None and cohort.prediction is None
    if headline.chosen != "added-value-corrected" or not is_plain:
        return None
    same = CorrectedAddedValue(splits=dict(headline.estimator)["splits"])
    if type(method) is not type(same) or dict(method) != dict(same):
        return None
    return _notes(headline.estimate, "chosen")[0].fields["estimate"]


def _led_by_these_students(findings: list[Finding]) -> list[Finding]:
    """Two or three terms say little of all such terms, so their own students come first."""
    overall = findings[0]
    if overall.at_hand is None or overall.cohort is None:
        return findings
    inference = overall.at_hand.inference(overall.cohort.alpha)
    first = replace(overall, name=None, estimate=overall.at_hand, inference=inference, at_hand=None)
    return [first, *findings]


def _notes(estimate: Estimate, kind: str) -> list[Note]:
    return [note for note in estimate.notes if isinstance(note, Note) and note.kind == kind]


def _worded(note: str, experiment_names: list[str]) -> str:
    if isinstance(note, Note) and note.kind == "left out":
        return f"{experiment_names[note.fields['number']]} is left out: {note.fields['cause']}"
    return note


def _refusal(error: BaseException, title: str, cause: str, part: Part) -> InputError:
    if isinstance(error, CannotAnswer):
        return CannotAnswer(f"for {part.arm}, {error.why}" if part.arm else error.why)
    return InputError(f"{title}: {cause}")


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
    reading: Reading,
    part: Part,
    label: str,
    estimator: Estimator,
    name: str | None,
    estimate: Estimate,
) -> Finding:
    part = part.without_terms([note.fields["number"] for note in _notes(estimate, "left out")])
    cohort = part.cohort
    inference = estimate.inference(cohort.alpha)
    if estimate.experiment is not None:
        name = reading.experiment_names[estimate.experiment]
        cohort = cohort.take(np.asarray(cohort.experiment) == estimate.experiment)
    if estimate.subgroup is not None:
        name = reading.subgroup_names[estimate.subgroup]
        cohort = cohort.take(np.asarray(cohort.subgroup) == estimate.subgroup)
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
        arm=part.arm,
        subgroup=part.subgroup,
    )
