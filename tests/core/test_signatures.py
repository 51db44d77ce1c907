import re
import runpy
from pathlib import Path

import pytest
from helpers import ROOT

import edusim

USUAL = """
from pathlib import Path
import pandas as pd
import edusim

edusim.analyze("class.csv", outcome="exam", group="workshop", prior=["a", "b"], out="folder").table
edusim.analyze(pd.DataFrame(), outcome="exam", group="g", prior="a", treated=1, methods=["ipw"])
edusim.analyze(file=Path("a.csv"), outcome="exam", missing_code={"exam": [-99]}, letters="A=4,B=3")
edusim.analyze("a.csv", outcome="exam", missing_code=-99, drop_row=3, missing="keep", sheet=2)
edusim.run("added-value", replications=100, set={"students": 30}, plugins="mine.py").summary
edusim.run({"world": "course"}, methods={"mine": print}, precision={"bias": 0.01}).findings
edusim.resume("folder", replications=200).save("other")
edusim.power("cluster-trial", solve="students").table
edusim.search("drill-policies", over={"level": (0.5, 0.9)}, maximize="gain")
edusim.forecast("past.csv", "now.csv", outcome="exam").notes
edusim.make("added-value", predictor="ridge")
edusim.list()
"""
MISTAKES = [
    'edusim.analyze("a.csv", outcome="exam", priors=["a"])',
    'edusim.analyze("a.csv", group="workshop")',
    'edusim.analyze("a.csv", outcome="exam", missing="impute")',
    'edusim.run("added-value", replications=[100])',
    'edusim.run("added-value").sumary',
]


def test_the_stub_is_that_of_the_options():
    text = runpy.run_path(str(ROOT / "docs/make_reference.py"))["stub"]()
    stub = Path(edusim.__file__).with_suffix(".pyi")
    assert stub.read_text("utf-8") == text, "run docs/make_reference.py"


@pytest.mark.slow
def test_a_type_checker_takes_the_usual_calls_and_finds_mistakes(monkeypatch, tmp_path):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("MYPYPATH", "src")
    (script := tmp_path / "script.py").write_text(USUAL + "\n".join(MISTAKES))
    report, _, _ = api.run(["--follow-imports=silent", str(script)])
    faulty = {int(line) for line in re.findall(r"script.py:(\d+): error", report)}
    first = USUAL.count("\n") + 1
    assert faulty == set(range(first, first + len(MISTAKES))), report
