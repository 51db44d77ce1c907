"""A scenario's numbers as sliders, and a run that fits in a moment."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from edusim.commands.options import open_scenario
from edusim.commands.results import Results
from edusim.core.components import Component, Parameters
from edusim.study.ledger import Ledger, run_here
from edusim.study.manifest import Manifest
from edusim.study.plan import Plan, make_plan
from edusim.study.scenario import settings_text
from edusim.study.worker import run_chunk

_MOST_REPLICATIONS = 20_000
_QUICK_SECONDS = 0.01


class Slider(NamedTuple):
    key: str
    meaning: str
    low: float
    high: float
    value: float
    step: float


class Playground:
    def __init__(self, name: str) -> None:
        self._scenario, self._context = open_scenario(name, ())
        self.cells = [settings_text(each) or "as written" for each in self._scenario.grid()]
        self.methods = list(self._scenario.methods)

    def sliders(self, cell: int) -> list[Slider]:
        return list(_sliders(self._plan(cell, {}, []).cells[0].world))

    def quick_methods(self) -> list[str]:
        """Those that answer at once; the first if none does."""
        return list(filter(self._is_quick, self.methods)) or self.methods[:1]

    def _is_quick(self, method: str) -> bool:
        """By its best of a few tries, since a first call or a busy machine can slow any one."""
        cell = self._plan(0, {}, [method]).cells[0]
        for _ in range(5):
            if not _QUICK_SECONDS < (seconds := run_chunk(cell, range(1)).seconds) < 0.3:
                break
        return seconds <= _QUICK_SECONDS

    def play(
        self, cell: int, settings: Mapping[str, Any], methods: list[str], seconds: float
    ) -> Results:
        """As many replicates as the time allows. They are the first of the same study's."""
        plan = self._plan(cell, settings, methods)
        piece = run_here(plan.cells[0], range(_MOST_REPLICATIONS), seconds)
        ledger = Ledger()
        ledger.add(piece)
        return Results(
            scenario=plan.scenario.changed(replications=len(piece.replicates)),
            manifest=Manifest.of(plan, {}),
            task=plan.task,
            ledger=ledger,
        )

    def _plan(self, cell: int, settings: Mapping[str, Any], methods: list[str]) -> Plan:
        single = self._scenario.in_cell(cell).pinned(settings)
        return make_plan(
            single.changed(methods={name: single.methods[name] for name in methods}), self._context
        )


def _sliders(table: Parameters, prefix: str = "") -> Iterator[Slider]:
    """Those that the scenario sets come first."""
    fields, leading = type(table).model_fields, {"students", "effect", *table.model_fields_set}
    for name, field in sorted(fields.items(), key=lambda pair: pair[0] not in leading):
        value = getattr(table, name)
        if isinstance(value, Parameters) and not (
            isinstance(value, Component) and value.role != "learning"
        ):
            yield from _sliders(value, f"{prefix}{name}.")
        if isinstance(value, bool) or not isinstance(value, int | float):
            continue
        whole = isinstance(value, int)
        reach = max(4 * value, 10) if whole else max(3 * abs(value), 1)
        step = 1 if whole else 0.01 if reach <= 5 else 0.5
        limits = {
            rule: getattr(each, rule)
            for each in field.metadata
            for rule in ("ge", "gt", "le", "lt")
            if hasattr(each, rule)
        }
        low = max(-reach, limits.get("ge", -reach), limits.get("gt", -reach - step) + step)
        high = min(reach, limits.get("le", reach), limits.get("lt", reach + step) - step)
        yield Slider(
            prefix + name, field.description or "", round(low, 2), round(high, 2), value, step
        )
