"""From components back to plain tables, as a result folder stores them."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from edusim.core.catalog import Catalog
from edusim.core.components import Adapter, Component, Parameters, is_plug_in, name_of
from edusim.core.keys import FROM_PYTHON
from edusim.core.sources import DataFile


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
