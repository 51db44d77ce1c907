"""Estimate an effect on real data."""

from contextlib import suppress
from pathlib import Path

from edusim.core.disk import require_writable, saving, write_files, write_text
from edusim.core.errors import CannotAnswer, InputError
from edusim.core.options import command
from edusim.core.threads import single_threaded
from edusim.gradebooks.analysis.findings import apply_methods
from edusim.gradebooks.analysis.methods import chosen_methods, for_cohort, optional_labels
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.analysis.overruled import overruled
from edusim.gradebooks.analysis.preparation import prepare
from edusim.gradebooks.analysis.zeros import absentees
from edusim.gradebooks.audit.of_answer import audit_of
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.gradebooks.result import Analysis
from edusim.reports.text import to_csv

_OWN_FILES = ("table.csv", "report.html", "figures")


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
    if options.added_values:
        _require_room(options.added_values, options.out)
    as_read = read_cohort(options.file, options, keep_gaps=options.missing == "keep")
    try:
        with single_threaded():
            reading, groups = prepare(as_read, options, required)
        methods = for_cohort(methods, reading.cohort, options)
        findings, remarks = apply_methods(reading, methods, options.fixed_seed, optional)
    except CannotAnswer as error:
        if options.out is not None:
            _write_refusal(options.out, [error.why, *as_read.notes])
        raise
    if not findings:
        raise InputError(remarks[0])
    answered = {each.label: methods[each.label] for each in findings}
    analysis = Analysis(
        options=options,
        reading=reading,
        groups=groups,
        methods=answered,
        findings=findings,
        remarks=remarks,
        overruled=overruled(reading, options, findings[0].label),
        audit=audit_of(findings, answered, reading.cohort, options),
        absentees=absentees(as_read.cohort),  # a change of scale would hide the zeros
    )
    if options.out is not None:
        analysis.save(options.out)
    if options.added_values:
        text = to_csv(analysis.added_values)
        with saving(analysis):
            _require_room(options.added_values)  # a file of that name may have appeared since
            write_text(options.added_values, text)
    return analysis


def _require_room(file: Path, out: Path | None = None) -> None:
    """Refuse a file that cannot be written, or whose place is taken now or will be by `out`."""
    require_writable(file.parent)
    if file.exists():
        raise InputError(f"{file} exists already. Choose another name.")
    if out and any((out / name).resolve().is_relative_to(file.resolve()) for name in _OWN_FILES):
        raise InputError(f"the results themselves will be written to {file}. Choose another name.")


def _write_refusal(folder: Path, reasons: list[str]) -> None:
    from edusim.reports.page import answer_page

    with suppress(InputError):  # a full disk must not hide the refusal
        write_files(folder, answer_page("The data cannot answer this", reasons, {}))
