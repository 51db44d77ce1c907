"""The experiment world, and the yardstick that comes from it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import Z, make, measure, rng, shared, study
from scipy.special import expit

import edusim
from edusim.gradebooks.wording.questions import BIAS_IN_REAL_TRIALS
from edusim.study.running.remote import holds_data

COLUMNS = {"outcome": "exam", "group": "treated", "prior": ["pretest"]}
NODES, MASSES = np.polynomial.hermite_e.hermegauss(60)


def normal_mean(weights):
    """The mean of a standard normal under weights at the nodes."""
    return np.average(NODES, weights=MASSES * weights)


def trial(students, shares=(0.3,), slope=0.0):
    """The effect is 0.5 + slope × pretest. Each block has its own share, and its own level."""
    random = rng(1)
    pretest, keen, luck = random.standard_normal((3, students))
    site = np.arange(students) % len(shares)
    treated = random.random(students) < np.array(shares)[site]
    exam = pretest + 0.5 * keen + 0.3 * luck + 3 * site + treated * (0.5 + slope * pretest)
    columns = {"exam": exam, "pretest": pretest, "keen": keen, "site": site, "treated": treated * 1}
    return pd.DataFrame(columns)


@pytest.mark.parametrize(("on", "path"), [("pretest", 1.0), ("keen", 0.5)])
def test_the_truth_and_the_raw_bias_have_their_closed_forms(on, path):
    world = {"file": trial(10_000), "students": 500, "selection": {"on": on, "strength": 1.5}}
    results = study(["raw", "ancova"], 50, kind="experiment", **COLUMNS, **world)
    (error,) = results.manifest.truth_errors
    assert abs(measure(results, "raw", "truth").value - 0.5) < Z * error
    gap = path * 2 * normal_mean(expit(1.5 * NODES))
    for method, expected in {"raw": gap, "ancova": gap * (on == "keen")}.items():
        bias = measure(results, method, "bias")
        assert abs(bias.value - expected) < Z * np.hypot(bias.mcse, 2 * error)


def test_unequal_blocks_keep_their_covariates_and_each_target_its_own_truth():
    file = trial(20_000, shares=(0.2, 0.6), slope=0.4)
    world = make("world", "experiment", file=file, **COLUMNS, block="site", students=2000)
    draws = [world.draw(rng(seed)) for seed in range(20)]
    pretest, block, treated, gain = np.hstack(
        [[each.prior[:, 0], each.block, each.treated, truth.gain()] for each, truth in draws]
    )
    assert all(len(np.unique(each.outcome)) == 2000 for each, _ in draws)
    assert [pretest.mean(), pretest.std(), block.mean()] == pytest.approx([0, 1, 0.5], abs=0.03)
    assert treated[block == 0].mean() == pytest.approx(treated[block == 1].mean(), abs=0.02)
    on_treated = 0.5 + 0.4 * normal_mean(expit(NODES))
    found = [gain.mean(), gain[treated == 1].mean()]
    assert found == pytest.approx([0.5, on_treated], abs=Z * world.truth_error())


def test_clusters_come_whole_and_widen_the_truths_error():
    file = trial(2000).assign(room=np.arange(2000) // 20)
    file["treated"] = file["room"] % 2
    file["exam"] += rng(2).standard_normal(100)[file["room"]]
    world = make("world", "experiment", file=file, **COLUMNS, cluster="room", students=200)
    assert list(np.bincount(world.draw(rng())[0].cluster)) == [20] * 10
    assert world.truth_error() == pytest.approx(np.sqrt(4 / 100), rel=0.3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"students": 250}, "a trial of 300 students fills a class of at most"),
        ({"selection": {"on": "exam"}}, "not from before the trial"),
        ({"selection": {"on": "kean"}}, "keen"),
        ({"prior": []}, "name a column in selection.on"),
        ({"file": "gone.csv"}, "--set file=PATH"),
    ],
)
def test_what_cannot_be_drawn_is_refused(settings, message):
    with pytest.raises(edusim.InputError, match=message):
        make("world", "experiment", **{"file": trial(300), **COLUMNS} | settings)


@pytest.mark.parametrize("flag", ["--randomised", "--probability 0.3"])
def test_a_trial_is_audited_as_one_and_its_rows_stay_where_they_are(cli, flag):
    file = trial(300)
    file.to_csv("trial.csv", index=False)
    asked = "--outcome exam --group treated --prior pretest --method raw --reps 3 --jobs 1"
    assert cli(f"audit trial.csv {asked} {flag} --out out").status == 0
    assert 'kind = "experiment"' in Path("out/scenario.toml").read_text()
    saved = b"".join(path.read_bytes() for path in Path("out").rglob("*.*"))
    assert not any(str(x)[:12].encode() in saved or x.tobytes() in saved for x in file.exam.values)
    for source in ("trial.csv", file):
        assert holds_data(make("world", "experiment", file=source, **COLUMNS))


def test_the_yardstick_is_in_the_exams_points_and_only_where_students_chose():
    file = trial(100)
    file["exam"] *= 20 / file["exam"].std()
    asked = {**COLUMNS, "methods": ["ancova"], "replications": 0}
    question = "How far can you trust it?"
    assert (
        edusim.analyze(file, **asked)
        .questions[question]
        .endswith("by up to 6.0 points, which is less than we see here.")
    )
    assert "real trials" not in edusim.analyze(file, **asked, probability=0.3).questions[question]


@pytest.mark.slow
@pytest.mark.parametrize(("skill", "treated"), [("math", 1), ("vocab", 0)])
def test_the_yardsticks_choosers_are_kellers(skill, treated):
    people = pd.read_csv(shared("courses/wsc_keller.csv"))
    every = list(people.columns.drop(["vocabPost", "mathPost", "MCSpost", "mathGrp", "mathSel"]))
    asked = {"outcome": f"{skill}Post", "group": "mathGrp", "treated": treated, "replications": 0}
    right, chosen = (
        edusim.analyze(rows, **asked, prior=prior, methods=["ancova"]).table.iloc[0]
        for rows, prior in [
            (people, every),
            (people.query("mathGrp == mathSel"), ["mathPre", "vocabPre"]),
        ]
    )
    found = chosen.estimate - right.estimate
    spread = people[f"{skill}Post"].std()
    assert found / spread == pytest.approx(BIAS_IN_REAL_TRIALS, abs=0.011)
