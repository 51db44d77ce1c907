"""One method again, on the students as other options read them."""

from edusim.core.threads import single_threaded
from edusim.gradebooks.analysis.findings import Finding, apply_methods
from edusim.gradebooks.analysis.methods import chosen_methods, for_cohort
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.analysis.preparation import prepare
from edusim.gradebooks.reading.gradebook import Reading


def rerun(as_read: Reading, options: AnalyzeOptions, label: str) -> tuple[Reading, list[Finding]]:
    """The prepared reading, and what the method with a `label` finds in it."""
    with single_threaded():
        reading, _ = prepare(as_read, options, [])
    method = for_cohort(chosen_methods(options), reading.cohort, options)[label]
    findings, _ = apply_methods(reading, {label: method}, options.fixed_seed)
    return reading, findings
