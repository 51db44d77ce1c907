"""The search, on a task whose optimum is planted."""

import numpy as np
import pytest

import edusim

PLANTED = {"a": 0.31, "b": 0.72, "c": 0.57, "d": 0.18}
SQUARE = {"a": (0, 1), "b": (0, 1)}


class Height(edusim.Task):
    columns = ("height",)
    measures = (edusim.Measure("height", "The height.", lambda rows: rows.height),)

    def score(self, draw, method, rng):
        names = ["one", "two"] if method(draw, rng) else [""]
        return [edusim.Row({"height": draw}, name) for name in names]


def height(**at):
    """A well of depth 2 that is no parabola, with its floor at 1."""
    squared = sum((at.get(key, best) - best) ** 2 for key, best in PLANTED.items())
    return 3 - 2 / (1 + 4 * squared)


class Well(edusim.World):
    task = Height
    a: float = PLANTED["a"]
    b: float = PLANTED["b"]
    c: float = PLANTED["c"]
    d: float = PLANTED["d"]
    steps: int = 12
    shape: str = "low"
    noise: float = 0.5
    hides: bool = False

    def draw(self, rng):
        at = {key: getattr(self, key) for key in PLANTED}
        # The noise turns with the place, so that shared draws do not simply cancel it.
        angle = 20 * (self.a + 2 * self.b + 3 * self.c + 5 * self.d)
        noise = self.noise * rng.standard_normal(2) @ [np.cos(angle), np.sin(angle)]
        if self.hides and noise > 0:
            raise ValueError("too high")
        return height(**at) + abs(self.steps - 12) / 5 + (self.shape != "low") + noise


def plain(draw, rng):
    return False


def lowest(over, scenario=None, **options):
    usual = {"method": plain, "minimize": "height", "replications": 200, "jobs": 1}
    return edusim.search({"world": Well, **(scenario or {})}, over=over, **usual | options)


def test_integers_and_choices():
    found = lowest(["steps=10:30", "shape=high,low"], set={"noise": 0})
    assert found.table.iloc[0].tolist() == [12, "low", "plain", "height", 1, 0]


def test_the_worst_cell_counts():
    found = lowest({"b": [0.1, 0.72]}, {"vary": {"steps": [12, 17]}}, set={"noise": 0})
    assert found.table.iloc[0][["b", "value"]].tolist() == [0.72, 2]


def test_failing_does_not_win():
    found = lowest({"hides": [True, False]})
    assert found.settings == {"hides": False}
    assert "1 of the candidates, such as: the world failed" in found.notes[-1]


@pytest.mark.parametrize(
    ("over", "options", "message"),
    [
        ("a=1:0", {}, "is reversed"),
        ("steps=10:30:00", {}, "LOW:HIGH"),
        ("stepz=1:5", {}, "Did you mean 'steps'"),
        ("a=0:1", {"minimize": "hight"}, "Did you mean 'height'"),
        ("a=0:1", {"maximize": "height"}, "give one measure"),
        ("a=0,1", {"method": lambda draw, rng: True}, "several estimands"),
    ],
)
def test_mistakes_are_named(over, options, message):
    with pytest.raises(edusim.InputError, match=message):
        lowest(over, **options)


def test_the_scenario_that_was_found_gives_the_value_again(cli):
    outcome = cli(
        "search added-value --method raw --maximize bias --over selection.strength=0:2 "
        "--reps 64 --jobs 1 --out found --csv"
    )
    strength, _, _, value, _ = outcome.out.splitlines()[1].split(",")
    assert float(strength) > 0.9
    assert "Skipped as impossible" in outcome.err
    summary = edusim.run("found/scenario.toml", jobs=1).summary.set_index("measure")
    assert summary["value"]["bias"] == pytest.approx(float(value))


@pytest.mark.slow
def test_workers_change_no_number():
    assert lowest(SQUARE).tried.equals(lowest(SQUARE, jobs=2).tried)


@pytest.mark.slow
@pytest.mark.parametrize("keys", ["ab", "abcd"])
def test_it_finds_the_planted_optimum_and_does_not_flatter(keys):
    errors = []
    for seed in range(4):
        found = lowest(dict.fromkeys(keys, (0, 1)), seed=seed, replications=2000)
        assert height(**found.settings) < 1.1
        errors.append((found.table["value"][0] - height(**found.settings)) / found.table["mcse"][0])
    assert abs(np.mean(errors)) < 3 / np.sqrt(len(errors))
