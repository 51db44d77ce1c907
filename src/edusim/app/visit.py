"""What one visitor of "Your course" has chosen, and what came of it."""

from dataclasses import replace
from functools import partial

from shiny import Session, reactive

from edusim.app.answers import Answer, answering, lacking
from edusim.app.background import Latest
from edusim.app.choices import NEEDED_TO_READ, Chosen, Offer, Setting, reading
from edusim.app.form import CONTROLS, GROUP_VALUES, texts_of
from edusim.core.errors import InputError
from edusim.tables.claims import overruling

_RIVALS = {"group": ("activity", "design", "fraction"), "activity": ("group",)}
"""Groups come from a column or from activities, and the later choice takes the other's place."""


class Visit:
    """Every change passes through here, and ends the last answer and any work on it."""

    def __init__(self, session: Session) -> None:
        self.settings = {name: reactive.Value[Setting](None) for name in CONTROLS}
        self.offer = reactive.Value(Offer())
        self.asked = reactive.Value[Chosen | None](None)
        self.answer = reactive.Value[Answer | InputError | None](None)
        self.failed_upload = reactive.Value[InputError | None](None)
        self._reader = Latest(session)
        self._analyst = Latest(session)

    def chosen(self, *names: str) -> Chosen:
        """What some controls hold."""
        return {name: held for name in names if (held := self.settings[name]()) is not None}

    def file_error(self) -> InputError | None:
        """Why the files cannot be used."""
        return self.failed_upload() or self.offer().error

    def change(self, name: str, setting: Setting) -> None:
        """Give a control a setting."""
        with reactive.isolate():
            if self.settings[name]() == setting:
                return
        self.settings[name].set(setting)
        self.forget_the_answer()
        if name == "group":
            for each in GROUP_VALUES:
                self.change(each, None)
        for rival in _RIVALS.get(name, ()) if setting else ():
            self.change(rival, None)

    def start_with(self, chosen: Chosen) -> None:
        """Nothing that was said of the last gradebook holds for the next."""
        self.failed_upload.set(None)
        for name in CONTROLS:
            self.change(name, None)
        self.offer.set(Offer())
        for name, setting in chosen.items():
            self.change(name, setting)

    def forget_the_answer(self) -> None:
        """Take the answer away, or stop the work on it."""
        self._analyst.stop()
        self.asked.set(None)
        self.answer.set(None)

    def ask(self) -> None:
        """Start on the answer for the controls as they stand."""
        self.forget_the_answer()
        chosen = self.chosen(*CONTROLS)
        self.asked.set(chosen)
        if not lacking(chosen):
            self._analyst.start(partial(answering, chosen), self._take_the_answer)

    def read(self) -> None:
        """Start to read the files."""
        chosen = self.chosen(*NEEDED_TO_READ)
        with reactive.isolate():
            self.offer.set(replace(self.offer(), sheet="", error=None))
        self._reader.stop()
        if "file" in chosen:
            self._reader.start(partial(reading, chosen), self._take_the_offer)

    async def _take_the_answer(self, answer: Answer | InputError) -> None:
        self.answer.set(answer)

    async def _take_the_offer(self, news: Offer | InputError) -> None:
        offer = news if isinstance(news, Offer) else Offer(error=news)
        self.offer.set(offer)
        # Columns that went with a joined file or a sheet are forgotten.
        for name, control in CONTROLS.items():
            if control.names_columns and not offer.error:
                with reactive.isolate():
                    held = texts_of(self.settings[name]())
                known = control.choices(offer, None)
                kept = [each for each in held if overruling(each, known).column in known]
                self.change(name, control.setting(kept))
