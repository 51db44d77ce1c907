"""One cell of a bundled scenario, run with other settings."""

import json
import shlex
from bisect import bisect_left
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import joblib

from edusim.app.sliders import Control, Slider, controls_of
from edusim.commands.options import open_scenario
from edusim.commands.results import Results
from edusim.core.components import Settings
from edusim.core.errors import InputError
from edusim.core.specs import Context, value_at
from edusim.core.streams import world_stream
from edusim.reports.evidence import Evidence
from edusim.reports.study_report import study_report
from edusim.study.evaluation import Evaluations, Workshop
from edusim.study.folders.manifest import Manifest, exhibits
from edusim.study.plan import Cell, make_cells, make_plan
from edusim.study.running.ledger import run_here
from edusim.study.scenario import Scenario

_STAGES = (25, 5)
"""Results are shown early, at the number of replicates divided by each of these."""
_FEWEST_SHOWN = 4
_PROBING_DRAWS = 3


class Setting(NamedTuple):
    """All that decides a result's numbers."""

    cell: int
    changes: Settings
    methods: list[str]
    replications: int


class Playground:
    """One scenario, of which a cell at a time is run with other settings."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.scenario, self._context = open_scenario(name, ())
        self.stem = f"{name.replace('/', '-')}-playground"
        """What the names of its downloads begin with."""

    def controls(self, cell: int) -> Iterator[Control]:
        """The world's controls as they stand in a cell, with ranges that the world accepts."""
        for each in controls_of(self._cell(cell, {}).world):
            if isinstance(each, Slider):
                low, high = (self._furthest(cell, each, end) for end in each.options)
                if low < high:
                    yield each._replace(low=low, high=high)
            else:
                yield each

    def sliders(self, cell: int) -> list[Slider]:
        """Those of the controls that are numbers."""
        return [each for each in self.controls(cell) if isinstance(each, Slider)]

    def equations(self, cell: int) -> dict[str, str]:
        """Each variable's expression, if the world is made of equations."""
        return value_at(self._cell(cell, {}).world, ["variables"]) or {}

    def _furthest(self, cell: int, slider: Slider, end: float) -> float:
        """How far the world lets a slider go towards one of its ends."""
        step = slider.step if end > slider.value else -slider.step

        def is_refused(value: float) -> bool:
            try:
                self._cell(cell, {slider.key: value})
            except InputError:
                return True
            return False

        if not is_refused(end):
            return end
        counts = range(round(slider.value / step), round(end / step) + 1)
        values = [round(count * step, 2) for count in counts]
        accepted = bisect_left(values, True, key=is_refused)
        return values[accepted - 1] if accepted else slider.value

    def idle(self, setting: Setting, controls: list[Control]) -> Iterator[str | None]:
        """For each control in turn, its key if no value of it changes anything, or else None."""
        now = self._cell(setting.cell, setting.changes, setting.methods)
        signs = list(_signs(now))

        def matters(key: str, value: object) -> bool:
            try:
                other = self._cell(setting.cell, setting.changes | {key: value}, setting.methods)
            except InputError:
                return True  # it is shown, since the world does heed it
            return any(new != old for new, old in zip(_signs(other), signs, strict=True))

        for each in controls:
            current = setting.changes.get(each.key, each.value)
            others = (value for value in each.options if value != current)
            yield None if any(matters(each.key, value) for value in others) else each.key

    def play(self, setting: Setting) -> Iterator[Results | None]:
        """Ever sharper results, at fixed numbers of replicates, with pauses between them."""
        if not setting.methods:
            raise InputError("tick at least one method.")
        scenario = self._changed(setting.cell, setting.changes, setting.methods)
        early = [setting.replications // divisor for divisor in _STAGES]
        scenario = scenario.changed(replications=setting.replications)
        yield from in_stages(scenario, self._context, [n for n in early if n >= _FEWEST_SHOWN])

    def command(self, setting: Setting, replications: int) -> str:
        """The command that gives the same numbers. What --set cannot say needs the download."""
        settings = self.scenario.grid()[setting.cell] | setting.changes
        is_plain = all(isinstance(value, int | float | str) for value in settings.values())
        is_whole = setting.methods == list(self.scenario.methods)
        if not (is_plain and is_whole) or self.scenario.lesson or self.scenario.precision:
            return f"edusim run {self.stem}.toml"
        words = ["edusim", "run", self.name, "--reps", str(replications)]
        for key, value in settings.items():
            words += ["--set", f"{key}={json.dumps(value)}"]
        return shlex.join(words)

    def report(self, results: Results) -> str:
        """The page that `run` would write for some results."""
        plan = make_plan(results.scenario, self._context)
        whole = replace(results, manifest=Manifest.of(plan, exhibits(plan)))
        return study_report(Evidence(whole))["report.html"]

    def _changed(self, cell: int, changes: Settings, methods: list[str]) -> Scenario:
        scenario = self.scenario.in_cell(cell).pinned(changes)
        return scenario.changed(methods={label: scenario.methods[label] for label in methods})

    def _cell(self, cell: int, changes: Settings, methods: list[str] | None = None) -> Cell:
        return make_cells(self._changed(cell, changes, methods or []), self._context)[0]


def in_stages(scenario: Scenario, context: Context, early: list[int]) -> Iterator[Results | None]:
    """Results at some `early` numbers of replicates and at the last, with None at each pause."""
    plan = make_plan(scenario, context)
    manifest = Manifest.of(plan, exhibits(plan) if scenario.lesson else {})
    evaluations = Evaluations(scenario, [], Workshop(context=context))
    evaluations.add({})
    for count in [*early, scenario.replications]:
        yield from evaluations.in_steps(count)
        yield Results(
            scenario=plan.scenario.changed(replications=count),
            manifest=manifest,
            task=plan.task,
            ledger=deepcopy(evaluations.ledger),
        )


def _signs(cell: Cell) -> Iterator[str | None]:
    """Digests of what a world does. A drill unfolds only when a policy meets it."""
    if cell.world.task == "drill":
        for label, method in cell.methods.items():
            rows = run_here(replace(cell, methods={label: method}), range(1)).rows
            yield str(rows.to_pylist())
    else:
        for replicate in range(_PROBING_DRAWS):
            try:
                yield joblib.hash(cell.task.draw(cell.world, world_stream(cell.seed, replicate)))
            except Exception as error:  # the run counts and shows this replicate's failure
                yield str(error)
