"""Runs of a bundled scenario that fit in a moment."""

import time
from bisect import bisect_left

from edusim.app.sliders import Slider, sliders_of
from edusim.commands.options import open_scenario
from edusim.commands.results import Results
from edusim.core.components import Settings
from edusim.core.errors import InputError
from edusim.study.ledger import Ledger, run_here
from edusim.study.manifest import Manifest
from edusim.study.plan import Plan, make_plan
from edusim.study.scenario import settings_text

_MOST_REPLICATIONS = 20_000
_QUICK_SECONDS = 0.01
_HOPELESS_SECONDS = 0.3
_TRIES = 5


class Playground:
    """One scenario, of which a cell at a time is run with other settings."""

    def __init__(self, name: str) -> None:
        self._scenario, self._context = open_scenario(name, ())
        self.cells = [settings_text(each) or "as written" for each in self._scenario.grid()]
        self.methods = list(self._scenario.methods)

    def sliders(self, cell: int) -> list[Slider]:
        """The sliders of the world, as they stand in a cell."""
        world = self._plan(cell, settings={}, methods=[]).cells[0].world
        if not world.diagram():
            return list(sliders_of(world))
        # Equations declare no bounds, so theirs are found by trial.
        return [
            each._replace(
                low=self._furthest(cell, each, each.low), high=self._furthest(cell, each, each.high)
            )
            for each in sliders_of(world)
        ]

    def _furthest(self, cell: int, slider: Slider, end: float) -> float:
        """How far the world lets a slider go towards one of its ends."""
        step = slider.step if end > slider.value else -slider.step
        steps = range(round(slider.value / step), round(end / step) + 1)

        def is_refused(count: int) -> bool:
            try:
                self._plan(cell, {slider.key: round(count * step, 2)}, methods=[])
            except InputError:
                return True
            return False

        if not is_refused(steps[-1]):
            return end
        return round((steps[0] + bisect_left(steps, True, key=is_refused) - 1) * step, 2)

    def quick_methods(self) -> list[str]:
        """The methods that answer at once, or the first if none does."""
        return list(filter(self._is_quick, self.methods)) or self.methods[:1]

    def play(self, cell: int, settings: Settings, methods: list[str], seconds: float) -> Results:
        """Run as many replicates as the time allows. They are the first of the same study's."""
        plan = self._plan(cell, settings, methods)
        piece = run_here(plan.cells[0], range(_MOST_REPLICATIONS), patience=seconds)
        ledger = Ledger()
        ledger.add(piece)
        return Results(
            scenario=plan.scenario.changed(replications=len(piece.replicates)),
            manifest=Manifest.of(plan, {}),
            task=plan.task,
            ledger=ledger,
        )

    def _is_quick(self, method: str) -> bool:
        """Go by the best of a few tries, since a first call or a busy machine can slow any one."""
        cell = self._plan(0, settings={}, methods=[method]).cells[0]
        for _ in range(_TRIES):
            start = time.perf_counter()
            run_here(cell, range(1))
            seconds = time.perf_counter() - start
            if seconds <= _QUICK_SECONDS:
                return True
            if seconds >= _HOPELESS_SECONDS:
                return False
        return False

    def _plan(self, cell: int, settings: Settings, methods: list[str]) -> Plan:
        scenario = self._scenario.in_cell(cell).pinned(settings)
        chosen = {label: scenario.methods[label] for label in methods}
        return make_plan(scenario.changed(methods=chosen), self._context)
