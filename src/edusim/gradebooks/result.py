"""What `analyze` returns: its record, with words, a printout and a page."""

from functools import cached_property
from html import escape

from edusim.commands.paged import PagedResult
from edusim.commands.printed import Printed
from edusim.core.errors import printable
from edusim.core.wording import encodable
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.wording import legend
from edusim.gradebooks.wording.assumptions import assumptions, notes_on_methods
from edusim.gradebooks.wording.box import Box
from edusim.gradebooks.wording.questions import questions
from edusim.reports.text import aligned


class Analysis(Record, PagedResult):
    """A `table` with a row for each method, `notes`, each student's `added_values`, the `model`."""

    @property
    def notes(self) -> list[str]:
        """What was done to the data, and what the answers assume."""
        return [*self.reading.notes, *self.reading.private, *notes_on_methods(self)]

    def files(self) -> dict[str, str]:
        """The page and its figures, by their paths in a folder."""
        from edusim.gradebooks.page import analysis_report

        return analysis_report(self, self.box)

    @property
    def assumptions(self) -> list[str]:
        """The methods' caveats, and what they assume or, in a trial, how precise they are."""
        return assumptions(self)

    @cached_property
    def box(self) -> Box:
        """What the page and the terminal open with."""
        return Box.of(self)

    @property
    def answer(self) -> list[str]:
        """The headline in plain words, with whatever undermines it, and what it is about."""
        return self.box.sentences

    def printed(self) -> Printed:
        """The answer, the table, and who was used. The other notes are on the page."""
        notes = [legend.columns(self.options.alpha), *self.main_notes, *self.reading.private]
        if self.options.replications and self.audit.empty:
            notes.append("There is no audit: this kind of answer cannot be tested by regrouping.")
        checks = [f"{question} {answer}" for question, answer in self.questions.items()]
        lines = [*map(printable, [*self.answer, "", *checks, ""]), *aligned(self.shown_table)]
        return Printed(self.table, ["", *map(self.short, notes)], "\n".join(lines), self.answer)

    def __repr__(self) -> str:
        printed = self.printed()
        return encodable("\n".join([printed.text or "", *map(printable, printed.notes)]))

    def _repr_html_(self) -> str:
        opening = "".join(f"<p>{escape(sentence)}</p>" for sentence in self.answer)
        return opening + super()._repr_html_()

    @property
    def questions(self) -> dict[str, str]:
        """What a reader should ask of the headline, with the answers."""
        return questions(self)
