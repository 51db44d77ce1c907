"""The text that makes a scenario a lesson. Its numbers are placeholders, which the run fills."""

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from edusim.core.components import Diagram
from edusim.core.errors import InputError, unknown
from edusim.lessons.placeholders import Placeholder, substitute
from edusim.study.presentation import Exhibits, Presentation

if TYPE_CHECKING:
    from edusim.study.plan import Plan
    from edusim.study.record import RunRecord

View = Literal["means", "gains", "adjusted", "sections", "trends"]
"""A way to plot one class."""
Comparison = Literal["errors", "answers", "alarms"]
"""What to plot of each method, over all classes."""


class Lesson(Presentation):
    """In its texts, {METHOD.MEASURE} is a measure of the run, and {world.KEY} a parameter.

    {class.estimate}, {class.p} and {class.truth} are the trap's in the class that is shown. Add @2
    for the second cell, and % for a percentage.
    """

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
        ("means",), min_length=1, max_length=3, description="The plots of the class."
    )
    later_views: tuple[View, ...] = Field(
        (), max_length=3, description="Plots of the class that come only after the guess."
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

    def exhibits(self, plan: "Plan") -> Exhibits:
        """The class that its page will show, and the parameters that it quotes."""
        from edusim.lessons.exhibits import exhibits

        if not (self.diagram or plan.cells[0].world.diagram()):
            raise InputError("lesson: the key 'diagram' is missing. Only equations draw their own.")
        return exhibits(plan, self)

    def page(self, run: "RunRecord") -> str:
        """The HTML of the lesson, with a run's figures in it."""
        from edusim.lessons.page import lesson_page

        return lesson_page(run, self)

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
            "story": substitute(self.story, value_of),
            "question": substitute(self.question, value_of),
            "truth": substitute(self.truth, value_of),
            "remedy": substitute(self.remedy, value_of),
            "choices": tuple(substitute(choice, value_of) for choice in self.choices),
        }
        return self.model_copy(update=texts)
