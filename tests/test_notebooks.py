"""Results, and the notebooks of examples/, in a real, fresh Jupyter kernel."""

import runpy

import pytest
from helpers import ROOT

nbformat = pytest.importorskip("nbformat")
nbclient = pytest.importorskip("nbclient")
pytestmark = pytest.mark.slow

SETUP = """
import edusim, pandas as pd
small = {"world": {"kind": "course"}, "methods": {"raw": {}}, "vary": {"effect": [0, 0.3]}}
one = small | {"vary": {}}
"""
RESULTS = [
    "edusim.run(small, replications=50, jobs=1)",
    "edusim.power(one, solve='students', replications=100, jobs=1)",
    "edusim.search(one, over={'students': (20, 60)}, minimize='rmse', replications=20, jobs=1)",
    "edusim.pool(pd.DataFrame({'estimate': [0.1, 0.3, 0.2], 'se': [0.1, 0.2, 0.1]}))",
    "edusim.fit(edusim.sample('drill-policies', set={'learners': 20}))",
]


def test_every_result_shows_its_table_its_plot_and_its_progress():
    sources = [SETUP]
    for call in RESULTS:
        sources += [f"result = {call}\nresult", "result.plot()"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    messages = []

    class Watching(nbclient.NotebookClient):
        def process_message(self, message, *arguments):
            messages.append(str(message["content"].get("data", "")))
            return super().process_message(message, *arguments)

    Watching(notebook, timeout=120).execute()
    for table, plot in zip(notebook.cells[1::2], notebook.cells[2::2], strict=True):
        assert "<table" in table.outputs[-1].data["text/html"]
        assert "<svg" in plot.outputs[-1].data["image/svg+xml"]
        assert not [each for each in table.outputs + plot.outputs if each.output_type == "stream"]
    assert sum("<progress" in each for each in messages) >= 3


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.stem)
def test_an_example_is_its_tutorial_and_runs_as_written(path):
    made = runpy.run_path(str(ROOT / "docs/make_notebooks.py"))["notebook"](path.stem)
    assert path.read_text("utf-8") == made, "run docs/make_notebooks.py"
    notebook = nbformat.reads(made, as_version=4)
    nbformat.validate(notebook)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    assert [cell for cell in notebook.cells if cell.cell_type == "code"][-1].outputs
