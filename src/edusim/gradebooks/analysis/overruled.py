"""What `as_is` set aside, found by reading the file again without it."""

from typing import NamedTuple

from edusim.core.errors import CannotAnswer, InputError
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.analysis.rerun import rerun
from edusim.gradebooks.reading.gradebook import Reading, read_cohort
from edusim.tables.claims import claim


class Overruled(NamedTuple):
    """The titles of columns for which `as_is` made a difference."""

    units: list[str]
    """The groups follow these, as if they were whole classes."""
    doubted: dict[str, list[str]]
    """These would have drawn questions. Each has what was claimed in reply, where that is known."""


def overruled(reading: Reading, options: AnalyzeOptions, headline: str) -> Overruled:
    """What would have stood in the way of the method that gave the `headline` for a `reading`."""
    found = Overruled([], {})
    table = reading.table
    titles = [table.title(each.column) for each in table.overrulings]
    for title in dict.fromkeys(titles):
        given = [text for text, its in zip(options.as_is, titles, strict=True) if its != title]
        # A refusal states one doubt, so each is lifted in turn to find the next.
        while True:
            strict = options.model_copy(update={"as_is": given})
            try:
                as_read = read_cohort(strict.file, strict, keep_gaps=strict.missing == "keep")
                strictly_read, _ = rerun(as_read, strict, headline)
                if _units(strictly_read) - _units(reading):
                    found.units.append(title)
            except CannotAnswer:
                found.units.append(title)
            except InputError as error:
                replies = [each for each in error.fields.get("as_is", ()) if each not in given]
                found.doubted.setdefault(title, []).extend(map(claim, replies))
                if replies:
                    given = [*given, *replies]
                    continue
            break
    return found


def _units(reading: Reading) -> set[str]:
    return {each.title for each in reading.sections if each.role == "cluster"}
