from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from helpers import draw, make, rng

import edusim
from edusim.drills.session.loop import play

DAYS = {"learners": 6, "items": 8, "learning": "fsrs", "sessions": {"days": [1, 2, 1, 7, 3, 30]}}


def session_of(policy, **world):
    return play(draw(kind="drill", **DAYS | world), policy, rng(), traced=True)


def test_each_answer_reaches_its_own_learner_with_its_time():
    made = []

    class Counting:
        def __init__(self):
            self.answers = []
            made.append(self)

        def select(self, view):
            self.asked_at = view.clock
            return view.learner if view.step < 2 else None

        def update(self, item, correct, view):
            assert view.clock == pytest.approx(self.asked_at + view.seconds[-1])
            self.answers.append((item, correct))

    trace = session_of(make("policy", edusim.per_learner(Counting))).trace
    for learner, tutor in enumerate(made):
        assert tutor.answers == [(learner, step.correct[learner]) for step in trace]
    assert len(made) == 6


def test_py_fsrs_asks_what_the_built_in_scheduler_asks():
    fsrs = pytest.importorskip("fsrs")

    class PyFsrs:
        scheduler = fsrs.Scheduler(learning_steps=(), relearning_steps=(), enable_fuzzing=False)

        def __init__(self):
            self.cards, self.due = {}, {}

        def select(self, view):
            day, item = min(((day, item) for item, day in self.due.items()), default=(np.inf, 0))
            if day > view.day and len(self.cards) < view.items:
                return len(self.cards)
            return item if day < view.day + 0.5 else None

        def update(self, item, correct, view):
            time = datetime.fromtimestamp(view.day * 86400, UTC)
            card = self.cards.get(item) or fsrs.Card(item)
            card, _ = self.scheduler.review_card(card, fsrs.Rating(3 if correct else 1), time)
            self.cards[item] = card
            later_today = view.day + len(view.asked) / 1e4
            self.due[item] = card.due.timestamp() / 86400 if correct else later_today

    theirs = session_of(make("policy", edusim.per_learner(PyFsrs)), stop={"after": 200})
    ours = session_of(make("policy", "fsrs"), stop={"after": 200})
    assert ours.answers.min() > 20
    np.testing.assert_array_equal(theirs.seen, ours.seen)
    assert [list(each.item) for each in theirs.trace] == [list(each.item) for each in ours.trace]


def test_it_can_be_named_in_a_plug_in_file():
    Path("tutor.py").write_text(
        "import edusim\nclass First:\n    def select(self, view): return 0\n"
        "    def update(self, *answer): pass\nfirst = edusim.per_learner(First)\n"
    )
    scenario = {"world": {"kind": "drill", "learners": 4, "items": 5}}
    results = edusim.run(scenario, plugins="tutor.py", methods=["first"], replications=2, jobs=1)
    assert list(results.replicates["coverage_of_bank"]) == [0.2, 0.2]
