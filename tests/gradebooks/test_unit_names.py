"""Units whose names look a little like dates or amounts are still units."""

import numpy as np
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
