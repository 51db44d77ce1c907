import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import Z, assert_near, make, measure, rng
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import edusim
from edusim.app.quick_runs import Playground
from edusim.effects.worlds.equations.system import System
from edusim.study.scenario_files import bundled

BASE = {"t": "bernoulli(0.5)", "y": "t + normal()"}


def table(variables=None, **keys):
    roles = {"kind": "equations", "treatment": "t", "outcome": "y"}
    return roles | {"variables": BASE | (variables or {})} | keys


def world(variables=None, **keys):
    return make("world", **table(variables, **keys))


def values(expression, students=20_000, **others):
    return world({"x": expression, **others}, students=students).draw(rng())[1].traits["x"]


@given(st.data())
def test_the_truth_of_a_linear_system_is_that_of_path_analysis(data):
    size = data.draw(st.integers(3, 8))
    place = data.draw(st.integers(0, size - 2))
    paths = np.tril(rng(data.draw(st.integers(0, 999))).uniform(-1, 1, (size, size)), -1)
    names = [f"v{k}" for k in range(size)]
    names[place], names[-1] = "t", "y"
    sums = [
        " + ".join([f"{paths[k, j]} * {names[j]}" for j in range(k)] + ["normal()"])
        for k in range(size)
    ]
    sums[place] += " > 0"
    variables = dict(data.draw(st.permutations(list(zip(names, sums, strict=True)))))
    _, truth = world(variables).draw(rng())
    assert truth.gain() == pytest.approx(np.linalg.inv(np.eye(size) - paths)[-1, place], abs=1e-10)


def test_ceilings_rounding_and_noisy_mediators_are_exact():
    variables = {
        "luck": "normal(90, 10)",
        "keen": "bernoulli(0.2 + 0.5 * t)",
        "y": "min(round(luck + 10 * keen), 100)",
    }
    cohort, truth = world(variables, students=5000).draw(rng())
    whole_gain = np.minimum(np.rint(truth.traits["luck"] + 10), 100) - truth.untreated
    assert ((truth.gain() == 0) | (truth.gain() == whole_gain)).all()
    assert np.mean(truth.gain()[truth.traits["luck"] < 85] == 10) == pytest.approx(0.5, abs=0.05)
    assert (cohort.outcome == np.where(cohort.treated, truth.treated, truth.untreated)).all()


def test_spill_over_is_scored_as_all_against_none():
    spilling = world({"room": "groups(10)", "y": "t + 2 * mean(t, per=room) + normal()"})
    assert spilling.draw(rng())[1].gain() == pytest.approx(3)
    edusim.check(spilling)


def test_other_variables_and_their_order_change_no_draws():
    few = {"a": "normal() + uniform()", "t": "bernoulli(logistic(a))", "y": "a + t + normal()"}
    more = dict(reversed({"b": "poisson(3)", **few, "c": "normal(a)"}.items()))
    first, second = (make("world", **table() | {"variables": v}).draw(rng()) for v in (few, more))
    assert (first[0].outcome == second[0].outcome).all()
    larger = pickle.loads(pickle.dumps(world(few, students=300))).draw(rng())
    assert (larger[0].outcome[:200] == first[0].outcome).all()


@pytest.mark.parametrize(
    ("expression", "law"),
    [
        ("normal(2, sd=3)", stats.norm(2, 3)),
        ("normal() - normal()", stats.norm(0, 2**0.5)),
        ("uniform(1, 4)", stats.uniform(1, 3)),
        ("student_t(3)", stats.t(3)),
        ("bernoulli(0.3)", stats.bernoulli(0.3)),
        ("binomial(10, 0.3)", stats.binom(10, 0.3)),
        ("poisson(2.5)", stats.poisson(2.5)),
        ("categorical(1, 0, 3)", stats.rv_discrete(values=([0, 2], [0.25, 0.75]))),
    ],
)
def test_each_random_function_has_its_law(expression, law):
    drawn = values(expression)
    for point in law.ppf([0.05, 0.2, 0.5, 0.8]):
        share = law.cdf(point)
        assert abs(np.mean(drawn <= point) - share) <= Z * (share * (1 - share) / len(drawn)) ** 0.5


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("rank(i % 3)", [1.5, 3.5, 5.5] * 2),
        ("rank(-i, per=half)", [3, 2, 1] * 2),
        ("mean(where(i == 0, missing, i), per=half)", [1.5] * 3 + [4] * 3),
        ("standardize(half)", [-1] * 3 + [1] * 3),
        ("groups(3, within=half)", [0, 1, 2, 3, 4, 5]),
        ("1 < i <= 3 or not i", [1, 0, 1, 1, 0, 0]),
        ("clip(i, 1, 4) + max(i, 2, 3) + abs(-1)", [5, 5, 6, 7, 9, 10]),
        ("i  # a comment ends with its line\n + 1", [1, 2, 3, 4, 5, 6]),
        ("groups(3, within=odd)", [0, 3, 1, 4, 2, 5]),
        (True, [1] * 6),
        (-2.5, [-2.5] * 6),
        ("round(i / 3, 1)", [0, 0.3, 0.7, 1, 1.3, 1.7]),
        ("where(i > 0, log(exp(sqrt(i ** 2))), logistic(0))", [0.5, 1, 2, 3, 4, 5]),
        ("where(i > 3, missing, i) > 1", [0, 0, 1, 1, np.nan, np.nan]),
    ],
)
def test_each_plain_function_gives_its_value(expression, expected):
    found = values(expression, 6, i="groups(6)", half="groups(2)", odd="i % 2")
    assert found == pytest.approx(expected, nan_ok=True)


def test_assign_fills_each_block_and_keeps_clusters_whole():
    variables = {
        "school": "groups(4)",
        "room": "groups(6, within=school)",
        "t": "assign(1 / 3, 1 / 6, per=room, within=school)",
    }
    trial = world(variables, students=120, block="school", cluster="room")
    cohort, truth = trial.draw(rng())
    for school in range(4):
        assert np.bincount(cohort.arm[cohort.block == school]).tolist() == [15, 10, 5]
    assert (np.ptp(cohort.arm.reshape(24, 5), axis=1) == 0).all()
    assert truth.contrast(2).gain() == pytest.approx(2)
    odd = values("assign(0.3, within=three)", 30_000, three="groups(10000)")
    assert odd.mean() == pytest.approx(0.3, abs=Z * 0.001)


def test_methods_see_only_what_the_keys_name():
    variables = {"ability": "normal()", "pre": "ability + normal()", "seen": "y > -1"}
    cohort, truth = world(variables, prior="pre", observed="seen").draw(rng())
    assert list(cohort.columns()) == ["pre", "treated", "y"]
    assert list(truth.traits) == ["ability"]
    factual = truth.untreated + truth.added(cohort)
    assert (np.isnan(cohort.outcome) == (factual <= -1)).all()


def test_the_chance_is_given_only_where_what_is_seen_decides_it():
    variables = {"a": "normal()", "pre": "a + normal()", "t": "bernoulli(logistic(pre))"}
    cohort, truth = world(variables, prior="pre").draw(rng())
    assert truth.chance == pytest.approx(stats.logistic.cdf(cohort.prior[:, 0]))
    assert (
        world(variables | {"t": "bernoulli(logistic(a))"}, prior="pre").draw(rng())[1].chance
        is None
    )


def test_no_effect_keeps_what_the_treatment_does_to_attrition():
    variables = {"stays": "bernoulli(0.5 + 0.5 * t)"}
    cohort, truth = world(variables, observed="stays", inert=True).draw(rng())
    assert not truth.gain().any()
    assert np.isnan(cohort.outcome).any()
    assert not np.isnan(cohort.outcome[cohort.treated]).any()


def test_a_pooled_mean_is_scored_against_that_of_all_experiments():
    variables = {"term": "groups(6)", "y": "normal(0.3, 0.2, per=term) * t + normal()"}
    scenario = {"world": table(variables, experiment="term", students=600)}
    rows = edusim.run(scenario, methods="pooled", replications=3, jobs=1).replicates
    assert rows.query("estimand == 'overall'")["truth"].tolist() == pytest.approx(
        [0.3] * 3, abs=0.004
    )


def test_the_mean_of_all_experiments_stops_once_it_is_precise(monkeypatch):
    variables = {"term": "groups(4)", "y": "uniform() * t + normal(0, 10)"}
    truth = world(variables, experiment="term").draw(rng())[1]
    draws = []
    draw = System.draw
    monkeypatch.setattr(System, "draw", lambda *given: draws.append(1) or draw(*given))
    assert truth.population[None] == pytest.approx(0.5, abs=Z * (12 * 200 * 200) ** -0.5)
    assert len(draws) == 200


@pytest.mark.parametrize(
    ("variables", "keys", "message"),
    [
        ({"ability": "normal()", "y": "abilty"}, {}, r"variables\.y: .*Did you mean 'ability'"),
        ({"a": "b", "b": "a + 1"}, {}, "variables.[ab]: it is in a cycle: [ab] → [ab] → [ab]"),
        ({"a": "1 +* 2"}, {}, "variables.a: syntax error"),
        ({"a": "2 ^ 3"}, {}, r"variables.a: write a power as \*\*"),
        ({"a": "norml()"}, {}, "variables.a: .*Did you mean 'normal'"),
        ({"a": "normal(1, 2, 3)"}, {}, r"variables.a: normal\(mean, sd\): too many"),
        ({"a": "t + normal()"}, {"prior": ["a"]}, "prior: the treatment changes 'a'"),
        ({"a": "normal()", "b": "normal(per=a)"}, {}, "variables.b: per=a is no grouping"),
        ({"a": "normal(per=3)"}, {}, "variables.a: per=3 is no grouping"),
        ({"t": "normal()"}, {}, "variables.t: the treatment must be 0, 1, 2"),
        ({"t": "0.5"}, {}, "variables.t: the treatment must be 0, 1, 2"),
        ({"a": "log(normal()) > 0"}, {}, "variables.a: it has values that are not finite"),
        ({"a": "9 ** 9 ** 9 ** 9"}, {}, "variables.a: it has values that are not finite"),
        ({"y": "standardize(t + normal())"}, {}, "variables.y: standardize of something"),
        ({"t": "bernoulli(normal())"}, {}, "variables.t: bernoulli needs chances from 0 to 1"),
        ({"y": "where(t, missing, 1)"}, {}, "outcome: .*`observed`"),
        ({"class": "groups(4)"}, {}, "variables.class: 'class' is a reserved word"),
        ({"a": "groups(500)"}, {}, "variables.a: 200 students cannot make 500 groups"),
        ({"a": "normal()"}, {"block": "a"}, "block: 'a' must be a grouping"),
        ({"a": "1+" * 3000 + "1"}, {}, "variables.a: .*past the limit"),
        ({"a": "-" * 4000 + "1"}, {}, "variables.a: it nests past the limit"),
        ({"a": " or ".join("t" * 990)}, {}, "variables.a: it nests past the limit"),
        ({"a": "<".join("t" * 2000)}, {}, "variables.a: it nests past the limit"),
        ({"a": f"t[{'+'.join('t' * 900)}]"}, {}, "variables.a: it nests past the limit"),
        ({"a": "(" * 250 + "t" + ")" * 250}, {}, "variables.a: it nests past the limit"),
        ({"a": "0,5 * t"}, {}, "variables.a: write decimals with a point"),
        ({"a": "normal"}, {}, "variables.a: 'normal' is a function"),
        ({"a": "normal(sd=1, sd=2)"}, {}, "variables.a: .*same argument twice"),
        ({"g": "groups(2)", "a": "normal(within=g)"}, {}, "variables.a: normal takes per="),
        ({"a": [1, 2]}, {}, "variables.a: should be a number, or an expression"),
        ({"a": np.inf}, {}, "variables.a: should be a finite number"),
        ({"t": "1 + bernoulli(0.5)"}, {}, "variables.t: nobody is in arm 0"),
        ({}, {"parameters": {"b": "2 * 3"}}, "parameters.b: should be a finite number"),
        ({}, {"students": 20.5}, "students: should be a whole number"),
        ({"a": "groups(500)", "z": "oops + a"}, {}, "variables.z: unknown name 'oops'"),
        ({f"v{k}": "1" for k in range(1001)}, {}, "names is past the limit"),
        ({}, {"students": "10 ** 12"}, "students: .*past the limit"),
        ({}, {"prior": ["pre"]}, "prior: unknown variable 'pre'"),
    ],
)
def test_a_fault_is_named_before_the_run(variables, keys, message):
    with pytest.raises(edusim.InputError, match=message):
        world(variables, **keys)


@pytest.mark.parametrize(
    "code",
    [
        "__import__('os')",
        "open('x', 'w')",
        "t.real",
        "t[0]",
        "(lambda: 1)()",
        "[1]",
        "f'{t}'",
        "(x := 1)",
        "exp(*t)",
        "exp(**t)",
        "1j",
    ],
)
def test_an_expression_is_only_data(code):
    with pytest.raises(edusim.InputError, match=r"variables\.a: "):
        world({"a": code})
    assert not Path("x").exists()


NUMBERS = st.floats(-9, 9).map(lambda x: f"({x!r})")
SUMS = st.recursive(
    NUMBERS,
    lambda inner: st.tuples(inner, st.sampled_from(["+", "-", "*", "<", ">="]), inner).map(
        lambda parts: "({} {} {})".format(*parts)
    ),
    max_leaves=12,
)
WORDS = "t y x normal groups mean assign where rank per within missing not and "
WORDS += "( ) , = + - / ** < 0 1 2.5"


@given(SUMS)
def test_arithmetic_agrees_with_pythons(expression):
    assert values(expression, 4) == pytest.approx(float(eval(expression)))


@given(
    st.one_of(
        st.text(max_size=30), st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join)
    )
)
def test_any_text_gives_finite_values_or_a_message(text):
    try:
        drawn = values(text, 8)
    except edusim.InputError as error:
        assert re.match(r"variables\.\w+: ", str(error))
    else:
        assert np.isfinite(drawn).all() or "missing" in text


def test_a_misspelt_parameter_is_not_taken_for_a_new_one(refused):
    assert "Did you mean 'hints'" in refused("run three-arms --set parameters.hint=1")
    assert "parameters.hints" in refused("run three-arms --set hints=1")


@pytest.mark.parametrize(
    "vary",
    [
        {"parameters": [{"efect": 1}, {"efect": 2}]},
        {"world": [{"parameters": {"efect": 1}}]},
        {"world": [{"parameters.efect": 1}]},
        {"variables.abilty": ["normal()"]},
        {"world": [{"variables": {"abilty": "normal()"}}]},
    ],
)
def test_a_misspelt_name_is_refused_wherever_it_is_varied(vary):
    own = table({"ability": "normal()", "y": "effect * t + ability"}, parameters={"effect": 1})
    with pytest.raises(edusim.InputError, match=r"Did you mean '(effect|ability)'"):
        edusim.run({"world": own, "vary": vary}, methods="raw", replications=1, jobs=1)


def test_a_varied_table_may_bring_names_that_it_uses():
    new = {"variables": {"m": "dose * t", "y": "m + normal()"}, "parameters": {"dose": 3}}
    scenario = {"world": table(), "vary": {"world": [{}, new]}}
    rows = edusim.run(scenario, methods="raw", replications=1, jobs=1).replicates
    assert rows["truth"].tolist() == pytest.approx([1, 3])


@pytest.mark.parametrize(
    "expression",
    [" or ".join("t" * 150), "<=".join("t" * 150), "where(t, 1, " * 149 + "t" + ")" * 149],
    ids=["or", "comparisons", "calls"],
)
def test_nesting_up_to_the_limit_works(expression):
    assert set(values(expression, 20)) <= {0, 1}


def test_a_number_may_be_typed_without_its_leading_zero(cli):
    short, full = (cli(f"sample three-arms --set parameters.hints={x}") for x in (".5", "0.5"))
    assert short == full
    assert full.status == 0


def test_sliders_stay_where_the_equations_hold():
    ranges = {each.key: each.options for each in Playground("cluster-trial", 0).parameters}
    assert ranges["parameters.class_r2"] == (0, 1)
    assert ranges["parameters.class_size"] == (1, 60)
    assert ranges["parameters.effect"] == (-1, 1)


def test_the_report_draws_the_diagram_with_hidden_variables():
    edusim.run("three-arms", replications=2, jobs=1, out="out")
    assert edusim.load("out").manifest.diagram.hidden == ["ability"]
    assert "stroke-dasharray" in Path("out/figures/diagram.svg").read_text()


def test_a_course_as_equations_gives_the_built_in_biases():
    grades = {f"g{k}": "sqrt(0.6) * a + sqrt(0.4) * normal()" for k in range(5)}
    variables = grades | {
        "a": "normal()",
        "t": "0.7 * a + sqrt(0.51) * normal() > 0",
        "y": "0.78 * a + sqrt(1 - 0.78 ** 2) * normal() + 0.3 * t",
    }
    worlds = (
        table(variables, prior=list(grades)),
        {"kind": "course", "selection": {"on": "ability"}},
    )
    ours, theirs = (
        edusim.run({"world": each}, methods=["raw", "ancova"], replications=1500, jobs=1)
        for each in worlds
    )
    for method in ("raw", "ancova"):
        first, second = measure(ours, method, "bias"), measure(theirs, method, "bias")
        assert abs(first.value - second.value) < Z * np.hypot(first.mcse, second.mcse)


def test_kang_and_schafer_give_their_known_biases():
    text = bundled()["kang-schafer"].read_text()
    assert len(text.partition("[world]")[2].partition("\n[labels]")[0].splitlines()) < 20
    scenario = edusim.run("kang-schafer", replications=1, jobs=1).scenario
    world_only = {"world": scenario.world, "vary": scenario.vary}
    results = edusim.run(world_only, methods=["raw", "ancova"], replications=1000, jobs=1)
    known = {200: {"raw": -20.04, "ancova": -6.36}, 1000: {"raw": -20.03, "ancova": -6.56}}
    for students, biases in known.items():
        for method, bias in biases.items():
            assert_near(measure(results, method, "bias", students=students), bias)


@pytest.mark.slow
def test_power_finds_the_classes_of_a_cluster_trial():
    scenario = edusim.run("cluster-trial", replications=1, jobs=1).scenario
    only_raw = {"world": scenario.world, "methods": ["raw"]}
    found = edusim.power(only_raw, solve="parameters.classes").table
    print(found)
    assert abs(found["value"].item() - 82) <= 4
