"""What the names in the table of an analysis mean, for a reader with no training in methods."""

from collections.abc import Iterable

from edusim.core.phrases import percent

_METHODS = {
    "recommended": "picks the comparison that suits this class's size, sections and kind of score",
    "added-value-corrected": "compares how far each group scored above what was expected of it",
    "added-value": "does that as first published, which understates effects",
    "ancova": "allows for the priors along a straight line",
    "ancova-reliability": "also allows for the luck in earlier grades",
    "aipw": "weights the groups to look alike, and predicts their scores too",
    "lin": "allows for the priors along a separate line in each group",
    "raw": "is the plain difference between the groups' averages",
    "rank": "goes by the order of the scores, so that extreme ones count for little",
    "reloop": "sharpens a trial with a prediction from outside students",
    "rebar": "compares the groups on the score less that prediction",
    "complier": "gives the effect on those who took the treatment up",
    "as-treated": "compares those who took it up with all others, although they chose to",
}


def columns(alpha: float) -> str:
    """Explain the table's columns."""
    return (
        "The first method gives the answer, and the page explains each one. From low to high is "
        f"the {percent(1 - alpha)} interval, not widened for several groups; se is the standard "
        "error, the usual size of a miss by luck."
    )


def methods(labels: Iterable[str], chosen: str | None) -> list[str]:
    """Explain the methods that `analyze` applies by itself, and name the one that was `chosen`."""
    meanings = dict(_METHODS)
    if chosen:
        meanings["recommended"] += f", and here builds on {chosen}"
        labels = dict.fromkeys([*labels, chosen])
    return [f"“{label}” {meanings[label]}." for label in labels if label in meanings]
