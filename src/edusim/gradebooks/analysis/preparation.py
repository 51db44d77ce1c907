"""From a gradebook as it was read to the cohort that every method gets."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from edusim.core.arrays import Flags
from edusim.core.errors import InputError, listing
from edusim.core.wording import Note, option
from edusim.effects.cohort import Cohort
from edusim.effects.estimator import Estimator, Traits
from edusim.effects.estimators.designs import highest, preference_groups
from edusim.effects.numerics.groups import require_two_groups, without_gaps
from edusim.effects.numerics.overlap import require_overlap
from edusim.effects.numerics.robust import independent_columns
from edusim.effects.numerics.scales import on_one_scale
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.reading.gradebook import Reading
from edusim.gradebooks.reading.remnant import read_remnant
from edusim.gradebooks.reading.sections import with_sections
from edusim.gradebooks.reading.trials import notes_on_arms

_USUAL_FRACTION = 0.1


Prepared = tuple[Reading, dict[str, Flags]]
"""What the methods get, and the groups to draw, by name."""


def prepare(reading: Reading, options: AnalyzeOptions, methods: Iterable[Estimator]) -> Prepared:
    """Do to the data what the options ask for, and refuse data that the methods cannot judge."""
    if not options.design:
        reading = with_sections(reading, options)
    if not options.has_outside_model:
        reading = _on_one_scale(reading)
    reading = _without_collinear(reading)
    reading = _with_assignment(reading, options)
    if options.remnant is not None:
        reading = _with_remnant(reading, options)
    if options.design == "preference":
        return _by_preference(reading, options)
    if options.design:
        return _by_top_scores(reading, options)
    return _by_column(reading, options, methods)


def _on_one_scale(reading: Reading) -> Reading:
    cohort, notes = on_one_scale(reading.cohort)
    if not notes:
        return reading
    name = reading.experiment_names[notes[0].fields["number"]]
    note = f"The exams differ in scale. All are put in points of {name}'s, by average and spread."
    return reading.revised(cohort, Note(note, "doubt"))


def _without_collinear(reading: Reading) -> Reading:
    cohort = reading.cohort
    names = cohort.prior_names
    # With more columns than students all would seem collinear; methods then say what is wrong.
    if not 0 < len(names) < len(cohort) - 1:
        return reading
    kept = independent_columns(without_gaps(cohort.prior))[: len(names)]
    if kept.all():
        return reading
    dropped = listing(compress(names, ~kept))
    if not kept.any():
        raise InputError(f"every prior is constant: {dropped}.")
    prior = np.compress(kept, cohort.prior, axis=1)
    return reading.revised(
        replace(cohort, prior=prior, prior_names=tuple(compress(names, kept))),
        f"Dropped as constant or collinear with earlier priors: {dropped}.",
    )


def _with_assignment(reading: Reading, options: AnalyzeOptions) -> Reading:
    """With what the errors rest on: the level of tests, and the chance of treatment."""
    cohort = replace(reading.cohort, alpha=options.alpha)
    if options.probability:
        cohort = replace(cohort, probability=np.full(len(cohort), options.probability))
    return reading.revised(cohort)


def _with_remnant(reading: Reading, options: AnalyzeOptions) -> Reading:
    remnant = read_remnant(options.remnant, options, reading)
    return reading.revised(
        replace(reading.cohort, remnant=remnant),
        f"The remnant has {len(remnant)} students with an outcome.",
    )


def _by_preference(reading: Reading, options: AnalyzeOptions) -> Prepared:
    (first, first_scores), (second, second_scores) = reading.cohort.activities.items()
    fraction = options.fraction or _USUAL_FRACTION
    top, bottom = preference_groups(first_scores, second_scores, fraction)
    cohort = replace(reading.cohort, treated=top, compared=top | bottom)
    note = f"Estimates are those who prefer {first}, less those who prefer {second}."
    groups = {f"prefer {first}": top, f"prefer {second}": bottom}
    return reading.revised(cohort, note), groups


def _by_top_scores(reading: Reading, options: AnalyzeOptions) -> Prepared:
    """A dose has no groups, but its figures show the same ones as the design "top"."""
    activities = reading.cohort.activities
    fraction = options.fraction or _USUAL_FRACTION
    groups = {f"top in {name}": highest(fraction, scores) for name, scores in activities.items()}
    groups["the rest"] = ~np.any(list(groups.values()), axis=0)
    if options.design == "dose":
        note = "Each estimate is of one SD more of an activity."
    else:
        note = "Each estimate is of a top group less the rest."
    if len(activities) > 1:
        note += f" Intervals and p-values allow for {len(activities)} activities."
    return reading.revised(reading.cohort, note), groups


def _by_column(reading: Reading, options: AnalyzeOptions, methods: Iterable[Estimator]) -> Prepared:
    cohort = reading.cohort
    pairs = _pairs(reading)
    if options.is_randomised:
        probability = options.probability if len(pairs) == 1 else None
        notes = notes_on_arms(reading.enrolled, probability, options.alpha)
        reading = reading.revised(cohort, *notes)
    elif any(_may_need_overlap(method) for method in methods):
        for pair in pairs:
            require_overlap(pair)
    *treated, control = reading.group_names
    arm = cohort.treated if cohort.arm is None else cohort.arm
    groups = {name: arm == number for number, name in enumerate(treated, start=1)}
    return reading, groups | {control: arm == 0}


def _pairs(reading: Reading) -> list[Cohort]:
    """Each treated group with the control. A group that is too small is refused by name."""
    cohort = reading.cohort
    if cohort.arm is None:
        require_two_groups(cohort)
        return [cohort]
    pairs = []
    for arm, name in enumerate(reading.group_names[:-1], start=1):
        pairs.append(cohort.contrast(arm))
        try:
            require_two_groups(pairs[-1])
        except InputError as error:
            raise InputError(
                f"with {name}, {error} To compare only two groups, give {option('treated')} too."
            ) from error
    return pairs


def _may_need_overlap(method: Estimator) -> bool:
    traits = method.innermost().traits
    if traits.pools:
        return False  # it judges the overlap itself
    declares_nothing = traits == Traits()
    return traits.needs_overlap or declares_nothing
