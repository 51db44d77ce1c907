"""Errors whose message is meant for the user."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """The request or the data cannot be used. The message names the cause and the place.

    Code that handles one goes by its `kind` and `fields`, and never by its words. Of the kind
    "question", each field is an option that would settle it, with the values to suggest.
    """

    def __init__(self, message: str, kind: str = "", **fields: object) -> None:
        super().__init__(message)
        self.kind = kind
        self.fields: dict[str, Any] = fields


class ContractError(InputError):
    """A method or world broke its contract. The message names the likely mistake."""


class CannotAnswer(InputError):
    """The data are sound, but no method could tell the effect from them."""

    @property
    def why(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return f"the data cannot answer this: {self.why}"


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names joined by commas, cut short when there are many."""
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    if len(texts) > most:
        return f"{shown} and {len(texts) - most} more"
    return shown


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Say that a name is unknown, and suggest the nearest known one."""
    spellings = {each.casefold(): each for each in known}
    if "replications" in spellings:
        spellings["reps"] = "replications"
    message = f"unknown {what} '{name}'."
    if nearest := get_close_matches(str(name).casefold(), spellings, n=1):
        return f"{message} Did you mean '{spellings[nearest[0]]}'?"
    if spellings:
        return f"{message} Known: {listing(dict.fromkeys(spellings.values()), 20)}."
    return message


def require_known(what: str, names: Iterable[str], known: Iterable[str]) -> None:
    """Refuse the first of some names that is not among the known ones."""
    choices = list(known)
    if strangers := [name for name in names if name not in choices]:
        raise InputError(unknown(what, strangers[0], choices), "unknown", name=strangers[0])


def describe(error: BaseException) -> str:
    """One line for any exception: our own messages stand alone, others keep their type."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
