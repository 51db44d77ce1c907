"""The tables and pictures of added-value.md."""

import pandas as pd

import edusim
from edusim.core.phrases import with_error
from edusim.reports.text import side_by_side
from results import _runs
from results._runs import real_file, replications, run

_NAMES = {"added-value": "published", "added-value-corrected": "corrected"}
_KELLER = "wsc_keller.csv"
_KELLERS_CELLS = [
    "the pretest",
    "liking maths",
    "maths anxiety",
    "conscientiousness",
    "self-efficacy",
    "income",
    "books read",
]
_NOT_COVARIATES = ["vocabPost", "mathPost", "MCSpost", "mathGrp", "mathSel"]
_UNITS = {
    "bias": "bias (SDs)",
    "coverage": "coverage (share)",
    "rmse": "RMSE (SDs)",
    "power": "findings (share)",
}


def _grid(results, heading, cells, measures, by_method=False):
    """A table for each measure, with a row for each of the named `cells`, or for each method."""
    rows = side_by_side(results.measured)
    failures = [f" ({failed} failed)" if failed else "" for failed in rows["failed"]]
    names = rows["method"].replace(_NAMES)
    if rows.reset_index().duplicated(["index", "method"]).any():
        several = rows.groupby("method")["estimand"].transform("nunique") > 1
        names = names.where(~several.to_numpy(), names + ": " + rows["estimand"])
    tables = []
    for measure in measures:
        text = rows[measure].str.replace("-", "−") + failures
        table = pd.DataFrame({"cell": rows.index, "method": names.array, "text": text.array})
        table = table.pivot(index="cell", columns="method", values="text")[names.unique()]
        table = table.set_axis(cells)
        if by_method:
            table = table.T
        table = table.add_suffix(f": {_UNITS[measure]}")
        tables.append(table.rename_axis(index=heading, columns=None).reset_index())
    count = (rows["used"] + rows["failed"]).max()
    tables[-1].attrs["caption"] = f"Each entry has {count:,} replicates."
    return tables


def _trial(scenario, file, cells):
    results = run(f"verdict/{scenario}", set={"file": real_file(file)})
    tables = _grid(results, "method", cells, ["bias", "coverage"], by_method=True)
    truths = results.summary.query("measure == 'truth' and estimand == 'everyone'")
    tables[-1].attrs["caption"] += (
        f" The effect on everyone is {truths['value'].mean():.2f} SD. The truth's own standard "
        f"error, of up to {max(results.manifest.truth_errors):.3f}, comes on top of each bias's ±."
    )
    return tables


def headline():
    """Bias and coverage of four methods as selection on prior grades grows"""
    return run("added-value").plot("bias", "coverage")


def keller_maths():
    return _trial("keller-maths", _KELLER, _KELLERS_CELLS)


def keller_vocabulary():
    return _trial("keller-vocabulary", _KELLER, _KELLERS_CELLS)


def balsakhi():
    return _trial("balsakhi", "balsakhi.csv", ["the maths pretest", "the verbal pretest, hidden"])


def star():
    return _trial("star", "star_three_arms.csv", ["poverty, recorded", "poverty, hidden"])


def real_choosers():
    people = pd.read_csv(real_file(_KELLER))
    every = list(people.columns.drop(_NOT_COVARIATES))
    columns = {}
    for subject, skill, treated in [("maths", "math", 1), ("vocabulary", "vocab", 0)]:
        asked = {"outcome": f"{skill}Post", "group": "mathGrp", "treated": treated}
        trial = edusim.analyze(people, **asked, prior=every, methods=["ancova"], replications=0)
        for name, prior in [("pretests", ["mathPre", "vocabPre"]), ("all", every)]:
            chosen = edusim.analyze(
                people.query("mathGrp == mathSel"),
                **asked,
                prior=prior,
                methods=_choosers_methods(f"{skill}Pre"),
                replications=0,
            )
            columns[f"{subject}, {name}"] = {
                "the experiment": _estimates(trial)["ancova"],
                **_estimates(chosen),
            }
    table = pd.DataFrame(columns).rename_axis("method").reset_index()
    table.attrs["caption"] = "Estimates are in points, with standard errors in brackets."
    return table


def _choosers_methods(pretest):
    methods = {name: {} for name in ["raw", "ancova", "aipw"]}
    for model in ["linear", "symbolic", "forest"]:
        predictor = {"kind": "forest", "trees": 30} if model == "forest" else model
        for kind, name in _NAMES.items():
            methods[f"{name}, {model}"] = {"kind": kind, "predictor": predictor}
    return methods | {"ancova-reliability": {"reliability": 0.8, "grades": [pretest]}}


def _estimates(analysis):
    return {row.method: f"{row.estimate:.2f} ({row.se:.2f})" for row in analysis.table.itertuples()}


_CLASSES = [
    "200 students, 5 grades",
    "the same, curved",
    "68 students, 12 grades",
    "60 students, 25 grades, randomised",
    "30 students, 3 grades",
    "the paper's first design",
    "the paper's second design",
]


def classes():
    return _grid(run("verdict/classes"), "class", _CLASSES, ["bias", "coverage", "rmse"])


def false_alarms():
    return _grid(run("verdict/classes", set={"effect": 0}), "with no effect", _CLASSES, ["power"])


def class_size():
    results = run("verdict/size")
    return _grid(results, "students", results.cells["students"], ["bias", "coverage", "power"])


def kinds_of_selection():
    results = run("verdict/selection")
    cells = [
        f"{on.replace('prior', 'grades')}, {strength}" for on, strength in results.cells.values
    ]
    return _grid(results, "selection on", cells, ["bias", "coverage"])


def u_test():
    cells = ["no effect", "an effect", "no mean effect; a small group spreads out"]
    return _grid(run("verdict/u-test"), "truth", cells, ["power"])


def group_fraction():
    return _grid(run("verdict/fraction"), "per cent in a group", ["power"], ["power"], True)


def grade_precision():
    results = run("verdict/precision")
    cells = [f"{on.replace('prior', 'grades')}, {share}" for on, share in results.cells.values]
    return _grid(results, "selection on, and a grade's reliability", cells, ["bias"])


def preference_design():
    cells = [
        "205 students, an effect",
        "151 students, an effect",
        "205 students, no effect",
        "205 students, no effect; leaning by motivation",
    ]
    return _grid(run("verdict/preference"), "preference", cells, ["power"])


def teams_design():
    cells = ["0.25 for each SD of leading", "no effect", "no effect; leaning by motivation"]
    return _grid(run("verdict/teams"), "best of three activities", cells, ["power"])


def one_student():
    copies = replications(200)
    rows = []
    for spread in (0.0, 0.3):
        settings = {"students": 200, "effect_sd": spread}
        drawn = edusim.sample("verdict/size", set=settings, copies=copies, reveal=True)
        found = drawn.groupby("replicate").apply(_tracking)
        rows.append((f"{spread:g}", with_error(found.mean(), found.sem())))
    table = pd.DataFrame(rows, columns=["SD of effects", "correlation with the true added value"])
    table.attrs["caption"] = f"Each row has {copies:,} classes of 200 students."
    return table


def _tracking(students):
    prior = students.filter(regex="^prior_")
    model = edusim.SymbolicRegressor(random_state=0).fit(prior, students["exam"])
    return (students["exam"] - model.predict(prior)).corr(students["true_added_value"])


PLAUSIBLE_CLASSES = {
    "students": (40, 400),
    "grades": (1, 8),
    "reliability": (0.4, 0.9),
    "selection.strength": (0.0, 0.9),
    "selection.share": (0.2, 0.8),
    "curved": [False, True],
}


def worst_case():
    rows = []
    for method in ("raw", "ancova", "added-value", "added-value-corrected", "recommended"):
        found = _runs.search(
            "verdict/worst-case",
            method=method,
            over=PLAUSIBLE_CLASSES,
            minimize="coverage",
            replications=500,
        )
        answer = found.table.iloc[0]
        rows.append(
            {
                "method": method,
                "worst coverage": with_error(answer["value"], answer["mcse"]),
                **{key.removeprefix("selection."): answer[key] for key in PLAUSIBLE_CLASSES},
                "failed (replicates)": found.failed,
            }
        )
    table = pd.DataFrame(rows)
    replicates = found.scenario.replications
    table.attrs["caption"] = (
        f"Each row is confirmed on {replicates:,} fresh replicates; ± is the Monte Carlo error."
    )
    return table
