"""Units whose names look a little like dates or amounts are still units."""

import numpy as np
import pandas as pd
import pytest

import edusim


def _report(tmp_path, labels, is_treated):
    rng = np.random.default_rng(0)
    rows = [
        f"{rng.normal(60, 10):.1f},{int(treated)},{label}"
        for label, treated in zip(labels, is_treated, strict=True)
        for _ in range(15)
    ]
    file = tmp_path / "class.csv"
    file.write_text("\n".join(["exam,group,zq", *rows]))
    return str(edusim.analyze(file, outcome="exam", group="group"))


@pytest.mark.parametrize(
    ("pattern", "are_units"),
    [("MATH101-0{}-2", True), ("1.2.{}", True), ("2024-03-0{}", False), ("{}/3/24", False)],
)
def test_section_codes_are_not_dates(tmp_path, pattern, are_units):
    labels = [pattern.format(k) for k in range(1, 9)]
    assert ("column zq" in _report(tmp_path, labels, [True, False] * 4)) == are_units


@pytest.mark.parametrize(
    ("labels", "are_units"),
    [
        (["Eng", "Fox", "Good", "Hale"], True),
        (["poor", "fair", "good", "excellent"], False),
        (["low", "medium", "high", "extreme"], False),
    ],
)
def test_one_surname_does_not_make_tutors_a_rating(tmp_path, labels, are_units):
    report = _report(tmp_path, labels + [""] * 4, [True] * 4 + [False] * 4)
    assert ("column zq" in report) == are_units


@pytest.mark.parametrize(("title", "first", "none"), [("tutor", 1, None), ("wer", 101, None)])
def test_numbered_tutors_are_units(title, first, none):
    random = np.random.default_rng(1)
    rows = pd.DataFrame({"exam": random.normal(60, 9, 200), "group": np.arange(200) % 2})
    rows[title] = [first + k // 40 if k % 2 else none for k in range(200)]
    analysis = edusim.analyze(rows, outcome="exam", group="group")
    assert [tuple(each) for each in analysis.sections] == [(title, 5, "cluster")]
