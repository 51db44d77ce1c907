"""The labels of the app's controls, messages that speak of them, and links to download."""

import base64

from shiny import ui

from edusim.core.errors import InputError

LABELS = {
    "file": "Gradebook",
    "outcome": "Exam score",
    "group": "Who had the treatment",
    "prior": "Grades from before the course",
    "treated": "The value that means treated",
    "control": "The group to compare with",
    "by": "Subgroups",
    "activity": "Activities",
    "design": "Design",
    "fraction": "Share of the class in a group",
    "cluster": "Section",
    "block": "Compare within",
    "experiment": "Term",
    "category": "Categories",
    "missing": "Students who lack an earlier grade",
    "reliability": "Reliability of an earlier grade",
    "join": "Further grades",
    "join_on": "Match the two files by",
    "id": "Name students by",
    "sheet": "Sheet",
    "letters": "Scale of letters",
    "missing_code": "Values that mean missing",
    "as_is": "Columns to take as they are",
    "keep_row": "Rows that are students",
    "drop_row": "Rows to leave out",
    "probability": "Chance of treatment",
    "received": "Who took it up",
    "prediction": "Predicted score",
    "remnant": "Students outside the trial",
    "methods": "Methods",
    "alpha": "Chance of a false alarm",
    "replications": "Tries in the audit",
    "seed": "Seed",
}
"""The label of each control, by the option of `analyze` that it sets."""


def as_control(name: str, value: object = None) -> str:
    """Name an option by its control or, where the app has none, in plain words."""
    setting = "" if value is None or value is True else f", set to “{value}”"
    if name in LABELS:
        return f"the field “{LABELS[name]}”{setting}"
    return f"the option for {name.replace('_', ' ')}{setting} (outside the app)"


def problem(error: InputError) -> ui.Tag:
    """A box that says why there is no result."""
    return ui.div(f"Cannot go on: {error}", class_="alert alert-warning", role="alert")


def download(label: str, filename: str, text: str) -> ui.Tag:
    """A link that holds its own file, which therefore belongs to whatever it is shown with."""
    address = f"data:application/octet-stream;base64,{base64.b64encode(text.encode()).decode()}"
    return ui.a(label, href=address, download=filename, class_="btn btn-outline-dark")
