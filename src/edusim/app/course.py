"""The tab "Your course": from a gradebook to the page of `analyze`."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from edusim.app import answers
from edusim.app.answers import Answer
from edusim.app.choices import NEEDED_TO_READ, Chosen, Offer, Setting, example, offer_for
from edusim.app.controls import LABELS, as_control
from edusim.app.form import CONTROLS, GROUP_VALUES, Control, form, texts_of
from edusim.app.guards import take_upload
from edusim.core.errors import InputError
from edusim.core.sources import Content
from edusim.core.wording import speaking

_ANALYST = ThreadPoolExecutor(1)
"""Analyses take turns, since Matplotlib's settings are shared between threads."""
# The browser's own box would go on naming a file that the app no longer holds.
_STYLE = """
.course .input-group > .form-control, .course .progress:not(.active) { display: none; }
.course .btn-file { border-radius: .3rem !important; }
.course .btn-file:focus-within { outline: 2px solid #0072B2; outline-offset: 2px; }
.course .option .shiny-input-container { margin-bottom: 0; }
.course .option .progress { margin-bottom: 0; }
.course summary { padding: .4rem 0; }
.course .result { outline: none; scroll-margin-top: 1rem; }
.course .report { max-width: 64rem; }
.course .report h2 { font-size: 1.4rem; }
.course .report h3 { font-size: 1.15rem; }
.course .report .alert { padding: 0; }
.course p, .course h1, .course li, .course .btn, .course .alert { overflow-wrap: anywhere; }
"""


@module.ui
def course_page() -> ui.Tag:
    """The controls, beside the place for the answer."""
    return ui.div(
        ui.tags.style(_STYLE),
        ui.div(form(), class_="col-md-4 col-xl-3 mb-3"),
        ui.div(ui.output_ui("answer"), class_="col-md-8 col-xl-9 mb-3"),
        class_="course row",
    )


class _Visit:
    """What one visitor has chosen. Every change passes through here, and ends the last answer."""

    def __init__(self) -> None:
        self.settings = {name: reactive.Value[Setting](None) for name in CONTROLS}
        self.asked = reactive.Value[Chosen | None](None)
        self.failed_upload = reactive.Value[InputError | None](None)

    def chosen(self, *names: str) -> Chosen:
        return {name: held for name in names if (held := self.settings[name]()) is not None}

    def change(self, name: str, setting: Setting) -> None:
        with reactive.isolate():
            if self.settings[name]() == setting:
                return
        self.settings[name].set(setting)
        self.asked.set(None)
        self.failed_upload.set(None)
        if name == "group":
            for each in GROUP_VALUES:
                self.change(each, None)

    def start_with(self, chosen: Chosen) -> None:
        """Nothing that was said of the last gradebook holds for the next."""
        for name in CONTROLS:
            self.change(name, chosen.get(name))

    def keep_columns(self, offer: Offer) -> None:
        """Forget the columns that went with a joined file or a sheet."""
        for name, control in CONTROLS.items():
            if control.names_columns:
                known = control.choices(offer, None)
                kept = [title for title in texts_of(self.settings[name]()) if title in known]
                self.change(name, control.setting(kept))


@module.server
def course_server(input: Inputs, output: Outputs, session: Session, uploads: Path) -> None:
    """Keep one visitor's files in memory, and answer for them. They arrive in `uploads`."""
    visit = _Visit()
    offer = reactive.Value(Offer())

    @reactive.extended_task
    async def read(chosen: Chosen) -> tuple[Chosen, Offer]:
        with speaking(as_control):
            return chosen, await asyncio.to_thread(offer_for, chosen)

    @reactive.extended_task
    async def analyze(chosen: Chosen) -> tuple[Chosen, Answer | InputError]:
        return chosen, await asyncio.wrap_future(_ANALYST.submit(answers.answer_to, chosen))

    def ask() -> None:
        chosen = visit.chosen(*CONTROLS)
        visit.asked.set(chosen)
        analyze.cancel()
        analyze(chosen)

    def latest() -> Answer | InputError | None:
        """The result of what was last asked, if it is ready and nothing has changed since."""
        if visit.asked() is None or analyze.status() not in ("success", "error"):
            return None
        chosen, result = analyze.result()
        return result if chosen is visit.asked() else None

    for control in CONTROLS.values():
        if control.is_file:
            _follow_upload(control.name, visit, offer, input, output, uploads)
        else:
            _follow(control, visit, offer, input)

    @reactive.effect(priority=1)
    @reactive.event(visit.settings["file"], ignore_none=False)
    def _forget_the_last_files_columns() -> None:
        offer.set(Offer())

    @reactive.effect
    def _read_the_files() -> None:
        read(visit.chosen(*NEEDED_TO_READ))

    @reactive.effect
    @reactive.event(read.status)
    def _offer_what_was_read() -> None:
        if read.status() != "success":
            return
        chosen, found = read.result()
        if chosen == visit.chosen(*NEEDED_TO_READ):
            offer.set(found)
            if found.error is None:
                visit.keep_columns(found)

    @reactive.effect
    @reactive.event(input.example)
    def _take_the_example() -> None:
        visit.start_with(example())

    @reactive.effect
    @reactive.event(input.remove)
    def _remove_a_file() -> None:
        if input.remove() == "file":
            visit.start_with({})
        elif input.remove() in ("join", "remnant"):
            visit.change(input.remove(), None)

    @reactive.effect
    @reactive.event(input.reply)
    def _take_a_reply() -> None:
        match input.reply():
            case [str(name), str(value)] if name in CONTROLS and not CONTROLS[name].is_file:
                control = CONTROLS[name]
                before = texts_of(visit.settings[name]()) if control.flag.repeats else []
                was_asked = visit.asked() is not None
                visit.change(name, control.setting(list(dict.fromkeys([*before, value]))))
                if was_asked:
                    ask()

    reactive.effect(reactive.event(input.go)(ask))

    @render.ui
    def answer() -> ui.Tag:
        if visit.asked() is None:
            if error := visit.failed_upload() or offer().error:
                return answers.refusal_view(error)
            return ui.p(
                "Choose a file and its columns, then press Answer. Nothing leaves this computer."
            )
        result = latest()
        if result is None:
            return answers.in_view(ui.p("Working on the answer…", role="status"))
        if isinstance(result, InputError):
            return answers.in_view(answers.refusal_view(result))
        return answers.in_view(answers.answer_view(result))

    def filename() -> str:
        result = latest()
        return result.filename if isinstance(result, Answer) else "no-answer.html"

    @render.download_button(filename=filename)
    def download() -> Iterator[str]:
        result = latest()
        if isinstance(result, Answer):
            yield result.page


def _follow(control: Control, visit: _Visit, offer: reactive.Value[Offer], input: Inputs) -> None:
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
        choices = control.choices(offer(), visit.settings["group"]())
        if (setting, choices) != (setting_shown, choices_shown):
            setting_shown, choices_shown = setting, choices
            control.show(setting, choices)


def _follow_upload(
    name: str,
    visit: _Visit,
    offer: reactive.Value[Offer],
    input: Inputs,
    output: Outputs,
    uploads: Path,
) -> None:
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
            visit.start_with({"file": upload})
        else:
            visit.change(name, upload)
        visit.asked.set(None)
        visit.failed_upload.set(failure)

    @output(id=f"{name}_held")
    @render.ui
    def _held() -> ui.Tag | None:
        held = visit.settings[name]()
        if not isinstance(held, Content):
            return None
        remove = answers.sending_button("Remove", "remove", name)
        remove.attrs["aria-label"] = f"Remove: {LABELS[name]}"
        has_sheets = name == "file" and len(offer().sheets) > 1
        sheets = answers.button_to("sheet") if has_sheets else None
        return ui.p(ui.strong(held.name), " ", remove, " ", sheets, class_="my-1")
