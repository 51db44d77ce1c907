"""What `as_is` set aside, found by reading the file again without it."""

from typing import NamedTuple

from edusim.core.errors import CannotAnswer, InputError
from edusim.core.threads import single_threaded
from edusim.gradebooks.analysis.findings import apply_methods
from edusim.gradebooks.analysis.methods import chosen_methods, for_cohort
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.analysis.preparation import prepare
from edusim.gradebooks.reading.gradebook import Reading, read_cohort


class Overruled(NamedTuple):
    """The titles of columns for which `as_is` made a difference."""

    units: list[str]
    """The groups follow these, as if they were whole classes."""
    doubted: list[str]
    """These would have drawn a question."""


def overruled(reading: Reading, options: AnalyzeOptions, headline: str) -> Overruled:
    """What would have stood in the way of the method that gave the `headline` for a `reading`."""
    found = Overruled([], [])
    title_of = reading.table.title
    for title in dict.fromkeys(map(title_of, options.as_is)):
        others = [name for name in options.as_is if title_of(name) != title]
        strict = options.model_copy(update={"as_is": others})
        try:
            if _units(_answered(strict, headline)) - _units(reading):
                found.units.append(title)
        except CannotAnswer:
            found.units.append(title)
        except InputError:
            found.doubted.append(title)
    return found


def _answered(options: AnalyzeOptions, label: str) -> Reading:
    as_read = read_cohort(options.file, options, keep_gaps=options.missing == "keep")
    with single_threaded():
        reading = prepare(as_read, options, []).reading
    method = for_cohort(chosen_methods(options), reading.cohort, options)[label]
    apply_methods(reading, {label: method}, options.fixed_seed)
    return reading


def _units(reading: Reading) -> set[str]:
    return {each.title for each in reading.sections if each.role == "cluster"}
