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
        "none",
        "abs",
        "absent",
        "incomplete",
        "not submitted",
        "no submission",
        "not turned in",
        "dns",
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
NO_LETTER = frozenset(["w", "i", "inc", "ip", "au"])
"""And among letter grades: withdrawn, incomplete, in progress, audited."""
LETTERS = {"F": 0.0} | {
    letter + sign: round(points + step, 1)
    for letter, points in zip("ABCD", (4, 3, 2, 1), strict=True)
    for sign, step in (("+", 0.3), ("", 0.0), ("-", -0.3))
}
FLAGS = dict.fromkeys(["1", "true", "yes", "y", "right", "correct", "pass", "passed"], 1.0)
FLAGS |= dict.fromkeys(["0", "false", "no", "n", "wrong", "incorrect", "fail", "failed"], 0.0)

_STYLES = {
    decimal: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping}\s'’][0-9]{{3}})+)"
        rf"(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )
    for decimal, grouping in (".,", ",.")
}


def parse(text: str, decimal: str) -> float | None:
    """The number that a text spells with a given decimal mark, or None. 75% is 75."""
    text = text.replace("−", "-").removesuffix("%").rstrip()
    if not _STYLES[decimal].fullmatch(text):
        return None
    number = float(re.sub(rf"[^0-9eE+\-{decimal}]", "", text).replace(",", "."))
    return number if math.isfinite(number) else None


@lru_cache(maxsize=2**16)
def any_number(text: str) -> float | None:
    """The number that a text spells with either decimal mark, or None."""
    number = parse(text.strip(), ".")
    return parse(text.strip(), ",") if number is None else number


def is_no_mark(cell: str, words: frozenset[str] = NO_MARK) -> bool:
    """Blackboard adds a provisional score to its words, as in Needs Grading(64.00)."""
    word = cell.casefold()
    if word.endswith(")") and not word.startswith("("):
        word = word.partition("(")[0].rstrip()
    return word in words


def marks_that_fit(text: str) -> set[str]:
    """The decimal marks under which a text is a number."""
    return {decimal for decimal in _STYLES if parse(text, decimal) is not None}
