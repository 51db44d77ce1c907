"""How a search ranks its candidates, on values that are set by hand."""

import pytest

from edusim.commands.search.halving import Halving, fails_often, worst
from edusim.commands.search.space import Choices, Range
from edusim.study.summary import Performance


def cell(value, failed=0):
    """One replicate has an SD of about 1."""
    return Performance(
        method="m", estimand="", measure="y", value=value, mcse=0.1, used=100, failed=failed
    )


class Known:
    """Evaluations that are looked up."""

    def __init__(self, values):
        self.values = values
        self.cells = []

    def add(self, settings):
        self.cells.append(self.values[settings["name"]])
        return len(self.cells) - 1

    def measured(self, numbers, replications):
        return [[[each] for each in self.cells[number]] for number in numbers]

    def first_error(self, number):
        return "it failed"


@pytest.fixture
def winner(monkeypatch):
    monkeypatch.setattr(Halving, "_proposed", lambda self, count: [])

    def find(sign, **values):
        space = {"name": Choices(tuple(values))}
        return Halving(space, Known(values), sign, budget=100, seed=0).winner().settings["name"]

    return find


@pytest.mark.parametrize("sign", [1, -1])
def test_candidates_are_ranked_on_their_worst_cell(winner, sign):
    erratic = [cell(-9 * sign), cell(3 * sign)]
    steady = [cell(sign), cell(2 * sign)]
    assert winner(sign, erratic=erratic, steady=steady, poor=[cell(4 * sign)] * 2) == "steady"
    assert worst(erratic, sign).value == 3 * sign


@pytest.mark.parametrize("sign", [1, -1])
def test_failing_does_not_pay(winner, sign):
    assert winner(sign, fails=[cell(-0.1 * sign, failed=5)], sound=[cell(0)]) == "sound"
    assert winner(sign, fails=[cell(-0.2 * sign, failed=5)], sound=[cell(0)]) == "fails"
    assert winner(sign, fails=[cell(-9 * sign, failed=12)], sound=[cell(0)]) == "sound"
    assert not fails_often(cell(0, failed=11))


def test_a_range_reaches_both_ends():
    assert [Range(2, 4, is_whole=True).at(share) for share in (0, 0.34, 0.67, 1)] == [2, 3, 4, 4]
    assert [Range(2, 4).at(share) for share in (0, 0.25, 1)] == [2, 2.5, 4]
