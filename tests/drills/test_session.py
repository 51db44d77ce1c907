from pathlib import Path

import numpy as np
import pytest
from helpers import Z, draw, make, measure, rng, shared, study

import edusim
from edusim.drills.session.loop import Session, play

POLICIES = ["uniform", "easy-first", "max-information", "target", "hedge", "tutor-web"]


def session(policy="uniform", **world):
    group = draw(kind="drill", **{"learners": 100} | world)
    return play(group, make("policy", policy), rng(), traced=True)


@pytest.mark.parametrize(("policy", "expected"), [("max-information", 0.298), ("uniform", 0.431)])
def test_ability_error_is_that_of_catr(policy, expected):
    world = {
        "items": str(shared("drills/tcals_3pl.csv")),
        "true_items": True,
        "stop": {"after": 20},
    }
    results = study([policy], 10, kind="drill", learning="none", **world)
    assert measure(results, policy, "ability_rmse").value == pytest.approx(expected, abs=0.02)
    assert measure(results, policy, "gain").value == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("items", [40, {"count": 40, "discrimination_sd": 0.4, "guessing": 0.2}])
def test_max_information_agrees_with_brute_force(items):
    def checked(state, rng):
        chosen = make("policy", "max-information")(state, rng)
        a, b, c = state.bank.a, state.bank.b, state.bank.c
        for theta, seen, item in zip(state.ability, state.seen, chosen, strict=True):
            low, p, high = (
                c + (1 - c) / (1 + np.exp(-a * (theta + h - b))) for h in (-1e-5, 0, 1e-5)
            )
            information = ((high - low) / 2e-5) ** 2 / (p * (1 - p)) * (seen == 0)
            assert information[item] == pytest.approx(information.max(), rel=1e-5)
        return chosen

    assert session(checked, items=items, true_items=True, learners=30).answers.min() == 30


def test_policies_tie_on_transfer_only_under_flat_learning():
    models = ["flat", "challenge", "peaked", "success"]
    results = study(
        POLICIES, 6, kind="drill", learners=100, repeat_decay=0, vary={"learning": models}
    )
    spread = results.summary.query("measure == 'transfer'").groupby("learning")["value"].agg(np.ptp)
    assert spread["flat"] < 1e-12
    assert (spread.drop("flat") > 0.03).all()
    robust = results.robustness("transfer")
    table = results.summary.query("measure == 'transfer' and learning == 'peaked'").set_index(
        "method"
    )["value"]
    assert robust.regret["peaked"]["target"] == pytest.approx(
        (table.max() - table["target"]) / table["uniform"]
    )
    assert any("easy-first" in flip and "max-information" in flip for flip in robust.flips)


@pytest.mark.parametrize("learning", ["challenge", "peaked", "success", "bkt", "tutor-web"])
def test_every_model_has_the_same_curve_under_uniform_allocation(learning):
    flat, other = (
        np.array([step.chance for step in session(learning=each, learners=4000).trace])
        for each in ("flat", learning)
    )
    assert flat[0].mean() == pytest.approx(0.65, abs=0.02)
    assert np.abs((other - flat).mean(axis=1)).max() < 0.012


def test_a_plugged_in_model_of_learning_is_calibrated_too():
    class Errors(edusim.Learning):
        def __call__(self, practice, rate):
            return rate * ~practice.correct

    assert edusim.check(Errors)
    ours, flat = (
        session(learning=each, learners=3000).scores().bank.mean() for each in (Errors, "flat")
    )
    assert ours == pytest.approx(flat, abs=0.005)


def test_memory_of_an_item_is_not_skill_and_both_fade():
    def first_item(state, rng):
        return np.zeros(state.learners, int)

    run = session(first_item, rate=0, forgetting={})
    assert run.remembered[:, 0] == pytest.approx(0.41 * np.log(31))
    assert run.scores().reserved == pytest.approx(run.enrolled.starting_scores.reserved, abs=1e-4)
    run.forget(3)
    assert run.remembered[:, 0] == pytest.approx(0.41 * np.log(31) / 2)


def test_each_rule_stops_learners_and_all_have_a_cap():
    right = np.sum([step.correct for step in session(stop={"right": 20}).trace], axis=0)
    assert set(right) == {20}
    timed = session(stop={"minutes": 10})
    assert (timed.seconds >= 600).all()
    assert timed.seconds.mean() < 680
    assert (session(stop={"grade": 7}).grades >= 7).all()
    assert 1 < session(stop={"mastery": 0.85}).answers.mean() < 60
    assert set(session(stop={"right": 999}).answers) == {200}
    quitting = session(behaviour={"quitting": 1, "patience": 1})
    assert np.sum([s.active & ~s.correct for s in quitting.trace], axis=0).max() == 1


def test_running_out_of_time_counts_as_wrong():
    hurried = session(behaviour={"time_limit": {"shortest": 0.01, "longest": 0.01}})
    assert not hurried.grades.any()


def test_review_serves_earlier_lectures_as_often_as_asked():
    run = play(draw(kind="drill", lectures=2), make("policy", "tutor-web", review=0.2), rng(), True)
    first, second = np.split(np.array([step.item for step in run.trace]), 2)
    assert first.max() < 50
    assert np.mean(second < 50) == pytest.approx(0.2, abs=Z * 0.4 / second.size**0.5)


def test_a_policy_learns_difficulty_only_from_answers():
    seen = {}

    def spy(state, rng):
        seen.setdefault(answers, state.difficulty.copy())
        return rng.integers(state.items, size=state.learners)

    for answers in (0, 30_000):
        truth = session(spy, earlier_answers=answers).world.material.items.b
    assert not seen[0].any()
    assert 0.97 < np.corrcoef(seen[30_000], truth)[0, 1] < 0.999


@pytest.mark.parametrize("policy", POLICIES)
def test_a_bank_of_one_item_works(policy):
    assert study([policy], 1, kind="drill", items=1, learners=5, learning="bkt").failures.empty


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda state: 3, r"wayward returned shape \(\)"),
        (lambda state: state.ability, "wayward returned float64"),
        (lambda state: np.full(state.learners, state.items), "wayward returned item 24"),
        (lambda state: state.difficulty.sort(), "read-only"),
        (lambda state: state.grade.fill(10), "read-only"),
    ],
)
def test_a_wayward_policy_is_named(answer, message):
    def wayward(state, rng):
        return answer(state)

    with pytest.raises(edusim.ContractError, match=message):
        edusim.check(wayward)


def test_a_function_takes_a_grading_and_its_run_resumes_with_a_report(cli):
    Path("mine.py").write_text(
        "def shuffle(state, rng):\n    return rng.integers(state.items, size=state.learners)\n"
    )
    Path("drill.toml").write_text(
        'world = { kind = "drill", learners = 30, items = 10 }\n'
        'vary = { learning = ["flat", "success"] }\n'
        'methods = { uniform = {}, shuffle = { grading = "last" } }\n'
    )
    edusim.run("drill.toml", plugins="mine.py", replications=2, jobs=1, out="out")
    assert edusim.load("out").scenario.methods["shuffle"]["grading"]["kind"] == "last"
    page = Path("out/report.html").read_text()
    assert all(
        part in page for part in ("Robustness", "Learning curves", "Allocation", "Ability and")
    )
    assert "Regret in gain" in cli("resume out --reps 3 --jobs 1 --plugin mine.py").out


@pytest.mark.slow
def test_hedge_has_less_regret_than_tutor_web_and_uniform():
    worst = (
        edusim.run("drill-policies", replications=10, seed=2).robustness("transfer").regret["worst"]
    )
    assert worst["hedge"] < min(worst["tutor-web"], worst["uniform"]) - 0.03


def test_calibration_follows_the_models_own_memory():
    rates = make(
        "world", "drill", learning={"kind": "success", "memory": 1.6}
    ).material.calibration.rates
    assert rates.mean() == pytest.approx(0.03 / 0.73, rel=0.15)


def test_a_caller_drives_a_session_and_a_reset_replays_it():
    enrolled = draw(kind="drill", learners=20, lectures=2, forgetting={}, stop={"after": 5})
    policy = make("policy", "tutor-web")
    played = play(enrolled, policy, rng())
    driven = Session(enrolled, policy.grading)
    for _ in range(2):
        state, random, steps = driven.reset(), rng(), []
        assert state.memory == {}
        while not driven.finished:
            steps.append((state.current.start, state.step))
            state = driven.step(policy(state, random))
        assert steps == [(start, step) for start in (0, 50) for step in range(5)]
        assert not state.active.any()
        np.testing.assert_array_equal(driven.grades, played.grades)
        np.testing.assert_array_equal(driven.scores(), played.scores())


def test_a_step_needs_a_reset_and_sound_items():
    driven = Session(draw(kind="drill", learners=2, stop={"after": 1}), make("grading", "all"))
    with pytest.raises(edusim.ContractError, match="reset"):
        driven.step([0, 0])
    driven.reset()
    with pytest.raises(edusim.ContractError, match="item 100"):
        driven.step([0, 100])
    driven.step([0, 0])
    with pytest.raises(edusim.ContractError, match="reset"):
        driven.step([0, 0])


def test_a_plugged_in_policy_keeps_its_own_memory():
    def counting(state, rng):
        count = state.memory.setdefault("count", np.zeros(state.learners, int))
        count += 1
        return count

    assert [step.item[0] for step in session(counting, stop={"after": 3}).trace] == [1, 2, 3]


@pytest.mark.parametrize("role", ["policy", "grading", "learning"])
def test_no_plug_in_can_write_to_the_session(role):
    def played(amount):
        def spoil(owner, *arrays):
            for array in arrays if owner == role else ():
                assert not array.flags.writeable
                array.setflags(write=True)
                array += array.dtype.type(amount)

        def policy(state, rng):
            spoil("policy", state.seen, state.grade, state.difficulty, state.correct)
            return rng.integers(state.items, size=state.learners)

        class Share(edusim.Grading):
            def __call__(self, correct):
                grade = 10 * correct.mean(axis=1)
                spoil("grading", correct)
                return grade

        class Steady(edusim.Learning):
            def __call__(self, practice, rate):
                spoil("learning", practice.correct, practice.chance, practice.learned)
                return rate

        enrolled = draw(kind="drill", learners=20, learning=Steady, stop={"after": 4})
        run = play(enrolled, make("policy", policy, grading=Share), rng())
        return np.vstack([run.grades, run.tracker.ability, *run.scores()])

    np.testing.assert_array_equal(played(1), played(0))


@pytest.mark.parametrize("grading", ["tutor-web", "ability"])
@pytest.mark.parametrize("policy", ["uniform", "leitner", "mastery"])
def test_grades_are_the_same_whether_or_not_each_step_reads_them(policy, grading):
    enrolled = draw(
        kind="drill",
        learners=30,
        lectures=2,
        sessions=2,
        stop={"right": 6, "after": 12},
        behaviour={"quitting": 0.3},
    )
    policy = make("policy", policy, grading=grading)
    unread, read = (play(enrolled, policy, rng(), traced).grades for traced in (False, True))
    assert read.std() > 0
    np.testing.assert_allclose(unread, read)


def test_the_times_seen_stop_at_255():
    run = session("uniform", learners=2, items=1, stop={"after": 260})
    assert run.seen.tolist() == [[255], [255]]


def test_a_learner_who_skips_a_session_keeps_the_grade_of_the_last():
    enrolled = draw(kind="drill", learners=20, sessions=2, stop={"after": 8})
    driven = Session(enrolled, make("grading", "all"), shows_grade=False)
    state = driven.reset()
    skips = np.arange(20) < 10
    while not driven.finished:
        state = driven.step(np.where(skips & (state.day > 0), -1, state.step))
    first, second = 10 * state.correct.reshape(20, 2, 8).mean(axis=2).T
    assert driven.grades[0] == pytest.approx(np.where(skips, first, second))


def test_regrets_keep_the_scenarios_own_names():
    results = edusim.run("drill-policies", set={"learners": 20}, replications=2, jobs=1)
    regret = results.robustness("transfer").regret
    assert "hedge" in regret.index
    assert "peaked" in regret.columns
