"""Digests of all that decides a run's numbers, so that `resume` never mixes two studies.

They cannot see what a plug-in imports or closes over. For that, `resume` reruns saved replicates.
"""

import hashlib
import inspect
import json
from functools import partial
from pathlib import Path
from typing import Any

from edusim.core.components import name_of
from edusim.core.errors import InputError
from edusim.core.version import VERSION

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
        return inspect.getsource(code)
    except (OSError, TypeError):  # it was typed at a prompt, or is compiled
        return name_of(code)
