"""A kind of study: how methods meet a world's draws, and how their answers are scored."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import InstanceOf

from edusim.core.arrays import Columns
from edusim.core.components import Component, Settings, Spec, World
from edusim.core.errors import InputError, require_known
from edusim.core.measure import Measure

Draw = Any
"""What a world draws. Only its task knows the shape."""
Method = Any
"""A component in the role that the task asks for. Only its task knows how to call it."""

# The hooks for a report are called from the layers above, whose types are not known here.
Run = Any
"""The `Results` of a study."""
Summary = Any
"""Some rows of its summary, as a DataFrame."""
Evidence = Any
"""Its figures, tested against their ideals and against each other."""
Shown = Any
"""A section, picture or table for a report."""


class Row(NamedTuple):
    """One scored answer."""

    values: Mapping[str, float]
    """A number for each of the task's columns, by name."""
    estimand: str = ""
    """What the answer is about. Each estimand is measured apart."""
    unit: str = ""
    """Tells apart a replicate's several answers about one estimand."""


class Trial(NamedTuple):
    """A small study in which `check` can try a component."""

    world: Spec
    method: Spec = None
    """None where the component is a part of the world."""


class Task(Component):
    """A subclass names its `columns` and `measures`, and says how to `score`. The rest may stay."""

    role = "task"
    method_role: ClassVar[str] = "method"
    columns: ClassVar[tuple[str, ...]]
    later_columns: ClassVar[tuple[str, ...]] = ()
    """Those that an older folder may lack. It opens without them, and their measures."""
    measures: ClassVar[Sequence[Measure]]
    headline: ClassVar[tuple[str, ...]] = ()
    """The measures to show at a glance. Default: the first three."""
    ranked_on: ClassVar[str] = ""
    """What ranks methods over a large grid. Default: the first measure with a better side."""
    sole_topic: ClassVar[str] = ""
    """If given, the topic of each method's only answer, whatever its estimand is called."""
    reference_kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of method that are yardsticks, and so never ranked as rivals."""

    alpha: float = 0.05
    target: str | None = None
    added: tuple[InstanceOf[Measure], ...] = ()
    """The user's own measures."""

    @property
    def all_measures(self) -> dict[str, Measure]:
        """Its own measures and the user's, by name."""
        return {each.name: each for each in (*self.measures, *self.added)}

    def measure(self, name: str) -> Measure:
        """The measure of a name, which is refused if it is unknown."""
        require_known("measure", [name], self.all_measures)
        return self.all_measures[name]

    def require_suited(self, world: World, methods: Mapping[str, Method]) -> None:
        """Refuse, before any run, `methods` that ask for what a `world` does not have."""

    # A replicate

    def draw(self, world: World, rng: Generator) -> Draw:
        """One draw of the world, checked and made ready for every method."""
        return world.draw(rng)

    @abstractmethod
    def score(self, draw: Draw, method: Method, rng: Generator) -> Sequence[Row]:
        """Show a method the data, never the truth, and score what it answers."""

    def sample(self, draw: Draw, reveal: bool) -> Columns:
        """A draw as the columns of a table. `reveal` adds the truth."""
        raise InputError("this world's task cannot show a draw as a table.")

    # Hooks for a report

    def topic(self, estimand: str) -> str:
        """Estimands with the same topic are rival answers to one question."""
        return estimand

    def exhibit(
        self, world: World, method: Method, streams: tuple[Generator, Generator]
    ) -> Mapping[str, ArrayLike]:
        """Arrays from one draw, kept for figures that the rows cannot give."""
        return {}

    def estimand_in_words(self, estimand: str) -> str:
        """An estimand, as a paper would name it."""
        return estimand

    def in_question(self, rows: Summary) -> Summary:
        """Those of one measure's `rows` of which the findings speak."""
        return rows

    def held_to_ideal(self, rows: Summary) -> Summary:
        """Those `rows` of the summary to which their measure's ideal applies."""
        return rows

    def findings(self, evidence: Evidence) -> list[str]:
        """What a run shows, in sentences, the answer first. By default, from its measures."""
        return evidence.in_general()

    def notes(self, run: Run) -> list[str]:
        """What else a reader should know of a run."""
        return []

    def glance(self, run: Run) -> list[str]:
        """Lines for the terminal, under the main table."""
        return []

    def first_figure(self, run: Run, cells: list[int]) -> Shown:
        """The picture that shows the answer in some cells, or None for the first measure's plot."""
        return None

    def sections(self, run: Run) -> list[Shown]:
        """Parts of the report that are this task's own."""
        return []

    def figures(self, run: Run, cells: list[int]) -> list[Shown]:
        """Figures of some cells, beside those of the measures."""
        return []

    def robustness(self, run: Run, measure: str) -> Shown:
        """How far each method falls short of the best, where the cells are rival worlds."""
        raise InputError("this study's task has no baseline from which to measure regret.")

    # Hooks for `check`

    @classmethod
    def trial(cls, role: str, thing: Spec) -> Trial | None:
        """Where to try a component of a role, if this task has a place for it."""
        return None

    def check_method(self, method: Method, draws: list[Draw], in_own_trial: bool) -> list[str]:
        """Raise `ContractError` at a likely mistake in a method, or else say what held."""
        return []

    def check_world(self, world: World, changed: Callable[[Settings], World]) -> list[str]:
        """The same for a world. `changed` builds it again with other settings."""
        return []
