"""The labels of the app's controls, and messages that speak of them."""

from shiny import ui

from edusim.core.errors import InputError

LABELS = {
    "file": "Gradebook",
    "outcome": "Exam score",
    "group": "Who had the treatment",
    "treated": "The value that means treated",
    "prior": "Grades from before the course",
    "cluster": "Section",
    "experiment": "Term",
    "id": "Name students by",
    "join": "Further grades, to join by identifier",
}
"""The label of each control, by the option of `analyze` that it sets."""
_WITHOUT_A_CONTROL = {
    "missing_code": "codes that mean missing",
    "as_is": "columns that are taken as they are",
    "letters": "a scale of letters",
    "sheet": "a workbook's sheet",
    "category": "categories",
}


def as_control(name: str, value: object = None) -> str:
    """Name an option by its control or, where the app has none, in plain words."""
    setting = "" if value is None or value is True else f", set to “{value}”"
    if name in LABELS:
        return f"the field “{LABELS[name]}”{setting}"
    words = _WITHOUT_A_CONTROL.get(name, name.replace("_", " "))
    return f"the option for {words}{setting} (outside the app)"


def problem(error: InputError) -> ui.Tag:
    """A box that says why there is no result."""
    return ui.div(f"Cannot go on: {error}", class_="alert alert-warning", role="alert")
