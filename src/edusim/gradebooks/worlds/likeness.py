"""Real against drawn students, in summaries that give nobody away."""

from collections.abc import Iterator

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.components import Overview
from edusim.core.phrases import with_error
from edusim.gradebooks.worlds.course import RealCourse, Roster
from edusim.gradebooks.worlds.seats import Seats, shared_share

_FEWEST_TO_SHOW = 5
_CLASSES = 40
_FEWEST_IN_A_CLASS = 1000


def likeness(real: RealCourse) -> Overview:
    """Compare a `real` course with drawn ones."""
    rng = np.random.default_rng(0)
    size = max(len(real.cohort), _FEWEST_IN_A_CLASS)
    drawn = [dict(_figures(real.drawn(size, rng), real)) for _ in range(_CLASSES)]
    rows = []
    for key, value in _figures(real, real):
        values = np.array([each[key] for each in drawn])
        error = values.std(ddof=1) / np.sqrt(_CLASSES)
        rows.append([*key, f"{value:.3f}", with_error(values.mean(), error)])
    return Overview(
        title="Real against drawn students",
        text=(
            "The outcome is without any effect, and ± is the Monte Carlo error. A column is left "
            f"out if fewer than {_FEWEST_TO_SHOW} students differ from the rest, and so is a floor "
            "or ceiling that holds fewer."
        ),
        headings=["column", "summary", "real", "drawn"],
        rows=rows,
    )


def _columns(course: Roster) -> Iterator[tuple[str, Floats]]:
    yield from zip(course.cohort.prior_names, course.cohort.prior.T, strict=True)
    yield course.cohort.outcome_name, course.untreated


def _figures(course: Roster, real: Roster) -> Iterator[tuple[tuple[str, str], float]]:
    """The summaries of a `course`. The `real` one decides which are safe to show."""
    sections = Seats.of(course.cohort).levels()
    for (name, values), (_, known) in zip(_columns(course), _columns(real), strict=True):
        levels, counts = np.unique(known, return_counts=True)
        if len(known) - counts.max() < _FEWEST_TO_SHOW:
            continue
        yield (name, "mean"), values.mean()
        if len(levels) > 2:
            yield (name, "SD"), values.std()
            for end, words in ((0, "share at the floor"), (-1, "share at the ceiling")):
                if counts[end] >= _FEWEST_TO_SHOW:
                    yield (name, words), np.isclose(values, levels[end]).mean()
        if values is not course.untreated:
            correlation = np.corrcoef(values, course.untreated)[0, 1]
            yield (name, "correlation with the outcome"), correlation
        if sections:
            yield (name, "variance shared in a section"), shared_share(values, sections[-1])
