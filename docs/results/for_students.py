"""The picture of for-students.md."""

from edusim.lessons.class_plots import plot_class
from results._runs import run


def two_statisticians():
    """One class, in which the groups gain about alike, yet differ at the same pretest score."""
    results = run("lessons/lords-paradox", replications=2)
    lesson = results.scenario.lesson
    return plot_class(results.manifest.exhibits["class"], lesson.groups, lesson.views)
