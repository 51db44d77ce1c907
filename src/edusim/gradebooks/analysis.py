"""Everything that an analysis of real data produced."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from edusim.core.arrays import Flags
from edusim.core.errors import InputError
from edusim.core.streams import method_stream
from edusim.core.threads import single_threaded
from edusim.effects.estimators.added_value import AddedValue, CorrectedAddedValue
from edusim.effects.estimators.pooled import Pooled
from edusim.gradebooks import plain_words
from edusim.gradebooks.assumptions import assumptions
from edusim.gradebooks.explanation import Explanation
from edusim.gradebooks.findings import Finding, find
from edusim.gradebooks.quick_audit import quick_audit
from edusim.gradebooks.reading.gradebook import Reading
from edusim.gradebooks.trial_checks import precision
from edusim.gradebooks.zeros import BothWays
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.predictor import Symbolic

_COLUMNS = ["method", "estimate", "se", "low", "high", "p", "n"]


@dataclass(repr=False)
class AnalysisRecord:
    reading: Reading
    findings: list[Finding]
    """The headline method's come first."""
    remarks: list[str]
    groups: dict[str, Flags]
    """The groups to draw, by name."""
    seed: int
    randomised: bool
    methods: dict[str, Any]
    """Those that answered."""
    zero_scores: Flags
    """The students who seem never to have sat the exam."""
    replications: int | None
    """Of the quick audit."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each estimate. The first method is the headline."""
        rows = [(each.title, *each.numbers, each.students) for each in self.findings]
        return pd.DataFrame(rows, columns=_COLUMNS)

    @property
    def headline(self) -> list[Finding]:
        own = [each for each in self.findings if each.label == self.findings[0].label]
        return [each for each in own if each.estimate.experiment is None] or own

    @cached_property
    def _at_hand(self) -> list[Finding]:
        """The headline for the terms that were seen. Two or three say little of all such terms."""
        first = self.headline[0]
        method = self.methods[first.label]
        if not (
            first.estimate.overall and isinstance(method, Pooled) and method.pooling != "complete"
        ):
            return self.headline
        together = {first.label: method.model_copy(update={"pooling": "complete"})}
        return find(self.reading, together, self.seed, ())[0][:1]

    @cached_property
    def assumptions(self) -> list[str]:
        if self.randomised:
            return precision(self.findings)
        return assumptions([each for each in self.findings if each.estimate.experiment is None])

    @property
    def notes(self) -> list[str]:
        """What was done to the data, and what the answers assume."""
        zeros = [self.zeros.note] if self.zeros else []
        return [
            *self.reading.notes,
            *self.reading.private,
            *self.remarks,
            *self.assumptions,
            *zeros,
        ]

    @property
    def answer(self) -> list[str]:
        """The headline, in plain words."""
        cohort, sentences = self.reading.cohort, []
        for each in self._at_hand:
            who, named = next(iter(self.groups)), each.title.removeprefix(f"{each.label}: ")
            if named in cohort.activities:
                who = named if each.cohort is None else f"a top score in {named}"
            sentences.append(
                plain_words.effect(
                    each,
                    cohort,
                    who.replace("prefer ", "a preference for ", not self.reading.group_names),
                )
            )
        if self._at_hand[0] is not self.headline[0]:
            sentences.append(plain_words.beyond(self.headline[0], cohort))
        if self.zeros and self.zeros.decisive:
            sentences.append("But some methods' answers rest on scores of zero: see below.")
        return sentences

    @property
    def questions(self) -> dict[str, str]:
        """What a reader should ask of the headline, with the answers."""
        first, asked = self._at_hand[0], {}
        if first.cohort:
            asked["Did the groups differ beforehand?"] = plain_words.beforehand(first.cohort)
        if not self.randomised:
            asked["What hidden selection would erase this?"] = plain_words.hidden_selection(first)
        asked["How small an effect could this class have shown?"] = plain_words.detectable(
            first, self.reading.cohort
        )
        return asked

    @cached_property
    def zeros(self) -> BothWays | None:
        """The answers with and without a pile of zeros, if there is one."""
        if not self.zero_scores.any():
            return None
        sat = replace(self.reading, cohort=self.reading.cohort.take(~self.zero_scores))
        again = {each.title: each for each in find(sat, self.methods, self.seed, self.methods)[0]}
        whole = [each for each in self.findings if each.estimate.experiment is None]
        pairs = [(each, again[each.title]) for each in whole if each.title in again]
        return BothWays(int(self.zero_scores.sum()), pairs, sat.cohort.alpha) if pairs else None

    @cached_property
    def audit(self) -> pd.DataFrame:
        """How often each method's interval holds a known effect on this course."""
        cohort = self.reading.cohort
        # An audit assigns the groups anew, which these cannot take.
        if cohort.activities or cohort.received is not None or self.replications == 0:
            return pd.DataFrame()
        with suppress(InputError), single_threaded():
            return quick_audit(cohort, self.methods, self.randomised, self.seed, self.replications)
        return pd.DataFrame()

    @cached_property
    def model(self) -> Explanation:
        """The model of the outcome behind the Added Values: its formulas, importance and R²."""
        cohort = self.reading.cohort
        if not cohort.prior_names:
            raise InputError("Added Values need at least one prior grade (--prior).")
        # With the published method's own stream, this is the very model behind its estimate.
        label = "added-value"
        predictor: Predictor = Symbolic()
        for kind in (CorrectedAddedValue, AddedValue):
            for each in reversed(self.findings):
                if isinstance(each.core, kind):
                    label, predictor = each.label, each.core.predictor
        with single_threaded():
            return Explanation.of(cohort, predictor, method_stream(self.seed, 0, label))

    @cached_property
    def added_values(self) -> pd.DataFrame:
        """Each student's outcome less its prediction. Students go by row, or by `id` if given."""
        cohort, member = self.reading.cohort, np.array(list(self.groups.values())).T
        names = np.array(list(self.groups))
        return pd.DataFrame(
            {
                **self.reading.students,
                "group": [", ".join(names[row]) for row in member],
                "outcome": cohort.outcome,
                "predicted": self.model.predicted,
                "added_value": self.model.added,
            }
        )
