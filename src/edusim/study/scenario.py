"""A scenario: plain data that says which world meets which methods, and how often."""

import itertools
import math
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from edusim.core import limits
from edusim.core.components import Parameters
from edusim.core.errors import InputError, unknown
from edusim.core.sources import Content
from edusim.core.specs import FROM_PYTHON, as_table, validated
from edusim.effects.estimate import Target
from edusim.lessons.lesson import Lesson


def _flat(table: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": each for inner, each in _flat(value).items()}
        else:
            flat[str(key)] = value.tolist() if hasattr(value, "tolist") else value
    return flat


def _dotted(vary: Any) -> Any:
    """TOML reads an unquoted selection.strength as a nested table."""
    if not isinstance(vary, Mapping):
        return vary
    return {key.removeprefix("world."): values for key, values in _flat(vary).items()}


class Scenario(Parameters):
    """The top-level keys of a scenario file."""

    title: str = Field("", description="The question that the study asks.")
    replications: int = Field(1000, ge=1, description="Draws in each cell.")
    precision: dict[str, PositiveFloat] | None = Field(
        None,
        description="By measure, the MCSE at which a cell stops. Replications is then the cap.",
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Fixes every random number.")
    alpha: float = Field(0.05, gt=0, lt=1, description="Level of tests; intervals have 1 − alpha.")
    target: Target | None = Field(None, description="Score every method against this target.")
    what_if: str | None = Field(
        None, description="A varied key. Cells where it is not 0 are shown apart, as what-ifs."
    )
    measures: tuple[str, ...] | None = Field(
        None, description="The measures to show at a glance. Methods are ranked on the first."
    )
    lesson: Lesson | None = Field(None, description="Text that makes the report a lesson.")
    world: Any = Field(description="The world's kind and parameters.")
    vary: Annotated[dict[str, list[Any]], BeforeValidator(_dotted)] = Field(
        {}, description="Lists of values, by key. Each combination is a cell."
    )
    methods: dict[str, Any] = Field({}, description="Methods by label; kind defaults to the label.")

    @model_validator(mode="after")
    def _grid_is_possible(self) -> Self:
        limits.require_within(math.prod(map(len, self.vary.values())), limits.CELLS, "cells")
        if not all(isinstance(table, Mapping) for table in self.vary.get("world", ())):
            raise InputError("vary.world: give tables of parameters, such as { students = 30 }.")
        for key, values in self.vary.items():
            if not values or len({str(label(value)) for value in values}) < len(values):
                raise InputError(f"vary.{key}: give at least one value, and none twice.")
            if key.rpartition(".")[2] == "kind":
                raise InputError(f"vary.{key}: a kind cannot vary. List each as its own method.")
            for other in self.vary:
                if other.startswith(f"{key}."):
                    raise InputError(f"vary: '{other}' is part of '{key}'. Vary only one of them.")
        if self.what_if and self.what_if not in (keys := self.shown_grid()[0]):
            raise InputError(f"what_if: {unknown('varied key', self.what_if, keys)}")
        return self

    def changed(self, **changes: Any) -> "Scenario":
        """A copy with other top-level values; None leaves one as it is."""
        given = {key: value for key, value in changes.items() if value is not None}
        return validated(Scenario, dict(self) | given)

    def pinned(self, settings: Mapping[str, Any]) -> "Scenario":
        """A copy with world parameters or methods.LABEL.PARAM set, and no longer varied."""
        world, methods, vary = self.world, self.methods, self.vary
        # A table or a kind goes before its own keys, so that it undoes none.
        for given, value in sorted(settings.items(), key=lambda pair: _depth(pair[0])):
            key = given.removeprefix("world.")
            if key in ("replications", "seed", "alpha", "target"):
                raise InputError(
                    f"'{key}' is not a parameter of a world or method. Change it in the scenario "
                    "file, or with --reps or --seed."
                )
            for varied in vary:
                if key.startswith(f"{varied}."):
                    raise InputError(f"'{key}' is part of the varied '{varied}'. Set that first.")
            if any(key.partition(".")[0] in table for table in vary.get("world", ())):
                tables = [_replaced(table, key.split("."), value) for table in vary["world"]]
                vary = vary | {"world": list({label(each): each for each in tables}.values())}
            vary = {k: values for k, values in vary.items() if not f"{k}.".startswith(f"{key}.")}
            world, methods = with_setting(world, methods, key, value)
        pinned = {key.removeprefix("world.") for key in settings}
        varies = self.what_if in vary or ("world" in vary and self.what_if not in pinned)
        what_if = self.what_if if varies else None
        parts = {"world": world, "methods": methods, "vary": vary, "what_if": what_if}
        return validated(Scenario, dict(self) | parts)

    def in_cell(self, number: int) -> "Scenario":
        """A copy with no grid, at one cell's values."""
        plain: dict[str, Any] = {"vary": {}} | dict.fromkeys(["what_if", "precision", "lesson"])
        return self.model_copy(update=plain).pinned(self.grid()[number])

    def grid(self) -> list[dict[str, Any]]:
        """The settings of each cell. The last key changes fastest."""
        combinations = itertools.product(*self.vary.values())
        return [dict(zip(self.vary, values, strict=True)) for values in combinations]

    def shown_grid(self) -> list[dict[str, Any]]:
        """The same for tables, where world tables that have the same keys are spread out."""
        if len({tuple(_flat(table)) for table in self.vary.get("world", ())}) != 1:
            return self.grid()
        return [_flat(cell.pop("world")) | cell for cell in self.grid()]


def _depth(key: str) -> int:
    return -1 if key == "world" else key.removeprefix("world.").count(".")


def with_setting(
    world: Any, methods: dict[str, Any], key: str, value: Any
) -> tuple[Any, dict[str, Any]]:
    if key == "world" and isinstance(value, Mapping):
        for name, each in value.items():
            world = _replaced(world, name.split("."), each)
        return world, methods
    part, *path = path_of(key, methods)
    if part == "world":
        return _replaced(world, path, value), methods
    return world, _replaced(methods, path, value)


def path_of(key: str, methods: dict[str, Any]) -> list[str]:
    """Where a key leads in a scenario."""
    if not key.startswith("methods."):
        return ["world", *key.split(".")]
    rest = key.removeprefix("methods.")
    # A label may itself hold dots.
    labels = [name for name in methods if f"{rest}.".startswith(f"{name}.")]
    name = max(labels, key=len, default=rest.removesuffix(".kind"))
    if not labels and "." in name:
        raise InputError(f"{key}: {unknown('method label', rest.partition('.')[0], methods)}")
    return ["methods", name, *rest[len(name) :].split(".")[1:]]


def _replaced(spec: Any, path: list[str], value: Any) -> Any:
    """A table changes only the keys that it has, unless it names another kind."""
    if not path:
        if not (isinstance(value, Mapping) and isinstance(spec, Mapping | Parameters)):
            return value
        old = as_table(spec)
        if FROM_PYTHON in old or value.get("kind", old.get("kind")) != old.get("kind"):
            return value
        return old | {key: _replaced(old.get(key), [], each) for key, each in value.items()}
    table = {} if spec is None else as_table(spec)
    return table | {path[0]: _replaced(table.get(path[0]), path[1:], value)}


def label(value: Any) -> Any:
    """A varied value as it appears in tables."""
    if isinstance(value, Mapping):
        if FROM_PYTHON in value:
            return value[FROM_PYTHON]
        return (
            " ".join(
                f"{key}={label(each)}".removeprefix("kind=") for key, each in _flat(value).items()
            )
            or "default"
        )
    if isinstance(value, list | tuple):
        return " ".join(str(label(each)) for each in value) or "none"
    return value


def bundled() -> dict[str, Path]:
    root = Path(str(files("edusim.scenarios")))
    paths = sorted(root.rglob("*.toml"), key=lambda path: path.with_suffix(""))
    return {path.relative_to(root).with_suffix("").as_posix(): path for path in paths}


def locate(name: str | Path) -> Path:
    """The file of a scenario, given by path or by its bundled name."""
    path = Path(name)
    if path.is_file():
        return path
    if str(name) in bundled():
        return bundled()[str(name)]
    if path.suffix or path.is_dir():
        raise InputError(f"there is no scenario file {path}.")
    raise InputError(unknown("scenario", name, bundled()) + " A world runs from a scenario file.")


def read_scenario(path: Path) -> Scenario:
    text = Content.of(path).text()
    try:
        return validated(Scenario, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
