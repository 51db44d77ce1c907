"""The options of the forecast command."""

from typing import Annotated

from pydantic import Field

from edusim.core.components import Spec
from edusim.core.options import Alpha, Flag, Out, Plugins, Seed
from edusim.core.sources import Source
from edusim.tables.options import MarksOptions, MaybeName, Name, Names


class ForecastOptions(MarksOptions):
    """Which classes and columns a forecast uses, and where its bands change."""

    positional = ("past", "current")

    past: Annotated[Source, Flag("PAST", is_argument=True)] = Field(
        description="A table of past students, with their outcome."
    )
    current: Annotated[Source, Flag("CURRENT", is_argument=True)] = Field(
        description="A table of the students to forecast."
    )
    outcome: Name = Field(description="Column of the final score.")
    feature: Names = Field(
        (), description="Columns to use. Default: all that both have, but for identifiers."
    )
    ignore: Names = Field((), description="Columns not to use.")
    method: Annotated[Spec, Flag("NAME")] = Field("ridge", description="A predictor.")
    pass_above: Annotated[float | None, Flag("X")] = Field(
        None, description="The highest failing score. Default, out of 100: 64."
    )
    fair_above: Annotated[float | None, Flag("X")] = Field(
        None, description='Forecasts above it are "Fair". Default, out of 100: 74.'
    )
    good_above: Annotated[float | None, Flag("X")] = Field(
        None, description='Forecasts above it are "Good". Default, out of 100: 84.'
    )
    id: MaybeName = Field(None, description="Column that identifies students, to show.")
    alpha: Alpha = 0.1
    seed: Seed = 0
    out: Out = None
    plugins: Plugins = ()
