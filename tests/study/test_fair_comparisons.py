"""Combinations of settings under which a study's numbers could mislead."""

import numpy as np
import pandas as pd
import pytest
from helpers import Z, assert_near, make, measure, rng, study

import edusim
from edusim.core.errors import ContractError
from edusim.study.verdicts import ranked_on, ranking


def test_a_method_cannot_change_what_the_next_one_sees():
    def careless(cohort, rng):
        np.subtract.at(cohort.outcome, np.flatnonzero(cohort.treated), 5)
        return edusim.Estimate(1, 1)

    beside = study({"careless": careless, "raw": {}}, 5)
    assert measure(beside, "raw", "bias").value == measure(study(["raw"], 5), "raw", "bias").value
    with pytest.raises(ContractError, match=r"changed the cohort's exam|read-only"):
        edusim.check(careless)


def test_a_policy_cannot_change_the_true_items():
    def careless(state, rng):
        np.add.at(state.difficulty, 0, 1.0)
        return rng.integers(state.items, size=state.learners)

    drill = {"kind": "drill", "learners": 20, "true_items": True}
    beside, alone = (study(m, 3, **drill) for m in ([careless, "uniform"], ["uniform"]))
    assert measure(beside, "uniform", "gain").value == measure(alone, "uniform", "gain").value
    assert beside.failures.empty  # it wrote only to its own copy


@pytest.mark.parametrize(
    ("treated", "truth", "cause"),
    [
        ([0, 1, 2, 1], np.zeros(4), "only true and false"),
        ([0, 1, 0, 1], np.zeros((4, 1)), "shape (4,)"),
        ([0, 1, 0, 1], np.array([0, 0, 0, np.nan]), "finite"),
    ],
)
def test_a_malformed_world_gives_no_numbers(treated, truth, cause):
    class Broken(edusim.World):
        def draw(self, rng):
            return edusim.Cohort(rng.random(4), treated), edusim.Truth(truth, truth)

    assert cause in study(["raw"], 2, kind=Broken).failures["error"][0]


@pytest.mark.parametrize(
    "vary",
    [
        {"selection": [{"share": 0.3}, {"strength": 0.9}]},
        {"world": [{"selection": {"share": 0.3}}, {"selection.strength": 0.9}]},
    ],
)
@pytest.mark.usefixtures("without_reports")
def test_a_varied_table_changes_only_its_own_keys_also_after_saving(vary):
    results = study(["raw"], 4, vary=vary, selection={"on": "prior"})
    direct = study(["raw"], 4, selection={"on": "prior", "strength": 0.9})
    assert list(results.replicates["estimate"][4:]) == list(direct.replicates["estimate"])
    longer = edusim.resume(results.save("saved"), replications=5, jobs=1)
    assert list(longer.replicates["estimate"][5:9]) == list(direct.replicates["estimate"])


def test_the_order_of_settings_does_not_matter():
    settings = [("learning.peak", 0.4), ("learning", "peaked")]
    first, second = (
        edusim.sample("drill-timeouts", set=dict(each)) for each in (settings, settings[::-1])
    )
    assert first.equals(second)


def test_notes_say_what_would_mislead():
    def notes(*methods, **world):
        return " ".join(study(methods, 30, **world).notes)

    assert not notes("raw", "ancova", vary={"students": [20, 40]})
    assert "section_icc changed no" in notes("raw", vary={"section_icc": [0.1, 0.3]})
    uneven = {"effect_sd": 0.5, "effect_ability": 0.8, "selection": {"on": "prior", "share": 0.2}}
    assert "different truths" in notes("ancova", "matching", **uneven)
    narrow = {"kind": "peaked", "peak": 0.1, "width": 0.03}
    assert "cannot follow" in notes("uniform", kind="drill", learners=4, learning=narrow)
    assert not notes("uniform", kind="drill", learners=4, learning="tutor-web", stop={"after": 100})


def test_failing_in_the_hard_cells_wins_no_ranking():
    def picky(cohort, rng):
        assert len(cohort) > 100
        return make("estimator", "raw")(cohort, rng)

    results = study([picky, "ancova"], 60, vary={"students": [12, 16, 400]})
    table = ranking(results, ranked_on(results), [0, 1, 2])
    assert list(table["method"]) == ["ancova", "picky"]
    assert (list(table["cells"]), list(table["failed"])) == ([1, 1], [0, 120])


def test_the_error_of_a_regret_is_that_of_its_ratio():
    results = study(
        ["uniform", "easy-first", "target"], 30, kind="drill", learners=30, learning="challenge"
    )
    gain = results.replicates.pivot(index="replicate", columns="method", values="gain")
    robust, best = results.robustness(), gain.mean().idxmax()
    for policy in gain:
        left = gain[best] - gain[policy] - robust.regret["worst"][policy] * gain["uniform"]
        assert robust.mcse["worst"][policy] == pytest.approx(left.sem() / gain["uniform"].mean())


def test_summarize_keeps_cells_apart():
    rows = study(["raw"], 3, vary={"students": [20, 40]}).replicates
    summary = edusim.summarize(rows, "truth")
    assert summary.groupby("students")["used"].max().to_dict() == {"20": 3, "40": 3}


@pytest.mark.usefixtures("without_reports")
def test_editing_the_summary_does_not_change_what_is_saved():
    results = study(["raw"], 3)
    results.summary["value"] *= 100
    saved = pd.read_csv(results.save("saved") / "summary.csv")
    assert saved.query("measure == 'truth'")["value"].item() == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("world", "method", "solve"),
    [
        ({"effect_sd": 0.5, "selection": {"on": "gain"}}, {"kind": "ancova"}, "students"),
        (
            {"students": 100, "experiments": 6, "effect_between": 0.4},
            {"kind": "pooled", "pooling": "complete"},
            "effect",
        ),
    ],
)
def test_power_declines_a_test_that_differing_effects_spoil(world, method, solve):
    scenario = {"world": {"kind": "course", **world}, "methods": {"m": method}}
    found = edusim.power(scenario, solve=solve, replications=300, jobs=1)
    assert np.isnan(found.table["value"][0])
    assert "misses the truth" in found.notes[0]


def sections(**world):
    world = {
        "kind": "course",
        "students": 240,
        "sections": 8,
        "selection": {"by": "section"},
    } | world
    rows = edusim.sample({"world": world}).rename(columns={"cluster": "section"})
    rows.loc[0, "treated"] = 1 - rows["treated"][0]
    return rows


def audited(rows, replications):
    settings = {"assignment": "random", "effect": 0.3, "hidden": 0.0}
    roles = {"outcome": "exam", "group": "treated", "prior": ["prior_1"]}
    methods = {"naive": {"kind": "ancova", "clustered": False}}
    return edusim.audit(
        rows, **roles, methods=methods, set=settings, replications=replications, jobs=1
    )


def test_an_audit_reassigns_whole_sections_unasked_despite_a_crossover():
    coverage = measure(audited(sections(section_icc=0.4), 200), "naive", "coverage")
    assert coverage.value + Z * coverage.mcse < 0.8


def test_an_audit_keeps_an_outcome_of_two_values():
    rows = sections().drop(columns="section").assign(exam=lambda t: (t["exam"] > 0) * 1)
    world = make("world", "gradebook", file=rows, outcome="exam", group="treated")
    assert set(world.draw(rng())[0].outcome) == {0, 1}
    assert_near(measure(audited(rows, 200), "naive", "truth"), 0.3 * rows["exam"].std())


@pytest.mark.slow
def test_aipw_holds_when_few_select_themselves():
    results = study(["aipw"], 1500, students=400, selection={"on": "prior", "share": 0.15})
    assert_near(measure(results, "aipw", "coverage"), 0.95)


@pytest.mark.slow
def test_a_pooled_rate_holds_with_unequal_arms():
    world = {"kind": "skill-builder", "experiments": 6, "share": 0.85, "effect": 0.12}
    results = study({"pooled": {"pooling": "complete"}}, 1500, **world)
    coverage = measure(results, "pooled", "coverage", estimand="overall")
    assert abs(coverage.value - 0.95) < Z * coverage.mcse


def test_attrition_is_tested_between_sections():
    alarms = 0
    for seed in range(60):
        section = np.arange(480) // 40
        leaves = rng(seed).random(480) < rng(seed + 99).uniform(0.05, 0.5, 12)[section]
        score = np.where(leaves, np.nan, rng(seed).normal(size=480))
        rows = pd.DataFrame({"section": section, "arm": section % 2, "score": score})
        found = edusim.analyze(rows, outcome="score", group="arm", probability=0.5, methods=["raw"])
        alarms += "The arms differ" in " ".join(found.notes)
    assert alarms <= 3 + Z * (60 * 0.05 * 0.95) ** 0.5


def test_the_words_fit_the_method_and_the_terms():
    rows = edusim.sample(
        {"world": {"kind": "course", "experiments": 2, "effect": 0.6, "points": {}}}
    )
    asked = {"outcome": "exam", "group": "treated", "prior": ["prior_1"]}
    assert "gained" in edusim.analyze(rows, **asked, methods=["gain"]).answer[0]
    terms = edusim.analyze(rows, **asked, methods=["ancova"], experiment="experiment")
    seen, beyond, _ = terms.answer
    assert "raised scores" in seen
    assert "future ones too" in beyond


def test_wide_intervals_over_terms_do_not_excuse_a_biased_method():
    rows = edusim.sample(
        {"world": {"kind": "course", "experiments": 2, "selection": {"on": "prior"}}}
    )
    asked = {"outcome": "exam", "group": "treated", "prior": ["prior_1"], "replications": 60}
    audit = edusim.analyze(rows, **asked, methods=["raw"], experiment="experiment").audit
    assert list(audit["verdict"]) == ["falls short"]
