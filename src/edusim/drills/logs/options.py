"""What a user can say where a log could be read in two ways."""

from typing import Annotated, Literal

from pydantic import Field

from edusim.core.options import Flag
from edusim.tables.options import FileOptions


class LogOptions(FileOptions):
    """The options of a log. Each replies to a question of the reader."""

    dates: Annotated[Literal["day-first", "month-first"] | None, Flag("WAY", is_minor=True)] = (
        Field(None, description="How to read 01/02/2025: day-first or month-first.")
    )
    duplicates: Annotated[Literal["keep", "drop"] | None, Flag("WHAT", is_minor=True)] = Field(
        None, description="Rows that repeat an answer: keep them as further tries, or drop them."
    )
