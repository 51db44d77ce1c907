"""One cell of a bundled scenario, run with other settings."""

import json
import re
import shlex
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import cache

import joblib

from edusim.app.sliders import Control, controls_of
from edusim.commands.results import Results
from edusim.core.components import Settings, as_table
from edusim.core.errors import InputError
from edusim.core.specs import Context, flattened, value_at
from edusim.core.streams import world_stream
from edusim.drills.design import DrillDesign
from edusim.reports.methods_text import described
from edusim.study.folders.manifest import Manifest, exhibits
from edusim.study.plan import Cell, make_cells, make_plan
from edusim.study.running.ledger import Ledger, run_here
from edusim.study.scenario import Scenario
from edusim.study.scenario_files import bundled, read_scenario

EQUATIONS = "variables"
"""The key of the equations among a setting's changes."""
_REPLICATIONS = (20, 200, 2000)
_PROBING_DRAWS = 3
_LONGEST_NAME = 100


@cache
def playable() -> dict[str, Scenario]:
    """The bundled scenarios, but for those that need a file of the user's."""
    scenarios = {name: read_scenario(path) for name, path in bundled().items()}
    return {name: each for name, each in scenarios.items() if "file" not in each.world}


def telling_cell(scenario: Scenario) -> int:
    """The cell that shows a scenario's point: the one its [world] states, or else the last.

    It is the first in a lesson, whose story is of that one, and where the last is of another kind.
    """
    if scenario.lesson:
        return 0
    worlds = [scenario.pinned(settings).world for settings in scenario.grid()]
    if scenario.world in worlds:
        return worlds.index(scenario.world)
    is_aside = as_table(worlds[-1]).get("kind") != as_table(scenario.world).get("kind")
    return 0 if is_aside else len(worlds) - 1


class Playground:
    """A cell and its controls. A setting is given by its changes: values by the controls' keys."""

    def __init__(self, name: str, cell: int) -> None:
        self.name = name
        self._whole = read_scenario(bundled()[name])
        self._varied = self._whole.grid()[cell]
        plain = self._whole.model_copy(update={"lesson": None, "precision": None})
        self._start = plain.pinned(self._varied)
        self.controls: dict[str, Control] = {}
        built = self._cell({})
        written = value_at(built.world, [EQUATIONS]) or {}
        self.equations = {name: " ".join(text.split()) for name, text in written.items()}
        # A drill's calibration refuses nothing, and would take most of the time of probing.
        self._quickly = {"calibrated": False} if isinstance(built.world, DrillDesign) else {}
        found = map(self._narrowed, controls_of(built.world, self._start.labels, self._start.help))
        varied = {key for each in self._whole.grid() for key in flattened(each)}
        self.parameters = sorted(
            (each for each in found if each.options[0] != each.options[-1]),
            key=lambda each: not varied & {each.key, f"world.{each.key}"},
        )
        """The controls of the world. What the scenario varies comes first."""
        self.methods = [
            Control(
                key=f"methods.{label}",
                name=self._start.label(label),
                meaning=self._start.help.get(label)
                or described(built.task.method_role, as_table(spec).get("kind", label)),
                value=True,
            )
            for label, spec in self._start.methods.items()
        ]
        self.replications = Control(
            key="replications",
            name="Replicates",
            meaning="How many times the study is simulated. More give sharper results.",
            value=self._start.replications,
            options=tuple(sorted({*_REPLICATIONS, self._start.replications})),
        )
        every = [*self.parameters, *self.methods, self.replications]
        self.controls = {each.key: each for each in every}

    def _narrowed(self, control: Control) -> Control:
        """A slider goes only as far as the world and the methods let it."""
        if not control.step:
            return control
        ends = tuple(self._furthest(control, end) for end in control.options)
        return replace(control, options=ends)

    def _furthest(self, slider: Control, end: float) -> float:
        step = slider.step if end > slider.value else -slider.step

        def is_refused(value: float) -> bool:
            try:
                cell = self._cell(self._quickly | {slider.key: value})
            except InputError:
                return True
            # A count can be too small for any method. A drill never is.
            return step == -1 and not self._quickly and not _is_answered(cell)

        if not is_refused(end):
            return end
        counts = range(round(slider.value / step), round(end / step) + 1)
        values = [round(count * step, 2) for count in counts]
        return values[max(bisect_left(values, True, key=is_refused) - 1, 0)]

    def changes(self, edits: Mapping[str, str]) -> Settings:
        """A setting, from the texts of the controls that were edited."""
        return {
            key: _equations_in(text) if key == EQUATIONS else self.controls[key].read(text)
            for key, text in edits.items()
        }

    def scenario(self, changes: Settings) -> Scenario:
        """The scenario at a setting, which it names in the controls' words."""
        changes = dict(changes)
        start = self._start
        methods = {
            label: spec
            for label, spec in start.methods.items()
            if changes.pop(f"methods.{label}", True)
        }
        if not methods:
            raise InputError("tick at least one method.")
        count = changes.pop("replications", None)
        if EQUATIONS in changes:
            # These are all the equations, so a new name among them is no misspelt old one.
            written = changes.pop(EQUATIONS)
            anew = [name for name in written if written[name] != self.equations.get(name)]
            named = [*start.named_settings, *(f"{EQUATIONS}.{name}" for name in anew)]
            start = start.changed(world=start.world | {EQUATIONS: written}, named_settings=named)
        pinned = start.pinned(changes)
        names = {
            key: each.name for key, each in self.controls.items() if key in pinned.named_settings
        }
        return pinned.changed(methods=methods, replications=count, labels=names | pinned.labels)

    def idle(self, changes: Settings) -> list[str]:
        """The keys of the controls of which no value changes anything, at a setting."""
        signs = list(_signs(self._cell(changes)))

        def matters(control: Control, value: object) -> bool:
            if value == changes.get(control.key, control.value):
                return False
            try:
                other = self._cell(changes | {control.key: value})
            except InputError:
                return True  # it is shown, since the world does heed it
            return any(new != old for new, old in zip(_signs(other), signs, strict=True))

        # A main choice stays in view, since it tells what the scenario is about.
        tried = (c for c in self.parameters if not (c.is_main and isinstance(c.value, str)))
        return [c.key for c in tried if not any(matters(c, value) for value in c.options)]

    def in_words(self, changes: Settings, others: Settings) -> str:
        """What tells one setting from another."""
        parts = ["other equations"] * (changes.get(EQUATIONS) != others.get(EQUATIONS))
        for key, control in self.controls.items():
            value = changes.get(key, control.value)
            if value != others.get(key, control.value):
                text = ("off", "on")[value] if isinstance(value, bool) else value
                parts.append(f"“{control.name}” at {text}")
        return ", ".join(parts)

    def explained(self, error: InputError) -> str:
        """A message in which controls go by their names, and not by their keys."""
        text = re.sub(r"^world[.:] ?", "", str(error))
        if text.startswith(f"{EQUATIONS}."):
            return f"in the equation of {text.partition('.')[2]}"
        names = {key: f"“{each.name}”" for key, each in self.controls.items()}
        return re.sub(r"\w+([._]\w+)+|^\w+", lambda key: names.get(key[0], key[0]), text)

    def stem(self, changes: Settings) -> str:
        """What a setting's downloads are called. The last part tells apart what words do not."""
        numbers = {key: value for key, value in changes.items() if key != EQUATIONS}
        words = "_".join(re.findall(r"[-\w.]+", f"{self.name} {numbers}"))
        mark = zlib.crc32(json.dumps([self._varied, changes], sort_keys=True).encode())
        return f"{words[:_LONGEST_NAME]}_{mark:08x}"

    def command(self, changes: Settings) -> str:
        """The command that gives the same numbers. What --set cannot say needs the download."""
        settings = self._varied | changes
        count = settings.pop("replications", self._start.replications)
        is_plain = all(isinstance(value, int | float | str) for value in settings.values())
        is_whole = not any(each.key in changes for each in self.methods)
        if not (is_plain and is_whole) or self._whole.lesson or self._whole.precision:
            return f"edusim run {self.stem(changes)}.toml"
        words = ["edusim", "run", self.name, "--reps", str(count)]
        for key, value in settings.items():
            words += ["--set", f"{key}={json.dumps(value)}"]
        return shlex.join(words)

    def _cell(self, changes: Settings) -> Cell:
        return make_cells(self.scenario(changes), Context())[0]


def _is_answered(cell: Cell) -> bool:
    """Whether any method answers in any of the first replicates."""
    tries = (
        run_here(replace(cell, methods={label: method}), range(replicate, replicate + 1))
        for replicate in range(_PROBING_DRAWS)
        for label, method in cell.methods.items()
    )
    return any(not all(each.rows["error"].to_pylist()) for each in tries)


def _equations_in(text: str) -> dict[str, str]:
    written: dict[str, str] = {}
    for line in filter(str.strip, text.splitlines()):
        name, _, expression = (part.strip() for part in line.partition("="))
        if not (name.isidentifier() and expression):
            raise InputError(f"write the equation “{line.strip()}” as name = expression.")
        if name in written:
            raise InputError(f"there are two equations for {name}. Keep one.")
        written[name] = expression.strip('"')  # as it is copied from a scenario file
    return written


def in_stages(scenario: Scenario, early: list[int]) -> Iterator[Results]:
    """Results at some `early` numbers of replicates, and then the finished ones."""
    plan = make_plan(scenario, Context())
    ledger = Ledger()
    for count in [*early, scenario.replications]:
        for cell in plan.cells:
            for gap in ledger.missing(cell.index, count):
                ledger.add(run_here(cell, gap))
        yield Results(
            scenario=plan.scenario.changed(replications=count),
            manifest=Manifest.of(plan, {} if count in early else exhibits(plan)),
            task=plan.task,
            ledger=deepcopy(ledger),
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
