"""The exam of a simulated course: what it rests on, how it is scored, and who misses it."""

import numpy as np
from pydantic import Field
from scipy.special import ndtri

from edusim.core.arrays import Flags, Floats
from edusim.core.components import Parameters
from edusim.effects.worlds.selection import correlated

ON_ABILITY = 0.78
"""The untreated exam's loading on ability."""
ON_MOTIVATION = 0.3
"""Its loading on motivation. Noise brings its variance to 1."""


class Points(Parameters):
    """A scale from 0 to a ceiling, for the exam and the prior grades."""

    mean: float = Field(70.0, description="Mean untreated score, before the ceiling.")
    sd: float = Field(15.0, gt=0, description="Its SD, before the ceiling.")
    ceiling: float = Field(100.0, gt=0, description="Highest possible score.")
    step: float = Field(1.0, ge=0, description="Scores are rounded to this; 0 for no rounding.")

    def score(self, standard: Floats) -> Floats:
        """The points for some `standard` scores."""
        points = self.mean + self.sd * standard
        rounded = np.round(points / self.step) * self.step if self.step else points
        return np.clip(rounded, 0, self.ceiling)


class Dropout(Parameters):
    """Who misses the exam."""

    share: float = Field(0.0, ge=0, lt=1, description="Share of the control group that leaves.")
    treated_share: float | None = Field(
        None, ge=0, lt=1, description="Share of the treated that leaves. Default: the same."
    )
    ability: float = Field(
        -0.5, ge=-1, le=1, description="Correlation of ability and the urge to leave."
    )

    def leavers(self, ability: Floats, treated: Flags, noise: Floats) -> Flags:
        """Who leaves, from each student's `ability` and `noise`, and whether they are `treated`."""
        urge = correlated(ability, noise, self.ability)
        treated_share = self.share if self.treated_share is None else self.treated_share
        return urge > np.where(treated, -ndtri(treated_share), -ndtri(self.share))
