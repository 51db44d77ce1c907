"""What the names in a report stand for."""

from inspect import getdoc
from pkgutil import resolve_name

from edusim.core.names import BUILT_IN


def described(role: str, kind: str) -> str:
    """The first line of a built-in's description. A folder holds no code, so a plug-in has none."""
    path = BUILT_IN.get(role, {}).get(kind)
    return (getdoc(resolve_name(path)) or "").partition("\n")[0] if path else ""
