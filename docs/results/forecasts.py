"""The tables of forecasts.md."""

from results._runs import power, run, table


def reported_rates():
    headings = {"method": "test", "power": "power (share)", "exaggeration": "exaggeration (times)"}
    return table(run("forecasts/power"), headings)


def next_trial():
    found, replicates = power("forecasts/power", solve="students")
    headings = {
        "method": "test",
        "value": "needed (students)",
        "low": "lower limit (students)",
        "high": "upper limit (students)",
    }
    shown = found.table[list(headings)].rename(columns=headings)
    shown.attrs["caption"] = (
        f"Each answer is confirmed on {replicates:,} replicates. The limits are those of its 95% "
        "Monte Carlo interval."
    )
    return shown


def early_warning():
    headings = {
        "week": "week",
        "method": "forecaster",
        "estimand": "on",
        "recall": "failing students who are flagged (share)",
        "precision": "flagged students who fail (share)",
    }
    shown = table(run("forecasts/early-warning"), headings)
    return shown[shown["on"] == "new"].drop(columns="on")


def message_trial():
    headings = {
        "students": "students",
        "method": "method",
        "truth": "true effect",
        "bias": "bias",
        "power": "power (share)",
    }
    shown = table(run("forecasts/trial"), headings)
    units = ["points" if method == "on-score" else "share who pass" for method in shown["method"]]
    shown.insert(2, "unit of effect and bias", units)
    return shown


def forecaster_accuracy():
    headings = {
        "good_news": "effect of good news (SDs)",
        "noise": "noise (times the usual)",
        "truth": "true effect (share who pass)",
    }
    return table(run("forecasts/accuracy"), headings)
