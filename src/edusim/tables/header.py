"""Finding the column that a user means by a name."""

from edusim.core.errors import InputError, listing, unknown
from edusim.tables.titles import core, fits, plain

_MOST_SUGGESTIONS = 6


def positions(header: list[str], name: str) -> list[int]:
    """Where a name is the exact title or, failing that, the title without its decoration."""
    exact = [position for position, title in enumerate(header) if title == name]
    return exact or [position for position, title in enumerate(header) if fits(name, title)]


def only_position(source: str, header: list[str], name: str) -> int | None:
    """Where the one column of a name is, or None. A name that fits several is refused."""
    found = positions(header, name)
    is_decorated = core(name) != plain(name)
    if len(found) > 1 and is_decorated:
        found = [each for each in found if plain(header[each]) == plain(name)] or found
    if len(found) > 1:
        both = " and ".join(f"{each + 1} ('{header[each]}')" for each in found)
        raise InputError(f"{source}: columns {both} are both named '{name}'. Give the full title.")
    return found[0] if found else None


def position_of_score(header: list[str], name: str) -> int | None:
    """Where "Quiz score" is, for the name "Quiz", if no other title has that name in it."""
    related = [position for position, title in enumerate(header) if core(name) in core(title)]
    scores = [f"{core(name)} {word}" for word in ("score", "mark", "points")]
    if len(related) == 1 and core(header[related[0]]) in scores:
        return related[0]
    return None


def unknown_column(source: str, header: list[str], name: str) -> InputError:
    """An error that suggests the titles which contain a name, or else the nearest one."""
    near = [f"'{title}'" for title in header if f" {core(name)} " in f" {core(title)} "]
    if near:
        suggestions = listing(near, _MOST_SUGGESTIONS)
        return InputError(f"{source}: unknown column '{name}'. Did you mean {suggestions}?")
    return InputError(f"{source}: {unknown('column', name, filter(None, header))}")
