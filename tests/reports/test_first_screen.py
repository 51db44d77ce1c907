"""What a reader sees first: the answer, what was run, and a figure that shows it."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import real_file, rng, study
from hypothesis import given, settings
from hypothesis import strategies as st

import edusim
from edusim.study.running.ledger import Ledger, Piece
from edusim.study.running.worker import Chunk, Key
from edusim.study.scenario_files import bundled, read_scenario

COUNT = 150
SIZES = [30, 60, 90]
STUDIES = [name for name in bundled() if not name.startswith("lessons/")]


def made_up(seed, methods, cells, **top):
    """Results whose biases, spreads and truths are drawn at random."""
    scenario = {
        "world": "course",
        "vary": {"students": SIZES[:cells]},
        "methods": dict.fromkeys(methods, "raw"),
        **top,
    }
    small = edusim.run(scenario, replications=1, jobs=1)
    draws = rng(seed)
    ledger = Ledger()
    for cell in range(cells):
        truth = np.full(COUNT, draws.uniform(0.2, 1))
        values = []
        for _ in methods:
            spread = draws.uniform(0.05, 0.3)
            bias = draws.choice([0, 0, -1, 1]) * draws.uniform(0, 0.4)
            found = draws.normal(truth + bias, spread)
            p = np.where(abs(found) > 1.96 * spread, 0.01, 0.5)
            ends = [found - 1.96 * spread, found + 1.96 * spread]
            values.append(np.column_stack([found, 0 * p + spread, *ends, p, truth]))
        places = np.repeat(np.arange(len(methods)), COUNT)
        chunk = Chunk(
            cell=cell,
            replicates=range(COUNT),
            keys=[Key(method=name, estimand="everyone", unit="", error="") for name in methods],
            index=np.column_stack([np.tile(np.arange(COUNT), len(methods)), places]),
            values=np.vstack(values),
            seconds=0,
        )
        ledger.add(Piece.of(chunk, small.task.columns))
    scenario = small.scenario.changed(replications=COUNT)
    return edusim.Results(
        scenario=scenario, manifest=small.manifest, task=small.task, ledger=ledger
    )


def sizes_in(words, cells):
    """The settings that some words name, or None where they only count them."""
    if named := [int(each) for each in re.findall(r"students = (\d+)", words)]:
        return named
    return None if re.search(r"in \d of", words) else SIZES[:cells]


@settings(max_examples=30)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(2, 4),
    cells=st.integers(1, 3),
    top=st.sampled_from([{}, {"about": "b"}, {"about": "b", "versus": "a"}]),
    first=st.sampled_from(["bias", "rmse"]),
)
def test_every_finding_agrees_with_the_table(seed, count, cells, top, first):
    measures = list(dict.fromkeys([first, "bias", "rmse", "coverage", "power"]))
    results = made_up(seed, list("abcd")[:count], cells, measures=measures, **top)
    table = results.summary.set_index(["measure", "method", "students"]).sort_index()
    value, mcse = table["value"], table["mcse"]
    estimates = value["bias"] + value["truth"]
    assert not top or "`b`" in results.findings[0].partition(":")[0]
    for sentence in results.findings:
        verdict, _, detail = sentence.partition(": ")
        named = re.findall("`(.)`", sentence)

        # Each figure is one of a named method's, in the unit that it is given in.
        for figure, unit in re.findall(r"(-?\d+\.\d+) ± [\d.]+(%| SD)", sentence):
            known = [value["rmse"], estimates]
            if unit == "%":
                known = [100 * value["coverage"], 100 * value["power"]]
            gaps = np.concatenate([each[named].to_numpy() for each in known]) - float(figure)
            assert abs(gaps).min() <= 0.51 * 10 ** -len(figure.partition(".")[2]), sentence

        if found := re.search(r"it finds (\S+) ± .* truth is (\S+)\.", detail):
            z = value["bias"][named[0]] / mcse["bias"][named[0]]
            worst = value["bias"][named[0]].abs().idxmax()
            (size,) = sizes_in(detail, 0) or sizes_in(verdict, cells)
            assert float(found[1]) == pytest.approx(estimates[named[0]][size], abs=6e-4)
            assert float(found[2]) == pytest.approx(value["truth"][named[0]][size], abs=6e-4)
            if "does not" in verdict:
                assert abs(z[size]) > 2.4, sentence
            elif "within Monte Carlo error" in verdict:
                assert size == worst
                assert abs(z).max() < 3.6, sentence
        if "does not give trustworthy" in verdict and detail:
            assert value["coverage"][named[0]].min() < 0.925, sentence
        if "typical error" in verdict:
            rmse = value["rmse"].unstack("method")
            for method, where in re.findall(r"`(.)` (?:leads|does best)([^;:]*)", sentence):
                for size in sizes_in(where, cells):
                    assert rmse.loc[size].idxmin() == method, sentence
            for verb, where in re.findall(r"(beats|loses to)(.*?)(?=, but|, and|$)", verdict):
                for size in sizes_in(where, cells):
                    assert (rmse["b"][size] < rmse["a"][size]) == (verb == "beats"), sentence


def test_a_trend_has_its_direction_and_its_ends():
    scenario = {"world": "course", "vary": {"students": [20, 400]}, "about": "students"}
    results = edusim.run(
        scenario | {"measures": ["rmse"]}, methods=["raw"], replications=60, jobs=1
    )
    first, last = results.summary.query("measure == 'rmse'")["value"]
    assert results.findings[0].startswith(
        f"From students = 20 to students = 400, the typical error falls, from {first:.3f} ±"
    )
    assert f"to {last:.3f} ±" in results.findings[0]


def test_a_reference_is_never_ranked():
    world = {"kind": "drill", "learners": 40, "stop": {"after": 10}}
    vary = {"learning": ["challenge", "success"]}
    results = study(["uniform", "easy-first", "oracle"], 6, vary=vary, **world)
    gains = results.summary.query("measure == 'gain'").groupby("method")["value"].mean()
    assert gains.idxmax() == "oracle"
    assert "`oracle` leads" not in " ".join(results.findings)
    assert "is the safest" in results.findings[0]
    assert results.first_figure().axes[0].images


def test_a_report_of_one_setting_names_it_and_never_a_stale_value():
    chosen = {"selection.strength": 0.7, "students": 40}
    results = edusim.run("added-value", set=chosen, replications=2, jobs=1, out="out")
    line = "strong selection, students = 40. 2 replicates."
    assert repr(results).splitlines()[1] == line
    assert line in Path("out/report.html").read_text("utf-8")
    text = Path("out/scenario.toml").read_text("utf-8")
    Path("mine.toml").write_text(text.replace("students = 40", "students = 50"), "utf-8")
    assert "students = 50." in repr(edusim.run("mine.toml", jobs=1))


def test_a_figure_with_different_units_is_told_unit_by_unit():
    vary = {"world": [{"students": 40}, {"points": {"mean": 60}}]}
    scenario = {"world": "course", "vary": vary, "measures": ["rmse"]}
    for sentence in edusim.run(scenario, methods=["raw"], replications=5, jobs=1).findings:
        assert not (" SD" in sentence and re.search(r"\d points", sentence)), sentence


@pytest.mark.parametrize("name", STUDIES)
def test_every_method_and_varied_value_of_a_bundled_scenario_has_words(name):
    scenario = read_scenario(bundled()[name])
    assert set(scenario.methods) <= set(scenario.labels)
    for settings_of_cell in scenario.shown_grid():
        assert not re.search(r"[a-z][._][a-z]|[a-z]=", scenario.in_words(settings_of_cell))


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_the_first_figure_cuts_off_no_method_and_no_two_look_alike(name):
    results = edusim.run(name, set=real_file(name), replications=3, jobs=1)
    about = results.scenario.label(results.scenario.about)
    figure = results.first_figure()
    names = [each.get_text().replace("\n", " ") for one in figure.legends for each in one.texts]
    for panel in figure.axes:
        lines = [each[0] for each in panel.containers]
        assert len({(line.get_color(), line.get_marker()) for line in lines}) == len(lines)
        low, high = panel.get_ylim()
        ticks = [each.get_text().replace("\n", " ") for each in panel.get_xticklabels()]
        for line, series in zip(lines, names or ticks, strict=False):
            if "Close-up" not in panel.get_title() or series.partition(":")[0] == about:
                values = np.asarray(line.get_ydata(), float)
                assert not ((values < low) | (values > high)).any(), series


def test_the_close_up_keeps_the_method_in_question():
    methods = ["raw", "ancova", "lin", "added-value"]
    scenario = {"world": {"kind": "course", "selection": {"on": "prior"}}, "about": "added-value"}
    results = edusim.run(scenario, methods=methods, replications=60, jobs=1)
    assert results.findings[0].startswith("`added-value` does not")
    whole, close = results.first_figure().axes
    estimates = [each[0].get_ydata()[0] for each in whole.containers]
    assert all(whole.get_ylim()[0] < each < whole.get_ylim()[1] for each in estimates)
    assert close.get_ylim()[0] < estimates[3] < 0.3 < close.get_ylim()[1] < estimates[0]


def test_a_misspelt_method_in_question_is_refused_though_methods_come_later():
    with pytest.raises(edusim.InputError, match=r"about: .*'raw'"):
        edusim.run({"world": "course", "about": "rwa"}, methods=["raw"])


def test_power_tries_each_method_of_a_study_about_one():
    scenario = {
        "world": "course",
        "methods": {"raw": {}, "lin": {}},
        "about": "lin",
        "versus": "raw",
    }
    assert len(edusim.power(scenario, solve="effect", replications=100, jobs=1).table) == 2


def test_one_cell_can_be_taken_from_a_study_about_a_key():
    assert len(edusim.sample("verdict/precision")) == 200


def test_a_few_replicates_clear_no_method():
    results = edusim.run("added-value", set={"selection.strength": 0.7}, replications=4, jobs=1)
    assert not re.search("seems? to|recovers the true effect[,.;]", " ".join(results.findings))
