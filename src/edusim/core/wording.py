"""Notes as data, and options named in the words of the interface in use."""

import shlex
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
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
def holding(variable: ContextVar[Any], value: object) -> Iterator[None]:
    """Within this, a context variable has a value."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


speaking = partial(holding, _speller)
"""Within `speaking(speller)`, messages name options in an interface's own words."""


def command_on(name: str, path: Path) -> str:
    """The command of a name on a file or folder, quoted so that it can be pasted into a shell."""
    word = path.as_posix()
    return shlex.join(["edusim", name, f"./{word}" if word.startswith("-") else word])


def encodable(text: str) -> str:
    """Text that `print` can write, even where standard output has a code page without τ or −."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = {sign for sign in set(text) if not sign.encode(encoding, "ignore")}
    return text.translate({ord(sign): _spelled_out(sign) for sign in lacking})


def _spelled_out(sign: str) -> str:
    name = unicodedata.name(sign, "")
    if name.startswith("GREEK SMALL LETTER "):
        return name.removeprefix("GREEK SMALL LETTER ").lower()
    return "-" if sign in "−–" else sign.encode("ascii", "backslashreplace").decode()
