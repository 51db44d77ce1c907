"""Each method's answer to a question of power, and a check of its test with no effect."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from edusim.core.components import Parameters, Settings, World
from edusim.core.errors import InputError
from edusim.core.measure import Measure
from edusim.core.phrases import with_error
from edusim.core.specs import value_at
from edusim.core.streams import world_stream
from edusim.core.wording import option
from edusim.effects.power.search import Crossing, OutOfReach, Point, PowerSearch, TooFlat
from edusim.study.chance import beyond_chance, p_as_often
from edusim.study.evaluation import Workshop, evaluate
from edusim.study.plan import Cell, make_cells
from edusim.study.running.ledger import run_here
from edusim.study.scenario import Scenario

NULL_SHARE = 1 / 3
"""A run with no effect takes this share of the confirming run's replicates."""
_TOLERATED_EXCESS = 0.3
"""A valid test errs in at most alpha, and this share of alpha more."""
_MOST_NULL_RUNS = 4
"""Two worlds without an effect, at each of two values."""
_PILOT_REPLICATES = 20
_SEED_STRIDE = 2**40
_NO_VALUE = Crossing(math.nan, math.nan, math.nan)

_REJECTS = Measure("rejects", "Share of p-values below alpha.", lambda rows: rows.p < rows.alpha)
_MISSES = Measure(
    "misses",
    "Share of intervals that leave out the truth.",
    lambda rows: (rows.truth < rows.low) | (rows.high < rows.truth),
)
_SIGNAL = Measure(
    "signal",
    "Mean |z| that the p-values stand for.",
    lambda rows: -ndtri(np.maximum(rows.p, 1e-300) / 2),
)


@dataclass(frozen=True, kw_only=True)
class Solution:
    """What the search found for one method and estimand."""

    title: str
    answer: Crossing
    """NaN throughout where there is none."""
    note: str
    points: list[Point]


class _Null(NamedTuple):
    """A world in which a valid test errs in only a share alpha of the replicates."""

    settings: Settings
    errs: Measure
    words: str
    """These come before that share in a note."""


@dataclass(frozen=True, kw_only=True)
class PowerQuestion:
    """At which value of a `key` does each method of a one-cell scenario reach a `target` power?"""

    scenario: Scenario
    key: str
    target: float
    budget: int
    """The replicates that confirm each answer."""
    workshop: Workshop

    def solutions(self) -> Iterator[Solution]:
        """A solution for each method, or for each of its estimands where it has several."""
        start = self._start()
        for label, spec in self.scenario.methods.items():
            alone = self.scenario.changed(methods={label: spec})
            (cell,) = make_cells(alone.pinned({self.key: start}), self.workshop.context)
            pilot = run_here(cell, range(min(_PILOT_REPLICATES, self.budget))).rows.to_pylist()
            estimands = dict.fromkeys(row["estimand"] for row in pilot if not row["error"])
            if not estimands:
                note = f"it failed: {pilot[0]['error']}"
                yield Solution(title=label, answer=_NO_VALUE, note=note, points=[])
            for estimand in estimands:
                title = label if len(estimands) == 1 else f"{label}: {estimand}"
                yield _Solver(self, alone, estimand).solution(title, start)

    def new_notes(self, solutions: list[Solution]) -> list[str]:
        """What the world says of itself where `solutions` ended, and did not say at the start."""
        known = self.world({}).notes()
        ends = [each.points[-1].value for each in solutions if not math.isnan(each.answer.value)]
        notes = (note for value in ends for note in self.world({self.key: value}).notes())
        return [note for note in dict.fromkeys(notes) if note not in known]

    def world(self, settings: Settings) -> World:
        """The scenario's world with some settings."""
        return self._cell(settings).world

    def allows(self, value: float) -> bool:
        """Whether the world takes a value for the key."""
        try:
            self.world({self.key: value})
        except InputError:
            return False
        return True

    def _cell(self, settings: Settings) -> Cell:
        return make_cells(self.scenario.pinned(settings), self.workshop.context)[0]

    def _start(self) -> float:
        """The scenario's own value of the key, or a small one in place of zero."""
        cell = self._cell({})
        if cell.world.task != "effect":
            raise InputError(
                "power is that of a test of an effect. For policies, use the drill-trial world."
            )
        start = value_at(cell.world, self.key.split("."))
        if start is None:
            self._require_key(cell.world)
        if start is None and self.key == "students":
            cohort, _ = cell.task.draw(cell.world, world_stream(0, 0))
            start = len(cohort)
        if isinstance(start, bool) or not isinstance(start, int | float):
            raise InputError(
                f"'{self.key}' must be a number to start from. Give it one with {option('set')}."
            )
        if start:
            return start
        small = (2, 4, 8) if isinstance(start, int) else (0.25, 1.0)
        return next(filter(self.allows, small), start)

    def _require_key(self, world: World) -> None:
        """Refuse a key that the world lacks. One that is merely unset passes."""
        path = self.key.split(".")
        for depth, step in enumerate(path):
            table = value_at(world, path[:depth])
            if table is None:
                return
            if not (isinstance(table, Mapping | Parameters) and step in dict(table)):
                self.world({self.key: 1})  # the world's own refusal suggests a spelling
                raise InputError(
                    f"{option('solve')} takes a parameter of the world, not '{self.key}'."
                )


class _Solver:
    """Answers a question for one estimand of a scenario's only method."""

    def __init__(self, question: PowerQuestion, scenario: Scenario, estimand: str) -> None:
        self._question = question
        self._scenario = scenario
        self._estimand = estimand
        self._seeds = ((scenario.seed + run * _SEED_STRIDE) % 2**63 for run in count(1))

    def solution(self, title: str, start: float) -> Solution:
        """Search from `start`, and keep the answer only if the test is valid there."""
        search = PowerSearch(
            run=lambda value, replications: self._run(value, replications, _REJECTS, {}),
            allows=self._question.allows,
            is_whole=isinstance(start, int),
            target=self._question.target,
            budget=self._question.budget,
        )
        answer, note = self._answer(search, start)
        return Solution(title=title, answer=answer, note=note, points=search.points)

    def _answer(self, search: PowerSearch, start: float) -> tuple[Crossing, str]:
        try:
            answer = search.solve(start)
        except TooFlat as stop:
            return _NO_VALUE, (
                "no answer, because power changes too little for these replicates to place the "
                f"target: it is {self._words(stop.point)}."
            )
        except OutOfReach as stop:
            end = f"power is {self._words(stop.point)}, where the search ends."
            if stop.point.power < search.target:
                return _NO_VALUE, f"the target cannot be reached: {end}"
            note = f"the target is met at every value: {end}"
            return self._if_valid(_NO_VALUE, note, [start, stop.point.value])
        confirming = search.points[-1]
        note = f"on fresh seeds, power was {self._words(confirming)}."
        return self._if_valid(answer, note, [confirming.value])

    def _if_valid(self, answer: Crossing, note: str, values: list[float]) -> tuple[Crossing, str]:
        """The answer and its note, unless the test errs too often at one of some values."""
        replications = max(int(self._question.budget * NULL_SHARE), 1)
        verdict = "The world has no no_effect(), so the test is unchecked."
        for value in dict.fromkeys(values):
            for null in self._nulls(value):
                errors = self._run(value, replications, null.errs, null.settings)
                verdict = f"{null.words} {_share(errors)}."
                if self._is_too_often(errors):
                    why = f"no answer, because its test is not valid at {self._place(value)}."
                    return _NO_VALUE, f"{why} {verdict}"
        return answer, f"{note} {verdict}"

    def _nulls(self, value: float) -> Iterator[_Null]:
        """Effects that differ can themselves spoil a test, so they are also left in place."""
        world = self._question.world
        here = {self._question.key: value}
        no_effect = world(here).no_effect()
        if "effect" in no_effect:
            zero_mean = {"effect": no_effect["effect"]}
            if dict(world(here | zero_mean)) != dict(world(here | no_effect)):
                words = "With effects that differ around a mean of 0, its interval misses the truth"
                yield _Null(zero_mean, _MISSES, f"{words} in")
        if no_effect:
            yield _Null(no_effect, _REJECTS, "With no effect it rejects")

    def _is_too_often(self, errors: Point) -> bool:
        alpha = self._scenario.alpha
        p = p_as_often(errors.power, errors.replications, alpha)
        return errors.power > alpha * (1 + _TOLERATED_EXCESS) and beyond_chance(p, _MOST_NULL_RUNS)

    def _run(self, value: float, replications: int, event: Measure, settings: Settings) -> Point:
        """The share of all replicates, failed ones too, that have an event. Seeds are fresh."""
        found = evaluate(
            self._scenario,
            {self._question.key: value, **settings},
            [event, _SIGNAL],
            replications,
            next(self._seeds),
            self._question.workshop,
        )
        for share, signal in zip(found[::2], found[1::2], strict=True):
            if share.estimand == self._estimand and share.used:
                return Point(
                    value=value,
                    power=share.value * share.used / replications,
                    replications=replications,
                    failed=replications - share.used,
                    signal=signal.value,
                )
        return Point(value=value, power=0, replications=replications, failed=replications, signal=0)

    def _place(self, value: float) -> str:
        return f"{self._question.key} = {value:g}"

    def _words(self, point: Point) -> str:
        return f"{_share(point)} at {self._place(point.value)}"


def _share(point: Point) -> str:
    text = with_error(point.power, point.mcse)
    if point.failed:
        return f"{text} ({point.failed} of {point.replications} replicates failed)"
    return text
