from pathlib import Path

import numpy as np
import pytest

import edusim
from edusim.study.scenario_files import bundled, read_scenario

ROOT = Path(__file__).resolve().parents[1]
Z = 3.5
"""Statistical checks allow this many Monte Carlo errors: one false alarm in about 2,000."""


def shared(name, folder="data"):
    path = ROOT.parent / "shared" / folder / name
    if not path.exists():
        pytest.skip("the shared data is absent")
    return path


def real_file(scenario):
    """The setting that gives a bundled scenario its real file, if it names one."""
    name = read_scenario(bundled()[scenario]).world.get("file")
    if name is None:
        return {}
    return {"file": shared(f"{'courses' if 'keller' in name else 'trials'}/{name}")}


def rng(seed=0):
    return np.random.default_rng(seed)


def make(role, kind, **parameters):
    return edusim.make(kind, role=role, **parameters)


def draw(seed=0, kind="course", **parameters):
    return make("world", kind, **parameters).draw(rng(seed))


def study(methods, replications, jobs=1, vary=None, kind="course", **world):
    scenario = {"world": {"kind": kind, **world}, "vary": vary or {}, "seed": 1}
    return edusim.run(scenario, methods=methods, replications=replications, jobs=jobs)


def measure(results, method, name, **keys):
    """The one row of the summary for a method and measure."""
    rows = results.summary
    for column, value in {"method": method, "measure": name, **keys}.items():
        rows = rows[rows[column] == value]
    (row,) = rows.itertuples()
    return row


def assert_near(row, expected):
    assert row.failed == 0
    assert abs(row.value - expected) <= Z * row.mcse, row
