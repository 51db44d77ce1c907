"""What a user can say about how a file is to be read."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from edusim.core.errors import InputError
from edusim.core.options import Flag, Options, one_or_many
from edusim.core.sources import Source


def _as_texts(given: object) -> list[str]:
    """One value stands for a list of one, and a number for its text."""
    values = one_or_many(given)
    assert isinstance(values, Iterable)
    return [str(value) for value in values]


def _scale_of_letters(given: Any) -> dict[str, float] | None:
    """The scores of letter grades, from a table or from text such as A=4,B=3."""
    try:
        if isinstance(given, str):
            given = dict(each.split("=") for each in given.split(","))
        if not given:
            return None
        return {letter.strip(): float(score) for letter, score in given.items()}
    except (ValueError, TypeError, AttributeError):
        raise InputError("give the scale of letters as in A=4,B=3,C=2.") from None


Label = Annotated[str, BeforeValidator(str)]
"""A text that may be given as a number."""
Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
Name = Annotated[str, Flag("COL")]
"""An option that names a column."""
MaybeName = Annotated[str | None, Flag("COL")]
Names = Annotated[Texts, Flag("COL", repeats=True)]
MainFile = Annotated[
    Source,
    Field(description="A table: CSV, a workbook or an export. In Python, a DataFrame too."),
    Flag("FILE", is_argument=True),
]


class FileOptions(Options):
    """The options of any file. Each overrules one of the reader's rules."""

    sheet: Annotated[Label | None, Flag("NAME", is_minor=True)] = Field(
        None, description="A workbook's sheet. Default: the visible one with the named columns."
    )
    missing_code: Annotated[Texts, Flag("VALUE", repeats=True, is_minor=True)] = Field(
        (), description="Values that mean missing, such as -99."
    )
    as_is: Annotated[Texts, Flag("COL", repeats=True, is_minor=True)] = Field(
        (), description="Columns whose values are real, whatever they look like."
    )

    def letter_scale(self) -> dict[str, float] | None:
        """The user's own scores of letter grades, if any."""
        return None


class MarksOptions(FileOptions):
    """The options of a file of students' marks."""

    letters: Annotated[
        dict[str, float] | None, BeforeValidator(_scale_of_letters), Flag("SCALE", is_minor=True)
    ] = Field(
        None,
        description="Scores of letter grades, as in A=4,B=3,C=2. Default: A = 4 to F = 0, with "
        "±0.3 for + and −.",
    )

    def letter_scale(self) -> dict[str, float] | None:
        """The user's own scores of letter grades, if any."""
        return self.letters
