import threading

import numpy as np
import pytest

import edusim
from edusim import Estimate

SMALLEST = {"kind": "groups(2)", "t": "bernoulli(0.5)", "y": "t + normal()"}


def gap(cohort):
    return cohort.outcome[cohort.treated].mean() - cohort.outcome[~cohort.treated].mean()


class Remembers:
    first = None

    def __call__(self, cohort, rng):
        self.first = self.first or gap(cohort)
        return Estimate(self.first, 2)


class Swapped(edusim.World):
    def draw(self, rng):
        y, treated = rng.normal(size=20), np.arange(20) < 10
        return edusim.Cohort(y + treated, treated), edusim.Truth(y + 1, y)


class AlwaysHelps(edusim.World):
    effect: float = 1

    def draw(self, rng):
        y, treated = rng.normal(size=20), np.arange(20) < 10
        return edusim.Cohort(y + treated, treated), edusim.Truth(y, y + 1)


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (lambda cohort: None, r"must take \(cohort, rng\)"),
        (lambda cohort, rng: (gap(cohort), 2), "returned tuple"),
        (lambda cohort, rng: Estimate(gap(cohort)), "needs a standard error"),
        (lambda cohort, rng: cohort.outcome.sort(), "Copy an array"),
        (lambda cohort, rng: Estimate(np.random.default_rng().normal(), 2), "generator of its own"),
        (Remembers(), "keeps state"),
        (lambda cohort, rng: Estimate(-gap(cohort), 2), "control − treated"),
        (lambda cohort, rng: Estimate(gap(cohort), cohort.outcome.var() / 30), "a variance"),
        (lambda cohort, rng: Estimate(gap(cohort), cohort.outcome.std()), "an SD"),
        (lambda cohort, rng, lock=threading.Lock(): None, "sent to a worker"),  # noqa: B008
        (Swapped(), "in that order"),
        (AlwaysHelps(), "there is an effect"),
    ],
)
def test_check_names_the_likely_mistake(broken, message):
    with pytest.raises(edusim.InputError, match=message):
        edusim.check(broken)


@pytest.mark.parametrize("name", edusim.list().query("role != 'scenario'")["name"])
def test_every_built_in_passes(name):
    settings = {
        "forest": {"trees": 3},
        "bdtr-sp": {"trees": 3},
        "added-value-corrected": {"splits": 1},
        "gplearn": {"population": 30, "generations": 2},
        "equations": {"treatment": "t", "outcome": "y", "variables": SMALLEST},
        "gradebook": {"file": edusim.sample("added-value"), "outcome": "exam", "group": "treated"},
    }
    trial = edusim.sample({"world": {"kind": "course", "students": 1000}})
    settings["experiment"] = settings["gradebook"] | {
        "file": trial,
        "students": 100,
        "prior": "prior_1",
    }
    world = {"preference": "two-activities", "top": "team-activities", "dose": "two-activities"}
    if name in world:
        settings[name] = {"of": {"kind": "added-value-corrected", "predictor": "ridge"}}
    world |= dict.fromkeys(["rebar", "reloop", "reloop-plus"], "skill-builder")
    world |= dict.fromkeys(["barnard", "fisher", "as-treated", "complier"], "forecast-trial")
    world["each-subgroup"] = {"kind": "equations", "subgroup": "kind", **settings["equations"]}
    world["mixed"] = {"kind": "course", "sections": 10, "selection": {"by": "section"}}
    world["pooled"] = {"kind": "course", "experiments": 3}
    world["rebar-matched"] = {"kind": "course", "selection": {"share": 0.2}}
    held = edusim.check({"kind": name, **settings.get(name, {})}, world=world.get(name))
    assert "It keeps no state, and its random numbers repeat." in held
