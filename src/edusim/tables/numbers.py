"""Numbers as people and spreadsheets write them."""

import math
import re
from functools import lru_cache

MISSING = frozenset(
    [
        *("", "na", "n/a", "n.a.", "nan", "null", "<na>", "-", "--", "–", "—", ".", "?"),
        *("#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
    ]
)
"""What stands for a missing value in any column."""
TOOK_NO_PART = frozenset(
    [
        *("none", "abs", "absent", "incomplete", "dns"),
        *("not submitted", "no submission", "not turned in"),
    ]
)
"""No mark, but among groups these can name the one that did not take part."""
NO_MARK = frozenset(
    [
        *MISSING,
        *TOOK_NO_PART,
        *("ex", "exc", "excused", "exempt", "exempted", "excluded", "withdrawn"),
        *("needs grading", "in progress", "ungraded", "not graded", "no grade", "pending"),
        *("missing", "unknown", "tbd", "not sure", "unsure", "don't know"),
    ]
)
"""What stands for a missing value among numbers."""
_YES = ("1", "true", "yes", "y", "right", "correct", "pass", "passed")
_NO = ("0", "false", "no", "n", "wrong", "incorrect", "fail", "failed")
FLAGS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)
"""The value of each way to write a yes or a no."""

NO_ANSWER = re.compile(
    r"\b(refus|declin|skipp|prefer not|no (answer|response)|not (answered|applicable|asked)"
    r"|do(n.t| not) know|missing)",
    re.I,
)
"""How a survey labels the code for a question that has no answer."""
OUT_OF = re.compile(r"(-?[\d.,]+) ?/ ?(\d[\d.,]*)")
"""A mark and its points possible, as in 73 / 100."""
_DRESSED_MARK = re.compile(
    r"""[\d.,]+ ?(/ ?[\d.,]+|(out )?of \d+|pts?\.?|points?|marks?|\([A-F][-+]?\))"""
    r"""|(="|')[\d.,]+"?""",
    re.I,
)
"""Such as 7/10, 7 pts, 85 (B), or a number that a spreadsheet has quoted."""


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands}\s'’][0-9]{{3}})+"
    with_whole_part = rf"(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?"
    fraction_alone = rf"[{decimal}][0-9]+"
    exponent = r"(?:[eE][+-]?[0-9]+)?"
    return re.compile(rf"[+-]?(?:{with_whole_part}|{fraction_alone}){exponent}")


_STYLES = {".": _number_pattern(".", thousands=","), ",": _number_pattern(",", thousands=".")}
_WHOLE_OR_POINTED = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]+)?")
"""The usual cell, which `float` reads as it stands."""


def parse(text: str, decimal: str) -> float | None:
    """The number that a text spells with a given decimal mark, or None. 75% is 75."""
    if decimal == "." and _WHOLE_OR_POINTED.fullmatch(text):
        return float(text)
    text = text.replace("−", "-").removesuffix("%").rstrip()
    if not _STYLES[decimal].fullmatch(text):
        return None
    number = float(re.sub(rf"[^0-9eE+\-{decimal}]", "", text).replace(",", "."))
    return number if math.isfinite(number) else None


@lru_cache(maxsize=2**16)
def any_number(text: str) -> float | None:
    """The number that a text spells with either decimal mark, or None. 73 / 100 is 73."""
    # Without its spaces, a lone 7/10 could be a date.
    if " / " in text and (mark := OUT_OF.fullmatch(text.strip())):
        text = mark[1]
    number = parse(text.strip(), ".")
    return parse(text.strip(), ",") if number is None else number


def is_no_mark(cell: str, words: frozenset[str] = NO_MARK) -> bool:
    """Whether a cell is one of the words that stand for no mark."""
    word = cell.casefold()
    # Blackboard adds a provisional score to its words, as in Needs Grading(64.00).
    if word.endswith(")") and not word.startswith("("):
        word = word.partition("(")[0].rstrip()
    return word in words


def looks_like_a_number(cell: str) -> bool:
    """Whether a cell is meant as a number, even if it cannot be read as one."""
    return bool(_DRESSED_MARK.fullmatch(cell) or marks_that_fit(cell))


def marks_that_fit(text: str) -> set[str]:
    """The decimal marks under which a text is a number."""
    return {decimal for decimal in _STYLES if parse(text, decimal) is not None}
