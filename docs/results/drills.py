"""The tables of drills.md."""

from edusim.core.phrases import with_error
from results._runs import run, table

_POLICY = {"method": "policy"}


def drill_regret():
    results = run("drill-policies")
    found = results.robustness("transfer")
    shown = found.regret.astype(object)
    for world in shown:
        pairs = zip(100 * found.regret[world], 100 * found.mcse[world], strict=True)
        shown[world] = [with_error(*pair, fewest_decimals=1) for pair in pairs]
    shown = shown.reset_index(names="policy")
    shown.attrs["caption"] = f"Regret in per cent, on {results.summary['used'].max()} replicates."
    return shown


def drill_mastery():
    headings = {
        "skills_left_early": "skills left early (share)",
        "wasted_practice": "wasted (questions)",
        "answers": "asked (questions)",
    }
    return _table("drill-mastery", {"learning": "learning"} | _POLICY | headings)


def drill_spacing():
    headings = {
        "retention": "retention (share)",
        "minutes": "study (minutes)",
    }
    return _table("drill-spacing", {"learning": "learning"} | _POLICY | headings)


def drill_grading():
    headings = {
        "stop.grade": "stopping at",
        "method": "scheme",
        "pass_margin": "pass margin (share)",
        "guessers_pass": "guessers who pass (share)",
        "grade_correlation": "correlation with knowledge",
        "answers": "asked (questions)",
    }
    return _table("drill-grading", headings)


def drill_item_bank():
    headings = {
        "learning": "learning",
        "items": "bank",
        "method": "policy",
        "strongest_skill": "strongest quarter (log-odds)",
        "weakest_skill": "weakest quarter (log-odds)",
    }
    shown = _table("drill-item-bank", headings)
    return shown[shown["policy"] == "tutor-web"]


def drill_timeouts():
    headings = {"answers": "asked (questions)", "guessers_pass": "guessers who pass (share)"}
    return _table("drill-timeouts", {"behaviour": "behaviour"} | headings)


def adaptive_test():
    headings = {
        "ability_rmse": "RMSE of ability (log-odds)",
        "exposure": "learners who see the most used item (share)",
    }
    return _table("adaptive-test", {"stop.after": "test (items)"} | _POLICY | headings)


def drill_trial():
    headings = {"learning": "learning", "method": "method", "power": "power (share)"}
    return _table("drill-trial", headings)


def _table(scenario, headings):
    return table(run(scenario), headings)
