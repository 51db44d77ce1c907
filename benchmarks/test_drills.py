import pytest

import edusim


def drill(policy, replications=10, **world):
    world = {"kind": "drill", "learners": 500, "items": 300} | world
    return lambda: edusim.run({"world": world}, methods=[policy], replications=replications, jobs=1)


def catsim_test():
    pytest.importorskip("catsim")
    from catsim import estimation, initialization, item_bank, selection, simulation, stopping

    simulation.Simulator(item_bank.ItemBank.generate_item_bank(300, "3PL"), 40).simulate(
        initialization.FixedPointInitializer(0),
        selection.MaxInfoSelector(),
        estimation.NumericalSearchEstimator(),
        stopping.TestLengthStopper(max_items=30),
    )


def test_answers_a_second(race, report):
    three = {"count": 300, "discrimination_sd": 0.3, "guessing": 0.2}
    rasch, logistic, tutor_web, peer = race(
        drill("max-information", 30, learning="none"),
        drill("max-information", 30, learning="none", items=three, true_items=True),
        drill("tutor-web", 30),
        catsim_test,
        rounds=3,
    )
    rate = 40 * 30 / peer
    report("catsim's answers a second", rate)
    report("  max-information over that", 450_000 / rasch / rate, "300 or more")
    report("  the same on true 3PL items", 450_000 / logistic / rate, "300 or more")
    report("  tutor-web, with learning", 450_000 / tutor_web / rate, "150 or more")


def test_growth(race, report):
    usual, learners, questions = race(
        drill("tutor-web"),
        drill("tutor-web", learners=5000),
        drill("tutor-web", stop={"after": 300}),
        rounds=2,
    )
    report("time with ten times the learners", learners / usual, "about 10 or less")
    report("time with ten times the questions", questions / usual, "about 10 or less")


def test_memory(peak_megabytes, report):
    scenario = {"world": {"kind": "drill", "learners": 100_000, "items": 1000}}
    call = (
        f"edusim.run({scenario}, methods=['max-information', 'tutor-web'], replications=1, jobs=1)"
    )
    report(
        "peak MB, 100,000 learners on 1,000 items",
        peak_megabytes(f"assert {call}.failures.empty"),
        "under 2,000",
    )


def fsrs_package():
    fsrs = pytest.importorskip("fsrs")
    scheduler = fsrs.Scheduler(enable_fuzzing=False)
    for number in range(2000):
        card = fsrs.Card(number)
        for rating in (3, 1, 3, 3, 3):
            card, _ = scheduler.review_card(card, fsrs.Rating(rating), card.due)


def test_reviews_a_second(race, report):
    cards = {"learning": "fsrs", "items": {"count": 300, "difficulty": 3.0}, "learners": 2000}
    usual, longer = (drill("fsrs", 10, sessions=count, **cards) for count in (5, 20))
    reviews = 2000 * usual().replicates["answers"].sum()
    ours, of_longer, peer = race(usual, longer, fsrs_package, rounds=2)
    report("reviews a second over fsrs's", reviews / ours / (10_000 / peer), "10 or more")
    report("time with four times the sessions", of_longer / ours, "about 4")


@pytest.mark.parametrize("model", ["traces", "act-r"])
def test_growth_over_days(race, report, model):
    cards = {"learning": model, "items": {"count": 60, "difficulty": 3.0}, "learners": 100}
    usual, longer = race(*(drill("uniform", 2, sessions=n, **cards) for n in (8, 80)), rounds=2)
    target = "about 10" if model == "traces" else ""
    report(f"time with ten times the questions under {model}", longer / usual, target)
