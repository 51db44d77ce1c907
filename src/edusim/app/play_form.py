"""The playground's form. Its controls are the browser's own, and playground.js sends the edits."""

from shiny import ui

from edusim.app.quick_runs import EQUATIONS, Playground
from edusim.app.sliders import Control

_MOST_MAIN = 6


def form(ground: Playground) -> ui.Tag:
    """The controls of one cell, as they start."""
    main = [each for each in ground.parameters if each.is_main][:_MOST_MAIN]
    others = [each for each in ground.parameters if each not in main]
    return ui.tags.form(
        *map(_control, main),
        ui.tags.details(ui.tags.summary("More parameters"), *map(_control, others)),
        _editor(ground.equations) if ground.equations else None,
        ui.tags.fieldset(ui.tags.legend("Methods"), *map(_control, ground.methods)),
        _control(ground.replications),
        ui.tags.button("Reset the controls", type="reset", class_="btn btn-outline-dark"),
    )


def _editor(equations: dict[str, str]) -> ui.Tag:
    lines = [f"{name} = {text}" for name, text in equations.items()]
    box = ui.tags.textarea(
        "\n".join(lines), data_key=EQUATIONS, rows=len(lines) + 4, spellcheck="false"
    )
    meaning = (
        "How each student's values come about, one to a line. Write name = formula. normal() is "
        "luck, per=classroom draws once for a class, and assign(0.5) tosses a coin. A link does "
        "not carry your edits here, but the downloaded scenario does."
    )
    # Leaving the box is what sends it, so the button need only be somewhere to go.
    apply = ui.tags.button("Apply the equations", type="button", class_="btn btn-outline-dark")
    return ui.div(_field("Equations", box), ui.tags.small(meaning), apply, class_="control")


def _control(control: Control) -> ui.Tag:
    key = control.key
    if control.step:
        low, high = control.options
        slider = ui.tags.input(
            type="range",
            min=low,
            max=high,
            step=control.step,
            value=control.value,
            data_key=key,
            aria_label=control.name,
        )
        field = ui.div(ui.tags.output(aria_hidden="true"), control.name, slider)
    elif isinstance(control.value, bool):
        switch = ui.tags.input(type="checkbox", checked=control.value, data_key=key)
        field = _field(control.name, switch)
    else:
        options = (ui.tags.option(each, selected=each == control.value) for each in control.options)
        field = _field(control.name, ui.tags.select(*options, data_key=key, class_="form-select"))
    return ui.div(field, ui.tags.small(control.meaning), class_="control", data_name=control.name)


def _field(words: str, widget: ui.Tag) -> ui.Tag:
    return ui.tags.label(ui.span(words), widget)
