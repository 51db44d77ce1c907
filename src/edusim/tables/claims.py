"""What a user claims by overruling a doubt about a column, as in `as_is="total=earlier"`."""

from edusim.tables.options import Code
from edusim.tables.titles import positions

_CLAIMS = {
    "large": "the very large values in “{}” are real",
    "negative": "the negative values in “{}” are real",
    "fractions": "the values below 1 in “{}” are real",
    "words": "words such as NA in “{}” name a group",
    "namesakes": "those who share a name in “{}” are different students",
    "repeats": "rows that share a value of “{}” are different students",
    "no-sections": "“{}” does not hold classes, teachers or sections",
    "role": "“{}” holds what it was chosen for",
    "earlier": "“{}” is from before the treatment, and does not contain the exam",
}
ROW = "row-"
"""With a number, this is the doubt about one row of a further file."""


def overruling(text: str, header: list[str]) -> Code:
    """Read COL=DOUBT. A bare title, which may hold an equals sign, has no doubt and lifts all."""
    return Code(text, "") if "=" not in text or positions(header, text) else Code.of(text)


def claim(reply: str) -> str:
    """In words, what the reply COL=DOUBT says. Any doubt without a name is a value."""
    title, doubt = Code.of(reply)
    if doubt.startswith(ROW):
        return f"row {doubt.removeprefix(ROW)} of the further file is a student"
    if doubt in _CLAIMS:
        return _CLAIMS[doubt].format(title)
    return f"{doubt} in “{title}” is real, and does not mean missing"
