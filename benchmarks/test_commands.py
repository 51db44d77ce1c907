"""Every command, from the shell and from Python, on a small and a large input."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edusim
from edusim.cli.main import COMMANDS
from edusim.tables.reading import read_table

STUDY = """
replications = {replications}
world = {{ kind = "course", students = 80, effect = 0.4 }}
methods = {{ raw = {{}}, ancova = {{}} }}
"""
IN_SECTIONS = """
replications = 20
world = {{ kind = "course", students = {students}, sections = 10, selection.by = "section" }}
methods = {{ {method} }}
"""
REGRESSION = 'regression = { terms = ["prior_1", "treated * prior_1"] }'
OVER_DAYS = """
replications = 10
methods = {{ uniform = {{}}, leitner = {{}} }}
world = {{ kind = "drill", learning = "traces", learners = {learners}, items = 60, sessions = 8 }}
"""
ROLES = {"outcome": "exam", "group": "treated", "prior": "prior_1"}
SEARCH = {"over": "students=20:200", "method": "ancova", "minimize": "coverage"}


def gradebook(path, students, grades=8):
    world = {"kind": "course", "students": students, "grades": grades, "points": {}}
    rows = edusim.sample({"world": world | {"selection": {"on": "prior"}}})
    rows.drop(columns="replicate").to_csv(path, index=False)
    return path


def estimates(path, count, **columns):
    rng = np.random.default_rng(count)
    errors = rng.uniform(0.1, 0.3, count)
    rows = {"estimate": rng.normal(0.3, errors), "se": errors}
    pd.DataFrame(columns | rows).to_csv(path, index=False)
    return path


def log(path, learners):
    edusim.sample("drill-policies", set={"learners": learners}).to_csv(path, index=False)
    return path


def scenario(template, **values):
    Path("study.toml").write_text(template.format(**values))
    return "study.toml"


def study(replications):
    return scenario(STUDY, replications=replications)


def in_sections(method):
    return lambda students: ([scenario(IN_SECTIONS, students=students, method=method)], {})


def extended(replications):
    """A tenth more replicates than a saved run has."""
    folder = saved(replications)
    return [study(replications + replications // 10)], {"reuse": folder}


def saved(replications):
    return edusim.run(study(replications), jobs=1, out="saved").folder


def years(students):
    rows = edusim.sample("forecasts/early-warning", set={"students": students})
    for year in ("past", "current"):
        rows[rows["year"] == year].to_csv(f"{year}.csv", index=False)
    return ["past.csv", "current.csv"]


def replicates(count):
    return estimates("replicates.csv", count, method=np.resize(list("abcd"), count))


def studies(count):
    return estimates("studies.csv", count, study=[f"Trial {k}" for k in range(count)])


# For each command, and any feature after its name: its sizes, and what makes its arguments
# and options for one of them.
CASES = {
    "list": ([1], lambda _: ([], {})),
    "show": ([1], lambda _: (["course"], {})),
    "run": ([20, 5000], lambda reps: ([study(reps)], {})),
    "run regression": ([100, 20_000], in_sections(REGRESSION)),
    "run mixed": ([100, 20_000], in_sections("mixed = {}")),
    "run traces": ([20, 1000], lambda count: ([scenario(OVER_DAYS, learners=count)], {})),
    "run --reuse": ([20, 5000], extended),
    "resume": ([20, 2000], lambda reps: ([saved(reps)], {"replications": 2 * reps})),
    "replay": ([20, 2000], lambda reps: ([saved(reps)], {"replicate": 7})),
    "sample": ([1, 1000], lambda copies: ([study(1)], {"copies": copies})),
    "power": ([100, 1000], lambda reps: ([study(1)], {"solve": "students", "replications": reps})),
    "search": ([20, 200], lambda reps: ([study(1)], SEARCH | {"replications": reps})),
    "analyze": ([40, 5000], lambda count: ([gradebook("class.csv", count)], ROLES)),
    "audit": (
        [40, 2000],
        lambda count: ([gradebook("class.csv", count)], ROLES | {"replications": 4}),
    ),
    "forecast": ([60, 2000], lambda count: (years(count), {"outcome": "final"})),
    "summarize": ([400, 200_000], lambda count: ([replicates(count)], {"truth": 0.3})),
    "pool": ([8, 1000], lambda count: ([studies(count)], {})),
    "fit": ([20, 1000], lambda learners: ([log("log.csv", learners)], {})),
}


def python(*words):
    subprocess.run([sys.executable, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def test_every_command_is_timed():
    assert {name.split()[0] for name in CASES} == COMMANDS.keys()


@pytest.mark.parametrize(
    ("name", "size"), [(name, size) for name, (sizes, _) in CASES.items() for size in sizes]
)
def test_a_command(race, report, tmp_path, monkeypatch, name, size):
    (tmp_path / "python").mkdir()
    monkeypatch.chdir(tmp_path / "python")
    arguments, options = CASES[name][1](size)
    shutil.copytree(".", tmp_path / "shell")  # `resume` changes its folder
    flags = [f"--{key.replace('replications', 'reps')}={value}" for key, value in options.items()]
    command = name.split()[0]
    function = getattr(edusim, command)

    def from_the_shell():
        monkeypatch.chdir(tmp_path / "shell")
        python("-m", "edusim", command, *arguments, *flags)

    shell, call, start = race(
        from_the_shell,
        lambda: repr(function(*arguments, **options)),
        lambda: python("-c", "import numpy, pandas"),
        rounds=1,
    )
    report(f"{name} at {size:,}: its {shell:.2f} s over Python's start with pandas", shell / start)
    report(f"  from Python, its {call:.2f} s over the same", call / start)


@pytest.mark.parametrize(
    ("what", "write"),
    [
        ("a gradebook of 10,000 students and 50 grades", lambda path: gradebook(path, 10_000, 50)),
        ("a log of 2,000 learners", lambda path: log(path, 2000)),
    ],
    ids=["gradebook", "log"],
)
def test_reading(race, report, tmp_path, what, write):
    path = write(tmp_path / "table.csv")
    titles = list(pd.read_csv(path).select_dtypes("number"))

    def read():
        table = read_table(path, titles)
        return [table.numbers(title) for title in titles]

    ours, theirs = race(read, lambda: pd.read_csv(path), rounds=3)
    report(f"reading {what}: its {ours:.3f} s over pandas.read_csv", ours / theirs)
