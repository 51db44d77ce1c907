"""A part of a scenario that gives its run a page of its own, as a lesson does."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, Self

from edusim.core.components import Parameters

if TYPE_CHECKING:
    from edusim.study.plan import Plan
    from edusim.study.record import RunRecord

Exhibits = dict[str, dict[str, Any]]
"""What a report shows of single draws. It is plain numbers, as a result folder holds no code."""


class Presentation(Parameters):
    """Texts around a study."""

    @abstractmethod
    def after_changing(self, settings: str) -> Self:
        """For a run with other settings than those that the texts were written for."""

    @abstractmethod
    def exhibits(self, plan: "Plan") -> Exhibits:
        """What its page will show of single draws. This also checks its texts before the run."""

    @abstractmethod
    def page(self, run: "RunRecord") -> str:
        """The HTML that takes the place of the study's report."""
