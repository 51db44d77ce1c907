"""From a command's options model to its flags, and from the flags back to a call."""

import inspect
import shlex
import tomllib
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic.fields import FieldInfo
from typer import Argument, Option

from edusim.cli.output import new_folder, print_notes, print_result
from edusim.core.errors import InputError
from edusim.core.limits import read_toml
from edusim.core.options import Flag, options_of
from edusim.core.wording import as_keyword, speaking

_WITHOUT_PANDAS = {"list": "edusim.commands.listing:listing"}
_CSV = Annotated[bool, Option("--csv", help="Print the table as CSV, at full precision.")]


class Flags:
    """The command line of one command. Values stay text, which the options model then checks."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._function = resolve_name(_WITHOUT_PANDAS.get(name, f"edusim:{name}"))
        self._signature = inspect.signature(self._function)
        self._fields: dict[str, FieldInfo] = options_of(self._function).model_fields
        self._flags = {
            key: mark
            for key in self._signature.parameters
            for mark in self._fields[key].metadata
            if isinstance(mark, Flag)
        }

    def for_typer(self) -> Callable[..., None]:
        """A function whose signature declares the flags, and whose docstring is the help."""

        def function(csv: bool, **given: Any) -> None:
            with speaking(self._spelled):
                self._run(given, csv)

        keys = sorted(self._flags, key=lambda key: self._flags[key].is_minor)
        parameters = [self._parameter(key) for key in keys]
        parameters.append(_keyword("csv", _CSV, default=False))
        vars(function)["__signature__"] = inspect.Signature(parameters)
        function.__annotations__ = {each.name: each.annotation for each in parameters}
        function.__doc__ = inspect.getdoc(inspect.unwrap(self._function))
        return function

    def _parameter(self, key: str) -> inspect.Parameter:
        flag = self._flags[key]
        field = self._fields[key]
        about = field.description or ""
        if flag.is_argument:
            return _keyword(key, Annotated[str, Argument(metavar=flag.metavar, help=about)])
        if not flag.metavar:
            return _keyword(key, Annotated[bool, Option(self._flag(key), help=about)], False)
        if flag.repeats:
            about += " Repeats."
        elif isinstance(field.default, str | int | float):
            about += f" Default: {field.default}."
        declared = Option(self._flag(key), metavar=flag.metavar, help=about, show_default=False)
        kind: Any = list[str] if flag.repeats else str
        if field.is_required():
            return _keyword(key, Annotated[kind, declared])
        return _keyword(key, Annotated[kind | None, declared], None)

    def _flag(self, key: str) -> str:
        return "--" + (self._flags[key].name or key.replace("_", "-"))

    def _spelled(self, key: str, value: object) -> str:
        """An option as it is typed here. One that this command lacks is a key of a scenario."""
        if key not in self._flags:
            return as_keyword(key, value)
        if self._flags[key].is_argument:
            return self._flags[key].metavar
        if value is None or value is True:
            return self._flag(key)
        joint = "=" if str(value).startswith("-") else " "
        return f"{self._flag(key)}{joint}{shlex.quote(str(value))}"

    def _run(self, given: dict[str, Any], csv: bool) -> None:
        options = {key: value for key, value in given.items() if value not in (None, [])}
        for key in options:
            flag = self._flags[key]
            if "=" in flag.metavar and not flag.is_text:
                options[key] = _pairs(self._flag(key), flag.metavar, options[key])
        has_report = hasattr(self._signature.return_annotation, "save")
        if has_report and "out" in self._flags and "out" not in options:
            prefix = "" if self._name == "run" else f"{self._name}-"
            source = options[options_of(self._function).positional[-1]]
            options["out"] = new_folder(prefix + Path(source).name)
        try:
            result = self._function(**options)
        except InputError as error:
            if "result" in error.fields:  # the work was done, and only saving it failed
                print_result(error.fields["result"], csv)
            raise
        print_result(result, csv)
        if has_report:
            print_notes([f"Report: {result.folder / 'report.html'}"])


def _keyword(
    name: str, annotation: object, default: object = inspect.Parameter.empty
) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def _pairs(flag: str, form: str, pairs: list[str]) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is read as in TOML, and anything else as text."""
    found = {}
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        if not (key and value):
            raise InputError(f"{flag} takes {form}, not '{pair}'.")
        try:
            found[key] = read_toml(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            found[key] = value
        except InputError as error:
            raise InputError(f"{flag} {key}: {error}") from None
    return found
