"""The columns of a gradebook that say in which section each student sat."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Codes
from edusim.gradebooks.reading.priors import Labels
from edusim.tables.categories import coded
from edusim.tables.numbers import NO_MARK, any_number
from edusim.tables.table import Table, flag_key
from edusim.tables.titles import core, plain, squeezed

_OWNER = r"(course|class|school|student|main|sis|math|maths|english|science)?"
_NAME = r"(id|names?|no|nr|num|number|code|label)"
_LABEL = rf"(s|es)?{_NAME}?"
_MEETING = r"(lab|laboratory|tutorial|tut|lecture|seminar|recitation|discussion|practical|studio)"
_SECTION = re.compile(
    rf"({_OWNER}|{_MEETING})(section|class|classroom|homeroom|groupe|klasse){_LABEL}"
    rf"|({_OWNER}|{_MEETING})(teacher|instructor|lecturer|professor|teachingassistant){_LABEL}"
    rf"|(school|site|campus|building|institution){_NAME}?"
    rf"|(academic|school|course)?(term|semester|trimester){_NAME}?|(academic|school)year"
    rf"|({_MEETING}|class|tutor|teaching|form)(group|stream|slot){_LABEL}"
    rf"|({_MEETING}|tutor|ta){_NAME}"
)
_SECTION_OR_MARK = re.compile(rf"({_MEETING}|tutor|ta|period)s?")
"""These may as well head a mark, or say who took part."""
_MENTIONS_A_SECTION = re.compile(r"\b(sections?|groupe)\b")
_YES_OR_NO = {"0", "1", "yes", "no", "y", "n", "true", "false", "x", "treated", "control"}
_JOINT = re.compile(r",? and |, ")
_FEWEST_IN_THE_USUAL_SECTION = 2
_MOST_UNEVEN = 4
"""Marks thin out towards their ends. A mean section is at most this many times the smallest."""
_MOST_KINDS = 4
"""Canvas may join a lecture, a lab and a tutorial. Names with more parts are something else."""


class Division(NamedTuple):
    """One way in which the students are divided into sections."""

    title: str
    codes: Codes
    """The section of each row of the table. A blank is −1."""


def section_titles(table: Table) -> list[str]:
    """The columns that hold sections, teachers, schools or terms, by their titles and values."""
    return [title for title in table.unique_titles if _holds_sections(table, title)]


def _holds_sections(table: Table, title: str) -> bool:
    is_plain = bool(_SECTION.fullmatch(squeezed(title)))
    is_doubtful = bool(_SECTION_OR_MARK.fullmatch(squeezed(title)))
    is_mentioned = bool(_MENTIONS_A_SECTION.search(core(title)))
    if not (is_plain or is_doubtful or is_mentioned) or table.is_as_is(title, "no-sections"):
        return False
    sizes = Counter(filter(None, table.labels(title, NO_MARK)))
    if len(sizes) < 2:
        return False
    if sizes.total() < _FEWEST_IN_THE_USUAL_SECTION * len(sizes) and not _are_joined(sizes):
        return False
    if is_plain:
        return True
    if {flag_key(label) for label in sizes} <= _YES_OR_NO:
        return False
    # "Section A" may be a part of the exam, and so needs names where "Lab" can do with numbers.
    if any(any_number(label) is not None for label in sizes):
        return is_doubtful and not _holds_marks(table, title, sizes)
    return table.full_marks(title) is None


def _holds_marks(table: Table, title: str, sizes: Counter[str]) -> bool:
    is_an_assignment = core(title) != plain(title) or table.full_marks(title) is not None
    numbers = [number for label in sizes if (number := any_number(label)) is not None]
    count_from_one = all(number >= 1 and number == round(number) for number in numbers)
    are_even = sizes.total() / len(sizes) <= _MOST_UNEVEN * min(sizes.values())
    return is_an_assignment or not (count_from_one and are_even)


def _are_joined(sizes: Counter[str]) -> bool:
    return any(" and " in label for label in sizes)


def divisions(table: Table, title: str) -> Iterator[Division]:
    """A column's sections and, of names such as "Lecture 1 and Lab 3", each kind by itself."""
    labels = table.labels(title, NO_MARK)
    sizes = Counter(filter(None, labels))
    if not _are_joined(sizes):
        yield Division(title, coded(labels).codes)
        return
    parts = {label: frozenset(_JOINT.split(label)) for label in sizes}
    in_order: Labels = [label and " and ".join(sorted(parts[label])) for label in labels]
    yield Division(title, coded(in_order).codes)
    for kind in _kinds(parts, sizes):
        own = {label: min(names & kind, default=None) for label, names in parts.items()}
        codes = coded([label and own[label] for label in labels]).codes
        if len(kind) > 1 and 2 * np.sum(codes >= 0) > len(codes):
            yield Division(title, codes)


def _kinds(parts: dict[str, frozenset[str]], sizes: Counter[str]) -> list[set[str]]:
    """Sort the joined sections, largest first, into kinds of which nobody attends two."""
    students: Counter[str] = Counter()
    joined_with: dict[str, set[str]] = {}
    for label, names in parts.items():
        for name in names:
            students[name] += sizes[label]
            joined_with.setdefault(name, set()).update(names)
    kinds: list[set[str]] = [set() for _ in range(_MOST_KINDS)]
    for name in sorted(students, key=lambda each: (-students[each], each)):
        for kind in kinds:
            if kind.isdisjoint(joined_with[name]):
                kind.add(name)
                break
    return kinds
