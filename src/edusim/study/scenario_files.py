"""Scenarios as TOML files, the bundled ones among them."""

import tomllib
from importlib.resources import files
from pathlib import Path

import tomli_w

from edusim.core.errors import InputError, unknown
from edusim.core.limits import read_toml
from edusim.core.sources import Content
from edusim.core.specs import validated
from edusim.study.scenario import Scenario


def bundled() -> dict[str, Path]:
    """The files of the bundled scenarios, by name."""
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
    """The scenario in a file."""
    text = Content.of(path).text()
    try:
        return validated(Scenario, read_toml(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def scenario_text(scenario: Scenario) -> str:
    """The TOML of a scenario that is plain data."""
    plain = {key: value for key, value in scenario if value is not None}
    if scenario.lesson:
        plain["lesson"] = scenario.lesson.model_dump(exclude_none=True)
    vary = plain.pop("vary")
    lines = [tomli_w.dumps(plain, multiline_strings=True), "[vary]"]
    # The keys' order numbers the cells, and tomli_w would move a list of long tables to the end.
    for key, values in vary.items():
        lines += [f"{_key(key)} = [", *(f"    {_inline(value)}," for value in values), "]"]
    return "\n".join(lines) + "\n"


def _key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")


def _inline(value: object) -> str:
    """Any value as TOML, on one line."""
    if isinstance(value, dict):
        pairs = (f"{_key(key)} = {_inline(each)}" for key, each in value.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").strip()
