"""What a user can say about how a file is to be read."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from edusim.core.components import Parameters
from edusim.core.errors import InputError


def _as_texts(given: Any) -> Any:
    """One value stands for a list of one, and a number for its text."""
    values = [given] if isinstance(given, str | int | float) else given
    return [str(value) for value in values] if hasattr(values, "__iter__") else values


def _scale_of_letters(given: Any) -> dict[str, float] | None:
    """The scores of letter grades, from a table or from text such as A=4,B=3."""
    try:
        if isinstance(given, str):
            given = dict(each.split("=") for each in given.split(","))
        return given and {letter.strip(): float(score) for letter, score in given.items()}
    except (ValueError, TypeError, AttributeError):
        raise InputError("give the scale of letters as in A=4,B=3,C=2.") from None


Names = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
Label = Annotated[str, BeforeValidator(str)]


class FileOptions(Parameters):
    """Each of these overrules one of the reader's rules."""

    sheet: Label | None = Field(
        None, description="A workbook's sheet. Default: the visible one with the named columns."
    )
    missing_code: Names = Field((), description="Values that mean missing, such as -99.")
    as_is: Names = Field((), description="Columns whose values are real, whatever they look like.")
    letters: Annotated[dict[str, float] | None, BeforeValidator(_scale_of_letters)] = Field(
        None, description="Scores of letter grades. Default: A = 4 to F = 0, with ±0.3 for + and −."
    )
