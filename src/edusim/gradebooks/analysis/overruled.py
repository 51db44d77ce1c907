"""What `as_is` set aside, found by reading the file again without it."""

from typing import NamedTuple

from edusim.core.errors import CannotAnswer, InputError
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.analysis.rerun import rerun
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
            as_read = read_cohort(strict.file, strict, keep_gaps=strict.missing == "keep")
            strictly_read, _ = rerun(as_read, strict, headline)
            if _units(strictly_read) - _units(reading):
                found.units.append(title)
        except CannotAnswer:
            found.units.append(title)
        except InputError:
            found.doubted.append(title)
    return found


def _units(reading: Reading) -> set[str]:
    return {each.title for each in reading.sections if each.role == "cluster"}
