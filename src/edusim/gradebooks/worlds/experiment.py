"""A real randomised trial, from which classes are drawn whose students seem to have chosen."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Parameters, World
from edusim.core.errors import InputError
from edusim.core.sources import AnySource
from edusim.core.specs import Context
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.blocks import blocks_of, in_mixed_blocks
from edusim.effects.numerics.groups import require_two_groups
from edusim.effects.numerics.robust import regress
from edusim.effects.truth import Truth
from edusim.gradebooks.reading.gradebook import Reading, read_cohort
from edusim.gradebooks.reading.sections import with_sections
from edusim.gradebooks.worlds.gradebook import GradebookFile
from edusim.gradebooks.worlds.real_trial import Sieve, TrialAnswer

_FEWEST_UNITS = 4
_FEWEST_UNITS_BY_DEFAULT = 20
_SMALL_PART = 0.1
"""Classes that are a larger share of the trial overlap enough to raise coverage visibly."""
_SUSPECT_IMBALANCE = 0.01
"""The p-value below which a column may have been measured after the trial began."""


class TrialSelection(Parameters):
    """How the students of a trial are made to choose their group."""

    on: str | None = Field(
        None,
        description="A numeric column from before the trial. Outside `prior`, it is hidden. "
        "Default: the first prior.",
    )
    strength: float = Field(
        1.0,
        ge=-5,
        le=5,
        title="How strongly joining is steered, in log-odds",
        description="What one standard deviation (SD) more of that column adds to the log-odds of "
        "treatment. It is not a correlation: 1 turns an even chance into 73%.",
    )


class _TrialFile(GradebookFile):
    """A trial's file, and which of its columns is what."""

    file: Annotated[AnySource, Field(description="The trial, with a row for each student.")]


class Experiment(World, _TrialFile):
    """Self-selected classes, drawn from a real randomised trial, with real outcomes and effects.

    Students are kept or dropped so that the group comes to depend on one column. The truth is the
    whole trial's adjusted estimate, and so has a standard error of its own.
    """

    students: int | None = Field(
        None, ge=4, description="The size of a class. Default: about a third of the trial."
    )
    selection: TrialSelection = Field(
        TrialSelection(), description="How students come to be in their group."
    )
    whole_clusters: bool = Field(
        True, description="Clusters choose as a whole, by their means. If false, students choose."
    )
    in_sds: bool = Field(False, description="Give scores in SDs of the trial's outcome.")
    _trial: Cohort = PrivateAttr()
    _column: Floats = PrivateAttr()
    _sieve: Sieve = PrivateAttr()
    _answer: TrialAnswer = PrivateAttr()
    _size: int = PrivateAttr()
    _notes: list[str] = PrivateAttr()

    @model_validator(mode="after")
    def _study_the_trial(self, info: ValidationInfo) -> Self:
        reading = self._reading(info.context or Context())
        title, column = self._chosen_on(reading)
        usable = _usable(reading.cohort, column)
        trial = _renumbered(reading.cohort.take(usable))
        require_two_groups(trial)
        column = column[usable]
        if self.selection.strength and np.ptp(column) == 0:
            raise InputError(f"selection.on: the column '{title}' is constant.")
        if self.in_sds:
            trial = replace(trial, outcome=trial.outcome / trial.outcome.std(ddof=1))

        unit: Codes = np.arange(len(trial))
        if self.whole_clusters and trial.cluster is not None:
            unit = trial.cluster
        is_hidden = title not in trial.prior_names
        self._trial = trial
        self._column = column
        self._sieve = Sieve.of(trial, unit, column, self.selection.strength)
        self._size = self._class_size()
        self._answer = TrialAnswer.of(trial, column, self._sieve.chance, is_hidden)
        self._notes = list(reading.notes)
        if left_out := np.sum(~usable):
            self._notes.append(
                f"Also left out: {left_out} students who lack the column of selection, or whose "
                "block holds one group only."
            )
        if title and is_hidden:
            self._notes.append(f"No method sees {title}.")
        if np.ptp(column) > 0 and _differs_by_group(trial, column):
            self._notes.append(
                f"The trial's groups differ in {title} by more than chance explains. If it was "
                "measured after the trial began, or the groups were not randomised, the truth "
                "here is wrong."
            )
        return self

    def _reading(self, context: Context) -> Reading:
        """The file, which is read once for all the cells that share a context."""
        if self.file is None or (isinstance(self.file, Path) and not self.file.exists()):
            raise InputError(
                f"there is no file {self.file}. Real trials do not come with edusim, so give "
                "the path of your copy: --set file=PATH, or set={'file': PATH} in Python. The "
                "manual's page on Added Value says where each is published."
            )
        key = ("trial", *self._key())
        if key not in context.cache:
            context.cache[key] = with_sections(read_cohort(self.file, self), self)
        reading: Reading = context.cache[key]
        if reading.cohort.arm is not None:
            raise InputError("a class has two groups. Name them with both treated and control.")
        return reading

    def _chosen_on(self, reading: Reading) -> tuple[str, Floats]:
        """The title and the values of the column that students choose by."""
        cohort = reading.cohort
        table = reading.table
        if self.selection.on is not None:
            title = table.title(self.selection.on)
            if title in (table.title(self.outcome), table.title(self.group)):
                raise InputError(f"selection.on: '{title}' is not from before the trial.")
            return title, table.numbers(title)[reading.kept]
        if cohort.prior_names:
            return cohort.prior_names[0], cohort.prior[:, 0]
        if self.selection.strength:
            raise InputError("with no prior, name a column in selection.on, or make strength 0.")
        return "", np.zeros(len(cohort))

    def _class_size(self) -> int:
        enrolled = len(self._trial)
        largest = self._sieve.largest_class()
        unit_size = self._sieve.sizes.mean()
        usual = max(enrolled // 3, int(_FEWEST_UNITS_BY_DEFAULT * unit_size))
        size = self.students or min(usual, largest)
        limit = (
            f"a trial of {enrolled} students fills a class of at most {largest} at a strength of "
            f"{self.selection.strength:g}, since selection drops many and nobody is drawn twice."
        )
        if size > largest:
            raise InputError(f"students is {size}, but {limit}")
        if size < _FEWEST_UNITS * unit_size and unit_size > 1:
            raise InputError(
                f"a class of {size} students would hold fewer than {_FEWEST_UNITS} whole clusters, "
                f"and {limit} Set whole_clusters to false, so that students choose one by one."
            )
        if size < _FEWEST_UNITS:
            raise InputError(f"too few students: {limit}")
        return size

    def score_unit(self) -> str:
        """The outcome's own points, unless SDs were asked for."""
        return "SD" if self.in_sds else "points"

    def truth_error(self) -> float:
        """The standard error of the whole trial's estimate, for its least certain target."""
        return self._answer.error

    def notes(self) -> list[str]:
        """Say how the trial was read, and what its classes cannot show."""
        notes = [
            *self._notes,
            "The truth is the whole trial's adjusted estimate. All replicates share its error, so "
            "no number of them removes it.",
        ]
        if self._draws_clusters:
            notes.append(
                "Whole clusters are drawn, so classes vary in size. Each block's own share treated "
                "is evened out, and methods see no blocks."
            )
        if self._size > _SMALL_PART * len(self._trial):
            notes.append(
                f"A class has {self._size} of the trial's {len(self._trial)} students. Classes "
                "overlap, so coverage runs high."
            )
        return notes

    @property
    def _draws_clusters(self) -> bool:
        return self.whole_clusters and self._trial.cluster is not None

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        """Draw a class with `rng`. Everyone keeps their real group and their real score."""
        rows = self._sieve.rows(self._size, rng)
        cohort = self._trial.take(rows)
        if self._draws_clusters:
            # Few blocks would keep a cluster of each group, and blocks no longer confound.
            cohort = replace(cohort, block=None)
        gain = self._answer.gain[rows]
        untreated = cohort.outcome - gain * cohort.treated
        truth = Truth(
            untreated=untreated,
            treated=untreated + gain,
            chance=self._answer.chance[rows],
            traits={"chosen_on": self._column[rows]},
        )
        return _renumbered(cohort), truth


def _usable(cohort: Cohort, column: Floats) -> Flags:
    """Who has a value in the column, and is in a block that holds both groups."""
    usable = ~np.isnan(column)
    if not usable.any():
        raise InputError("selection.on: no student of the trial has a value in this column.")
    usable[usable] = in_mixed_blocks(cohort.treated[usable], blocks_of(cohort)[usable])
    return usable


def _renumbered(cohort: Cohort) -> Cohort:
    """With its blocks and clusters numbered from 0, and no number skipped."""
    block, cluster = (
        None if codes is None else np.unique(codes, return_inverse=True)[1]
        for codes in (cohort.block, cohort.cluster)
    )
    return replace(cohort, block=block, cluster=cluster)


def _differs_by_group(trial: Cohort, column: Floats) -> bool:
    nothing = np.empty((len(trial), 0))
    gap = regress(column, trial.treated, nothing, trial.cluster, trial.block)
    return bool(gap.inference(trial.alpha).p < _SUSPECT_IMBALANCE)
