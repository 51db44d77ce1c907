"""Which column of a gradebook is what."""

from typing import Annotated

from pydantic import Field

from edusim.core.options import Flag
from edusim.core.sources import AnySource
from edusim.tables.options import Label, MarksOptions, MaybeName, Name, Names


class Columns(MarksOptions):
    """Which column of a gradebook is what."""

    outcome: Name = Field(description="Column of the exam score.")
    group: Name = Field(description="Column that tells the groups apart.")
    prior: Names = Field((), description="Columns known before the course; text is a category.")
    category: Names = Field((), description="Priors whose numbers are codes for categories.")
    treated: Annotated[Label | None, Flag("VALUE")] = Field(
        None, description="The group's value for the treated. Default: 1, yes or true."
    )
    control: Annotated[Label | None, Flag("VALUE")] = Field(
        None, description="The group's value for the control. Each other group is compared with it."
    )
    cluster: MaybeName = Field(None, description="Column of sections. Default: found.")
    block: Annotated[str | None, Flag("COL|none")] = Field(
        None, description="Column to compare within. Default: sections that hold both groups."
    )
    by: MaybeName = Field(None, description="Column of subgroups, each with its own effect.")
    id: MaybeName = Field(None, description="Column by which to name students in the results.")
    join: Annotated[AnySource, Flag("FILE")] = Field(
        None, description="A file of further columns, matched by identifier."
    )
    join_on: MaybeName = Field(None, description="Column on which to join. Default: found.")

    @property
    def has_priors(self) -> bool:
        """Whether anything from before the course was named."""
        return bool(self.prior or self.category)

    @property
    def block_column(self) -> str | None:
        """The column of blocks, if one was named."""
        return None if self.block is None or self.block.casefold() == "none" else self.block


class AllColumns(Columns):
    """An analysis can use further columns, and can do without a column of groups."""

    group: MaybeName = Field(  # type: ignore[assignment]
        None, description="Column that tells the groups apart."
    )
    activity: Names = Field((), description="Scores from the course, to form groups by.")
    prediction: MaybeName = Field(
        None, description="In a trial: the outcome as an outside model predicted it."
    )
    experiment: MaybeName = Field(None, description="Column of experiments or terms, to pool.")
    received: MaybeName = Field(None, description="In a trial: who took the treatment up.")

    @property
    def in_use(self) -> list[str]:
        """The names of all columns on which the answer rests."""
        units = [self.cluster, self.block_column, self.by, self.experiment]
        of_trials = [self.prediction, self.received]
        lists = [*self.prior, *self.category, *self.activity]
        return [name for name in [self.outcome, self.group, *lists, *units, *of_trials] if name]
