"""A scenario: plain data that says which world meets which methods, and how often."""

import itertools
import math
import re
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, InstanceOf, PositiveFloat, model_validator

from edusim.core import limits
from edusim.core.components import Parameters, Settings, Spec
from edusim.core.errors import InputError, require_known, unknown
from edusim.core.names import LESSON
from edusim.core.specs import FROM_PYTHON, flattened, laid_over, validated, value_at, with_value
from edusim.core.wording import option

_TOP_LEVEL = ("replications", "seed", "alpha", "target")
Exhibits = dict[str, dict[str, Any]]
"""What a report shows of single draws. It is plain numbers, as a result folder holds no code."""


class Presentation(Parameters):
    """Texts that give a run a page of its own, as a lesson does. Plans and runs lie above this."""

    @abstractmethod
    def after_changing(self, settings: str) -> Self:
        """For a run with other settings than those that the texts were written for."""

    @abstractmethod
    def exhibits(self, plan: Any) -> Exhibits:
        """What its page will show of single draws. This also checks its texts before the run."""

    @abstractmethod
    def page(self, run: Any) -> str:
        """The HTML that takes the place of the study's report."""


def _with_dotted_keys(vary: object) -> object:
    """TOML reads an unquoted selection.strength as a nested table."""
    if not isinstance(vary, Mapping):
        return vary
    return {
        key.removeprefix("world."): values.tolist() if isinstance(values, np.ndarray) else values
        for key, values in flattened(vary).items()
    }


def _as_lesson(table: object) -> object:
    return None if table is None else validated(resolve_name(LESSON), table)


class Scenario(Parameters):
    """The top-level keys of a scenario file."""

    title: str = Field("", description="The question that the study asks.")
    about: str | None = Field(
        None, description="The label of the method, or the varied key, that the title asks about."
    )
    versus: str | None = Field(None, description="The method with which the title compares it.")
    replications: int = Field(1000, ge=1, description="Draws in each cell.")
    precision: dict[str, PositiveFloat] | None = Field(
        None,
        description="By measure, the MCSE at which a cell stops. Replications is then the cap.",
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Fixes every random number.")
    alpha: float = Field(0.05, gt=0, lt=1, description="Level of tests; intervals have 1 − alpha.")
    target: str | None = Field(None, description="The target of every method that has none.")
    what_if: str | None = Field(
        None, description="A varied key. Cells where it is not 0 are shown apart, as what-ifs."
    )
    measures: tuple[str, ...] | None = Field(
        None, description="The measures to show at a glance. The first answers the title."
    )
    lesson: Annotated[InstanceOf[Presentation] | None, BeforeValidator(_as_lesson)] = Field(
        None, description="Text that makes the report a lesson."
    )
    world: Spec = Field(description="The world's kind and parameters.")
    vary: Annotated[dict[str, list[Any]], BeforeValidator(_with_dotted_keys)] = Field(
        {}, description="Lists of values, by key. Each combination is a cell."
    )
    methods: dict[str, Spec] = Field(
        {}, description="Methods by label; kind defaults to the label."
    )
    labels: Annotated[dict[str, str], BeforeValidator(_with_dotted_keys)] = Field(
        {}, description="Names for readers, by varied key, KEY.VALUE or method label."
    )
    help: Annotated[dict[str, str], BeforeValidator(_with_dotted_keys)] = Field(
        {}, description="A sentence for readers, by method label or parameters.NAME."
    )
    named_settings: tuple[str, ...] = Field(
        (), description="Keys whose values stand under the title. Setting a key adds it."
    )

    @model_validator(mode="after")
    def _grid_is_possible(self) -> Self:
        limits.require_within(math.prod(map(len, self.vary.values())), limits.CELLS, "cells")
        if not all(isinstance(table, Mapping) for table in self.vary.get("world", ())):
            raise InputError("vary.world: give tables of parameters, such as { students = 30 }.")
        for key, values in self.vary.items():
            if not values or len({str(shown(value)) for value in values}) < len(values):
                raise InputError(f"vary.{key}: give at least one value, and none twice.")
            if key.rpartition(".")[2] == "kind":
                raise InputError(f"vary.{key}: a kind cannot vary. List each as its own method.")
            if inner := [other for other in self.vary if other.startswith(f"{key}.")]:
                raise InputError(f"vary: '{inner[0]}' is part of '{key}'. Vary only one of them.")
        if self.what_if and self.what_if not in (keys := self.shown_grid()[0]):
            raise InputError(f"what_if: {unknown('varied key', self.what_if, keys)}")
        for key, known in {"about": [*self.methods, *self.vary], "versus": self.methods}.items():
            if self.methods and (name := getattr(self, key)) and name not in known:
                raise InputError(f"{key}: {unknown('method label', name, known)}")
        if len(set(map(self.label, self.methods))) < len(self.methods):
            raise InputError("labels: two methods have the same name. Give each its own.")
        return self

    def label(self, name: Any, key: object = None) -> Any:
        """What readers call a key, method, estimand or measure, or else a value of a `key`."""
        text = str(name)
        # TOML spells true in lower case, and a column of floats holds 0 as 0.0.
        spellings = (f"{key}.{each}" for each in (text, text.lower(), text.removesuffix(".0")))
        names = (each.removeprefix("world.") for each in (*spellings, text))
        return next((self.labels[each] for each in names if each in self.labels), name)

    def in_words(self, settings: Mapping[Any, Any]) -> str:
        """Some settings as one line. A value's own label stands without its key."""
        parts = []
        for key, value in settings.items():
            text = shown(value)
            words = self.label(text, key)
            parts.append(
                str(words) if words is not text or key == "world" else f"{self.label(key)} = {text}"
            )
        return ", ".join(parts)

    def phrase(self, key: str, value: object) -> str:
        """One setting, as it can follow "with" in a sentence."""
        words = self.label(value, key)
        name = self.label(key)
        if words is not value:
            return words
        if key == "world":
            return f"“{value}”"
        if name == key:
            return f"{key} = {value}"
        return f"{name[0].lower() + name[1:] if name[1:2].islower() else name} at {value}"

    def settled(self) -> Settings:
        """The values that were set from outside, or that are a varied key's only one."""
        specs = {"world": self.world, "methods": self.methods}
        found = {key: values[0] for key, values in self.vary.items() if len(values) == 1}
        for key in self.named_settings:
            value = value_at(specs, path_of(key, self.methods))
            if value is not None and key not in self.vary:
                found[key] = value.get("kind", value) if isinstance(value, Mapping) else value
        # A page is shared, and where its data lay is no part of the study.
        return (
            found | {"file": PurePath(str(shown(found["file"]))).name} if "file" in found else found
        )

    def changed(self, **changes: Any) -> "Scenario":
        """A copy with other top-level values. None leaves one as it is."""
        given = {key: value for key, value in changes.items() if value is not None}
        table = dict(self) | given
        gone = {*self.methods, *self.vary} - {*table["methods"], *table["vary"]}
        table |= {key: None for key in ("about", "versus") if table[key] in gone}
        return validated(Scenario, table)

    def pinned(self, settings: Mapping[str, Any]) -> "Scenario":
        """A copy with world parameters or methods.LABEL.PARAM set, and no longer varied."""
        settings = {key.removeprefix("world."): value for key, value in settings.items()}
        specs = {"world": self.world, "methods": self.methods}
        vary = self.vary
        # A table or a kind goes before its own keys, so that it undoes none.
        for key in sorted(settings, key=_depth):
            vary = _without_key(vary, key, settings[key])
            specs = with_setting(specs, key, settings[key])
        in_world_tables = "world" in vary and self.what_if not in settings
        what_if = self.what_if if self.what_if in vary or in_world_tables else None
        named = tuple(dict.fromkeys([*self.named_settings, *_telling_keys(settings)]))
        bare = self.model_copy(update={"what_if": what_if})
        return bare.changed(**specs, vary=vary, named_settings=named)

    def in_cell(self, number: int) -> "Scenario":
        """A copy with no grid, at one cell's values."""
        bare: Settings = {"what_if": None, "precision": None, "lesson": None}
        return self.model_copy(update=bare).changed(vary={}).pinned(self.grid()[number])

    def grid(self) -> list[Settings]:
        """The settings of each cell. The last key changes fastest."""
        combinations = itertools.product(*self.vary.values())
        return [dict(zip(self.vary, values, strict=True)) for values in combinations]

    def shown_grid(self) -> list[Settings]:
        """The same for tables, where world tables that have the same keys are spread out."""
        if len({tuple(flattened(table)) for table in self.vary.get("world", ())}) != 1:
            return self.grid()
        return [flattened(cell.pop("world")) | cell for cell in self.grid()]


def _telling_keys(settings: Mapping[str, Any]) -> list[str]:
    """The keys to name, of some settings. A table that has a name goes by that alone."""
    keys = [key.removeprefix("world.").removesuffix(".kind") for key in flattened(settings)]
    return ["name"] if "name" in keys and set(settings) == {"world"} else keys


def _depth(key: str) -> int:
    return -1 if key == "world" else key.count(".")


def _without_key(vary: dict[str, list[Any]], key: str, value: object) -> dict[str, list[Any]]:
    """What is still varied once a key has been set to a value."""
    if key in _TOP_LEVEL:
        raise InputError(
            f"'{key}' is not a parameter of a world or method. Change it in the scenario file, or "
            f"with {option('replications')} or {option('seed')}."
        )
    if outer := [varied for varied in vary if key.startswith(f"{varied}.")]:
        raise InputError(f"'{key}' is part of the varied '{outer[0]}'. Set that first.")
    path = key.split(".")
    if any(name.partition(".")[0] == path[0] for table in vary.get("world", ()) for name in table):
        tables = [_set(table, path, value) for table in vary["world"]]
        distinct = {shown(table): table for table in tables}
        vary = vary | {"world": list(distinct.values())}
    return {name: values for name, values in vary.items() if not f"{name}.".startswith(f"{key}.")}


def with_setting(specs: dict[str, Spec], key: str, value: object) -> dict[str, Spec]:
    """The specs under "world" and "methods", with one setting changed."""
    before = specs.get("world")
    if key == "world" and isinstance(value, Mapping):
        for name, each in value.items():
            specs = _set(specs, ["world", *name.split(".")], each)
    else:
        specs = _set(specs, path_of(key, specs.get("methods", {})), value)
    _require_new_names_used(before, specs.get("world"))
    return specs


def _require_new_names_used(before: object, after: object) -> None:
    """A world that names its own variables would take a misspelt name for a new one."""
    if not (isinstance(after, Mapping) and isinstance(value_at(before, ["variables"]), Mapping)):
        return
    words = re.findall(r"\w+", " ".join(map(str, flattened(after).values())))
    for what in ("parameter", "variable"):
        old = value_at(before, [f"{what}s"]) or {}
        new = after.get(f"{what}s")
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            require_known(what, [name for name in new if name not in words], old)


def _set(spec: Spec, path: list[str], value: object) -> Spec:
    return with_value(spec, path, laid_over(value_at(spec, path), value))


def path_of(key: str, methods: Mapping[str, Spec]) -> list[str]:
    """Where a key leads in a scenario."""
    if not key.startswith("methods."):
        return ["world", *key.split(".")]
    rest = key.removeprefix("methods.")
    # A label may itself hold dots.
    labels = [label for label in methods if f"{rest}.".startswith(f"{label}.")]
    label = max(labels, key=len, default=rest.removesuffix(".kind"))
    if not labels and "." in label:
        raise InputError(f"{key}: {unknown('method label', rest.partition('.')[0], methods)}")
    return ["methods", label, *rest.removeprefix(label).split(".")[1:]]


def shown(value: Any) -> Any:
    """A varied value as it appears in tables."""
    if isinstance(value, Mapping):
        if FROM_PYTHON in value:
            return value[FROM_PYTHON]
        if isinstance(value.get("name"), str):
            return value["name"]
        pairs = (f"{key}={shown(each)}" for key, each in flattened(value).items())
        return " ".join(pair.removeprefix("kind=") for pair in pairs) or "default"
    if isinstance(value, list | tuple):
        return " ".join(str(shown(each)) for each in value) or "none"
    return value


def settings_text(settings: Mapping[Any, Any]) -> str:
    """Some settings as one line."""
    return ", ".join(
        str(shown(value)) if key == "world" else f"{key} = {shown(value)}"
        for key, value in settings.items()
    )
