"""Letter grades, and how to tell them from groups that are called A, B and C."""

import re
from collections import Counter
from collections.abc import Mapping

from edusim.core.wording import option
from edusim.tables.column import Column
from edusim.tables.titles import core

_USUAL_SCALE = {"F": 0.0} | {
    letter + sign: round(points + step, 1)
    for letter, points in {"A": 4, "B": 3, "C": 2, "D": 1}.items()
    for sign, step in {"+": 0.3, "": 0.0, "-": -0.3}.items()
}
_NO_GRADE = frozenset(["w", "i", "inc", "ip", "au"])
"""These stand for withdrawn, incomplete, in progress and audited."""
_LIKE_A_GRADE = re.compile(r"[A-F]{1,2}[-+*]?")
_TITLE_OF_GRADES = re.compile(r"grade|letter|mark|score|note|exam|test|quiz")
_TITLE_OF_GROUPS = re.compile(
    r"\b(sections?|groupe?|class|team|version|form|cohort|school|teacher|room|track|stream|set|house)$"
)
_LEAST_SHARE = 0.8
"""How much of a column of grades must be letters."""


class LetterScale:
    """The score of each letter grade, on the user's own scale or else on the usual one."""

    def __init__(self, own: Mapping[str, float] | None) -> None:
        self.is_own = bool(own)
        self._scores = {letter.upper(): score for letter, score in (own or _USUAL_SCALE).items()}

    def fits(self, distinct: list[str]) -> bool:
        """Whether over a third of a column's distinct cells are on the scale."""
        return 3 * sum(_tidy(cell) in self._scores for cell in distinct) > len(distinct)

    def grades_in(self, name: str, counts: Counter[str]) -> list[str]:
        """A column's letters, if it holds little else and its name does not call them groups."""
        grades = [cell for cell in counts if self._knows(cell) or _LIKE_A_GRADE.fullmatch(cell)]
        fewest = 2 if self.is_own else 3
        if len(grades) < fewest or _TITLE_OF_GROUPS.search(core(name)):
            return []
        if sum(counts[cell] for cell in grades) < _LEAST_SHARE * counts.total():
            return []
        return grades

    def is_doubtful(self, name: str, counts: Counter[str]) -> bool:
        """Whether letters could be tracks too. A sign, an F, a title or a scale settles that."""
        if self.is_own or _TITLE_OF_GRADES.search(core(name)):
            return False
        letters = set(map(_tidy, self.grades_in(name, counts)))
        return bool(letters) and letters <= set("ABCDE")

    def scores(self, column: Column, distinct: list[str]) -> dict[str, float]:
        """The score of each of a column's distinct cells. One that means no grade is left out."""
        if strangers := [cell for cell in distinct if not self._knows(cell)]:
            advice = f"Give your own with {option('letters')}"
            raise column.fault(
                strangers[0], f"is not on the scale of letters. {advice}", letters=[]
            )
        return {cell: self._scores[_tidy(cell)] for cell in distinct if _tidy(cell) in self._scores}

    def _knows(self, cell: str) -> bool:
        return _tidy(cell) in self._scores or cell.casefold() in _NO_GRADE


def scale_text(scores: Mapping[str, float]) -> str:
    """Some letters with their scores, from the highest down, as in A = 4, B = 3."""
    by_letter = {_tidy(cell): score for cell, score in scores.items()}
    ranked = sorted(by_letter, key=lambda letter: (-by_letter[letter], letter))
    return ", ".join(f"{letter} = {by_letter[letter]:zg}" for letter in ranked)


def _tidy(cell: str) -> str:
    return cell.upper().replace("−", "-").replace("–", "-")
