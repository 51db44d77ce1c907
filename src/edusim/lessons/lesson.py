"""A lesson: its text, joined to the class that it shows and to its page."""

from edusim.core.errors import InputError
from edusim.core.task import Run
from edusim.lessons.exhibits import exhibits
from edusim.lessons.text import LessonText
from edusim.study.plan import Plan
from edusim.study.scenario import Exhibits


class Lesson(LessonText):
    """In its texts, {METHOD.MEASURE} is a measure of the run, and {world.KEY} a parameter.

    {class.estimate}, {class.p} and {class.truth} are the trap's in the class that is shown. Add @2
    for the second cell, and % for a percentage.
    """

    def exhibits(self, plan: Plan) -> Exhibits:
        """The class that its page will show, and the parameters that it quotes."""
        if not (self.diagram or plan.cells[0].world.diagram()):
            raise InputError("lesson: the key 'diagram' is missing. Only equations draw their own.")
        return exhibits(plan, self)

    def page(self, run: Run) -> str:
        """The HTML of the lesson, with a run's figures in it."""
        from edusim.lessons.page import lesson_page

        return lesson_page(run, self)
