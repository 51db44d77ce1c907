"""Estimate an effect on real data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edusim.commands.options import Methods, Plugins, Settings
from edusim.commands.paged import PagedResult
from edusim.core.catalog import Catalog
from edusim.core.errors import CannotAnswer, InputError
from edusim.core.specs import Context, validated
from edusim.core.threads import single_threaded
from edusim.gradebooks.analysis import AnalysisRecord
from edusim.gradebooks.findings import find
from edusim.gradebooks.question import Question
from edusim.gradebooks.reading.columns import AllColumns
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.gradebooks.zeros import absentees
from edusim.study.folder import require_empty, write_files


class Analysis(AnalysisRecord, PagedResult):
    """A `table` with a row for each method, `notes`, each student's `added_values`, the `model`."""

    def files(self) -> dict[str, str]:
        from edusim.gradebooks.page import analysis_report

        return analysis_report(self)


def analyze(
    file: Any,
    *,
    outcome: str,
    group: str | None = None,
    prior: Sequence[str] = (),
    category: Sequence[str] = (),
    treated: Any = None,
    cluster: str | None = None,
    activity: Sequence[str] = (),
    design: str | None = None,
    fraction: float | None = None,
    reliability: float | None = None,
    prediction: str | None = None,
    remnant: Any = None,
    probability: float | None = None,
    received: str | None = None,
    experiment: str | None = None,
    id: str | None = None,
    join: Any = None,
    letters: Any = None,
    sheet: str | None = None,
    missing_code: Any = (),
    as_is: Sequence[str] = (),
    methods: Methods = None,
    missing: str = "drop",
    alpha: float = 0.05,
    replications: int | None = None,
    seed: int = 0,
    set: Settings = None,
    out: str | Path | None = None,
    plugins: Plugins = (),
) -> Analysis:
    """Compare two groups in a file or DataFrame with one row a student.

    The groups come from the column `group`, or a `design` forms them from `activity` scores. Text
    priors, and those named in `category`, become categories. Every method gets the same students:
    the complete cases or, with `missing="keep"`, all who have an outcome. `set` takes
    methods.LABEL.PARAM. Nothing is written without `out`. `replications` are those of the
    page's quick audit; 0 skips it.

    A `prediction` column, a `remnant` table, a `probability` or a `received` column
    says that the groups were
    randomised. With an `experiment` column, each method is applied to each, and pooled.
    """
    given = dict(locals())
    columns = validated(AllColumns, {name: given[name] for name in AllColumns.model_fields})
    asked = {name: given[name] for name in Question.model_fields if name != "columns"}
    question = validated(Question, asked | {"columns": columns})
    chosen, optional = question.build_methods(methods, set, Context(Catalog(plugins)))
    if out is not None:
        require_empty(Path(out))

    read = read_cohort(file, columns, keep_gaps=missing == "keep")
    try:
        with single_threaded():
            reading, groups = question.prepared(read)
    except CannotAnswer as error:
        if out is not None:
            from edusim.reports.page import answer_page

            why = [str(error).partition(": ")[2], *read.notes]
            write_files(Path(out), answer_page("The data cannot answer this", why, {}, {}))
        raise
    findings, remarks = find(reading, chosen, seed, optional)
    if not findings:
        raise InputError(remarks[0])
    answered = {each.label: chosen[each.label] for each in findings}
    zeros = absentees(read.cohort)
    analysis = Analysis(
        reading, findings, remarks, groups, seed, question.randomised, answered, zeros, replications
    )
    if out is not None:
        analysis.save(out)
    return analysis
