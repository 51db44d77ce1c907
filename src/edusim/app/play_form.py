"""The playground's form. Its controls are the browser's own, and tabs.js sends their edits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from shiny import ui

from edusim.app.quick_runs import Playground, Setting
from edusim.app.sliders import Control, Slider
from edusim.core.components import Settings
from edusim.core.errors import InputError

_MOST_MAIN = 6
_REPLICATIONS = (20, 200, 2000)
_WORDS = {
    "selection.on": "Students select on",
    "selection.strength": "Strength of selection",
    "selection.share": "Share treated",
    "selection.fixed": "Fixed share treated",
    "selection.by": "Treatment goes by",
    "inert": "No effect",
}


@dataclass(frozen=True, kw_only=True)
class Form:
    """The controls of one cell of a scenario."""

    ground: Playground
    cell: int
    controls: list[Control]
    equations: dict[str, str]
    token: str
    """Comes back with every edit, so that one to an earlier form is told apart."""

    def setting(self, edits: Mapping[str, Any]) -> Setting:
        """What the form says, given the values of the fields that were edited."""
        scenario = self.ground.scenario
        changes = {
            each.key: edits[each.key]
            for each in self.controls
            if edits.get(each.key, each.value) != each.value
        }
        if "@equations" in edits:
            changes |= self._changed_equations(edits["@equations"])
        return Setting(
            cell=self.cell,
            changes=changes,
            methods=[label for label in scenario.methods if edits.get(f"@method {label}", True)],
            replications=int(edits.get("@replications", scenario.replications)),
        )

    def _changed_equations(self, text: str) -> Settings:
        written: dict[str, str] = {}
        for number, line in enumerate(text.splitlines(), start=1):
            name, _, expression = (part.strip() for part in line.partition("="))
            if not line.strip():
                continue
            if not (name.isidentifier() and expression):
                raise InputError(f"write line {number} of the equations as name = expression.")
            if name in written:
                raise InputError(f"line {number} of the equations defines {name} a second time.")
            written[name] = expression.strip('"')  # as it is copied from a scenario file
        if written == self.equations:
            return {}
        removed = {f"variables.{name}": None for name in self.equations if name not in written}
        return {"variables": written, **removed}

    def view(self, input_id: str) -> ui.Tag:
        """The form, whose edits arrive as the input `input_id`."""
        scenario = self.ground.scenario
        main = [each for each in self.controls if each.is_main][:_MOST_MAIN]
        others = [each for each in self.controls if each not in main]
        methods = [
            _field(label, _switch(f"@method {label}", is_on=True)) for label in scenario.methods
        ]
        counts = [str(count) for count in sorted({*_REPLICATIONS, scenario.replications})]
        return ui.tags.form(
            *map(_control, main),
            self._editor(),
            ui.tags.details(ui.tags.summary("More parameters"), *map(_control, others)),
            ui.tags.fieldset(ui.tags.legend("Methods"), *methods),
            _field("Replicates", _menu("@replications", counts, str(scenario.replications))),
            ui.tags.button("Reset the controls", type="reset", class_="btn btn-outline-dark"),
            data_edits=input_id,
            data_token=self.token,
        )

    def _editor(self) -> ui.Tag | None:
        if not self.equations:
            return None
        lines = [f"{name} = {' '.join(text.split())}" for name, text in self.equations.items()]
        box = ui.tags.textarea(
            "\n".join(lines), data_key="@equations", rows=len(lines) + 4, spellcheck="false"
        )
        # Leaving the box is what sends it, so the button need only be somewhere to go.
        apply = ui.tags.button("Apply the equations", type="button", class_="btn btn-outline-dark")
        return ui.div(_field("Equations", box), apply, class_="control")


def opening(name: str, cell: int) -> Iterator[Form | None]:
    """The job of making a form. Its ranges are found by probing, which takes a moment."""
    ground = Playground(name)
    controls = []
    for control in ground.controls(cell):
        controls.append(control)
        yield None
    equations = ground.equations(cell)
    yield Form(ground=ground, cell=cell, controls=controls, equations=equations, token=uuid4().hex)


def _control(control: Control) -> ui.Tag:
    key = control.key
    plain = key.removeprefix("parameters.").replace(".", ": ").replace("_", " ").capitalize()
    words = _WORDS.get(key, plain)
    if isinstance(control, Slider):
        slider = ui.tags.input(
            type="range",
            min=control.low,
            max=control.high,
            step=control.step,
            value=control.value,
            data_key=key,
            aria_label=words,
        )
        field = ui.div(words, ui.tags.output(f"{control.value:g}", aria_hidden="true"), slider)
    elif isinstance(control.value, bool):
        field = _field(words, _switch(key, control.value))
    else:
        field = _field(words, _menu(key, list(map(str, control.options)), control.value))
    return ui.div(field, ui.tags.small(control.meaning), class_="control", data_control=key)


def _field(words: str, widget: ui.Tag) -> ui.Tag:
    return ui.tags.label(ui.span(words), widget)


def _switch(key: str, is_on: bool) -> ui.Tag:
    return ui.tags.input(type="checkbox", checked=is_on, data_key=key)


def _menu(key: str, options: list[str], chosen: str) -> ui.Tag:
    tags = (ui.tags.option(each, selected=each == chosen) for each in options)
    return ui.tags.select(*tags, data_key=key, class_="form-select")
