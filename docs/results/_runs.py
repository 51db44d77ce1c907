"""What the tables share: one run of each scenario, and one way to lay it out."""

import edusim
from edusim.reports.text import side_by_side

_options = {}
_finished = {}


def start(options):
    """Forget earlier runs, and give these options to all later ones."""
    _finished.clear()
    _options.clear()
    _options.update(options)


def run(scenario, **options):
    """As `edusim.run`, but only once however many tables ask."""
    key = repr((scenario, sorted(options.items())))
    if key not in _finished:
        _finished[key] = edusim.run(scenario, **options | _options)
    return _finished[key]


def search(scenario, **options):
    """As `edusim.search`, with the options that all runs share."""
    return edusim.search(scenario, **options | _options)


def table(results, headings):
    """A row for each cell, method and estimand. `headings` names the keys and measures to show."""
    rows = results.cells.join(side_by_side(results.measured), how="right")
    if rows["failed"].any():
        headings = headings | {"failed": "failed (replicates)"}
    shown = rows[list(headings)].rename(columns=headings)
    replicates = (rows["used"] + rows["failed"]).max()
    shown.attrs["caption"] = f"Each row has {replicates:,} replicates; ± is the Monte Carlo error."
    return shown
