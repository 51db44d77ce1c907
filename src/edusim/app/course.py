"""The tab "Your course": from a gradebook to the page of `analyze`."""

from pathlib import Path

from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from edusim.app import answers
from edusim.app.choices import Setting, example
from edusim.app.controls import LABELS
from edusim.app.form import CONTROLS, Control, form
from edusim.app.guards import take_upload
from edusim.app.visit import Visit
from edusim.core.errors import InputError
from edusim.core.sources import Content


@module.ui
def course_page() -> ui.Tag:
    """The controls, beside the place for the answer."""
    return ui.div(
        ui.div(form(), class_="col-md-4 col-xl-3 mb-3"),
        ui.div(ui.output_ui("answer"), class_="col-md-8 col-xl-9 mb-3"),
        class_="course row",
    )


@module.server
def course_server(input: Inputs, output: Outputs, session: Session, uploads: Path) -> None:
    """Keep one visitor's files in memory, and answer for them. They arrive in `uploads`."""
    visit = Visit(session)
    for control in CONTROLS.values():
        if control.is_file:
            _follow_upload(control.name, visit, input, output, uploads)
        else:
            _follow(control, visit, input)
    reactive.effect(visit.read)
    reactive.effect(reactive.event(input.go)(visit.ask))

    @reactive.effect
    @reactive.event(input.example)
    def _take_the_example() -> None:
        visit.start_with(example())

    @reactive.effect
    @reactive.event(input.changes)
    def _do_as_a_button_says() -> None:
        changes = input.changes()
        was_asked = visit.asked() is not None
        if "file" in changes:
            visit.start_with({})
        for name, control in CONTROLS.items():
            if name in changes:
                # A button can take a file away, but it can never name one.
                visit.change(name, None if control.is_file else control.setting(changes[name]))
                was_asked &= not control.is_file
        if was_asked:
            visit.ask()

    # Shiny can miss that an output is in view again, so these are always kept up to date.
    @output(suspend_when_hidden=False)
    @render.ui
    def refused_file() -> ui.Tag | None:
        if visit.asked() is None and (error := visit.file_error()):
            return ui.div(answers.refusal_view(error, visit.chosen(*CONTROLS)), class_="result")
        return None

    @output(suspend_when_hidden=False)
    @render.ui
    def answer() -> ui.Tag:
        chosen = visit.asked()
        if chosen is None:
            return ui.p(
                "Choose a file and its columns, then press Answer. Nothing leaves this computer."
            )
        result = visit.answer()
        if incomplete := answers.lacking(chosen):
            result = visit.file_error() or incomplete
        if result is None:
            audit = " and its audit, which can take some minutes" * ("replications" in chosen)
            status = ui.p(f"Working on the answer{audit}…", role="status")
            view = ui.div(status, ui.tags.progress(), " ", ui.span(class_="elapsed"))
        elif isinstance(result, InputError):
            view = answers.refusal_view(result, chosen)
        else:
            view = answers.answer_view(result, chosen)
        return answers.as_result(view, chosen)


def _follow(control: Control, visit: Visit, input: Inputs) -> None:
    """Keep a control in the browser and its setting equal, whichever of them changes."""
    setting_shown: Setting = None
    choices_shown = control.fixed

    @reactive.effect(priority=2)
    @reactive.event(input[control.name], ignore_none=False)
    def _from_the_browser() -> None:
        nonlocal setting_shown
        setting_shown = control.setting(input[control.name]())
        visit.change(control.name, setting_shown)

    @reactive.effect(priority=-1)
    def _to_the_browser() -> None:
        nonlocal setting_shown, choices_shown
        setting = visit.settings[control.name]()
        choices = control.choices(visit.offer(), visit.settings["group"]())
        if (setting, choices) != (setting_shown, choices_shown):
            setting_shown, choices_shown = setting, choices
            control.show(setting, choices)


def _follow_upload(name: str, visit: Visit, input: Inputs, output: Outputs, uploads: Path) -> None:
    """Take a control's uploads, and show which file is held."""

    @reactive.effect(priority=1)
    @reactive.event(input[name])
    def _take() -> None:
        upload = failure = None
        try:
            upload = take_upload(input[name](), uploads)
        except InputError as error:
            failure = error
        if name == "file":
            visit.start_with({})
        visit.change(name, upload)
        visit.forget_the_answer()
        visit.failed_upload.set(failure)

    @output(id=f"{name}_held", suspend_when_hidden=False)
    @render.ui
    def _held() -> ui.Tag | None:
        held = visit.settings[name]()
        if not isinstance(held, Content):
            return None
        remove = answers.sending_button("Remove", {name: []})
        remove.attrs["aria-label"] = f"Remove: {LABELS[name]}"
        in_use = None
        if name == "file" and (sheet := visit.offer().sheet):
            words = f"The columns on offer are those of the sheet {sheet}. "
            in_use = ui.p(words, answers.button_to("sheet", "Change"))
        return ui.div(ui.p(ui.strong(held.name), " ", remove, class_="my-1"), in_use)
