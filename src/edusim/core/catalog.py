"""From a name to the thing it names: built in, installed, or in a plug-in file."""

import ast
import hashlib
import inspect
import re
import runpy
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from edusim.core.components import Adapter, Component
from edusim.core.errors import InputError, describe, unknown
from edusim.core.measure import Measure
from edusim.core.names import ADAPTERS, BUILT_IN
from edusim.core.wording import option

ROLES = [role for role in BUILT_IN if role != "task"]
"""What a scenario names. A task comes with its world."""
_PLUGIN_MODULE = "<edusim plug-in>"


class Catalog:
    """The names that a scenario may use. A name never leads to code that the user did not offer."""

    def __init__(self, plugins: Iterable[str | Path] = ()) -> None:
        self.digests: list[str] = []
        """One for each plug-in file."""
        self._digests_by_id: dict[int, list[str]] = {}
        self._offered: dict[str, object] = {}
        self._found: dict[tuple[str, str], object] = {}
        for path in plugins:
            self._load(Path(path))

    def _load(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"the plug-in file {path} does not exist.")
        try:
            names = runpy.run_path(str(path), run_name=_PLUGIN_MODULE)
        except (Exception, SystemExit) as error:
            raise _failed_to_load(path, error) from error
        digest = hashlib.sha256(bare_code(path.read_bytes()).encode()).hexdigest()
        self.digests.append(digest)
        for name, thing in names.items():
            if not name.startswith("_"):
                self._digests_by_id.setdefault(id(thing), []).append(digest)
                self.offer(thing.name if isinstance(thing, Measure) else name, thing)

    def digests_behind(self, thing: object) -> list[str]:
        """Of the plug-in files that a thing may come from."""
        return sorted(set(self._digests_by_id.get(id(thing), self.digests)))

    def offer(self, name: str, thing: object) -> None:
        """Let a name stand for a user's own object."""
        self._offered[name] = thing

    def find(self, role: str, name: str) -> Any:
        """The class, function or object that a name stands for in a role."""
        if (role, name) not in self._found:
            self._found[role, name] = self._search(role, name)
        return self._found[role, name]

    def built_in_address(self, role: str, name: str) -> str | None:
        """Where a built-in name leads. A plug-in may not take such a name."""
        address = BUILT_IN.get(role, {}).get(name)
        offered = self._offered_as(role, name).values()
        if address and any(_module_of(thing) == _PLUGIN_MODULE for thing in offered):
            raise InputError(f"the plug-in's '{name}' has a built-in {role}'s name. Rename it.")
        return address

    def _offered_as(self, role: str, name: str) -> dict[str, object]:
        return {
            key: thing
            for key, thing in self._offered.items()
            if _plain(key) == _plain(name) and fills(role, thing)
        }

    def _search(self, role: str, name: str) -> object:
        if address := self.built_in_address(role, name):
            return _imported(name, lambda: resolve_name(address))
        if offered := self._offered_as(role, name):
            return offered.get(name) or next(iter(offered.values()))
        if name in installed():
            thing = _imported(name, installed()[name].load)
            if fills(role, thing):
                return thing
        raise self._not_found(role, name)

    def _not_found(self, role: str, name: str) -> InputError:
        if others := self.roles_of(name):
            return InputError(f"'{name}' is no {role}: `edusim list` has it under {others[0]}.")
        message = unknown(role, name, self.names(role))
        if not self.digests:
            message += f" Your own need {option('plugins', 'FILE.py')}."
        return InputError(message)

    def names(self, role: str) -> list[str]:
        """Every name for a role. This imports the installed plug-ins."""
        names = list(BUILT_IN.get(role, ()))
        for name, entry in installed().items():
            with suppress(InputError):  # a broken plug-in breaks only itself, when it is used
                if fills(role, _imported(name, entry.load)):
                    names.append(name)
        for name, thing in self._offered.items():
            is_imported = callable(thing) and _module_of(thing).startswith("edusim.")
            if fills(role, thing) and not is_imported:
                names.append(name)
        return list(dict.fromkeys(names))

    def every_name(self) -> list[str]:
        """The names of all roles."""
        return [name for role in ROLES for name in self.names(role)]

    def roles_of(self, kind: object, among: Iterable[str] = ROLES) -> list[str]:
        """The roles that a name, class, function or object can play."""
        if isinstance(kind, str):
            return [role for role in among if kind in self.names(role)]
        return [role for role in among if fills(role, kind)]

    def name_for(self, role: str, thing: object) -> str | None:
        """The name under which a class or function is known, if any."""
        address = f"{_module_of(thing)}:{getattr(thing, '__name__', '')}"
        names = [name for name, known in BUILT_IN.get(role, {}).items() if known == address]
        names += [name for (_, name), found in self._found.items() if found is thing]
        return names[0] if names else None


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


def bare_code(source: str | bytes) -> str:
    """Source code without its comments, docstrings and layout."""
    try:
        return ast.unparse(_WithoutDocstrings().visit(ast.parse(source)))
    except (SyntaxError, ValueError):  # a fragment, such as the line that holds a lambda
        return repr(source)


def adapter_for(role: str) -> type[Adapter] | None:
    """What lets other things than components fill a role. A task's own role takes functions."""
    address = ADAPTERS.get(role if role in BUILT_IN else "method")
    return resolve_name(address) if address else None


def fills(role: str, thing: object) -> bool:
    """Whether a class, object or function can play a role."""
    kind = thing if inspect.isclass(thing) else type(thing)
    if issubclass(kind, Component | Measure):
        return getattr(kind, "role", None) == role and not inspect.isabstract(kind)
    adapter = adapter_for(role)
    return adapter is not None and adapter.accepts(thing)


@cache
def installed() -> dict[str, EntryPoint]:
    """The plug-ins that packages offer, by name."""
    return {entry.name: entry for entry in entry_points(group="edusim.plugins")}


def _failed_to_load(path: Path, error: BaseException) -> InputError:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    place = f"{path}, line {lines[-1]}" if lines else path
    cause = describe(error)
    if isinstance(error, ImportError) and (path.parent / f"{error.name}.py").exists():
        cause += ". Only the plug-in's own file travels to workers: move that code into it."
    return InputError(f"plug-in {place}: {cause}")


def _imported(name: str, load: Callable[[], object]) -> object:
    try:
        return load()
    except Exception as error:
        raise InputError(f"'{name}' could not be imported: {describe(error)}") from error


def _module_of(thing: object) -> str:
    return getattr(thing, "__module__", None) or ""


def _plain(name: str) -> str:
    """`median_gap`, `median-gap` and `MedianGap` are one name."""
    return re.sub("[-_]", "", name).casefold()
