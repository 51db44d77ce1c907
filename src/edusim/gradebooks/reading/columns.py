"""Which column of a gradebook is what."""

from pydantic import Field

from edusim.core.sources import AnySource
from edusim.tables.options import FileOptions, Label, Names


class Columns(FileOptions):
    """Which column of a gradebook is what."""

    outcome: str = Field(description="Column of the exam score.")
    group: str = Field(description="Column with two values, which tells the groups apart.")
    prior: Names = Field((), description="Columns known before the course; text is a category.")
    category: Names = Field((), description="Priors whose numbers are codes for categories.")
    treated: Label | None = Field(
        None, description="The group's value for the treated. Default: 1, yes or true."
    )
    cluster: str | None = Field(None, description="Column of sections or classrooms.")
    id: str | None = Field(None, description="Column that identifies students. Default: found.")
    join: AnySource = Field(None, description="A file of further columns, matched by identifier.")


class AllColumns(Columns):
    """Those, and the columns that only an analysis uses."""

    group: str | None = None  # type: ignore[assignment]
    activity: Names = ()
    prediction: str | None = None
    experiment: str | None = None
    received: str | None = None
