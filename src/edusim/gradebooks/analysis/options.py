"""The options of `analyze`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from edusim.commands.options import Methods, Set
from edusim.core.errors import InputError
from edusim.core.options import Alpha, Flag, Out, Plugins, Seed
from edusim.core.phrases import percent
from edusim.core.sources import Source
from edusim.core.wording import option
from edusim.gradebooks.reading.columns import AllColumns
from edusim.tables.options import MainFile


class AnalyzeOptions(AllColumns):
    """A new option is one field here. The code that uses it reads it from this model."""

    positional = ("file",)

    file: MainFile
    design: Annotated[Literal["preference", "top", "dose"] | None, Flag("NAME")] = Field(
        None, description="How activities form groups: preference, top or dose."
    )
    fraction: Annotated[float | None, Flag("F")] = Field(
        None, gt=0, lt=1, description="Share of the class in such a group. Default: 0.1."
    )
    reliability: Annotated[float | None, Flag("R")] = Field(
        None, gt=0, le=1, description="The reliability of a prior grade. Adds ancova-reliability."
    )
    remnant: Annotated[Source, Flag("FILE")] = Field(
        None, description="In a trial: outside students, to fit a model of the outcome to."
    )
    probability: Annotated[float | None, Flag("P")] = Field(
        None, gt=0, lt=1, description="In a trial: the chance of treatment."
    )
    methods: Methods = Field({})
    missing: Annotated[Literal["drop", "keep"], Flag("drop|keep")] = Field(
        "drop", description="What to do with students who lack a prior."
    )
    alpha: Alpha = 0.05
    replications: Annotated[int | None, Flag("N", "reps")] = Field(
        None, ge=0, le=100_000, description="Test the methods on so many regroupings of the class."
    )
    seed: Seed = 0
    set: Set = Field({})
    added_values: Annotated[Path | None, Flag("FILE")] = Field(
        None, description="A new CSV file for each student's Added Value."
    )
    out: Out = None
    plugins: Plugins = ()

    @field_validator("alpha")
    @classmethod
    def _is_no_level_of_an_interval(cls, alpha: float) -> float:
        if alpha > 0.5:
            meant = f"{1 - alpha:g}"
            message = f"for {percent(alpha)} intervals, give {meant}, not {alpha:g}."
            raise InputError(message, "question", alpha=[meant])
        return alpha

    @model_validator(mode="after")
    def _groups_come_from_one_place(self) -> Self:
        activity = option("activity")
        design = option("design")
        if bool(self.group) == bool(self.activity):
            raise InputError(f"give either {option('group')}, or {activity} with {design}.")
        if bool(self.design) != bool(self.activity):
            raise InputError(f"{activity} and {design} (preference, top or dose) go together.")
        return self

    @model_validator(mode="after")
    def _design_is_possible(self) -> Self:
        if self.design == "preference" and len(self.activity) != 2:
            raise InputError(f"a preference needs two activities, not {len(self.activity)}.")
        if self.fraction and self.design not in ("preference", "top"):
            raise InputError(f"{option('fraction')} belongs to the designs preference and top.")
        if self.design and (self.is_randomised or self.experiment):
            raise InputError(
                "groups formed from activities cannot be randomised arms, or be pooled."
            )
        if self.design and (self.control is not None or self.by or self.block_column):
            further = f"{option('control')}, {option('by')} and {option('block')}"
            raise InputError(f"{further} need a column of groups, not a design.")
        return self

    @model_validator(mode="after")
    def _prediction_comes_from_one_place(self) -> Self:
        if self.prediction and self.remnant is not None:
            raise InputError(f"give either {option('prediction')} or {option('remnant')}.")
        return self

    @property
    def has_outside_model(self) -> bool:
        """Whether the outcome is predicted from students outside the study."""
        return bool(self.prediction) or self.remnant is not None

    @property
    def is_randomised(self) -> bool:
        """Whether an option was given that only a trial has."""
        return self.has_outside_model or bool(self.probability or self.received)

    @property
    def fixed_seed(self) -> int:
        """The seed, which is 0 unless another was given."""
        return self.seed or 0
