"""What a user can say about how a file is to be read."""

from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from edusim.core.errors import InputError
from edusim.core.options import Flag, Options, one_or_many
from edusim.core.sources import Source
from edusim.tables.titles import positions


def _as_texts(given: object) -> list[str]:
    """One value stands for a list of one, and a number for its text."""
    values: Any = one_or_many(given)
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
RowNumbers = Annotated[
    tuple[int, ...], BeforeValidator(one_or_many), Flag("N", repeats=True, is_minor=True)
]
MainFile = Annotated[
    Source,
    Field(description="A table: CSV, a workbook or an export. In Python, a DataFrame too."),
    Flag("FILE", is_argument=True),
]


def _as_codes(given: object) -> list[str]:
    """In Python, a dictionary may give each column its codes."""
    if isinstance(given, dict):
        return [f"{name}={code}" for name, codes in given.items() for code in _as_texts(codes)]
    return _as_texts(given)


class Code(NamedTuple):
    """A value that means missing, in one column or, where that is empty, in all."""

    column: str
    value: str

    @classmethod
    def of(cls, text: str) -> "Code":
        """Read COL=VALUE, or VALUE alone. A title may hold an equals sign itself."""
        column, _, value = text.rpartition("=")
        return cls(column.strip(), value.strip())

    def names(self, title: str, header: list[str]) -> bool:
        """Whether it was given for the column with this title."""
        return any(header[place] == title for place in positions(header, self.column))


class FileOptions(Options):
    """The options of any file. Each overrules one of the reader's rules."""

    sheet: Annotated[Label | None, Flag("NAME", is_minor=True)] = Field(
        None, description="A workbook's sheet. Default: the visible one with the named columns."
    )
    missing_code: Annotated[
        tuple[str, ...],
        BeforeValidator(_as_codes),
        Flag("[COL=]VALUE", repeats=True, is_text=True, is_minor=True),
    ] = Field((), description="Values that mean missing: gpa=99 in one column, or -99 in all.")
    as_is: Annotated[Texts, Flag("COL[=DOUBT]", repeats=True, is_text=True, is_minor=True)] = Field(
        (), description="Doubts to overrule: one, as a message gives it, or all about a column."
    )
    keep_row: RowNumbers = Field((), description="Rows that are records, whatever they look like.")
    drop_row: RowNumbers = Field((), description="Rows to leave out, by their numbers in the file.")


class MarksOptions(FileOptions):
    """The options of a file of students' marks."""

    letters: Annotated[
        dict[str, float] | None, BeforeValidator(_scale_of_letters), Flag("SCALE", is_minor=True)
    ] = Field(
        None,
        description="Scores of letter grades, as in A=4,B=3,C=2. Default: A = 4 to F = 0, with "
        "±0.3 for + and −.",
    )
