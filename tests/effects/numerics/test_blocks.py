from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import assert_near, make, measure, rng, shared
from scipy.optimize import approx_fprime
from scipy.special import expit, logit

import edusim
from edusim.core.names import BUILT_IN
from edusim.effects.estimands import Overlap
from edusim.effects.numerics.blocks import design_weights
from edusim.effects.numerics.propensity import fitted_chance
from edusim.effects.numerics.robust import regress

STUDENT = {"ability": "normal()", "pre": "0.8 * ability + normal(0, 0.6)"}
EXAM = "0.7 * ability + normal(0, 0.6) + "
DESIGNS = {
    "unequal blocks": {
        "block": "school",
        "variables": {
            "school": "categorical(1, 1, 2, 2, 3, 3)",
            "ability": "normal(0.2 * school)",
            "t": "assign(0.2 + 0.12 * school, within=school)",
            "y": EXAM + "0.3 * school + (0.1 + 0.08 * school) * t",
        },
    },
    "classes in schools": {
        "students": 400,
        "block": "school",
        "cluster": "room",
        "variables": {
            "school": "groups(10)",
            "room": "groups(4, within=school)",
            "t": "assign(0.5, per=room, within=school)",
            "y": EXAM + "normal(0, 0.5, per=school) + normal(0, 0.3, per=room) + 0.3 * t",
        },
    },
    "three arms": {
        "students": 240,
        "variables": {"t": "categorical(2, 1, 1)", "y": EXAM + "0.2 * (t == 1) + 0.5 * (t == 2)"},
    },
    "subgroups": {
        "students": 300,
        "subgroup": "kind",
        "variables": {"kind": "bernoulli(0.4)", "t": "assign(0.5)", "y": EXAM + "0.5 * kind * t"},
    },
}


def design(name, **variables):
    keys = DESIGNS[name]
    roles = {"kind": "equations", "treatment": "t", "outcome": "y", "prior": ["pre"]}
    return roles | keys | {"variables": STUDENT | keys["variables"] | variables}


@pytest.mark.parametrize("clusters", ["none", "nested", "the blocks", "crossed"])
def test_absorbing_blocks_equals_an_indicator_for_each(clusters):
    random = rng()
    block = 3 * random.integers(7, size=90)
    cluster = {
        "none": None,
        "nested": 3 * block + random.integers(3, size=90),
        "the blocks": block,
        "crossed": random.integers(12, size=90),
    }[clusters]
    scores, focus, prior = random.normal(size=(3, 90))
    of_the_block = np.sqrt(block)
    absorbed = regress(scores, focus, np.column_stack([prior, of_the_block]), cluster, block)
    indicators = block[:, None] == np.unique(block)[1:]
    dense = regress(scores, focus, np.column_stack([prior, indicators]), cluster)
    assert (absorbed.value, absorbed.se, absorbed.df) == pytest.approx(
        (dense.value, dense.se, dense.df)
    )


def test_randomised_estimators_weight_each_block_by_its_students():
    cohort, _ = make("world", **design("unequal blocks")).draw(rng())
    rows = pd.DataFrame(cohort.columns()).assign(gain=lambda t: t["y"] - t["pre"])
    means = rows.groupby(["block", "treated"])["gain"].mean().unstack()
    expected = np.average(means[True] - means[False], weights=rows.groupby("block").size())
    with_prediction = replace(cohort, prediction=cohort.prior[:, 0])
    for name in ("gain", "rebar"):
        found = make("estimator", name)(with_prediction, rng())
        assert found.value == pytest.approx(expected)
    share = rows.groupby("block")["treated"].transform("mean")
    x = np.column_stack([rows["treated"], pd.get_dummies(rows["block"])]).astype(float)
    fit = sm.WLS(rows["gain"], x, 1 / share.where(rows["treated"], 1 - share)).fit(cov_type="HC2")
    assert found.se == pytest.approx(fit.bse.iloc[0], rel=0.05)
    plain = make("estimator", "raw")(cohort, rng()).value
    assert plain == pytest.approx(rows.groupby("treated")["y"].mean().diff().iloc[1])


@pytest.mark.parametrize("clusters", ["none", "nested", "the blocks", "crossed"])
def test_weighted_errors_are_unbiased_where_students_are_equally_noisy(clusters):
    random = rng()
    block = np.repeat(np.arange(6), [3, 4, 5, 5, 6, 7])
    treated = np.diff(block, prepend=-1) > 0
    cluster = {
        "none": None,
        "nested": 3 * block + np.where(treated, 2, np.arange(30) % 2),
        "the blocks": block,
        "crossed": np.arange(30) % 7,
    }[clusters]
    prior = random.normal(size=(30, 2))

    def fit(scores):
        return regress(scores, treated, prior, cluster, block, design_weights(treated, block))

    # The estimate is linear in the scores and its variance is quadratic, so these give both whole.
    each = np.eye(30)
    weights = np.array([fit(one).value for one in each])
    sums = np.array([[fit(one + other).se ** 2 for one in each] for other in each])
    form = (sums - sums.diagonal() / 4 - sums.diagonal()[:, None] / 4) / 2
    assert np.trace(form) == pytest.approx(weights @ weights)
    assert fit(each[0]).df == pytest.approx(np.trace(form) ** 2 / (form**2).sum())


def test_ipw_has_the_right_error_in_many_small_blocks():
    random, block = rng(), np.arange(300) // 5
    ipw, found = make("estimator", "ipw"), []
    for _ in range(300):
        level = 2 * random.normal(size=60)[block]
        prior = level + random.normal(size=300)
        outcome = prior + random.normal(size=300)
        cohort = edusim.Cohort(outcome, np.arange(300) % 5 == 0, prior[:, None], block=block)
        found.append(ipw(cohort, random))
    values, errors = np.array([(each.value, each.se) for each in found]).T
    assert errors.mean() / values.std() == pytest.approx(1, abs=3.5 / np.sqrt(2 * 300))


def test_a_subgroups_overlap_comes_from_its_own_chances():
    # Subgroup 0 is split by a coin, so its students count alike however subgroup 1 chooses.
    random, subgroup = rng(), np.arange(8000) % 2
    prior = random.normal(size=8000)
    treated = np.where(subgroup, prior > 0, random.random(8000) < 0.5)
    cohort = edusim.Cohort(prior, treated, prior[:, None], subgroup=subgroup)
    truth, estimate = edusim.Truth(0 * prior, prior**2), edusim.Estimate(0, 1, subgroup=0)
    found = Overlap().true_value(cohort, truth, estimate)
    assert found == pytest.approx((prior[::2] ** 2).mean(), abs=0.01)


def test_each_arm_has_its_own_compliers():
    # Some take it up in any arm. They gain nothing from assignment, and are not compliers.
    world = design(
        "three arms",
        keen="categorical(1, 1, 1, 1)",
        took="keen + t >= 3",
        y=EXAM + "took * (1 + (keen == 1))",
    )
    rows = edusim.run(
        {"world": world | {"received": "took", "students": 2000}},
        methods=["complier"],
        replications=1,
        jobs=1,
    ).replicates
    assert rows["truth"].tolist() == pytest.approx([1, 1.5], abs=0.06)


def test_chances_within_blocks_and_ipw_match_statsmodels():
    world = design("unequal blocks", t="bernoulli(logistic(0.7 * pre - 0.3 * school))")
    cohort, _ = make("world", **world | {"students": 20_000}).draw(rng())
    x = np.column_stack([cohort.prior, np.eye(6)[cohort.block]])
    chance = sm.Logit(cohort.treated * 1.0, x).fit(disp=0).predict()
    assert fitted_chance(cohort.prior, cohort.treated, cohort.block) == pytest.approx(
        chance, abs=1e-3
    )
    weights = np.where(cohort.treated, 1 / chance, 1 / (1 - chance))
    expected = (
        sm.WLS(cohort.outcome, sm.add_constant(cohort.treated * 1.0), weights).fit().params[1]
    )
    found = make("estimator", "ipw")(cohort, rng())
    assert found.value == pytest.approx(expected, abs=1e-3)

    def equations(unknowns):
        """The logistic scores and the two weighted means, stacked."""
        p, t, y = expit(x @ unknowns[2:]), cohort.treated, cohort.outcome
        means = [t * (y - unknowns[0]) / p, ~t * (y - unknowns[1]) / (1 - p)]
        return np.column_stack([*means, x * (t - p)[:, None]])

    arms = (cohort.treated, ~cohort.treated)
    means = [np.average(cohort.outcome, weights=weights * arm) for arm in arms]
    solution = np.append(means, np.linalg.lstsq(x, logit(chance))[0])
    slopes = approx_fprime(solution, lambda at: equations(at).sum(axis=0))
    influence = np.linalg.solve(slopes, equations(solution).T)
    assert found.se == pytest.approx(np.linalg.norm(influence[0] - influence[1]), rel=0.01)


def test_growth_extends_each_students_own_line():
    prior = np.array([[0, 1, 3], [5, np.nan, 2], [1, 1, 1], [0, 2, 6], [np.nan, np.nan, 1.0]])
    # At time 5 the lines reach 5, 0, 1 and 10. The last student has no line.
    cohort = edusim.Cohort([7, 4, 1, 12, 99], [1, 1, 0, 0, 0], prior)
    found = make("estimator", "growth", times=[0, 1, 3, 5], missing="keep")(cohort, rng())
    assert found.value == pytest.approx(3 - 1)


def test_star_with_schools_as_blocks_and_teachers_as_clusters():
    rows = pd.read_csv(shared("trials/star_three_arms.csv"))
    arm = rows["class_type"].map({"regular": 0, "small": 1, "aide": 2})
    cohort = edusim.Cohort(
        outcome=rows["math"],
        treated=arm > 0,
        prior=rows[["female", "free_lunch"]],
        arm=arm,
        block=rows["school"].factorize()[0],
        cluster=rows["teacher"].factorize()[0],
    )
    found = make("estimator", "each-arm", of="ancova")(cohort, rng())
    assert [each.value for each in found] == pytest.approx([9.014, 0.510], abs=5e-4)


def test_each_arm_and_subgroup_is_scored_against_its_own_truth():
    world = design("three arms", kind="bernoulli(0.5)", y=EXAM + "t * (1 + 2 * kind)")
    methods = {"each": {"kind": "each-subgroup"}, "pooled": {"by": "subgroup"}}
    rows = edusim.run(
        {"world": world | {"subgroup": "kind"}}, methods=methods, replications=1, jobs=1
    ).replicates
    truths = {
        "arm 1: subgroup 0": 1,
        "arm 1: subgroup 1": 3,
        "arm 2: subgroup 0": 2,
        "arm 2: subgroup 1": 6,
    }
    for _, own in rows.groupby("method", observed=True):
        assert dict(zip(own["estimand"], own["truth"], strict=True)) == pytest.approx(truths)
        assert (abs(own["estimate"] - own["truth"]) < 1).all()


@pytest.mark.parametrize(
    "name", ["ancova", "lin", "aipw", "ipw", "matching", "reloop", "added-value-corrected"]
)
def test_adjusted_estimators_leave_out_what_blocks_confound(name):
    variables = {"y": EXAM + "school", "t": "bernoulli(logistic(0.5 * school - 1.5))"}
    method = {"predictor": "ridge", "splits": 1} if name.startswith("added") else {}
    scenario = {"world": design("unequal blocks", **variables)}
    results = edusim.run(scenario, methods={name: method}, replications=60, jobs=1)
    assert_near(measure(results, name, "bias"), 0)


class CoinFlip(edusim.World):
    def draw(self, rng):
        pretest, treated = rng.normal(size=(60, 2)), rng.random(60) < 0.5
        untreated = pretest.sum(axis=1) + rng.normal(size=60)
        gain = 1 + pretest[:, 0]
        cohort = edusim.Cohort(
            untreated + gain * treated, treated, pretest, experiment=np.arange(60) % 2
        )
        return cohort, edusim.Truth(untreated, untreated + gain)


def test_a_world_with_the_least_truth_can_score_any_estimator():
    rows = edusim.run(
        {"world": CoinFlip}, methods=list(BUILT_IN["estimator"]), replications=1, jobs=1
    ).replicates
    assert not rows["error"].str.contains("world|Error").any()
    assert np.isfinite(rows.query("method in ['added-value-corrected', 'pooled']")["truth"]).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", DESIGNS)
def test_intervals_hold_in_each_design(name):
    methods = {each: {} for each in ("ancova", "reloop", "added-value-corrected")}
    if name == "subgroups":
        methods = {each: {"kind": "each-subgroup", "of": each} for each in methods}
    summary = edusim.run({"world": design(name)}, methods=methods, replications=2000).summary
    coverage = summary.query("measure == 'coverage'")
    print(name, coverage[["method", "estimand", "value", "mcse"]])
    assert not coverage["failed"].any()
    assert coverage["value"].between(0.935, 0.965).all()
