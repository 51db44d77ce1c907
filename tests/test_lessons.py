"""The lessons' figures show their points, and the lessons on equations match closed forms."""

from collections import Counter

import pandas as pd
import pytest
from helpers import Z
from scipy.stats import norm

import edusim
from edusim.lessons.class_plots import plot_class
from edusim.lessons.run_plots import comparison_picture
from edusim.study.scenario_files import bundled, read_scenario


def run(name, replications=2):
    return edusim.run(f"lessons/{name}", replications=replications, jobs=1)


def test_no_place_holds_the_right_answer_in_half_of_the_lessons():
    lessons = [read_scenario(path).lesson for name, path in bundled().items() if "lessons/" in name]
    places = Counter("last" if each.right == len(each.choices) else each.right for each in lessons)
    assert max(places.values()) < len(lessons) / 2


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
        # The exam rises by 0.8 for each point of the interview, of which coaching gave 12.
        ("collider", "same-interview", 1, -0.8 * 12),
    ],
)
def test_the_pitfall_has_the_size_that_theory_gives(name, method, cell, bias):
    rows = run(name, 300).measured.loc[cell].set_index(["method", "measure"])
    found = rows.loc[(method, "bias")]
    assert abs(found["value"] - bias) < Z * found["mcse"]
