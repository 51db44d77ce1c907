"""A file of outside students, in the columns of an experiment."""

from dataclasses import replace

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.core.sources import Source
from edusim.core.wording import option
from edusim.effects.cohort import Cohort
from edusim.gradebooks.reading.columns import AllColumns
from edusim.gradebooks.reading.gradebook import Reading
from edusim.tables.doubts.codes import require_clear_codes
from edusim.tables.doubts.questions import honest_marks, on_other_scales
from edusim.tables.identity import require_strangers
from edusim.tables.reading import read_table
from edusim.tables.table import Table
from edusim.tables.titles import label_key


def read_remnant(source: Source, columns: AllColumns, experiment: Reading) -> Cohort:
    """Read the outside students who have an outcome."""
    cohort = experiment.cohort
    prior_titles = [experiment.table.title(name) for name in (*columns.prior, *columns.category)]
    if not prior_titles:
        raise InputError(f"a remnant needs at least one {option('prior')} to learn from.")
    titles = [cohort.outcome_name, *prior_titles]
    table = read_table(source, [columns.outcome, *prior_titles], columns, is_main=False)
    table = _titled_like(experiment.table, table, titles)
    require_clear_codes([table, experiment.table], titles)
    require_strangers(experiment.table, table, columns.id, titles)

    priors = []
    for name, own in zip(cohort.prior_names, cohort.prior.T, strict=True):
        if name in cohort.indicators:
            priors.append(_indicator(table, name, prior_titles))
        else:
            priors.append(_marks_like(own, table, name))
    outcome = _marks_like(cohort.outcome, table, cohort.outcome_name)
    remnant = Cohort(
        outcome=outcome,
        treated=np.zeros(len(outcome), bool),
        prior=np.column_stack(priors),
        prior_names=cohort.prior_names,
    )
    return remnant.complete(prior=False)


def _titled_like(experiment: Table, remnant: Table, titles: list[str]) -> Table:
    """The remnant, with some of its columns under the experiment's titles."""
    header = list(remnant.header)
    for title in titles:
        counterpart = experiment.counterpart(title, remnant)
        if not counterpart:
            raise InputError(f"the remnant {remnant.source} lacks the column '{title}'.")
        header[remnant.find(counterpart)] = title
    return replace(remnant, header=header)


def _indicator(remnant: Table, name: str, titles: list[str]) -> Floats:
    """The column called "title=level". A level that only the remnant has counts as the first."""
    title = max((each for each in titles if name.startswith(f"{each}=")), key=len)
    wanted = label_key(name.removeprefix(f"{title}="))
    # A missing label is None, which becomes NaN.
    return np.array(
        [label and label_key(label) == wanted for label in remnant.labels(title)], float
    )


def _marks_like(own: Floats, remnant: Table, name: str) -> Floats:
    """A column of the remnant, which must be on the scale of the experiment's own."""
    marks = honest_marks(remnant, name)
    if on_other_scales(own[~np.isnan(own)], marks[~np.isnan(marks)]):
        raise InputError(
            f"'{name}' is on another scale in the remnant {remnant.source} than in the experiment. "
            f"Put both on one scale; for letter grades, give theirs with {option('letters')}."
        )
    return marks
