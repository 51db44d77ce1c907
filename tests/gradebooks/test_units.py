"""Units that are found by their values, under titles that say nothing."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import rng, shared

import edusim
from edusim.core.errors import CannotAnswer
from edusim.gradebooks.reading.columns import Columns
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.gradebooks.reading.sections import with_sections

ROLES = {"outcome": "y", "group": "t", "prior": ["x"]}
QUICK = ROLES | {"methods": ["recommended", "ancova"]}


def marks(draw, treated, ability, lift=0):
    x, y = (60 + 8 * ability + draw.normal(0, 6, (2, len(treated)))).round(1)
    return pd.DataFrame({"t": treated * 1, "x": x, "y": y + lift})


def with_units(draw):
    """Six to 40 units of uneven size, named or numbered, with or without crossers and blanks."""
    count = draw.choice([6, 6, 7, 8, 10, 16, 40])
    sizes = draw.choice([6, 12, 25, 60]) * draw.uniform(0.5, 1.5, count)
    unit = np.repeat(np.arange(count), sizes.round().astype(int))
    order = draw.permutation(count) if draw.random() < 0.7 else np.arange(count)
    treated = (order < draw.integers(2, count - 1))[unit]
    crossers = int(draw.choice([0, 0.05]) * min(treated.sum(), (~treated).sum()))
    treated[draw.choice(len(unit), crossers, replace=False)] ^= True
    ability = draw.normal(0, 0.4, count)[unit] + draw.normal(size=len(unit))
    names = [unit, unit + 1, 1000 + 37 * unit, np.char.add("校", unit.astype(str))]
    labels = pd.Series(names[draw.integers(4)]).astype(str)
    rows = marks(draw, treated, ability, draw.normal(0, 3, count)[unit].round())
    rows["v7"] = labels.mask(draw.random(len(unit)) < draw.choice([0, 0.02]))
    return rows.iloc[draw.permutation(len(rows))] if draw.random() < 0.5 else rows


def honest(draw):
    """Students who were assigned one by one, by lot or by a cut-off, with 17 further columns."""
    size = draw.choice([20, 30, 60, 120, 300, 1000])
    ability = draw.normal(size=size)
    top = draw.choice([5, 10, 20, 100])
    entry = (top * (0.6 + 0.12 * ability + draw.normal(0, 0.1, size))).round().clip(0, top)
    share = draw.uniform(0.2, 0.5)
    is_cut_off = draw.random() < 0.4
    treated = entry <= np.quantile(entry, share) if is_cut_off else draw.random(size) < share
    days = pd.Timestamp("2025-03-01") + pd.to_timedelta(
        draw.integers(0, 4, size) + 4 * treated, "D"
    )
    further = [
        entry,
        np.where(treated, "Kurs", "ohne"),
        np.where(treated, draw.integers(0, 9, size), 0),
        np.where(treated, draw.integers(1, 6, size), np.nan),
        np.where(treated, draw.choice(["low", "mid", "high"], size), "none"),
        np.where(treated, draw.choice(["awful", "poor", "fair", "good", "great"], size), ""),
        treated ^ (draw.random(size) < 0.04),
        np.argsort(np.argsort(treated, kind="stable")) + 100,
        days.strftime(str(draw.choice(["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y"]))),
        (days + pd.to_timedelta(draw.integers(0, 600, size), "min")).astype(str),
        draw.choice(["f", "m", "x"], size, p=[0.49, 0.49, 0.02]),
        18 + draw.poisson(2, size),
        2006 - draw.poisson(2, size),
        np.char.add("major ", draw.zipf(1.6, size).clip(1, 30).astype(str)),
        draw.integers(10_000, 10_000 + size // 2, size),
        np.array(list("FDCBA"))[(2 + ability).round().clip(0, 4).astype(int)],
        np.where(draw.random(size) < 0.1, draw.choice(["ill", "late", "moved"], size), ""),
    ]
    return marks(draw, treated, ability).assign(**{f"v{k}": v for k, v in enumerate(further)})


def is_noticed(rows):
    columns = Columns(**ROLES)
    reading = read_cohort(rows, Columns(**ROLES, as_is=["x", "y"]))
    try:
        return bool(with_sections(reading, columns).sections)
    except CannotAnswer:
        return True


@pytest.mark.parametrize("files", [30, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("kind", "limit"), [(with_units, 0.01), (honest, 0.02)])
def test_units_are_noticed_and_ordinary_columns_are_not(kind, limit, files):
    wrong = [is_noticed(kind(rng(seed))) != (kind is with_units) for seed in range(files)]
    assert np.mean(wrong) <= limit + 2 * np.sqrt(limit * (1 - limit) / files)


def case(name, **roles):
    return edusim.analyze(shared(f"0.2.0/{name}.csv", "cases"), **roles)


def test_cases_of_whole_schools_and_of_one_term_against_another():
    schools = case("whole-schools", **QUICK)
    assert schools.sections == [("schoolid", 8, "cluster")]
    assert list(schools.table.loc[0, ["low", "high"]]) == pytest.approx([-4, 15], abs=1.5)
    with pytest.raises(CannotAnswer, match="column 'term'"):
        case("old-term-new-term", outcome="exam", group="flipped", prior=["pretest"])


def test_the_case_of_the_same_teachers():
    roles = {"outcome": "exam", "group": "treated", "prior": ["pretest"], "experiment": "term"}
    analysis = case("same-teachers", **QUICK | roles, cluster="teacher")
    assert analysis.sections == [("teacher", 10, "cluster")]
    assert analysis.table["se"].min() >= 0.125


def test_star_is_compared_within_its_schools():
    roles = {"outcome": "math_k", "group": "small", "prior": ["female", "free_lunch"]}
    analysis = edusim.analyze(shared("courses/star_k.csv"), **QUICK | roles)
    assert [each.title for each in analysis.sections] == ["school", "teacher"]
    assert analysis.table["estimate"][0] == pytest.approx(9.1, abs=0.4)
    assert analysis.table["p"][0] < 0.01


def classes(count=8, size=24):
    unit = np.repeat(np.arange(count), size)
    draw = rng(3)
    lift = draw.normal(0, 4, count)[unit].round()
    return marks(draw, unit % 2 == 1, draw.normal(size=len(unit)), lift), unit


@pytest.mark.parametrize(
    "labels", [["2023", "2024"], ["WS 2023/24", "SS 2024"], ["Fall", "Spring"]]
)
def test_one_year_against_another_cannot_answer_unless_overruled(labels):
    rows, _ = classes()
    rows["Jahrgang"] = np.array(labels)[rows["t"]]
    with pytest.raises(CannotAnswer, match="as_is"):
        edusim.analyze(rows, **QUICK)
    assert not edusim.analyze(rows, **QUICK, as_is="Jahrgang").sections


def test_one_treated_unit_cannot_answer():
    rows, unit = classes()
    with pytest.raises(CannotAnswer, match="'Ort'"):
        edusim.analyze(rows.assign(t=(unit == 3) * 1, Ort=unit), **QUICK)


def test_returning_units_are_one_each_and_their_terms_are_blocks():
    rows, unit = classes()
    rows = rows.assign(wer=unit, wann=np.tile(["a", "b", "c"], 64))
    rows["y"] += 5 * (rows["wann"] == "b")
    analysis = edusim.analyze(rows, **QUICK, experiment="wann", replications=3)
    assert analysis.sections == [("wer", 8, "cluster")]
    assert not analysis.audit["failed"].any()
    ancova = analysis.table.set_index("method").loc["ancova"]
    fit = smf.ols("y ~ t + x + wann", rows).fit(cov_type="cluster", cov_kwds={"groups": unit})
    assert ancova["estimate"] == pytest.approx(fit.params["t"])
    assert ancova["se"] == pytest.approx(fit.bse["t"], rel=0.15)


@pytest.mark.parametrize(
    ("title", "blank", "named"),
    [("tutor", "", True), ("tutor", "none", True), ("tutor", "", False), ("v7", "", False)],
)
def test_a_student_without_a_tutor_is_a_unit_alone(title, blank, named):
    rows, unit = classes(10, 8)
    rows[title] = np.where(rows["t"], np.char.add("Tutor ", unit.astype(str)), blank)
    in_turn = rows.iloc[np.argsort(np.tile(np.arange(8), 10), kind="stable")][1:]
    analysis = edusim.analyze(in_turn, **QUICK, cluster=title if named else None)
    assert analysis.sections == [(title, 5, "cluster")]
    assert analysis.table["n"][0] == 79


def test_one_tutor_or_one_class_a_side_beside_blanks_cannot_answer():
    rows, _ = classes()
    two_classes = pd.Series(np.where(rows["t"], "P", "Q")).mask(rows.index % 20 == 5)
    for labels in (np.where(rows["t"], "P", ""), two_classes):
        with pytest.raises(CannotAnswer, match="one cluster or section"):
            edusim.analyze(rows.assign(room=labels), **QUICK, cluster="room")
