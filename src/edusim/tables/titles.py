"""Column titles as learning platforms decorate them, and the column that a user means by a name."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from edusim.core.errors import InputError, listing, unknown

_MOST_SUGGESTIONS = 6
_LONGEST = 500
"""How many characters of a title count."""
_DECORATION = re.compile(
    r" \((\d\d+|real|percentage|letter)\)$"  # Canvas and Moodle
    r"| ?\[total pts:.*| ?\|\d+$"  # Blackboard
    r"| (points|scheme|weighted) (grade|symbol)( <.*>)?$| <.*points:.*>$"  # Brightspace
    r"|^(assignment|quiz|lesson|forum|workshop|attendance|external tool|scorm package|h5p): ",
    re.IGNORECASE,
)


def plain(text: str) -> str:
    """A name or label without differences of case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def label_key(label: str) -> str:
    """What the spellings of one label share. Case does not count, and 1, 1.0 and 1,00 are one."""
    whole, point, decimals = label.removesuffix("%").rstrip().replace(",", ".").partition(".")
    if point and whole.isdigit() and decimals in ("0", "00"):
        return whole
    return plain(label)


def undecorated(title: str) -> str:
    """A title as it was written, less its platform's additions."""
    return _DECORATION.sub("", title[:_LONGEST]).strip()


@lru_cache(maxsize=10_000)
def core(title: str) -> str:
    """A title without its platform's additions, accents, or _ for a space."""
    decomposed = unicodedata.normalize("NFKD", _DECORATION.sub("", plain(title[:_LONGEST])))
    unaccented = "".join(sign for sign in decomposed if not unicodedata.combining(sign))
    return unaccented.replace("_", " ")


def fits(name: str, title: str) -> bool:
    """Whether a name means a title. It may leave out a platform's additions, but alter none."""
    if core(name) != core(title):
        return False
    additions = _DECORATION.finditer(plain(name[:_LONGEST]))
    return all(addition[0] in plain(title) for addition in additions)


def squeezed(title: str) -> str:
    """The letters and digits of a title's core."""
    return re.sub(r"\W", "", core(title))


def numbered(header: list[str]) -> list[str]:
    """A header in which a title that comes twice has its place, as in Quiz (column 3)."""
    counts = Counter(header)
    return [
        f"{title} (column {place})" if title and counts[title] > 1 else title
        for place, title in enumerate(header, 1)
    ]


def positions(header: list[str], name: str) -> list[int]:
    """Where a name is the exact title or, failing that, the title without its decoration."""
    exact = [position for position, title in enumerate(header) if title == name]
    return exact or [position for position, title in enumerate(header) if fits(name, title)]


def unknown_column(source: str, header: list[str], name: str) -> InputError:
    """An error that suggests the titles which contain a name, or else the nearest one."""
    near = [f"'{title}'" for title in header if f" {core(name)} " in f" {core(title)} "]
    if near:
        suggestions = listing(near, _MOST_SUGGESTIONS)
        return InputError(f"{source}: unknown column '{name}'. Did you mean {suggestions}?")
    return InputError(f"{source}: {unknown('column', name, filter(None, header))}")
