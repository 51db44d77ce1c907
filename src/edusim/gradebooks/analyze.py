"""Estimate an effect on real data."""

from pathlib import Path

from edusim.commands.paged import PagedResult
from edusim.core.catalog import Catalog
from edusim.core.disk import require_empty, write_files, write_text
from edusim.core.errors import CannotAnswer, InputError
from edusim.core.options import command
from edusim.core.specs import Context
from edusim.core.threads import single_threaded
from edusim.gradebooks.analysis import AnalysisRecord
from edusim.gradebooks.findings import find
from edusim.gradebooks.question import Question
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.gradebooks.zeros import absentees
from edusim.reports.text import to_csv


class Analysis(AnalysisRecord, PagedResult):
    """A `table` with a row for each method, `notes`, each student's `added_values`, the `model`."""

    def files(self) -> dict[str, str]:
        from edusim.gradebooks.page import analysis_report

        return analysis_report(self)


@command
def analyze(options: Question) -> Analysis:
    """Compare groups in a table with one row a student.

    The groups come from a column, or a design forms them from activity scores. Every method gets
    the same students. A prediction, a remnant, a probability or a column of uptake says that the
    groups were randomised. With a column of experiments, the answers of each are pooled.
    """
    question, out, seed, replications = (
        options,
        options.out,
        options.seed or 0,
        options.replications,
    )
    chosen, optional = question.build_methods(Context(Catalog(options.plugins)))
    if options.added_values and options.added_values.exists():
        raise InputError(f"{options.added_values} exists already. Choose another name.")
    if out is not None:
        require_empty(out)
    read = read_cohort(options.file, options, keep_gaps=options.missing == "keep")
    try:
        with single_threaded():
            reading, groups = question.prepared(read)
    except CannotAnswer as error:
        if out is not None:
            from edusim.reports.page import answer_page

            why = [error.why, *read.notes]
            write_files(Path(out), answer_page("The data cannot answer this", why, {}))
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
    if options.added_values:
        write_text(options.added_values, to_csv(analysis.added_values))
    return analysis
