import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import Z, rng, study
from scipy import stats

import edusim
from edusim.study.verdicts import judge


def judged(value, mcse, used, ideal=0.0, is_share=False, truth_error=0.0):
    columns = {"value": value, "mcse": mcse, "used": used, "ideal": ideal, "is_share": is_share}
    return judge(pd.DataFrame(columns | {"truth_error": truth_error, "better": ""}))


def sound_study(draws, tests, replications, bias=0.0):
    """Independent biases and coverages. The first has a `bias`, in true MCSEs."""
    means = draws.standard_normal(tests)
    means[0] += bias
    errors = np.sqrt(draws.chisquare(replications - 1, tests) / (replications - 1))
    shares = draws.binomial(replications, 0.95, tests) / replications
    return judged(
        value=[*means, *shares],
        mcse=[*errors, *np.sqrt(shares * (1 - shares) / replications)],
        used=replications,
        ideal=np.repeat([0, 0.95], tests),
        is_share=np.repeat([False, True], tests),
    )


@pytest.mark.parametrize("repeats", [100, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("tests", "replications"), [(1, 3), (12, 200), (400, 10)])
def test_sound_methods_are_seldom_accused(repeats, tests, replications):
    draws = rng()
    accused = [sound_study(draws, tests, replications)["misses"].any() for _ in range(repeats)]
    assert np.mean(accused) <= 0.05 + Z * math.sqrt(0.05 * 0.95 / repeats)


@pytest.mark.parametrize(("tests", "used"), [(1, 2), (12, 5), (12, 200), (100_000, 1000)])
def test_five_errors_are_always_named(tests, used):
    first = judged([0.05] + [0.0] * (tests - 1), 0.01, used).iloc[0]
    assert first["misses"] == (2 * stats.t.sf(5, used - 1) < 0.04 / tests)
    assert first["misses"] != first["doubtful"]


def test_shares_get_the_exact_test():
    for hits in range(30, 51):
        share = hits / 50
        tail = min(stats.binom.cdf(hits, 50, 0.95), stats.binom.sf(hits - 1, 50, 0.95))
        found = judged([share], math.sqrt(share * (1 - share) / 50), 50, 0.95, is_share=True)
        assert found["misses"][0] == (2 * tail < 0.04)


def test_a_few_equal_replicates_prove_nothing():
    assert list(judged([1.0, 1.0], 0.0, [2, 30])["misses"]) == [False, True]


def test_findings_name_the_biased_method_and_mark_its_cells():
    results = study(["raw", "ancova"], 60, vary={"effect": [0, 0.3]}, selection={"on": "prior"})
    text = " ".join(results.findings)
    assert text.startswith("`ancova` seems to recover the true effect in both settings; `raw` does")
    assert "`raw` does not keep false alarms to 5%: it finds an effect that is not there" in text
    assert "more replicates" in text
    marks = [line.count("*") for line in repr(results).splitlines() if line[:3] in ("raw", "anc")]
    assert marks == [3, 0, 2, 0]
    assert edusim.load(results.save("out")).findings == results.findings
    assert Path("out/report.html").read_text("utf-8").count('<td class="miss">') == 5


def test_a_large_grid_takes_a_few_sentences():
    vary = {"students": list(range(30, 80, 5)), "effect": [k / 10 for k in range(10)]}
    results = study(["raw", "ancova"], 30, vary=vary, selection={"on": "prior"})
    assert len(results.findings) <= 10
    assert results.findings[1].startswith("`raw` does not recover the true effect in")


def test_what_ifs_are_no_accusation():
    scenario = {
        "world": {"kind": "course", "selection": {"on": "prior"}, "points": {}},
        "vary": {"selection.strength": [0, 0.7]},
        "what_if": "selection.strength",
    }
    results = edusim.run(scenario, methods=["raw"], replications=30, jobs=1)
    assert results.findings[0].startswith("`raw` seems to recover the true effect")
    assert " points where" in results.findings[0]
    assert "*" not in repr(results)


class Guessing(edusim.Task):
    columns = ("off",)
    measures = (
        edusim.Measure("error", "Guess less truth.", lambda rows: rows.off, ideal=0),
        edusim.Measure("square", "Its square.", lambda rows: rows.off**2, better="lower"),
    )

    def score(self, draw, method, rng):
        return [edusim.Row({"off": method(draw, rng)})]


class Noise(edusim.World):
    task = Guessing
    doubt: float = 0.0

    def draw(self, rng):
        return rng.normal(0, 0.1)

    def truth_error(self):
        return self.doubt


def guesses(doubt):
    methods = {"fair": lambda draw, rng: draw, "high": lambda draw, rng: draw + 0.3}
    return edusim.run({"world": Noise(doubt=doubt)}, methods=methods, replications=50, jobs=1)


def test_a_task_of_ones_own_gets_findings():
    both, one, best, *_ = guesses(doubt=0).findings
    assert both.endswith("meet the ideal error of 0; `high` does not.")
    assert one.startswith("`high` does not meet the ideal error of 0: it has 0.3")
    assert best.startswith("`fair` does best on square")


def test_an_uncertain_truth_widens_the_test():
    assert "`high` seem to meet" in guesses(doubt=0.3).findings[0]
    loaded = edusim.load(guesses(doubt=0.05).save("out"))
    assert "`high` does not meet" in loaded.findings[1]
    assert "of up to 0.05" in loaded.findings[3]


def test_csv_stays_pure_and_a_lesson_keeps_its_answer(cli):
    done = cli("run added-value --reps 3 --jobs 1 --csv --set selection.strength=0")
    assert done.out.startswith("method,")
    assert "where the truth is 0.300" in done.err
    assert "the true effect" not in cli("run lessons/sections --reps 3 --jobs 1 --out out").out
    assert 'class="answer"' in Path("out/study.html").read_text("utf-8")
    assert "Monte Carlo error:" not in Path("out/report.html").read_text("utf-8")
