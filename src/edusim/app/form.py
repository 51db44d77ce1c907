"""The controls of "Your course", made from the options of `analyze`."""

from typing import Any, Literal, get_args, get_origin

from shiny import ui

from edusim.app.choices import Offer, Setting
from edusim.app.controls import LABELS
from edusim.core.names import BUILT_IN
from edusim.core.options import Flag
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.reports.methods_text import described

_COMMAND_ONLY = ("out", "added_values", "plugins", "set")
"""A page may not name paths on this machine, nor code to run."""
_FIRST = ("outcome", "group", "prior")
_FOLDS = {
    "Groups and subgroups": ("treated", "control", "by", "id"),
    "Groups formed from activities": ("activity", "design", "fraction"),
    "Sections and terms": ("cluster", "block", "experiment"),
    "More about earlier grades": ("category", "missing", "reliability", "join", "join_on"),
    "How to read the file": ("sheet", "letters", "missing_code", "as_is", "keep_row", "drop_row"),
    "A randomised trial": ("probability", "received", "prediction", "remnant"),
}
"""Any other option lands in a last fold."""
_HELP = {
    "file": "A CSV file or a workbook, with one row a student.",
    "prior": "Columns known before the course. A column of words is read as categories.",
    "design": "Preference compares those who lean most to each of two activities. Top compares "
    "each activity's best students with the rest. Dose uses everyone.",
    "outcome": "The column of the score that the treatment should have changed.",
    "group": "The column that says which group each student was in. For an amount, such as "
    "minutes attended, use “Groups formed from activities” below.",
    "id": "If you choose a column, students' names and marks will be in the page that you "
    "download, wherever it lists students.",
    "as_is": "Choosing a column turns off every check on it. An “I am sure” button adds the column "
    "with the one doubt that it overrules.",
    "alpha": "How often a test may find an effect that is not there. 0.05 gives 95% intervals.",
    "methods": "The first gives the headline. Leave it empty for the recommended ones.",
}
"""Where the command's own help would not do."""
_LISTS: dict[str, Any] = {"selectOnTab": False, "closeAfterSelect": True}
"""A list that stayed open would take a click that is meant for what lies under it."""
GROUP_VALUES = ("treated", "control")
"""The controls that hold a value of the column of groups."""


class Control:
    """The control of one option."""

    def __init__(self, name: str) -> None:
        field = AnalyzeOptions.model_fields[name]
        kinds = (field.annotation, *get_args(field.annotation))
        words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
        self.name = name
        self.flag = next(each for each in field.metadata if isinstance(each, Flag))
        self.help = _HELP.get(name, field.description)
        self.default = str(field.default) if isinstance(field.default, str | int | float) else ""
        self.fixed = list(BUILT_IN["estimator"]) if name == "methods" else words
        """Its choices, where they do not depend on the file."""
        self.is_file = self.flag.metavar == "FILE"
        self.names_columns = self.flag.metavar.startswith("COL")
        self._is_list = self.names_columns or self.fixed or name in (*GROUP_VALUES, "sheet")

    def choices(self, offer: Offer, group: Setting) -> list[str]:
        """What it offers, given the files and the column of groups."""
        if self.names_columns:
            return [*offer.columns, *self.flag.metavar.split("|")[1:]]
        if self.name in GROUP_VALUES:
            return offer.columns.get(str(group), [])
        return offer.sheets if self.name == "sheet" else self.fixed

    def setting(self, sent: object) -> Setting:
        """What the browser sent, as text alone. An empty control holds None."""
        parts = sent if isinstance(sent, list | tuple) else [sent]
        texts = tuple(part for part in parts if isinstance(part, str) and part.strip())
        if self.fixed:
            texts = tuple(text for text in texts if text in self.fixed)
        if not texts:
            return None
        return texts if self.flag.repeats else texts[0]

    def tag(self) -> ui.Tag:
        """The empty control, with its help."""
        label = LABELS[self.name]
        if self.is_file:
            held = ui.output_ui(f"{self.name}_held")
            control = ui.div(ui.input_file(self.name, label, width="100%"), held)
        elif self.flag.repeats:
            is_typed = not self._is_list
            control = ui.input_selectize(
                self.name,
                label,
                self._labelled(self.fixed),
                multiple=True,
                width="100%",
                options=_LISTS | {"create": is_typed, "createOnBlur": is_typed},
            )
        elif self._is_list:
            control = ui.input_select(self.name, label, self._menu(self.fixed), width="100%")
        else:
            control = ui.input_text(self.name, label, placeholder=self.default, width="100%")
        return ui.div(
            control, ui.div(self.help, class_="form-text"), class_="option mb-3", data_name=label
        )

    def show(self, setting: Setting, choices: list[str]) -> None:
        """Make the browser's control hold a setting, and offer some choices."""
        held = texts_of(setting)
        text = "".join(held)
        if self.flag.repeats:
            # The browser reports them in the order of the list, and the order can matter.
            ui.update_selectize(self.name, choices=self._labelled([*held, *choices]), selected=held)
        elif self._is_list:
            ui.update_select(self.name, choices=self._menu([*choices, *held]), selected=text)
        else:
            ui.update_text(self.name, value=text)

    def _labelled(self, choices: list[str]) -> dict[str, str]:
        """A method's name comes with what it does."""
        if self.name == "methods":
            return {each: f"{each}: {described('estimator', each)}" for each in choices}
        return {each: each for each in choices}

    def _menu(self, choices: list[str]) -> dict[str, str]:
        return {"": self.default} | {each: each for each in choices if each != self.default}


def texts_of(setting: Setting) -> list[str]:
    """The texts that a control holds."""
    parts = setting if isinstance(setting, tuple) else (setting,)
    return [part for part in parts if isinstance(part, str)]


CONTROLS = {
    name: Control(name) for name in AnalyzeOptions.model_fields if name not in _COMMAND_ONLY
}


def form() -> ui.TagList:
    """A file, three choices and the button. The other controls are folded away below."""
    placed = {"file", *_FIRST}.union(*_FOLDS.values())
    folds = _FOLDS | {"Methods and tests": tuple(name for name in CONTROLS if name not in placed)}
    return ui.TagList(
        CONTROLS["file"].tag(),
        ui.output_ui("refused_file"),
        ui.p(ui.input_action_link("example", "or take a simulated example")),
        *(CONTROLS[name].tag() for name in _FIRST),
        ui.input_action_button("go", "Answer", class_="btn-primary w-100 mb-3"),
        *(
            ui.tags.details(ui.tags.summary(title), *(CONTROLS[name].tag() for name in names))
            for title, names in folds.items()
        ),
    )
