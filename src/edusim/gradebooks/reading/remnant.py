"""A file of outside students, in the columns of an experiment."""

from dataclasses import replace
from typing import Any

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.gradebooks.reading.columns import AllColumns
from edusim.gradebooks.reading.gradebook import Reading
from edusim.tables.identity import require_strangers
from edusim.tables.questions import honest_marks, on_other_scales
from edusim.tables.reading import read_table
from edusim.tables.table import Table, label_key


def read_remnant(source: Any, columns: AllColumns, experiment: Reading) -> Cohort:
    """Those who have an outcome. A category that only the remnant has counts as the first."""
    titles = [experiment.table.title(name) for name in (*columns.prior, *columns.category)]
    if not titles:
        raise InputError("a remnant needs at least one --prior to learn from.")
    table = read_table(source, [columns.outcome, *titles], columns, is_main=False)
    cohort = experiment.cohort
    header = list(table.header)
    for title in (cohort.outcome_name, *titles):
        if not (theirs := experiment.table.counterpart(title, table)):
            raise InputError(f"the remnant {table.source} lacks the column '{title}'.")
        header[table.find(theirs)] = title
    table = replace(table, header=header)
    require_strangers(experiment.table, table, columns.id, [cohort.outcome_name, *titles])
    prior = []
    for name, own in zip(cohort.prior_names, cohort.prior.T, strict=True):
        if name not in cohort.indicators:
            prior.append(_marks_like(own, table, name))
            continue
        title = max((each for each in titles if name.startswith(f"{each}=")), key=len)
        level = label_key(name[len(title) + 1 :])
        prior.append(
            np.array(
                [
                    np.nan if each is None else label_key(each) == level
                    for each in table.labels(title)
                ]
            )
        )
    outcome = _marks_like(cohort.outcome, table, cohort.outcome_name)
    remnant = Cohort(
        outcome, np.zeros(len(outcome), bool), np.column_stack(prior), cohort.prior_names
    )
    return remnant.complete(prior=False)


def _marks_like(own: Floats, remnant: Table, name: str) -> Floats:
    """A column of the remnant, which must be on the scale of the experiment's own."""
    marks = honest_marks(remnant, name)
    if on_other_scales(own[~np.isnan(own)], marks[~np.isnan(marks)]):
        raise InputError(
            f"'{name}' is on another scale in the remnant {remnant.source} than in the experiment. "
            "Put both on one scale; for letter grades, give theirs with --letters."
        )
    return marks
