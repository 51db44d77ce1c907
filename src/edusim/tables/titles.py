"""Column titles, as learning platforms decorate them and as people type them."""

import re
import unicodedata
from functools import lru_cache

_DECORATION = re.compile(
    r" \((\d\d+|real|percentage|letter)\)$"  # Canvas and Moodle
    r"| ?\[total pts:.*| ?\|\d+$"  # Blackboard
    r"| (points|scheme|weighted) (grade|symbol)( <.*>)?$| <.*points:.*>$"  # Brightspace
    r"|^(assignment|quiz|lesson|forum|workshop|attendance|external tool|scorm package|h5p): "
)


def plain(text: str) -> str:
    """A name or label without differences of case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


@lru_cache(maxsize=10_000)
def core(title: str) -> str:
    """A title without its platform's additions, accents, or _ for a space."""
    bare = unicodedata.normalize("NFKD", _DECORATION.sub("", plain(title[:500])))
    return "".join(c for c in bare if not unicodedata.combining(c)).replace("_", " ")


def fits(name: str, title: str) -> bool:
    """Whether a name means a title. It may leave out a platform's additions, but alter none."""
    if core(name) != core(title):
        return False
    return all(added[0] in plain(title) for added in _DECORATION.finditer(plain(name[:500])))


def squeezed(title: str) -> str:
    """Its letters and digits alone."""
    return re.sub(r"\W", "", core(title))
