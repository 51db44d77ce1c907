"""Estimate an effect on real data."""

from pathlib import Path

from edusim.core.disk import require_empty, write_files, write_text
from edusim.core.errors import CannotAnswer, InputError
from edusim.core.options import command
from edusim.core.threads import single_threaded
from edusim.gradebooks.analysis import Analysis
from edusim.gradebooks.findings import apply_methods
from edusim.gradebooks.methods import chosen_methods, optional_labels
from edusim.gradebooks.options import AnalyzeOptions
from edusim.gradebooks.preparation import prepare
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.gradebooks.steadiness import steadied
from edusim.gradebooks.zeros import absentees
from edusim.reports.text import to_csv


@command
def analyze(options: AnalyzeOptions) -> Analysis:
    """Compare groups in a table with one row a student.

    The groups come from a column, or a design forms them from activity scores. Every method gets
    the same students. A prediction, a remnant, a probability or a column of uptake says that the
    groups were randomised. The first row is the headline, by default that of `recommended`.
    """
    methods = chosen_methods(options)
    optional = optional_labels(options)
    required = [method for label, method in methods.items() if label not in optional]
    _require_room(options)
    as_read = read_cohort(options.file, options, keep_gaps=options.missing == "keep")
    try:
        with single_threaded():
            reading, groups = prepare(as_read, options, required)
        methods = {label: steadied(method, reading.cohort) for label, method in methods.items()}
        findings, remarks = apply_methods(reading, methods, options.fixed_seed, optional)
    except CannotAnswer as error:
        if options.out is not None:
            _write_refusal(options.out, [error.why, *as_read.notes])
        raise
    if not findings:
        raise InputError(remarks[0])
    analysis = Analysis(
        options=options,
        reading=reading,
        groups=groups,
        methods={each.label: methods[each.label] for each in findings},
        findings=findings,
        remarks=remarks,
        absentees=absentees(as_read.cohort),  # a change of scale would hide the zeros
    )
    if options.out is not None:
        analysis.save(options.out)
    if options.added_values:
        write_text(options.added_values, to_csv(analysis.added_values))
    return analysis


def _require_room(options: AnalyzeOptions) -> None:
    """Refuse, before any work, to write over something."""
    if options.added_values and options.added_values.exists():
        raise InputError(f"{options.added_values} exists already. Choose another name.")
    if options.out is not None:
        require_empty(options.out)


def _write_refusal(folder: Path, reasons: list[str]) -> None:
    from edusim.reports.page import answer_page

    write_files(folder, answer_page("The data cannot answer this", reasons, {}))
