"""What an estimator is, and what it declares about itself."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, NamedTuple, Self, TypeVar

from numpy.random import Generator
from pydantic import Field

from edusim.core.components import Component
from edusim.core.specs import Function, slot
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Answer

Plain = TypeVar("Plain", bound=Callable[..., Answer])
_TARGET = "The estimand against which a study scores it. Default: that of its own estimates."


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What other code may know of an estimator.

    A class sets them as its `traits`. A function is decorated with them: `@Traits(adjusts=True)`.
    """

    adjusts: bool | None = None
    """Whether it allows for the priors. With None, it is described neutrally."""
    assumes: str = ""
    """What it needs on groups that chose themselves. This follows the words "assuming that"."""
    caveat: str = ""
    """A known weakness. This follows its label, as in "shrinks effects towards zero"."""
    needs_overlap: bool = False
    """Whether it needs students with like priors in both groups."""
    wraps: str = ""
    """The parameter that holds another estimator, which it applies."""
    compares: Literal["scores", "gains", "users"] = "scores"
    """The groups' scores, their gains from the first prior, or users with all others."""
    one_sided: Literal["greater", "less"] | None = None
    """The only direction in which its test looks, if it does not look in both."""
    is_baseline: bool = False
    """Whether it is the plain difference in means, beside which precision is judged."""
    selection_on: Literal["grades", "ability"] | None = None
    """Its side, if it is one of two rivals that differ only in what students chose on."""
    added_values: Literal["in sample", "out of fold"] | None = None
    """How it fits its `predictor`, if it works with each student's Added Value."""
    pools: bool = False
    """Whether it takes several experiments, and joins their answers as its `pooling` says."""
    takes_arms: bool = False
    """Whether it handles a cohort's `arm` itself. If not, it meets one arm at a time."""
    takes_subgroups: bool = False
    """Whether it gives each subgroup's own effect itself."""
    forms_groups: bool = False
    """Whether it forms its own groups, or doses, from the activities."""

    def __call__(self, function: Plain) -> Plain:
        vars(function)["traits"] = self
        return function


class Circumstances(NamedTuple):
    """What the analysis of a real course knows, and an estimator may adapt to."""

    missing: Literal["drop", "keep"]
    reliability: float | None
    randomised: bool
    splits: int
    """Enough random splits that the seed hardly moves an estimate."""


class Estimator(Component):
    """Estimates an effect from a cohort."""

    role = "estimator"
    traits: ClassVar[Traits] = Traits()

    target: str | None = Field(None, description=_TARGET)

    @abstractmethod
    def __call__(self, cohort: Cohort, rng: Generator) -> Answer:
        """One estimate from a `cohort`, or several by name. Random numbers come from `rng`."""

    def given_target(self) -> str | None:
        """The target that the user gave it, or else gave the estimator that it wraps."""
        field = type(self).model_fields.get("target")
        # A plug-in that declares a `target` of its own may mean anything by it.
        if field and field.description == _TARGET and self.target is not None:
            return self.target
        return getattr(self, self.traits.wraps).given_target() if self.traits.wraps else None

    def innermost(self) -> "Estimator":
        """The estimator at the heart of any wrappers."""
        return getattr(self, self.traits.wraps).innermost() if self.traits.wraps else self

    def suited(self, to: Circumstances) -> Self:
        """A copy whose defaults are suited `to` a real course. What a user has set stays."""
        if inner := self.traits.wraps:
            return self.model_copy(update={inner: getattr(self, inner).suited(to)})
        return self

    def _unless_set(self, **defaults: object) -> Self:
        unset = defaults.keys() - self.model_fields_set
        return self.model_copy(update={name: defaults[name] for name in unset})

    def chosen(self, cohort: Cohort) -> Cohort:
        """The outcome, columns and students of a `cohort` that it uses."""
        return cohort

    def before_splitting(self, cohort: Cohort, rng: Generator) -> Cohort:
        """Do once, with `rng`, any work that would be the same for every part of a `cohort`."""
        return cohort


class FunctionEstimator(Function, Estimator):
    """A plain function as an estimator."""

    role = "estimator"
    takes = ("cohort", "rng")

    @property
    def traits(self) -> Traits:  # type: ignore[override]
        return getattr(self.adapted, "traits", Estimator.traits)


AnyEstimator = Annotated[Estimator, slot("estimator")]
"""A field that takes an estimator by name, as a table, or as an object."""
