"""Columns that hold whole groups, told by their values and not by their titles."""

import re
from itertools import compress

import numpy as np
from scipy.special import gammaln

from edusim.core.arrays import Codes, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.layout import assigned_whole
from edusim.gradebooks.reading.gradebook import Reading
from edusim.gradebooks.reading.roles import follows_like_a_grade
from edusim.tables.categories import coded
from edusim.tables.numbers import NO_MARK, any_number

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_IN_FIGURES = r"(?<!\d)(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})(?!\d)"
_DATE = re.compile(rf"{_IN_FIGURES}|\b\d\d?\W+{_MONTH}\b|\b{_MONTH}\W+\d\d?\b", re.I)
_TERM = re.compile(
    r"(?<![\d.,])20[0-4]\d(?!\d{3}|[.,]\d\d)|\b(fall|autumn|spring|([wsf]s|wise|sose) ?\d\d)\b",
    re.I,
)
_NOTHING = re.compile(r"(0+([.,]0+)?\b(?![.,:])|n$|(no|not|false|control|untreated)\b)", re.I)
_DEGREE = r"(dis)?agree|satisfied|useful|helpful|good|poor|low|high|often|rarely|once|twice"
_AMOUNT = re.compile(rf"^\d+[ %]|\b({_DEGREE}|fair|excellent|medium|sometimes|always)$", re.I)
_LETTER_GRADE = re.compile(r"[A-F][-+−]?")
_TEACHES = re.compile(r"\b(tutor|teacher|mentor|coach|instructor)[ _]?(id|no|number)?$", re.I)
_DOSES_DIFFER = 5
_CHANCE = 1e-3
_MOST_TERMS = 12
_STRAY_VALUES = 0.2
_FEWEST_UNITS = 4
"""Fewer values more likely spell the group, or kinds of the treatment, such as video and quiz."""
_FEWEST_NUMBERED_IN_TURN = 6
_FEWEST_IN_A_UNIT = 3
_MOST_UNEVEN = 4
"""Marks thin out towards their ends. A mean unit is at most this many times one at an end."""
_MOST_CUT_OFFS = 2
_BLURRED_BY_CROSSERS = 0.1
"""Near a cut-off, this share of a mark's values may change sides."""


def holds_units(reading: Reading, title: str, is_the_group: bool) -> bool:
    """Whether the groups follow a column beyond chance, and it is no mark, dose, date or copy."""
    cohort = reading.cohort
    labels = reading.table.labels(title, NO_MARK)
    codes, levels = coded(list(compress(labels, reading.kept)))
    if len(levels) < 2 or not _is_followed(cohort, codes):
        return False
    if all(map(_DATE.search, levels)):
        return False
    if len(levels) <= _MOST_TERMS and all(map(_TERM.search, levels)):
        return True
    if is_the_group or len(levels) < max(_FEWEST_UNITS, len(reading.group_names) + 1):
        return False
    numbers = np.array([any_number(level) for level in levels], float)
    are_numbers = np.isnan(numbers).mean() < 1 / 2
    is_something = np.array([not _NOTHING.match(level) for level in levels])
    has_one = (codes >= 0) & is_something[codes]
    treated = cohort.treated
    if min(has_one[treated].mean(), has_one[~treated].mean()) < _STRAY_VALUES:  # a dose, or tutors
        # One such word may be a surname, as Good or Low.
        is_of_people = _TEACHES.search(title) or _are_serial(numbers[is_something])
        are_amounts = (are_numbers and not is_of_people) or sum(
            bool(_AMOUNT.search(level)) for level in levels
        ) > 1
        return not are_amounts and is_something.sum() >= _FEWEST_UNITS
    if all(map(_LETTER_GRADE.fullmatch, levels)):
        return not _set_a_cut_off(cohort, np.where(codes >= 0, codes, np.nan))
    return not (are_numbers and _set_a_cut_off(cohort, np.append(numbers, np.nan)[codes]))


def _are_serial(numbers: Floats) -> bool:
    """Numbers such as 101 to 105 name people, where a dose would start near 0."""
    return bool(len(numbers) and np.ptp(numbers) < numbers.min() / _DOSES_DIFFER)


def _is_followed(cohort: Cohort, codes: Codes) -> bool:
    """Whether each value keeps to one group, in any term, more than shuffled groups would."""
    treated = cohort.treated
    known = codes >= 0
    if max(known[treated].mean(), known[~treated].mean()) <= 1 / 2:
        return False
    term = cohort.experiment
    if term is not None and not assigned_whole(term, treated):
        codes = codes * (term.max() + 1) + term
    alone = codes.max() + np.cumsum(~known)
    unit = np.unique(np.where(known, codes, alone), return_inverse=True)[1]
    if not assigned_whole(unit, treated):
        return False
    is_treated = np.bincount(unit, treated) > np.bincount(unit) / 2
    crossers = np.sum(is_treated[unit] != treated)
    # Of all the ways to form such groups, at most so many keep the units as whole as this.
    as_whole = _log_ways(len(is_treated), is_treated.sum()) + _log_ways(len(unit), crossers)
    return as_whole - _log_ways(len(unit), treated.sum()) < np.log(_CHANCE)


def _log_ways(count: int, chosen: int) -> float:
    return float(gammaln(count + 1) - gammaln(chosen + 1) - gammaln(count - chosen + 1))


def _set_a_cut_off(cohort: Cohort, values: Floats) -> bool:
    """Units may be numbered group by group too, but only marks thin out or follow other marks."""
    known = ~np.isnan(values)
    levels, level, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    is_treated = np.bincount(level, cohort.treated[known]) > sizes / 2
    cut_offs = np.count_nonzero(np.diff(is_treated))
    if cut_offs > _MOST_CUT_OFFS + _BLURRED_BY_CROSSERS * len(levels):
        return False
    thinnest = min(sizes[0], sizes[-1])
    if thinnest < max(_FEWEST_IN_A_UNIT, sizes.mean() / _MOST_UNEVEN):
        return True
    if cut_offs > 1:
        return False
    if len(levels) < _FEWEST_NUMBERED_IN_TURN or (levels % 1).any():
        return True
    return any(follows_like_a_grade(values, prior) for prior in cohort.prior.T)
