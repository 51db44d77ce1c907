"""The bands of final scores, with the letter and the message that go with each."""

import numpy as np

from edusim.core.arrays import Codes, Floats

Cuts = tuple[float, ...]
"""Three rising scores. Those above them are a C, a B and an A."""

PASS_MARK = 64.0
"""The highest failing score out of 100, as in the forecast-message paper."""
CUTS = (PASS_MARK, 74.0, 84.0)
LETTERS = ("below C", "C", "B", "A")
MESSAGES = ("At-Risk", "Prone-to-Risk", "Fair", "Good")
"""What a student is told whose forecast has each of the letters."""


def band_of(scores: Floats, cuts: Cuts = CUTS) -> Codes:
    """How many of the `cuts` each of the `scores` is above: from 0 for below C to 3 for A."""
    return np.searchsorted(cuts, scores)
