"""Notes as data, and options named in the words of the interface in use."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

Speller = Callable[[str, object], str]
"""From an option's name, and perhaps a value, to the way in which a user would give it."""


class Note(str):
    """A sentence for the reader. Code goes by its `kind` and `fields`, and never by its words."""

    kind: str
    fields: dict[str, Any]

    def __new__(cls, text: str, kind: str = "", **fields: object) -> Self:
        note = super().__new__(cls, text)
        note.kind = kind
        note.fields = fields
        return note


def as_keyword(name: str, value: object = None) -> str:
    """An option as it is given in Python, or in a scenario."""
    return f"`{name}`" if value is None else f"{name}={value!r}"


_speller: ContextVar[Speller] = ContextVar("speller", default=as_keyword)


def option(name: str, value: object = None) -> str:
    """How a message names an option: as a flag, a keyword, or a control of the app."""
    return _speller.get()(name, value)


@contextmanager
def speaking(speller: Speller) -> Iterator[None]:
    """Within this, messages name options in an interface's own words."""
    token = _speller.set(speller)
    try:
        yield
    finally:
        _speller.reset(token)
