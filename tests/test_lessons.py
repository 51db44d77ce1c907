"""The lessons' figures show their points, and the lessons on equations match closed forms."""

import math
import re
import tomllib
from collections import Counter

import pandas as pd
import pytest
from helpers import Z
from scipy.stats import norm

import edusim
from edusim.lessons.class_plots import plot_class
from edusim.lessons.page import first_picture
from edusim.lessons.run_plots import comparison_picture
from edusim.study.scenario_files import bundled, read_scenario

NAMES = [name.removeprefix("lessons/") for name in bundled() if name.startswith("lessons/")]


def run(name, replications=2):
    return edusim.run(f"lessons/{name}", replications=replications, jobs=1)


def test_no_place_holds_the_right_answer_in_half_of_the_lessons():
    lessons = [read_scenario(path).lesson for name, path in bundled().items() if "lessons/" in name]
    places = Counter("last" if each.right == len(each.choices) else each.right for each in lessons)
    assert max(places.values()) < len(lessons) / 2


def rows_of(page, start):
    """The cells of each row of the page's tables whose first cell starts so."""
    rows = (re.findall("<td.*?>(.*?)</td>", row) for row in re.findall("<tr>.*?</tr>", page))
    return [cells for cells in rows if cells and cells[0].startswith(start)]


@pytest.mark.parametrize("name", NAMES)
def test_the_storys_number_heads_the_first_plot_and_the_texts_figures_are_the_tables(name):
    results = run(name)
    lesson = results.scenario.lesson
    page = lesson.page(results)
    story = page.partition("</h1>")[2].partition("<figure>")[0]
    word_before = re.search(r"(\w+)\s+{class.estimate}", lesson.story)[1]
    told = re.search(rf"{word_before}\s+(−?[\d.]+) points", story)[1]
    assert float(told.replace("−", "-")) == pytest.approx(
        results.manifest.exhibits["class"]["estimate"], abs=0.05
    )
    figure = first_picture(results, lesson).figure
    assert told in [panel.get_title().partition(": ")[2] for panel in figure.axes]
    assert not figure.get_suptitle()
    in_texts = re.findall(r"−?[\d.]+%? \(±\s[\d.]+\)", re.sub("(?s)<table>.*?</table>", "", page))
    assert in_texts
    assert set(in_texts) <= {cell for row in rows_of(page, "") for cell in row}
    assert not re.search("out of fold|residual|errors that allow|covariate|unbiased", page)


def own_lesson(method, **lesson):
    scenario = tomllib.loads(bundled()["lessons/self-selection"].read_text("utf-8"))
    scenario["methods"]["mine"] = method
    scenario["lesson"] |= {"trap": "mine", **lesson}
    results = edusim.run(scenario, replications=2, jobs=1)
    answer = results.manifest.exhibits["class"]["estimate"]
    return first_picture(results, results.scenario.lesson).figure, answer


@pytest.mark.parametrize(
    "method",
    [
        {"kind": "gain"},
        {"kind": "ancova"},
        {"kind": "ancova", "covariates": ["prior_2", "prior_4"]},
        {"kind": "added-value", "predictor": "linear"},
    ],
)
def test_the_lines_of_a_teachers_first_plot_are_as_far_apart_as_the_trap_says(method):
    figure, answer = own_lesson(method)
    treated, control = (line.get_xydata()[0] for line in figure.axes[0].lines[2:])
    gap = (treated[1] - treated[0]) - (control[1] - control[0])
    assert gap == pytest.approx(answer, abs=0.002)


def test_an_answer_that_no_panel_shows_stands_over_the_plot():
    figure, answer = own_lesson({"kind": "ipw"}, views=["means"])
    assert float(figure.get_suptitle().partition(": ")[2].replace("−", "-")) == pytest.approx(
        answer, abs=0.05
    )


def test_a_teachers_own_horizontal_axis_is_kept():
    figure, _ = own_lesson({"kind": "ancova"}, across="prior_2")
    assert figure.axes[0].get_xlabel() == "prior 2"
    assert figure.get_suptitle()


def test_a_mean_of_the_winners_is_not_given_as_the_mean_of_all():
    results = run("collider")
    page = results.scenario.lesson.page(results)
    assert [row[1] for row in rows_of(page, "mean of all")] == ["unknown", "unknown"]
    coached, others = rows_of(page, "mean of those seen")
    assert (coached[1], others[1]) == (coached[3], others[2])
    answer = results.manifest.exhibits["class"]["estimate"]
    assert float(coached[1]) - float(others[1]) == pytest.approx(answer, abs=0.01)


def test_the_weak_schools_fell_behind_until_the_programme_came():
    weak, others = run("before-and-after").manifest.exhibits["class"]["trends"]["means"]
    gaps = [ahead - behind for behind, ahead in zip(weak, others, strict=True)]
    assert gaps[2] - gaps[0] > 6
    assert abs(gaps[3] - gaps[2]) < 1


def test_lords_figure_shows_both_statisticians_numbers():
    results = run("lords-paradox", 15)
    lesson = results.scenario.lesson
    shown = results.manifest.exhibits["class"]
    rows = results.replicates
    rows = rows[(rows["selection.on"] == "ability") & (rows["replicate"] == shown["replicate"])]
    titles = [panel.get_title() for panel in plot_class(shown, lesson.groups, lesson.views).axes]
    numbers = [float(title.partition(": ")[2].replace("−", "-")) for title in titles]
    estimates = rows.set_index("method")["estimate"]
    assert numbers == pytest.approx([estimates["gain"], estimates["ancova"]], abs=0.05)


@pytest.mark.parametrize("name", ["sections", "forking-paths"])
def test_a_lesson_on_false_alarms_plots_them(name):
    results = run(name, 20)
    rows = results.replicates
    shares = (rows["p"] < 0.05).groupby(rows["method"], observed=True).mean()
    bars = comparison_picture(results, "alarms").figure.axes[0].patches
    expected = [100 * shares[label] for label in results.scenario.methods]
    assert [bar.get_width() for bar in bars] == pytest.approx(expected)
    assert "How often each method finds an effect" in results.scenario.lesson.page(results)


def test_simpsons_class_shows_the_reversal():
    results = run("simpsons-paradox")
    students = pd.DataFrame(results.manifest.exhibits["class"]["students"])
    within = students.pivot_table("score", "across", "group")
    together = students.groupby("group")["score"].mean()
    assert (within[1] > within[0]).all()
    assert together[1] < together[0]


def test_the_club_members_drew_ahead_before_they_joined():
    joined, others = run("already-improving").manifest.exhibits["class"]["trends"]["means"]
    assert joined[2] - joined[0] > others[2] - others[0] + 2


def ability_of_winners(boost):
    spread = 125**0.5
    cut = (10 - boost) / spread
    return 10 / spread * norm.pdf(cut) / norm.sf(cut)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "method", "cell", "bias"),
    [
        # Users are on average 7/6 of a section further along.
        ("simpsons-paradox", "all-together", 0, -9 * 7 / 6),
        ("collider", "raw", 0, 10 * (ability_of_winners(12) - ability_of_winners(0))),
        ("before-and-after", "gain", 0, -4),
        # The halves lie sqrt(2 / pi) SDs to each side of the cut-off.
        ("cut-off", "raw", 0, -(2 * 9 - 1) * (2 / math.pi) ** 0.5),
        # The exam rises by 0.8 for each point of the interview, of which coaching gave 12.
        ("collider", "same-interview", 1, -0.8 * 12),
    ],
)
def test_the_pitfall_has_the_size_that_theory_gives(name, method, cell, bias):
    rows = run(name, 300).measured.loc[cell].set_index(["method", "measure"])
    found = rows.loc[(method, "bias")]
    assert abs(found["value"] - bias) < Z * found["mcse"]
