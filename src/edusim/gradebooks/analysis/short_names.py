"""Column titles as a person would say them."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from edusim.tables.titles import undecorated


class ShortNames:
    """Rewrites a text without what a platform added to titles, unless two would become alike."""

    def __init__(self, titles: Iterable[str]) -> None:
        shortened = {title: undecorated(title) for title in titles}
        uses = Counter(short.casefold() for short in shortened.values())
        self._short = {
            title: short
            for title, short in shortened.items()
            if short and short != title and uses[short.casefold()] == 1
        }
        longest_first = sorted(self._short, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)))

    def __call__(self, text: str) -> str:
        if not self._short:
            return text
        return self._pattern.sub(lambda match: self._short[match[0]], text)

    def within(self, table: pd.DataFrame) -> pd.DataFrame:
        """A `table` with its texts rewritten."""
        return table.map(lambda cell: self(cell) if isinstance(cell, str) else cell)
