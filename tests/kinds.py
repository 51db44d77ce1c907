"""Kinds of class, composed at random from ordinary features, as `equations` worlds.

Nothing unrecorded steers the group. With `effect = 0`, the treatment leaves the mean as it is.
Run this file to judge `recommended` on 200 kinds that played no part in its making.
"""

import math
import random

import pandas as pd

import edusim

FRESH_SEEDS = range(10_000, 10_200)
STUDENTS = [30, 60, 120, 200, 400, 1000, 3000]
GROUPINGS = ["none", "mixed", "mixed", "terms", "whole", "teachers", "tutors", "schools"]
DRIVERS = {
    "lot": "0",
    "the strong": "known",
    "the weak": "-known",
    "both ends": "0.8 * (min(known ** 2, 4) - 0.9)",
    "a soft cut-off": "where(known < -0.4, 1.5, -0.8)",
}
PRIORS = {
    "one": {"pretest": "marked", "known": "grade"},
    "skewed": {"pretest": "exp(0.8 * grade) * stretch", "known": "grade"},
    "bounded": {"pretest": "stretch * known + shift", "known": "clip(grade, -1.5, 1)"},
    "with gaps": {"pretest": "where(bernoulli(0.12), missing, marked)", "known": "grade"},
    "several": {
        "pretest": "marked",
        "prior_quiz": "0.6 * ability + normal(0, 0.8)",
        "prior_hours": "0.3 * ability + normal(0, 0.95)",
        "known": "0.7 * grade + 0.4 * prior_quiz + 0.2 * prior_hours",
    },
    "categories": {
        "pretest": "marked",
        "track": "(ability + normal() > -0.6) + bernoulli(0.3)",
        "prior_middle": "track == 1",
        "prior_top": "track == 2",
        "known": "0.85 * grade + 0.4 * (track - 1)",
    },
}
NOISES = {
    "normal": "normal(0, 0.6)",
    "heavy tails": "student_t(3, 0, 0.4)",
    "wider for some": "normal(0, 0.55) * exp(0.35 * clip(grade, -2, 2))",
    "wider for the treated": "normal(0, 0.5) * (1 + 0.6 * joined)",
}
OUTCOMES = {
    "plain": "score",
    "a ceiling": "1.3 * min(score, 0.6)",
    "pass or fail": "score > -0.4",
    "letters": "clip(round(2.6 + 1.1 * score), 0, 4)",
    "skewed": "exp(0.7 * score)",
}
_WIDER_ON_A_LOG_SCALE = 0.7**2 * (0.8**2 - 0.5**2) / 2


def compose(seed, students=None):
    """One kind, whose `name` lists its features."""
    dice = random.Random(seed)
    grouping = dice.choice(GROUPINGS)
    students = students or dice.choice(STUDENTS if grouping == "none" else STUDENTS[1:])
    share = max(dice.choice([0.1, 0.25, 0.5]), 12 / students)
    driver, priors, noise, outcome = (
        dice.choice(list(table)) for table in (DRIVERS, PRIORS, NOISES, OUTCOMES)
    )
    # What widens only the treated's scores would move the mean of a bounded outcome.
    if noise == "wider for the treated" or grouping == "tutors":
        outcome = dice.choice(["plain", "skewed"])
    if noise == "heavy tails" and outcome == "skewed":
        outcome = "plain"  # such scores would have no mean
    differ = [] if grouping in ("none", "tutors") else _some(dice, "joining slope scale size")
    variables = {
        "ability": "normal()",
        "grade": "0.8 * ability + normal(0, 0.6)",
        "marked": "stretch * grade + shift",
        "level": "0",
        "slope": "0.8",
        "stretch": "1",
        "shift": "0",
        "tutoring": "0",
        "urge": f"{math.log(share / (1 - share)):.3f} + {DRIVERS[driver]}",
        "joined": f"assign({share})" if driver == "lot" else "bernoulli(logistic(urge))",
        **PRIORS[priors],
        "score": f"slope * ability + level + effect * size * joined + {NOISES[noise]}",
        "exam": f"({OUTCOMES[outcome]}) + tutoring",
    }
    if (noise, outcome) == ("wider for the treated", "skewed"):
        variables["score"] += f" - {_WIDER_ON_A_LOG_SCALE / 0.7:.6f} * joined"
    roles, units = _grouped(dice, grouping, differ, students, share, driver, variables)
    # An effect that is found about two times in three.
    variance = 0.6 / (students * share * (1 - share)) + (0.5 / units if units else 0)
    features = [students, f"{share:.2f} join", grouping, *differ, driver, priors, noise, outcome]
    return {
        "kind": "equations",
        "name": f"{seed}: {', '.join(map(str, features))}",
        "students": students,
        "treatment": "joined",
        "outcome": "exam",
        "prior": [name for name in variables if name.startswith(("pretest", "prior_"))],
        **roles,
        "parameters": {"effect": 0.0, "size": round(2.6 * variance**0.5, 3)},
        "variables": variables,
    }


def _some(dice, features):
    return [each for each in features.split() if dice.random() < 0.45]


def _grouped(dice, grouping, differ, students, share, driver, variables):
    """Add sections to the `variables`. Give their roles, and the number of whole units."""
    if grouping == "none":
        return {}, 0
    if grouping == "tutors":
        tutors = dice.choice([3, 5, 8])
        variables["tutor"] = f"groups({tutors})"
        variables["unit"] = "where(joined, tutor, missing)"
        variables["tutoring"] = "joined * normal(0, 0.3, per=tutor)"
        return {"cluster": "unit"}, 3 * tutors
    counts = {"mixed": [3, 6, 12, 30], "terms": [2, 4], "schools": [12, 24]}.get(
        grouping, [6, 10, 20]
    )
    count = dice.choice([each for each in counts if students >= 10 * each] or counts[:1])
    weights = ", ".join(str(1 + each % 4) for each in range(count))
    variables["section"] = f"categorical({weights})" if "size" in differ else f"groups({count})"
    variables["level"] = "normal(0, 0.3, per=section)"
    if "slope" in differ:
        variables["slope"] = "uniform(0.3, 1.3, per=section)"
    if "scale" in differ:
        variables["stretch"] = "exp(normal(0, 0.5, per=section))"
        variables["shift"] = "normal(0, 1, per=section)"
    if grouping in ("mixed", "terms"):
        if "joining" in differ:
            # The keenest may join where the pretest matters most, or without regard to that.
            steepness = dice.choice(["1 + 2 * (slope - 0.8)", "uniform(-0.5, 2, per=section)"])
            variables["urge"] += f" * ({steepness}) + 2 * level + normal(0, 0.4, per=section)"
            variables["joined"] = "bernoulli(logistic(urge))"
        return {"block" if grouping == "mixed" else "experiment": "section"}, 0
    treated = max(share, 3 / count)
    variables["joined"] = f"assign({treated}, per=section)"
    roles = {"cluster": "section"}
    if grouping == "teachers":
        variables["term"] = "categorical(1, 1, 1, 1)"
        variables["level"] += " + 0.1 * term"
        roles["experiment"] = "term"
    elif grouping == "schools":
        variables["school"] = "section // 4"
        variables["level"] += " + normal(0, 0.4, per=school)"
        variables["joined"] = "assign(0.5, per=section, within=school)"
        roles["block"] = "school"
    elif driver != "lot" and "scale" not in differ and count == 20:
        variables["ability"] = "normal(0, 0.4, per=section) + normal(0, 0.9)"
        streamed = "2 * mean(known, per=section)"
        variables["joined"] = f"bernoulli(logistic({streamed}), per=section)"
    return roles, count


def judged(seeds, replications, effect=0.0, methods=("recommended",)):
    """A row for each kind and method: its measures, and the share of classes that it declined."""
    rows = {}
    for seed in seeds:
        world = compose(seed)
        summary = edusim.run(
            {"world": world, "seed": seed},
            set={"parameters.effect": effect},
            methods=list(methods),
            replications=replications,
            jobs=1,
        ).summary
        for method, own in summary.groupby("method"):
            # The target can differ between replicates, so its rows are weighted by their number.
            totals = own.assign(total=own["value"] * own["used"]).groupby("measure")
            measures = totals["total"].sum() / totals["used"].sum()
            rows[method, world["name"]] = {
                **measures,
                "declined": own["failed"].max() / replications,
            }
    return pd.DataFrame(rows).T.sort_index()


def main():
    both = ("recommended", "ancova")
    none = judged(FRESH_SEEDS, 1000, methods=both)
    alarms = none.loc["recommended", "power"]
    print(f"False alarms: {alarms.mean():.4f} ± {(0.05 * 0.95 / 1000 / len(alarms)) ** 0.5:.4f}")
    print(f"Most declined: {none.loc['recommended', 'declined'].max():.3f}")
    seeds = [int(name.partition(":")[0]) for name in alarms.index[alarms > 0.065]]
    print(judged(seeds, 4000).loc["recommended", "power"].to_string(), flush=True)

    some = judged(FRESH_SEEDS, 1000, effect=1.0, methods=both)
    print(f"Coverage: {some.loc['recommended', 'coverage'].mean():.4f}")
    is_sound = (none.loc["ancova", "power"] <= 0.065) & (some.loc["ancova", "coverage"] >= 0.93)
    loss = (some.loc["ancova", "power"] - some.loc["recommended", "power"])[is_sound]
    print(f"Power lost in {len(loss)} kinds where ANCOVA is sound: {loss.mean():.4f}")
    print(loss.nlargest(8).to_string())


if __name__ == "__main__":
    main()
