from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edusim
from edusim.study.running import worker

pytestmark = pytest.mark.usefixtures("without_reports")

SMALL = {
    "world": {"kind": "course", "students": 30},
    "vary": {"effect": [0.25, 0.5]},
    "methods": {"raw": {}},
    "replications": 12,
}
PLUG_IN = '''
import edusim

def mine(cohort, rng):
    """A guess."""
    value = rng.normal()  # at random
    return edusim.Estimate(value, 1.0, extras={"twice": 2 * value, "effect": 7})
'''
TWICE = edusim.Measure("twice", "An extra.", lambda rows: rows.twice)


def run(scenario=SMALL, **options):
    return edusim.run(scenario, jobs=1, **options)


def with_plug_in(code=PLUG_IN):
    Path("mine.py").write_text(code)
    return {"methods": ["mine"], "plugins": ["mine.py"]}


def reused(results):
    return results.reuse_notes[0].fields["replicates"]


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_grown_study_equals_a_fresh_one_and_does_only_the_new_work(monkeypatch):
    run(out="old")
    before = files("old")
    grown = SMALL | {
        "title": "Another",
        "vary": {"effect": [0.0, 0.5, 0.25]},
        "methods": {"ancova": {}, "raw": {}},
        "replications": 20,
    }
    fresh = run(grown)
    scored = []
    rows = worker._Meeting.rows

    def counted(meeting, replicate):
        scored.extend(meeting._cell.methods)
        return rows(meeting, replicate)

    monkeypatch.setattr(worker._Meeting, "rows", counted)
    results = run(grown, reuse="old", out="new")
    assert (scored.count("raw"), scored.count("ancova")) == (60 - 24, 60)
    assert "0 for ancova, 24 for raw, of each method's 60" in results.notes[-1]
    for each in (results, edusim.load("new")):
        pd.testing.assert_frame_equal(each.replicates, fresh.replicates, check_exact=True)
    assert files("old") == before


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"alpha": 0.1},
        {"target": "treated"},
        {"world": {"kind": "course", "students": 31}},
    ],
)
def test_a_changed_setting_is_never_reused(change):
    run(out="old")
    assert reused(run(SMALL | change, reuse="old")) == {}


def test_other_versions_are_never_reused(monkeypatch):
    run(out="old")
    monkeypatch.setattr("platform.python_version", lambda: "4.0")
    assert "other versions" in run(reuse="old").notes[-1]


def test_a_plug_in_counts_by_its_code_and_not_its_comments():
    run(out="old", **with_plug_in())
    reworded = with_plug_in(PLUG_IN.replace("A guess", "Luck").replace("at random", "blindly"))
    Path("other.py").write_text("unused = 1")
    results = run(reuse="old", methods=["mine"], plugins=["mine.py", "other.py"], measures=[TWICE])
    assert reused(results) == {"raw": 24, "mine": 24}
    pd.testing.assert_frame_equal(results.replicates, run(**reworded).replicates)
    edusim.resume("old", plugins=["mine.py"], replications=13, jobs=1)
    assert reused(run(reuse="old", **with_plug_in(PLUG_IN + "limit = 3"))) == {"raw": 24}


def test_a_change_that_no_fingerprint_sees_is_not_reused():
    def guessing(value):
        return {"guess": lambda cohort, rng: edusim.Estimate(value, 1.0)}

    run(out="old", methods=guessing(1.0))
    assert reused(run(reuse="old", methods=guessing(1.0))) == {"raw": 24, "guess": 24}
    assert reused(run(reuse="old", methods=guessing(2.0))) == {"raw": 24}


def test_a_smaller_study_keeps_no_trace_of_what_it_dropped():
    run(out="old", **with_plug_in())
    results = run(reuse="old", replications=5)
    pd.testing.assert_frame_equal(results.replicates, run(replications=5).replicates)


def test_a_precision_goal_stops_where_it_would_in_a_fresh_run():
    run(out="old", replications=150)
    options = {"precision": {"bias": 0.035}, "methods": ["ancova"], "replications": 200}
    results = run(reuse="old", **options)
    pd.testing.assert_frame_equal(results.replicates, run(**options).replicates)


def test_an_unfinished_folder_with_a_gap_is_reused(monkeypatch):
    monkeypatch.setattr("shutil.rmtree", lambda *_, **__: None)
    run(out="old", replications=4)
    for count in (8, 12):
        edusim.resume("old", replications=count, jobs=1)
    for path in [Path("old/replicates.parquet"), *Path("old/chunks").glob("*-4-8.*")]:
        path.unlink()
    results = run(reuse="old", methods=["ancova"])
    assert reused(results) == {"raw": 16}
    pd.testing.assert_frame_equal(results.replicates, run(methods=["ancova"]).replicates)


def test_new_results_cannot_go_into_the_reused_folder():
    run(out="old")
    with pytest.raises(edusim.InputError, match="stays as it is"):
        run(reuse="old", out="old/new")


def test_extras_are_saved_resumed_replayed_and_measured():
    run(out="out", replications=6, measures=[TWICE], **with_plug_in())
    edusim.resume("out", plugins=["mine.py"], measures=[TWICE], replications=12, jobs=1)
    results = edusim.load("out")
    rows = results.replicates
    mine = rows[rows.method == "mine"]
    assert np.array_equal(mine.twice, 2 * mine.estimate)
    assert rows[rows.method == "raw"].twice.isna().all()
    assert (set(mine.effect), set(mine["world.effect"])) == ({7}, {0.25, 0.5})
    measured = results.summary.query("measure == 'twice' and method == 'mine'").value
    assert list(measured) == pytest.approx(list(mine.groupby("cell").twice.mean()))
    again = edusim.replay("out", 3, plugins=["mine.py"])
    assert list(again.twice.dropna()) == list(mine[mine.replicate == 3].twice)


def test_a_measure_of_an_unknown_extra_is_refused_before_the_run():
    slip = edusim.Measure("slip", "A slip.", lambda rows: rows.twise)
    with pytest.raises(edusim.ContractError, match=r"twise.*twice"):
        run(out="out", measures=[slip], **with_plug_in())
    assert not Path("out").exists()
