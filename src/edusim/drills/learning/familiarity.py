"""What having met an item leaves behind, and how that fades."""

import numpy as np

from edusim.core.arrays import Codes, lend
from edusim.drills.learning.models import Learning

_EXPOSURES = np.arange(256.0)
"""Beyond the last of these, memory grows no more."""


class Familiarity:
    """Each learner's memory of each item, and how much the item has left to teach them.

    What has faded can be learned again, at the pace of the first time. So one exposure restores
    only its own share, and early practice never spoils later practice.
    """

    def __init__(self, model: Learning, repeat_decay: float, shape: tuple[int, int]) -> None:
        self.remembered = np.zeros(shape, np.float32)
        """Learners × items: the log-odds that memory of the item adds."""
        self.novelty = np.ones(shape, np.float32)
        """Learners × items: the share of a new item's gain in skill that this one would give."""
        self._exposures = np.zeros(shape, np.float32)
        self._left_by_a_repeat = 1 - repeat_decay
        self._memory = model.remembered(lend(_EXPOSURES.astype(int)))
        self._adds_memory = bool(self._memory.any())

    def practise(self, cells: Codes) -> None:
        """Show some learners an item each. A cell is a place in learners × items, row by row."""
        self.novelty.ravel()[cells] *= self._left_by_a_repeat
        if self._adds_memory:
            exposures = self._exposures.ravel()[cells] + 1
            self._exposures.ravel()[cells] = exposures
            self.remembered.ravel()[cells] = np.interp(exposures, _EXPOSURES, self._memory)

    def fade(self, of_skill: float, of_memory: float) -> None:
        """Keep these shares of the skill that each item has taught, and of its memory."""
        self.novelty += (1 - self.novelty) * (1 - of_skill)
        if self._adds_memory and of_memory < 1:
            self.remembered *= of_memory
            # A faded memory counts as the fewer exposures that would have made it.
            met = self._exposures > 0
            fewer = np.interp(self.remembered[met], np.maximum.accumulate(self._memory), _EXPOSURES)
            self._exposures[met] = np.minimum(self._exposures[met], fewer)
