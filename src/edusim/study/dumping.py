"""From components back to plain tables, as a result folder stores them, and their fingerprints.

Fingerprints cannot see what a plug-in imports or closes over. For that, `resume` and `reuse` rerun
saved replicates.
"""

import hashlib
import inspect
import json
import textwrap
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from edusim.core.catalog import Catalog, bare_code
from edusim.core.components import Adapter, Component, Parameters, is_plug_in, name_of
from edusim.core.errors import InputError
from edusim.core.names import VERSION
from edusim.core.sources import DataFile
from edusim.core.specs import FROM_PYTHON


class Dumper:
    """Writes plain data for TOML, with every default filled in."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.objects: list[object] = []
        """The files, code and data that the plain data only refers to."""

    def dump(self, value: object) -> Any:
        match value:
            case Adapter():
                placeholder = self.dump(value.adapted)
                kind = self._catalog.name_for(value.role, value.adapted) or placeholder
                own = {key: each for key, each in value if key in value.own_keys()}
                return {"kind": kind} | self.dump(value.arguments | own)
            case Component():
                if is_plug_in(value):
                    self.objects.append(type(value))
                name = self._catalog.name_for(value.role, type(value))
                return {"kind": name or {FROM_PYTHON: name_of(value)}} | self.dump(dict(value))
            case Parameters() | Mapping():
                table = dict(value).items()
                return {str(key): self.dump(each) for key, each in table if each is not None}
            case list() | tuple():
                return [self.dump(each) for each in value]
            case np.generic():
                return value.item()
            case bool() | int() | float() | str():
                return value
            case Path():
                if isinstance(value, DataFile):
                    self.objects.append(value)
                return str(value)
        self.objects.append(value)
        return {FROM_PYTHON: _described(value)}


def _described(value: object) -> str:
    """Never a DataFrame's text, which would put students' rows in a result folder."""
    is_regressor = hasattr(value, "get_params") and not inspect.isclass(value)
    if value is None or is_regressor:
        return " ".join(repr(value).split())
    return name_of(value)


Fingerprint = dict[str, str]
_PARTS = {
    "edusim": "the edusim version",
    "scenario": "the scenario",
    "data": "a data file",
    "code": "a plug-in or Python method",
}


def fingerprint(settings: object, objects: list[object], plugin_digests: list[str]) -> Fingerprint:
    """From plain settings, the files and objects that they refer to, and the plug-in files."""
    distinct = {id(each): each for each in objects}.values()
    files = sorted({each for each in distinct if isinstance(each, Path)})
    sources = {_digest(_source(each)) for each in distinct if not isinstance(each, Path)}
    return {
        "edusim": VERSION,
        "scenario": _digest(settings),
        "data": _digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in files]),
        "code": _digest(sorted(sources.union(plugin_digests))),
    }


class Recipes:
    """Digests of all that decides a method's rows. Rows with the same recipe are the same."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._contents: dict[object, Fingerprint] = {}

    def of(self, *parts: object) -> str:
        """The digest of some settings and components, with the code and data behind them."""
        dumper = Dumper(self._catalog)
        # As text, so that order counts: a world draws its variables in the order given.
        settings = json.dumps(dumper.dump(parts))
        return _digest([settings, *map(self._content, dumper.objects)])

    def _content(self, thing: object) -> Fingerprint:
        key = thing if isinstance(thing, Path) else id(thing)
        if key not in self._contents:
            files = [] if isinstance(thing, Path) else self._catalog.digests_behind(thing)
            self._contents[key] = fingerprint(None, [thing], files)
        return self._contents[key]


def require_unchanged(saved: Fingerprint, now: Fingerprint, folder: Path) -> None:
    """Refuse to carry on a run whose fingerprint has changed."""
    for part, name in _PARTS.items():
        if saved.get(part) != now[part]:
            raise InputError(
                f"cannot resume {folder}: {name} has changed since the run began, and the numbers "
                "would not belong together. Restore it, or start a new run."
            )


def _digest(plain: object) -> str:
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def _source(thing: Any) -> str:
    """A table's rows, or the source code of anything else."""
    if hasattr(thing, "to_csv"):
        return str(thing.to_csv(index=False))
    if isinstance(thing, partial):
        return _source(thing.func)
    code = thing if inspect.isfunction(thing) or inspect.isclass(thing) else type(thing)
    try:
        return bare_code(textwrap.dedent(inspect.getsource(code)))
    except (OSError, TypeError):  # it was typed at a prompt, or is compiled
        return name_of(code)
