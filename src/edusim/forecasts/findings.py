"""What a study of predictors shows, in sentences."""

from edusim.reports.evidence import Evidence
from edusim.study.verdicts import ranked_on


def findings(evidence: Evidence) -> list[str]:
    """How well new students are forecast, by whom best, and how other ways of scoring differ."""
    run = evidence.run
    fits = evidence.of("r_squared")
    found = evidence.on_range(fits[fits["estimand"] == "new"], "On new students, R²")
    if ranked := ranked_on(run):
        found += evidence.on_best(ranked, topic="new")
    training = fits[fits["estimand"] == "training"]
    found += evidence.on_range(training, "On the students that a model was fitted to, R²")
    if "reaches_claim" in run.headline:
        claims = evidence.of("reaches_claim")
        subject = "The share of single splits that reach the claimed R²"
        found += evidence.on_range(claims[claims["estimand"] == "split"], subject)
    found += evidence.on_range(evidence.of("r_squared_lost"), "The R² lost without a feature")
    for name in run.headline:
        found += evidence.on_ideal(name)
    return found
