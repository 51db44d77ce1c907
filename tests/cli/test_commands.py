import errno
import inspect
import io
import os
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import pytest

import edusim
from edusim.core.names import BUILT_IN
from edusim.reports.text import aligned


def table(outcome):
    assert outcome.status == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out))


def test_run_replay_and_sample_agree(cli):
    summary = table(cli("run added-value --reps 4 --jobs 1 --csv"))
    columns = ["method", "estimand", "measure", "value", "mcse", "used", "failed"]
    assert list(summary) == ["selection.strength", *columns]
    (folder,) = Path("results").iterdir()
    saved = edusim.load(folder).replicates.query("cell == 1 and replicate == 3")

    pin = "--set selection.strength=0.4 --csv"
    replayed = table(cli(f"replay {folder} --replicate 3 {pin}"))
    assert list(replayed["estimate"]) == pytest.approx(list(saved["estimate"]), rel=1e-14)

    data = table(cli(f"sample added-value --copies 4 {pin}")).query("replicate == 3")
    assert not data.filter(like="true").size
    means = data.groupby("treated")["exam"].mean()
    assert means[1] - means[0] == pytest.approx(saved["estimate"].iloc[0])
    assert "true_ability" in table(cli("sample added-value --reveal --csv"))


@pytest.mark.usefixtures("without_reports")
def test_the_terminal_table_fits_80_columns(cli):
    lines = cli("run added-value --reps 4 --jobs 1").out.splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[1] == "4 replicates in each of 3 settings."
    assert "`Added Value`" in lines[3]
    assert ["method", "bias", "coverage", "power"] in [line.split() for line in lines]


@pytest.mark.usefixtures("without_reports")
def test_replay_shows_a_traceback(cli):
    Path("mine.py").write_text("def mine(cohort, rng):\n    return 1 / 0\n")
    ran = cli("run added-value --reps 2 --jobs 1 --plugin mine.py --method mine --out out")
    assert "mine failed 6 times: ZeroDivisionError" in ran.err
    assert "Traceback" not in ran.err
    assert "return 1 / 0" in cli("replay out --replicate 1 --plugin mine.py").err


def test_list_and_show(cli):
    assert {"added-value", "course", "ridge"} <= set(table(cli("list --csv"))["name"])
    shown = cli("show added-value").out
    assert "# scenario added-value" in shown
    assert "# estimator added-value" in shown
    assert "selection.share" in set(table(cli("show course --csv"))["parameter"])


def test_list_says_what_each_built_in_says_of_itself(cli):
    listed = edusim.list()
    for role, name, about in listed.query("role != 'scenario'").itertuples(index=False):
        assert about == inspect.getdoc(resolve_name(BUILT_IN[role][name])).splitlines()[0]
    assert cli("list").out.splitlines() == aligned(listed)


def test_list_imports_no_built_in_and_no_heavy_library():
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
    code += "from edusim.cli.main import main; main()"
    printed = subprocess.check_output([sys.executable, "-c", code, "list"], encoding="utf-8")
    loaded = set(printed.splitlines()[-1].split())
    built_in = {each.partition(":")[0] for names in BUILT_IN.values() for each in names.values()}
    assert "edusim.commands.listing" in loaded
    assert not loaded & {"pandas", "scipy", "sklearn", *built_in}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run added-valeu", "Did you mean 'added-value'"),
        ("run gone.toml", "no scenario file gone.toml"),
        ("run added-value --set effect", "KEY=VALUE"),
        ("run added-value --reps 0", "--reps: should be greater"),
        ("run added-value --jobs 0", "jobs must be"),
        ("run added-value --plugin gone.py", "gone.py does not exist"),
        ("run added-value --out .", "not empty"),
        ("run added-value --out taken/inside", "cannot write"),
        ("show ancva", "Did you mean 'ancova'"),
        ("resume .", "not a result folder"),
        ("summarize gone.csv --truth 1", "no file gone.csv"),
        ("sample added-value --copies 100000", "past the limit"),
    ],
)
def test_a_bad_request_gets_one_message(refused, line, message):
    Path("taken").touch()
    assert message in refused(line)


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_gives_out_loses_no_finished_chunk(refused, monkeypatch, number):
    writes = iter(range(100))

    def fsync(_):
        if next(writes) >= 3:
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fsync)
    assert os.strerror(number) in refused("run added-value --reps 5 --jobs 1 --out out")
    assert 0 < edusim.load("out").missing < 15
    assert not list(Path("out").rglob("*.partial"))


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("cli.main", "numpy pydantic"),
        ("study.running.worker", "pandas pyarrow sklearn scipy.stats"),
    ],
)
def test_help_and_workers_import_nothing_heavy(module, heavy):
    code = f"import sys, edusim.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(heavy.split()) & set(loaded)
