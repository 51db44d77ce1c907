import pickle

import numpy as np
import pytest
from helpers import assert_near, make, measure, rng
from scipy import stats

import edusim
from edusim.effects.task import EffectTask
from edusim.study.scenario_files import bundled, read_scenario

WORLD = {
    "kind": "equations",
    "students": 60,
    "treatment": "t",
    "outcome": "y",
    "block": "site",
    "variables": {
        "site": "sized_groups(1, 2, 3)",
        "t": "assign(0.5, within=site)",
        "y": "site * t + normal()",
    },
    "estimands": {"sites": "mean(true_effect, weight=1 / size(site))"},
}


def changed(variables=None, **keys):
    return WORLD | {"variables": WORLD["variables"] | (variables or {})} | keys


def rows(methods, world=WORLD, **keys):
    return edusim.run({"world": world, **keys}, methods=methods, replications=2, jobs=1).replicates


def plain(cohort, rng):
    return edusim.Estimate(0, 1)


def with_own_target(cohort, rng, target=1.0):
    return edusim.Estimate(target, 1)


def overall(cohort, rng):
    return edusim.Estimate(0, 1, overall=True)


class Plain(edusim.Estimator):
    def __call__(self, cohort, rng):
        return edusim.Estimate(0, 1)


class WithOwnTarget(edusim.Estimator):
    target: float = 1.0

    def __call__(self, cohort, rng):
        return edusim.Estimate(self.target, 1)


@pytest.mark.parametrize("kind", ["raw", "regression", "each-arm", plain, Plain])
def test_any_method_takes_a_target_which_beats_the_scenarios(kind):
    found = rows({"aimed": {"kind": kind, "target": "sites"}, "other": kind}, target="everyone")
    assert found.groupby("method")["truth"].mean().tolist() == pytest.approx([1, 4 / 3])


@pytest.mark.parametrize("kind", [with_own_target, WithOwnTarget])
def test_a_plug_in_keeps_a_parameter_called_target(kind):
    found = rows({"own": {"kind": kind, "target": 7.0}}, target="sites")
    assert found[["estimate", "truth"]].mean().tolist() == pytest.approx([7, 1])


def test_a_functions_own_target_is_saved():
    methods = {"own": {"kind": with_own_target, "target": 7.0}}
    results = edusim.run({"world": WORLD}, methods=methods, replications=2, jobs=1)
    assert results.scenario.methods["own"]["target"] == 7


def test_a_target_that_the_world_lacks_is_refused():
    methods = {"raw": make("estimator", "raw", target="site")}
    with pytest.raises(edusim.InputError, match=r"methods\.raw\.target: .* mean 'sites'"):
        EffectTask().require_suited(make("world", **WORLD), methods)


def test_each_arm_and_subgroup_has_its_own_value_of_a_wrapped_methods_target():
    world = changed({"t": "assign(0.3, 0.3, within=site)"}, subgroup="site")
    found = rows({"each-subgroup": {"of": {"kind": "raw", "target": "sites"}}}, world)
    assert found["truth"][:6].tolist() == pytest.approx([0, 1, 2, 0, 2, 4])


@pytest.mark.parametrize(
    ("estimands", "message"),
    [
        ({"e": "true_effect"}, "estimands.e: it must be a single number"),
        ({"e": "mean(true_effect, per=site)"}, "single number"),
        ({"e": "mean(true_effect, weight=site > 9)"}, "no student"),
        ({"e": "mean(true_effect, weight=-1)"}, "negative"),
        ({"e": "mean(normal())"}, "random"),
        ({"e": "mean(true_efect)"}, "Did you mean 'true_effect'"),
        ({"treated": "1"}, "is taken"),
    ],
)
def test_a_faulty_estimand_is_refused(estimands, message):
    with pytest.raises(edusim.InputError, match=message):
        make("world", **changed(estimands=estimands))


def test_an_overall_estimate_is_scored_against_the_mean_over_all_such_blocks():
    variables = {"t": "assign(0.3, 0.3)", "y": "normal(1, 0.1, per=site) * t + normal(0, 20)"}
    found = rows({"overall": overall}, changed(variables))
    assert found["truth"].nunique() == 2
    assert found["truth"].tolist() == pytest.approx([1, 2, 1, 2], rel=0.02)


def test_an_overall_estimate_is_refused_where_that_mean_is_unknown():
    cohort, truth = make("world", **WORLD).draw(rng())
    task = EffectTask()
    with pytest.raises(edusim.InputError, match="does not know the mean effect"):
        task.score(
            (cohort, edusim.Truth(truth.untreated, truth.treated)), make("estimator", overall), None
        )


def values(expression, students):
    draw = make("world", **changed({"x": expression}, students=students)).draw(rng())
    return pickle.loads(pickle.dumps(draw))[1].traits["x"]


@pytest.mark.parametrize(
    ("expression", "sizes"),
    [
        ("groups(4, ratio=4)", [6, 12, 18, 24]),
        ("sized_groups(0.1, 0.2, 0.7)", [6, 12, 42]),
        ("groups(2, within=site)", [5, 5, 10, 10, 15, 15]),
    ],
)
def test_groups_have_their_sizes_and_are_numbered_in_order(expression, sizes):
    assert (values(expression, 60) == np.repeat(np.arange(len(sizes)), sizes)).all()


def test_beta_has_its_distribution():
    assert stats.kstest(values("beta(2, 5)", 3000), stats.beta(2, 5).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("name", "settings", "failing", "bias"),
    [
        # Each side's mean distance is √(2/π), with slopes of 0.5 below and 0.6 above.
        ("cut-off", {"students": 500}, "raw", -1.1 * np.sqrt(2 / np.pi)),
        ("before-and-after", {"parameters.trend": 0.2}, "before-after", 0.2),
        # The average student's site has 70 students, and the average site 55.
        ("multisite", {"parameters.dilution": 0.6}, "mixed", -0.6 * (70 - 55) / 100),
    ],
)
def test_bundled_designs_meet_their_closed_forms(name, settings, failing, bias):
    assert len(bundled()[name].read_text().partition("[labels]")[0].splitlines()) <= 40
    scenario = read_scenario(bundled()[name])
    methods = {label: scenario.methods[label] for label in (scenario.about, failing)}
    study = {"world": scenario.world, "target": scenario.target, "methods": methods}
    results = edusim.run(study, set=settings, replications=200, jobs=1)
    assert_near(measure(results, failing, "truth"), 0.3)
    assert_near(measure(results, failing, "bias"), bias)
    assert_near(measure(results, scenario.about, "bias"), 0)
