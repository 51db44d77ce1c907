from pathlib import Path

import numpy as np
import pytest
from helpers import assert_near, draw, measure, shared, study

import edusim

COLUMNS = {"outcome": "exam", "group": "treated", "prior": ["prior_1", "prior_2"]}


@pytest.fixture
def course():
    world = {"kind": "course", "selection": {"on": "prior"}, "points": {"step": 0}, "effect": 1}
    return edusim.sample({"world": world})


def test_the_real_effect_is_taken_out_and_scores_stay_in_range(course):
    results = study(["raw", "ancova"], 400, kind="gradebook", file=course, effect=0, **COLUMNS)
    assert measure(results, "ancova", "truth").value == 0
    assert abs(measure(results, "ancova", "bias").value) < 1  # the real effect is 15 points
    assert measure(results, "raw", "bias").value > 5
    cohort, truth = draw(kind="gradebook", file=course, effect=2, **COLUMNS)
    assert course["exam"].min() <= cohort.outcome.min() <= truth.treated.max() == 100


def test_random_assignment_is_unbiased_and_hidden_selection_has_either_sign(course):
    world = {"kind": "gradebook", "file": course, "assignment": "random", **COLUMNS}
    results = study(["raw"], 400, vary={"hidden": [0, -0.3, 0.3]}, **world)
    assert_near(measure(results, "raw", "bias", hidden=0), 0)
    assert measure(results, "raw", "bias", hidden=-0.3).value < -2
    assert measure(results, "raw", "bias", hidden=0.3).value > 2


def test_a_subsample_repeats_no_student(course):
    cohort, _ = draw(kind="gradebook", file=course, students=150, **COLUMNS)
    assert len(np.unique(cohort.prior, axis=0)) == 150


@pytest.mark.parametrize("students", [200, 300])
def test_a_result_folder_holds_no_students_row(course, students):
    course["name"] = [f"Pupil{k}" for k in range(len(course))]
    settings = {"hidden": 0, "effect": 0.3, "students": students}
    edusim.audit(course, **COLUMNS, replications=3, jobs=1, out="out", set=settings)
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    saved = b"".join(path.read_bytes() for path in files)
    scores = course["prior_1"][course["prior_1"] < 100]
    assert (b"Real against drawn" in Path("out/report.html").read_bytes()) == (students > 200)
    assert b"Pupil" not in saved
    assert not any(
        f"{s:.9f}"[:9].encode() in saved or np.float64(s).tobytes() in saved for s in scores
    )
    with pytest.raises(edusim.InputError, match="Pass it again"):
        edusim.resume("out", replications=4)
    extended = edusim.resume("out", replications=4, jobs=1, set={"file": course})
    assert set(extended.summary["used"]) == {4}


@pytest.mark.slow
def test_a_placebo_by_classroom_needs_clusters():
    results = edusim.audit(
        shared("courses/star_k.csv"),
        outcome="math_k",
        group="small",
        prior=["female", "free_lunch"],
        cluster="teacher",
        block="none",
        methods={"ancova": {}, "naive": {"kind": "ancova", "clustered": False}},
        set={"effect": 0, "hidden": 0, "assignment": "random"},
        replications=2000,
    )
    assert_near(measure(results, "ancova", "power"), 0.05)
    assert 0.35 < measure(results, "naive", "power").value < 0.6


def test_audit_of_a_real_course_shows_what_ifs_apart(cli):
    file = shared("courses/student-mat.csv")
    columns = "--outcome G3 --group schoolsup --prior G1 --prior failures"
    status, out, _ = cli(f"audit {file} {columns} --reps 4 --jobs 1 --out audit")
    real, what_if = out.split("What-ifs on unrecorded")
    assert status == 0
    assert ("who join" in real, "who join" in what_if) == (False, True)
    assert "<h2>What-ifs on unrecorded" in Path("audit/report.html").read_text("utf-8")


@pytest.mark.usefixtures("without_reports")
def test_an_audit_of_a_relative_path_resumes(cli):
    edusim.sample("added-value").to_csv("class.csv", index=False)
    roles = "--outcome exam --group treated --method raw --jobs 1 --reps 2"
    assert cli(f"audit class.csv {roles} --out out").status == 0
    assert cli("resume out --reps 3 --jobs 1").status == 0
    assert set(edusim.load("out").summary["used"]) == {3}
