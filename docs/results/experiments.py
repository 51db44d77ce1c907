"""The tables of experiments.md."""

import pandas as pd

from edusim.core.phrases import with_error
from results._runs import run, table

_SPREAD = {"method": "method", "empirical_se": "SD of errors (share who complete)"}
_COVERAGE = {"coverage": "coverage (share)"}


def nine_replications():
    headings = {"method": "method", "estimand": "of", "rmse": "RMSE (share who complete)"}
    return _single_experiments(table(run("nine-replications"), headings | _COVERAGE))


def poor_remnant():
    headings = {"share": "treated (share)", "remnant.agreement": "remnant"} | _SPREAD
    headings |= {"bias": "bias (share who complete)"} | _COVERAGE
    shown = table(run("experiments/poor-remnant"), headings)
    shown["remnant"] = shown["remnant"].map({1: "sound", 0: "useless", -1: "misleading"})
    return shown


def remnant_size():
    headings = {"remnant.students": "remnant (students)"} | _SPREAD
    return table(run("experiments/remnant-size"), headings)


def odd_experiment():
    results = run("experiments/outlier")
    first = results.replicates.query("unit == '0'")
    rows = []
    for (effect, method), own in first.groupby(["outlier", "method"], observed=True):
        error = own["estimate"] - own["truth"]
        held = own["truth"].between(own["low"], own["high"])
        rows.append(
            {
                "its effect (share who complete)": effect,
                "method": method,
                "bias (share who complete)": with_error(error.mean(), error.sem()),
                "coverage (share)": with_error(held.mean(), held.sem()),
                "failed (replicates)": results.scenario.replications - error.count(),
            }
        )
    shown = pd.DataFrame(rows)
    shown.attrs["caption"] = (
        f"Each row has {results.scenario.replications:,} replicates; ± is the Monte Carlo error."
    )
    return shown


def published_pooling():
    headings = {
        "effect_between": "τ (SDs)",
        "method": "method",
        "estimand": "of",
        "rmse": "RMSE (SDs)",
    }
    return _single_experiments(table(run("experiments/pooling-table"), headings | _COVERAGE))


def rebar_matching():
    headings = {"method": "method", "empirical_se": "SD of errors (SDs)", "bias": "bias (SDs)"}
    return table(run("experiments/matching"), headings | _COVERAGE)


def _single_experiments(shown):
    return shown[shown["of"] == "experiment"].drop(columns="of")
