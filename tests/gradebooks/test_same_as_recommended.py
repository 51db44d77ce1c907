"""What the gauntlet shows of `recommended` holds for `analyze`, since their numbers are one."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, make, rng

import edusim
from edusim.core.streams import method_stream

GAUNTLET = tomllib.loads((ROOT / "scenarios" / "gauntlet.toml").read_text())
KINDS = {kind["name"]: kind for kind in GAUNTLET["vary"]["world"]}


def drawn(name):
    world = dict(GAUNTLET["world"])
    for key, value in KINDS[name].items():
        world[key] = world.get(key, {}) | value if isinstance(value, dict) else value
    return make("world", **world).draw(rng(1))[0]


def saved(cohort):
    """Write a gradebook, and give the options that its teacher would."""
    rows = pd.DataFrame(cohort.prior, columns=cohort.prior_names).assign(exam=cohort.outcome)
    rows["joined"] = cohort.treated * 1 if cohort.arm is None else cohort.arm
    options = {"outcome": "exam", "group": "joined", "prior": cohort.prior_names}
    if cohort.arm is not None:
        options["control"] = 0
    for title, codes in (("Teacher", cohort.block), ("Section", cohort.cluster)):
        if codes is not None:
            rows[title] = np.char.add(f"{title} ", codes.astype(str))
    for role in ("experiment", "prediction", "received"):
        if (column := getattr(cohort, role)) is not None:
            rows[role] = column * 1
            options[role] = role
    rows.to_csv("class.csv", index=False)
    return options | {"as_is": ["exam", *cohort.prior_names]}


@pytest.mark.parametrize("name", KINDS)
def test_a_drawn_class_gives_the_same_numbers_through_a_file(name):
    cohort = drawn(name)
    # The other rows stay, but need not be steady here.
    quick = {"methods.added-value-corrected.splits": 1, "methods.aipw.splits": 1}
    options = saved(cohort)
    is_trial = cohort.prediction is not None or cohort.received is not None
    settings = {"methods.recommended.splits": 2}
    if cohort.prior_names and not is_trial:
        settings |= quick
    table = edusim.analyze("class.csv", **options, set=settings).table
    method = make("estimator", "recommended", splits=2)
    arms = 1 if cohort.arm is None else cohort.arm.max()
    for place in range(arms):
        estimate = method(cohort.contrast(place + 1), method_stream(0, 0, "recommended"))
        found = table.loc[place, ["estimate", "se", "low", "high", "p"]]
        assert table["method"][place] == "recommended"
        assert list(found) == pytest.approx(list(estimate.inference(0.05)), rel=1e-6)
