"""Reading a factorial study: averages, shares, labels, plots and tables."""

import itertools

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import edusim
from edusim.core.errors import InputError

KEYS = ["students", "parameters.pull", "parameters.effect", "parameters.noise"]
STUDY = {
    "title": "When does adjusting help?",
    "replications": 30,
    "world": {
        "kind": "equations",
        "treatment": "joined",
        "outcome": "exam",
        "prior": ["grade"],
        "parameters": {"pull": 0, "effect": 0, "noise": 1},
        "variables": {
            "grade": "normal()",
            "joined": "pull * grade + normal() > 0",
            "exam": "grade + effect * joined + noise * normal()",
        },
    },
    "vary": dict(zip(KEYS, [[60, 240], [0, 0.3, 0.6], [0, 0.3], [0.5, 1]], strict=True)),
    "methods": {"raw": {}, "ancova": {}},
    "labels": {
        "students": "Students in the year",
        "parameters.pull": "Pull of grades on joining",
        "parameters.effect": "True effect τ",
        "parameters.effect.0": "none",
        "parameters.noise": "Noise in the exam",
        "raw": "Raw difference",
        "ancova": "ANCOVA & co",
    },
}


@pytest.fixture(scope="module")
def results():
    return edusim.run(STUDY, jobs=1)


def errors_of(results, method):
    rows = results.replicates.query("method == @method")
    return rows.assign(error=rows["estimate"] - rows["truth"])


def test_an_average_has_the_error_of_its_replicates_own_averages(results):
    means = errors_of(results, "raw").groupby(["students", "replicate"])["error"].mean()
    found = results.by("students").query("method == 'raw' and measure == 'bias'")
    assert list(found["value"]) == pytest.approx(list(means.groupby("students").mean()))
    assert list(found["mcse"]) == pytest.approx(list(means.groupby("students").sem()))
    assert list(found["cells"]) == [12, 12]


def test_by_every_key_is_the_summary(results):
    figures = ["value", "mcse", "used", "failed"]
    np.testing.assert_allclose(results.by(*KEYS)[figures], results.summary[figures], atol=1e-12)


def test_shares_are_sums_of_squares_with_the_jackknifes_error(results):
    errors = errors_of(results, "raw").pivot(index=KEYS, columns="replicate", values="error")

    def share(table):
        bias = table.mean(axis=1)
        return bias.groupby("parameters.pull").transform("mean").var() / bias.var()

    left_out = [share(errors.drop(columns=each)) for each in errors]
    shares = results.explained("bias").query("method == 'raw'").set_index("key")
    assert shares["value"].sum() == pytest.approx(1)
    assert shares.loc["parameters.pull", "value"] == pytest.approx(share(errors))
    jackknife = np.std(left_out) * np.sqrt(len(left_out) - 1)
    assert shares.loc["parameters.pull", "mcse"] == pytest.approx(jackknife, rel=0.25)


def test_noise_alone_is_not_shared_out(results):
    assert results.explained("bias").query("method == 'ancova'")["value"].isna().all()


def test_a_wide_table_has_labels_and_digits(results):
    lines = results.to_latex("bias", digits=2, wide=True).splitlines()
    assert lines[0] == r"\begin{tabular}{rrlrrr}"
    assert r"\shortstack[l]{True effect\\$\tau$}" in lines[2]
    assert lines[2].endswith(r"ANCOVA \& co \\")
    raw = results.summary.query("measure == 'bias'").iloc[0]
    assert lines[4].startswith("60 & 0 & none & 0.5 & ")
    assert rf"{abs(raw.value):.2f} $\pm$ {raw.mcse:.2f} &" in lines[4]
    assert len(results.to_markdown("bias", wide=True, by="students").splitlines()) == 4


@pytest.mark.parametrize("layout", [{}, {"x": KEYS}, {"x": KEYS[1], "panels": KEYS[0]}])
def test_no_title_collides_or_is_clipped(results, layout):
    figure = results.plot("bias", **layout)
    FigureCanvasAgg(figure).draw()
    texts = [text for panel in figure.axes for text in [panel.title, *panel.texts]]
    boxes = [each.get_window_extent() for each in [*texts, *figure.legends]]
    boxes = [box for box in boxes if box.width]
    assert len(boxes) > 2
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_nested_loops_run_through_the_last_key_fastest(results):
    line = results.plot("bias", x=KEYS[::-1]).axes[0].containers[0][0]
    rows = results.summary.query("method == 'raw' and measure == 'bias'").sort_values(KEYS[::-1])
    assert list(line.get_ydata()) == list(rows["value"])


def test_readers_get_labels_and_equations_and_data_keep_their_names(results, tmp_path):
    loaded = edusim.load(results.save(tmp_path / "study"))
    assert "`Raw difference` does not" in " ".join(loaded.findings)
    assert "parameters.pull" not in repr(loaded)
    assert set(loaded.summary["method"]) == {"raw", "ancova"}
    methods = (loaded.folder / "methods.md").read_text(encoding="utf-8")
    assert "    exam = grade + effect * joined + noise * normal()\n" in methods
    assert "True effect τ (none, 0.3)" in methods
    assert "Any class" not in methods
    page = (loaded.folder / "report.html").read_text(encoding="utf-8")
    assert page.index("<figure>") < page.index("interactions")


def test_bad_layouts_are_refused(results):
    with pytest.raises(InputError, match="students"):
        results.by("student")
    with pytest.raises(InputError, match="only once"):
        results.plot(x="students", panels="students")
    with pytest.raises(InputError, match="digits"):
        results.to_latex(digits=-1)


def test_methods_with_different_targets_are_compared_on_their_errors():
    world = STUDY["world"] | {"estimands": {"top": "mean(true_effect + 1, weight=grade > 0)"}}
    methods = {"raw": {}, "ancova": {"target": "top"}}
    results = edusim.run({"world": world, "methods": methods, "replications": 20}, jobs=1)
    gaps = errors_of(results, "ancova")["error"].values - errors_of(results, "raw")["error"].values
    (found,) = results.differences.query("measure == 'bias'").itertuples()
    assert (found.value, found.mcse) == pytest.approx((gaps.mean(), gaps.std(ddof=1) / 20**0.5))
