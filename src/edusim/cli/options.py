"""Options that several commands share, so that one idea has one name."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from edusim.core.errors import InputError


def option(flag: str, metavar: str, help: str) -> Any:
    return Option(flag, metavar=metavar, help=help, show_default=False)


Scenario = Annotated[str, Argument(metavar="SCENARIO", help="A bundled name, or a TOML file.")]
ResultFolder = Annotated[Path, Argument(metavar="DIR", help="A result folder.")]
File = Annotated[Path, Argument(metavar="FILE", help="A CSV file, a workbook or an export.")]

Csv = Annotated[bool, Option("--csv", help="Print the table as CSV, at full precision.")]
Reps = Annotated[int | None, option("--reps", "N", "Replicates in each cell.")]
Seed = Annotated[int | None, option("--seed", "S", "Seed of all random numbers.")]
Jobs = Annotated[int | None, option("--jobs", "J", "Workers. Default: one for each core.")]
Set = Annotated[
    list[str] | None,
    option("--set", "KEY=VALUE", "Fix a world parameter or methods.LABEL.PARAM. Repeats."),
]
Out = Annotated[Path | None, option("--out", "DIR", "A new or empty folder for the results.")]
Plugin = Annotated[
    list[Path] | None, option("--plugin", "FILE", "A Python file of methods or worlds. Repeats.")
]
Method = Annotated[list[str] | None, option("--method", "NAME", "A method to use. Repeats.")]
Scheduler = Annotated[str | None, option("--scheduler", "ADDRESS", "Run on this Dask cluster.")]
SendData = Annotated[bool, Option("--send-data", help="Let real students' rows go to the cluster.")]
Alpha = Annotated[float, Option(metavar="A", help="Level of tests; intervals have 1 − A.")]

Estimate = Annotated[str, Option(metavar="COL", help="The estimates.")]
Se = Annotated[str, Option(metavar="COL", help="Their standard errors.")]
Outcome = Annotated[str, option("--outcome", "COL", "The exam score.")]
_GROUP = option("--group", "COL", "A column with two values.")
Group = Annotated[str, _GROUP]
MaybeGroup = Annotated[str | None, _GROUP]
Prior = Annotated[
    list[str] | None, option("--prior", "COL", "A column known before the course. Repeats.")
]
Category = Annotated[
    list[str] | None, option("--category", "COL", "A prior whose numbers are codes. Repeats.")
]
Treated = Annotated[
    str | None, option("--treated", "VALUE", "The treated group's value, if not 1, yes or true.")
]
Cluster = Annotated[str | None, option("--cluster", "COL", "Sections, for robust errors.")]
Id = Annotated[str | None, option("--id", "COL", "The column that identifies students, to show.")]
Join = Annotated[Path | None, option("--join", "FILE", "Add its columns, matched by identifier.")]
Letters = Annotated[str | None, option("--letters", "SCALE", "Letter grades, as in A=4,B=3,C=2.")]
Sheet = Annotated[str | None, option("--sheet", "NAME", "Which sheet of a workbook.")]
MissingCode = Annotated[
    list[str] | None, option("--missing-code", "VALUE", "This value means missing. Repeats.")
]
AsIs = Annotated[
    list[str] | None, option("--as-is", "COL", "This column's values are real. Repeats.")
]

_IN_PYTHON = {"reps": "replications", "method": "methods", "plugin": "plugins"}


def for_python(options: dict[str, Any], *own: str) -> dict[str, Any]:
    """A command's options as its function's arguments, but for `own` and those not given."""
    given = {k: v for k, v in options.items() if v is not None and k not in ("csv", *own)}
    for name in given.keys() & {"set", "precision"}:
        given[name] = _settings(name, given[name])
    return {_IN_PYTHON.get(name, name): value for name, value in given.items()}


def _settings(flag: str, pairs: list[str]) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is read as in TOML, and a bare word as text."""
    found = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals and value):
            raise InputError(f"--{flag} takes KEY=VALUE, not '{pair}'.")
        try:
            found[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            found[key] = value
    return found
