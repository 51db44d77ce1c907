"""What the tables share: one run of each scenario, and one way to lay it out."""

import edusim
from edusim.reports.text import side_by_side

_options = {}
_finished = {}
_real_files = {}


class NotSupplied(Exception):
    """A table needs a real file, which does not come with the project."""


def start(options, data=None):
    """Forget earlier runs, and give these options to all later ones. Real files are in `data`."""
    _real_files.clear()
    if data:
        _real_files.update({path.name: path.resolve() for path in data.rglob("*.csv")})
    _finished.clear()
    _options.clear()
    _options.update(options)


def real_file(name):
    """The path of a real study's file."""
    if name not in _real_files:
        raise NotSupplied(name)
    return _real_files[name]


def replications(usual):
    """How many replicates to draw, for a figure that no scenario makes."""
    return _options.get("replications", usual)


def run(scenario, **options):
    """As `edusim.run`, but only once however many tables ask."""
    key = repr((scenario, sorted(options.items())))
    if key not in _finished:
        _finished[key] = edusim.run(scenario, **options | _options)
    return _finished[key]


def search(scenario, **options):
    """As `edusim.search`, with the options that all runs share."""
    return edusim.search(scenario, **options | _options)


def power(scenario, **options):
    """As `edusim.power`, with the number of replicates, of which it needs at least 100."""
    replicates = max(100, replications(8000))
    shared = _options | {"replications": replicates}
    return edusim.power(scenario, **options | shared), replicates


def table(results, headings):
    """A row for each cell, method and estimand. `headings` names the keys and measures to show."""
    rows = results.cells.join(side_by_side(results.measured), how="right")
    if rows["failed"].any():
        headings = headings | {"failed": "failed (replicates)"}
    shown = rows[list(headings)].rename(columns=headings)
    replicates = (rows["used"] + rows["failed"]).max()
    shown.attrs["caption"] = f"Each row has {replicates:,} replicates; ± is the Monte Carlo error."
    return shown
