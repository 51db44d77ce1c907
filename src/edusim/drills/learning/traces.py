"""Memory as traces that fade. The same code predicts a log's answers and simulates learners."""

from functools import lru_cache

import numpy as np
from pydantic import Field

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Parameters
from edusim.drills.items.response import Reals
from edusim.drills.learning.models import Flat, Gains, Recall

SECONDS_A_DAY = 86_400
_LIFETIMES = 10.0 ** np.arange(-3, 5)
"""Each trace's time constant in days, from about a minute to 27 years."""
_TRACES = len(_LIFETIMES)
_UP_TO = np.tile(np.tri(_TRACES).T, (2, 1)) / np.arange(1, _TRACES + 1)
"""Multiplying by this adds wrong to right, and averages each trace with the faster ones."""
_FILLED = np.eye(2).repeat(_TRACES, axis=1)
"""The traces that a wrong answer fills, and those that a right one does."""


class Curve(Parameters):
    """How traces make log-odds: slope × ln(1 + strength × their weighted sum)."""

    slope: float = Field(
        7.19,
        ge=0,
        le=100,
        title="How much memory helps an answer",
        description="The log-odds of a right answer rise by this for each unit of memory, on a "
        "logarithmic scale.",
    )
    strength: float = Field(
        2.21,
        ge=0,
        le=1e6,
        title="How much memory one practice leaves",
        description="Each practice leaves traces in memory. This multiplies them all.",
    )
    decay: float = Field(
        0.287,
        ge=-2,
        le=2,
        title="How much short-lived memory outweighs lasting memory",
        description="The higher it is, the sooner learners forget. A trace counts by its lifetime "
        "in days, raised to minus this power.",
    )
    success: float = Field(
        0.5,
        ge=0,
        le=1,
        title="How much right answers count against wrong ones",
        description="At 0.5, both leave the same memory. At 1, a right answer leaves twice that, "
        "and any other nothing. At 0, it is the reverse.",
    )
    recency: float = Field(
        1.0,
        ge=0,
        le=1e6,
        title="Extra weight of the last minute or so",
        description="This multiplies the weight of the trace that fades fastest. At 1, it has no "
        "extra weight.",
    )

    def weights(self) -> Floats:
        """What each trace counts: first those of wrong answers, and then those of right ones."""
        by_lifetime = 2 * self.strength * _LIFETIMES**-self.decay
        by_lifetime[0] *= self.recency
        return np.concatenate([(1 - self.success) * by_lifetime, self.success * by_lifetime])

    @lru_cache  # noqa: B019, as a curve is small and never changes
    def _kept_weights(self) -> Floats:
        return self.weights()

    def __call__(self, traces: Reals) -> Floats:
        """The log-odds from some cells × traces."""
        return self.slope * np.log1p(traces.dot(self._kept_weights()))


class Traces(Flat):
    """Each item and each skill keeps eight traces of practice, which fade in a minute to years.

    A practice adds more to a trace the more that it and the faster ones have faded, so spaced
    practice lasts longer (after Mozer and others 2009). `edusim fit` fits this model to a log.

    The defaults were fitted to the three experiments of Cepeda and others (2009) and to the four
    points with no gap of Cepeda and others (2008), question by question. Their items
    were unknown beforehand, which is a difficulty of 6. `item.slope` and `massing` were shared.
    `item.strength` and `item.decay` belong to the material, and default to the facts of 2008.
    """

    cells_an_item = 2 * _TRACES

    memory: float = Field(
        0.0,
        ge=0,
        title="Extra help from having seen a question",
        description="It is in log-odds, and works as in the other models of learning. In this one "
        "it is off by default.",
    )
    item: Curve = Field(
        Curve(),
        title="Memory of a question",
        description="What practice of a question adds on that very question.",
    )
    skill: Curve | None = Field(
        None,
        title="Memory of a skill",
        description="What practice of a skill adds on all of its questions.",
    )
    massing: float = Field(
        1.94,
        ge=0,
        title="How much less crammed practice adds",
        description="A practice adds less the more is left of that question's traces in memory. "
        "This is the rate of that exponential fall. At 0, cramming costs nothing.",
    )
    forgets: bool = Field(
        True,
        title="Let memory fade",
        description="Without this, the traces that practice leaves never fade.",
    )

    def recall_of(self, last_seen: Reals, questions: int) -> Recall:
        """A class's memory, before its first question."""
        return _ClassTraces(self, *last_seen.shape)


class Store:
    """The traces of some cells. A cell is one learner's item, or one learner's skill."""

    def __init__(self, cells: int) -> None:
        self._traces = np.zeros((cells, 2 * _TRACES), np.float32)
        self._day = np.zeros(cells)
        self.is_used = np.zeros(cells, bool)

    def at(self, cells: Codes, day: Floats) -> Reals:
        """Cells × traces: what is left on each cell's day, of wrong answers and of right ones."""
        left = np.exp((self._day[cells] - day)[:, None] / _LIFETIMES, dtype=np.float32)
        return self._traces.take(cells, axis=0) * np.concatenate([left, left], axis=1)

    def add(self, cells: Codes, day: Floats, left: Reals, added: Reals) -> None:
        """Put a practice on top of what is `left` on its day."""
        self._traces[cells] = left + added
        self._day[cells] = day
        self.is_used[cells] = True


def added_by_practice(left: Reals, correct: Flags, massing: float) -> Reals:
    """What answers add to the traces of item and skill alike, by what is `left` of the item's."""
    fill = np.exp(-massing * left.dot(_UP_TO))
    return np.concatenate([fill, fill], axis=1) * _FILLED.take(correct, axis=0)


class _ClassTraces(Recall):
    """Adds log-odds, and has no separate chance to recall."""

    def __init__(self, model: Traces, learners: int, items: int) -> None:
        self._model = model
        self._rows = np.arange(learners)
        self._day = np.zeros(learners)
        self._items = items
        self._of_items = Store(learners * items)

    def begin(self, skill: Codes) -> None:
        self._skill = skill
        self._skills = int(skill.max()) + 1
        self._of_skills = Store(len(self._rows) * self._skills)

    def ask(self, item: Codes) -> tuple[float, Floats, Gains]:
        self._asked: list[tuple[Store, Codes, Reals]] = []
        own = self._model.item(self._look_up(self._of_items, self._rows * self._items + item))
        if not self._model.skill:
            return 0.0, own, 0.0
        cells = self._rows * self._skills + self._skill[item]
        return 0.0, own, self._model.skill(self._look_up(self._of_skills, cells))

    def _look_up(self, store: Store, cells: Codes) -> Reals:
        """What is left in some cells now. It is kept for the practice that follows."""
        left = store.at(cells, self._day)
        self._asked.append((store, cells, left))
        return left

    def boost_of_all(self, rows: slice) -> Floats:
        own = self._table(self._of_items, self._model.item, rows, self._items)
        return own + self.boost_of_skills(rows)[:, self._skill]

    def boost_of_skills(self, rows: slice) -> Floats:
        return self._table(self._of_skills, self._model.skill, rows, self._skills)

    def practise(self, correct: Flags, studying: Codes, seconds: Floats) -> None:
        _, _, of_item = self._asked[0]
        added = added_by_practice(of_item, correct, self._model.massing).take(studying, axis=0)
        for store, cells, left in self._asked:
            store.add(cells[studying], self._day[studying], left.take(studying, axis=0), added)
        if self._model.forgets:
            self._day += seconds / SECONDS_A_DAY

    def wait(self, days: float) -> None:
        self._day += self._model.forgets * days

    def _table(self, store: Store, curve: Curve | None, rows: slice, width: int) -> Floats:
        """Some learners × all items or skills. Only those that were practised take any work."""
        is_used = store.is_used.reshape(-1, width)[rows]
        boost = np.zeros(is_used.shape)
        if curve:
            row, column = np.nonzero(is_used)
            learner = self._rows[rows][row]
            boost[is_used] = curve(store.at(learner * width + column, self._day[learner]))
        return boost
