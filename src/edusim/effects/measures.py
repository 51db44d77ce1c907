"""How well an estimator does, after Morris, White and Crowther (2019)."""

from edusim.core.arrays import Flags, Floats
from edusim.core.mcse import Measured
from edusim.core.measure import Measure, Rows


def _error(rows: Rows) -> Floats:
    return rows.estimate - rows.truth


def _found(rows: Rows) -> Flags:
    """Which results are significant, where there is an effect to find."""
    return (rows.p < rows.alpha) & (rows.truth != 0)


def _wrong_sign(rows: Rows) -> Measured:
    return rows.ratio(_found(rows) & (rows.estimate * rows.truth < 0), _found(rows))


def _exaggeration(rows: Rows) -> Measured:
    return rows.ratio(_found(rows) * abs(rows.estimate), _found(rows) * abs(rows.truth))


MEASURES = (
    Measure(
        "truth",
        "Mean true value of what the method estimates.",
        lambda rows: rows.truth,
        label="true effect",
        in_scores=True,
        paired=False,
    ),
    Measure("bias", "Mean of the estimate less the truth.", _error, ideal=0, in_scores=True),
    Measure(
        "empirical_se",
        "SD of the errors: what a standard error ought to be.",
        lambda rows: rows.spread(_error(rows)),
        label="spread of estimates",
        in_scores=True,
        better="lower",
    ),
    Measure(
        "rmse",
        "Root mean squared error (RMSE).",
        lambda rows: rows.root_mean(_error(rows) ** 2),
        label="typical error",
        in_scores=True,
        better="lower",
    ),
    Measure(
        "model_se",
        "Root mean square of the method's own standard errors.",
        lambda rows: rows.root_mean(rows.se**2),
        label="reported error",
        in_scores=True,
        paired=False,
    ),
    Measure(
        "coverage",
        "Share of intervals that hold the truth. It should be 1 − alpha.",
        lambda rows: (rows.low <= rows.truth) & (rows.truth <= rows.high),
        ideal=lambda alpha: 1 - alpha,
        is_share=True,
    ),
    Measure(
        "power",
        "Share of p-values below alpha. With no effect: the false alarms.",
        lambda rows: rows.p < rows.alpha,
        better="higher",
        ideal=lambda alpha: alpha,
        is_share=True,
    ),
    Measure(
        "wrong_sign",
        "Share of significant results whose sign is wrong.",
        _wrong_sign,
        is_share=True,
        paired=False,
    ),
    Measure(
        "exaggeration",
        "Mean size of the significant estimates, over the mean size of their truths.",
        _exaggeration,
        ideal=1,
        paired=False,
    ),
)
