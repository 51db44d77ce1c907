"""What the runner and the reports need from a kind of study."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

from numpy.random import Generator
from numpy.typing import NDArray

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, unknown
from edusim.core.mcse import Measured, Replicates
from edusim.core.names import BUILT_IN


class Row(NamedTuple):
    estimand: str
    unit: str
    values: tuple[float, ...]
    """One number for each of the task's columns."""


@dataclass(frozen=True)
class Task(ABC):
    alpha: float
    target: Any = None

    role: ClassVar[str]
    """What its methods are."""
    columns: ClassVar[tuple[str, ...]]
    headline: ClassVar[tuple[str, ...]]
    """The measures to show at a glance."""
    paired: ClassVar[tuple[str, ...]]
    """The measures on which methods are compared in pairs."""
    meanings: ClassVar[dict[str, str]]

    @abstractmethod
    def draw(self, world: Any, rng: Generator) -> Any: ...

    @abstractmethod
    def score(self, draw: Any, method: Any, rng: Generator) -> list[Row]: ...

    @abstractmethod
    def measures(self, rows: Mapping[str, Floats], by: Replicates) -> dict[str, Measured]:
        """Performance, from one method's rows for one estimand in one cell."""

    @abstractmethod
    def sample(self, draw: Any, reveal: bool) -> dict[str, NDArray[Any]]:
        """A draw as the columns of a table."""

    def topic(self, estimand: str) -> str:
        """Estimands with the same topic are rival answers to one question."""
        return estimand

    def exhibit(
        self, world: Any, method: Any, streams: tuple[Generator, Generator]
    ) -> dict[str, Any]:
        """Arrays from one draw, for figures that the rows cannot give."""
        return {}


def make_task(name: str, alpha: float, target: str | None = None) -> Task:
    if name not in BUILT_IN["task"]:
        raise InputError(unknown("task", name, BUILT_IN["task"]))
    return resolve_name(BUILT_IN["task"][name])(alpha, target)
