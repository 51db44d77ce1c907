"""The text that makes a scenario a lesson. Its numbers are placeholders, which the run fills."""

import re
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from edusim.core.components import Diagram
from edusim.core.errors import InputError, unknown
from edusim.study.scenario import Presentation

View = Literal["means", "gains", "adjusted", "predicted", "sections", "trends"]
"""A way to plot one class."""
Comparison = Literal["errors", "answers", "alarms"]
"""What to plot of each method, over all classes."""
OF_WORLD = "world"
"""The owner of the world's parameters."""
OF_CLASS = "class"
"""The owner of the figures of the class that is shown."""
_PATTERN = re.compile(r"\{(?P<path>[^{}]*?)(?:@(?P<cell>[0-9]+))?(?P<percent>%?)\}")


class Placeholder(NamedTuple):
    """It is written {OWNER.NAME}, perhaps with @CELL, counted from 1, and % for a percentage."""

    owner: str
    """A method's label, or else `OF_WORLD` or `OF_CLASS`."""
    name: str
    cell: int
    """Here it is counted from 0."""
    percent: bool

    @property
    def key(self) -> str:
        """What a parameter's value is stored under in a result folder."""
        return f"{self.name}@{self.cell}"


def _substitute(text: str, value_of: Callable[[Placeholder], str]) -> str:
    """Put the value of each placeholder into a text."""

    def replacement(match: re.Match[str]) -> str:
        try:
            return value_of(_parsed(match))
        except InputError as error:
            raise InputError(f"lesson: in {match[0]}: {error}") from None

    return _PATTERN.sub(replacement, text)


def _parsed(match: re.Match[str]) -> Placeholder:
    # A parameter's key may have dots in it, and so may a method's label.
    owner, _, name = match["path"].partition(".")
    if owner != OF_WORLD:
        owner, _, name = match["path"].rpartition(".")
    cell = int(match["cell"] or 1) - 1
    return Placeholder(owner=owner, name=name, cell=cell, percent=bool(match["percent"]))


class LessonText(Presentation):
    """What an author writes in a [lesson] table."""

    story: str = Field(description="What happened in the classroom.")
    question: str = Field(description="What the reader must guess.")
    choices: tuple[str, ...] = Field(
        min_length=2, max_length=8, description="The possible guesses."
    )
    right: int = Field(ge=1, description="Which of them is right, counted from 1.")
    trap: str = Field(description="The label of the method that fools the reader.")
    diagram: tuple[str, ...] = Field(
        (), description='Causal arrows, as "cause -> effect". Default: from the equations.'
    )
    hidden: tuple[str, ...] = Field((), description="What in the diagram is not recorded.")
    truth: str = Field(description="What was really going on.")
    remedy: str = Field(description="What to do instead, or that nothing helps.")
    groups: tuple[str, str] = Field(("treated", "control"), description="The groups' names.")
    across: str | None = Field(
        None, description="The plot's other column. Default: the first prior."
    )
    by_uptake: bool = Field(False, description="Show those who received it, not those assigned.")
    significant: bool = Field(
        False, description="Show the first class in which the trap's p < alpha."
    )
    views: tuple[View, ...] = Field(
        (), max_length=3, description="The plots of the class. Default: the trap's own comparison."
    )
    later_views: tuple[View, ...] = Field(
        (), max_length=3, description="Plots of the class that come only after the guess."
    )
    waves: tuple[str, ...] = Field(
        (), description="The earlier scores of the view 'trends', in time order. Default: priors."
    )
    compare: Comparison | None = Field(
        None, description="What to plot of all classes. Default: errors, or alarms if significant."
    )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.right > len(self.choices):
            raise InputError(f"right is {self.right}, but there are {len(self.choices)} choices.")
        names = self._names_in_order()
        if strangers := [name for name in self.hidden if name not in names]:
            raise InputError(f"hidden: {unknown('part of the diagram', strangers[0], names)}")
        return self

    def after_changing(self, settings: str) -> Self:
        """The lesson, with a warning that its words were written for other settings."""
        warning = (
            f"(This run has {settings}. The words and the answer were written for other values.)"
        )
        without_placeholders = warning.replace("{", "(").replace("}", ")")
        return self.model_copy(update={"story": f"{without_placeholders}\n\n{self.story}"})

    def arrows(self) -> list[tuple[str, str]]:
        """Each cause with its effect. A chain such as "a -> b -> c" gives two."""
        arrows: list[tuple[str, str]] = []
        for chain in self.diagram:
            names = [name.strip() for name in chain.split("->")]
            if len(names) < 2 or not all(names):
                raise InputError(f"diagram: write '{' '.join(names)}' as \"cause -> effect\".")
            arrows.extend(pairwise(names))
        return arrows

    def own_diagram(self) -> Diagram | None:
        """The diagram that its author drew, if any."""
        return Diagram(arrows=self.arrows(), hidden=list(self.hidden)) if self.diagram else None

    def _names_in_order(self) -> list[str]:
        sorter = TopologicalSorter[str]()
        for cause, effect in self.arrows():
            sorter.add(effect, cause)
        try:
            return list(sorter.static_order())
        except CycleError:
            raise InputError("diagram: its arrows go round in a circle.") from None

    def with_values(self, value_of: Callable[[Placeholder], str]) -> Self:
        """The lesson, with a value in the place of each placeholder."""
        texts = {
            "story": _substitute(self.story, value_of),
            "question": _substitute(self.question, value_of),
            "truth": _substitute(self.truth, value_of),
            "remedy": _substitute(self.remedy, value_of),
            "choices": tuple(_substitute(choice, value_of) for choice in self.choices),
        }
        return self.model_copy(update=texts)
