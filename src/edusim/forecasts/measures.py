"""How well a predictor forecasts."""

from edusim.core.measure import Measure, mean_of

MEASURES = (
    Measure(
        "r_squared",
        "Share of the scores' variance that is predicted.",
        mean_of("r_squared"),
        label="R²",
        better="higher",
    ),
    Measure(
        "r_squared_sd",
        "How far that strays between replicates.",
        lambda rows: rows.spread(rows.r_squared, normal=False),
        label="spread of R²",
        paired=False,
    ),
    Measure(
        "rmse",
        "Root mean squared error, in points.",
        lambda rows: rows.root_mean(rows.mse),
        label="typical error",
        better="lower",
    ),
    Measure(
        "best_r_squared",
        "The R² of the true expected scores, on the same students.",
        mean_of("best"),
        label="best possible R²",
        paired=False,
    ),
    Measure(
        "reaches_claim",
        "Share of replicates whose R² reaches the claimed one.",
        mean_of("reached"),
        label="share reaching the claim",
        is_share=True,
        paired=False,
    ),
    Measure(
        "recall",
        "Share of failing students who were forecast to fail.",
        lambda rows: rows.ratio(rows.caught, rows.failing),
        label="share of failures foreseen",
        better="higher",
        bounds=(0, 1),
    ),
    Measure(
        "precision",
        "Share of those forecast to fail who did.",
        lambda rows: rows.ratio(rows.caught, rows.flagged),
        label="share of warnings right",
        better="higher",
        bounds=(0, 1),
    ),
    Measure(
        "calibration_slope",
        "Slope of the score on the forecast. Below 1, forecasts are too extreme.",
        lambda rows: rows.ratio(rows.covariance, rows.variance),
        ideal=1,
        paired=False,
    ),
    Measure(
        "calibration_bias",
        "Mean forecast less mean score.",
        mean_of("excess"),
        ideal=0,
        paired=False,
    ),
    Measure(
        "r_squared_lost",
        "The R² on new students that is lost without a feature.",
        mean_of("lost"),
        label="R² lost",
        paired=False,
    ),
)
