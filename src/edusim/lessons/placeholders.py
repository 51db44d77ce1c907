"""The placeholders in a lesson's texts, such as {raw.bias} or {world.students@2}."""

import re
from collections.abc import Callable
from typing import NamedTuple

from edusim.core.errors import InputError

WORLD = "world"
"""The owner of the world's parameters."""
CLASS = "class"
"""The owner of the figures of the class that is shown."""
_PATTERN = re.compile(r"\{(?P<path>[^{}]*?)(?:@(?P<cell>[0-9]+))?(?P<percent>%?)\}")


class Placeholder(NamedTuple):
    """It is written {OWNER.NAME}, perhaps with @CELL, counted from 1, and % for a percentage."""

    owner: str
    """A method's label, or else `WORLD` or `CLASS`."""
    name: str
    cell: int
    """Here it is counted from 0."""
    percent: bool

    @property
    def key(self) -> str:
        """What a parameter's value is stored under in a result folder."""
        return f"{self.name}@{self.cell}"


def substitute(text: str, value_of: Callable[[Placeholder], str]) -> str:
    """Put the value of each placeholder into a text."""

    def replacement(match: re.Match[str]) -> str:
        try:
            return value_of(_parsed(match))
        except InputError as error:
            raise InputError(f"lesson: in {match[0]}: {error}") from None

    return _PATTERN.sub(replacement, text)


def _parsed(match: re.Match[str]) -> Placeholder:
    # A parameter's key may have dots in it, and so may a method's label.
    owner, _, name = match["path"].partition(".")
    if owner != WORLD:
        owner, _, name = match["path"].rpartition(".")
    cell = int(match["cell"] or 1) - 1
    return Placeholder(owner=owner, name=name, cell=cell, percent=bool(match["percent"]))
