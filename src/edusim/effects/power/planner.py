"""Each method's answer to a question of power, and a check of its test with no effect."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from edusim.core.errors import InputError
from edusim.core.specs import Context
from edusim.core.streams import world_stream
from edusim.effects.power.search import OutOfReach, Point, Search
from edusim.study.ledger import Ledger, Piece
from edusim.study.plan import Cell, make_plan
from edusim.study.runner import run_missing
from edusim.study.scenario import Scenario
from edusim.study.worker import run_chunk

_NONE = "With no effect it rejects"
_MEAN = "With effects that differ around a mean of 0, its interval misses the truth in"


class Solution(NamedTuple):
    title: str
    answer: tuple[float, float, float]
    note: str
    points: list[Point]


@dataclass
class Planner:
    scenario: Scenario
    """With one cell."""
    context: Context
    key: str
    target: float
    budget: int
    workers: int
    on_piece: Callable[[Piece], None]
    _start: float = field(init=False)

    def __post_init__(self) -> None:
        cell = self._cell({})
        if cell.world.task != "effect":
            raise InputError(
                "power is that of a test of an effect. For policies, use the drill-trial world."
            )
        start: Any = cell.world
        for step in self.key.split("."):
            if start is not None and step not in getattr(type(start), "model_fields", ()):
                self._cell({self.key: 1})  # says what is wrong with the key
                raise InputError(f"--solve takes a parameter of the world, not '{self.key}'.")
            start = getattr(start, step, None)
        if start is None and self.key == "students":
            start = len(cell.task.draw(cell.world, world_stream(0, 0))[0])
        if isinstance(start, bool) or not isinstance(start, int | float):
            raise InputError(
                f"'{self.key}' must be a number to start from. Give it one with --set."
            )
        tries = (2, 4, 8) if isinstance(start, int) else (0.25, 1.0)
        self._start = start or next(filter(self._allows, tries), start)

    def solutions(self) -> Iterator[Solution]:
        for label in self.scenario.methods:
            keys = run_chunk(
                self._cell({self.key: self._start}, label), range(min(20, self.budget))
            ).keys
            names = list(dict.fromkeys(estimand for _, estimand, _, error in keys if not error))
            if not names:
                yield Solution(label, (math.nan,) * 3, f"it failed: {keys[0][3]}", [])
            for name in names:
                yield self._solve(label, name, label if len(names) == 1 else f"{label}: {name}")

    def _solve(self, label: str, estimand: str, title: str) -> Solution:
        stages, key, none = count(1), self.key, (math.nan,) * 3

        def measure(value: float, replications: int) -> Point:
            cell = self._cell({key: value}, label, next(stages))
            return self._power(cell, estimand, value, replications)

        search = Search(
            measure, self._allows, isinstance(self._start, int), self.target, self.budget
        )
        try:
            answer = search.solve(self._start)
            checked = [(last := search.points[-1]).value]
            note = f"on fresh seeds, power was {_share(last)} at {key} = {last.value:g}."
        except OutOfReach as stop:
            answer, last, checked = none, stop.point, [self._start, stop.point.value]
            end = f"power is {_share(last)} at {key} = {last.value:g}, where the search ends."
            if last.power < self.target:
                return Solution(title, none, f"the target cannot be reached: {end}", search.points)
            note = f"the target is met at every value: {end}"
        rate = "The world has no no_effect(), so the test is unchecked."
        for value in dict.fromkeys(checked):
            for settings, what in self._nulls(value):
                cell = self._cell({key: value, **settings}, label, next(stages))
                null = self._power(cell, estimand, value, max(self.budget // 3, 1), what is _MEAN)
                rate = f"{what} {_share(null)}."
                if self._too_often(null):
                    why = f"no answer, because its test is not valid at {key} = {value:g}."
                    return Solution(title, none, f"{why} {rate}", search.points)
        return Solution(title, answer, f"{note} {rate}", search.points)

    def _nulls(self, value: float) -> Iterator[tuple[dict[str, Any], str]]:
        """Effects that differ can themselves spoil a test, so they are also left in place."""
        settings = self._cell({self.key: value}).world.no_effect()
        if "effect" in settings:
            mean = {"effect": settings["effect"]}
            one, other = (self._cell({self.key: value, **each}).world for each in (mean, settings))
            if dict(one) != dict(other):
                yield mean, _MEAN
        if settings:
            yield settings, _NONE

    def _too_often(self, null: Point) -> bool:
        alpha = self.scenario.alpha
        error = math.sqrt(alpha * (1 - alpha) / null.replications)
        return null.power > alpha + max(0.3 * alpha, 3 * error)

    def _cell(self, settings: dict[str, Any], label: str | None = None, stage: int = 0) -> Cell:
        methods = {label: self.scenario.methods[label]} if label else {}
        seed = (self.scenario.seed + stage * 2**40) % 2**63
        scenario = self.scenario.pinned(settings).changed(methods=methods, seed=seed)
        return make_plan(scenario, self.context).cells[0]

    def _allows(self, value: float) -> bool:
        try:
            self._cell({self.key: value})
        except InputError:
            return False
        return True

    def _power(
        self, cell: Cell, estimand: str, value: float, replications: int, misses: bool = False
    ) -> Point:
        """The share of rejections, or with `misses`, of intervals that miss the truth."""
        ledger = Ledger()
        run_missing([cell], lambda _: replications, ledger, self.workers, self.on_piece)
        rows = ledger.rows(0).to_pandas()
        rows = rows[rows["estimand"] == estimand]
        missed = ~rows["truth"].between(rows["low"], rows["high"])
        found = (
            (missed if misses else rows["p"] < self.scenario.alpha)
            .groupby(rows["replicate"])
            .mean()
        )
        signal = -ndtri(np.maximum(rows["p"].to_numpy(), 1e-300) / 2).sum() / max(len(rows), 1)
        return Point(
            value, found.sum() / replications, replications, replications - len(found), signal
        )


def _share(point: Point) -> str:
    failed = f" ({point.failed} of {point.replications} replicates failed)" * bool(point.failed)
    return f"{point.power:.3f} ± {point.mcse:.3f}{failed}"
