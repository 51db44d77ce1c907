"""Writes reference.md and the package's __init__.pyi from what the code says of itself."""

import ast
import dataclasses
import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import pandas as pd
from pydantic import BeforeValidator, PlainValidator

import edusim
from edusim.cli.main import COMMANDS
from edusim.commands.show import parameters
from edusim.core import limits
from edusim.core.names import BUILT_IN
from edusim.core.options import Flag, options_of
from edusim.reports.markup import to_markdown
from edusim.study.scenario import Scenario

PACKAGE = Path(edusim.__file__).parent
IN_FULL = ("Cohort", "Estimate", "Truth")
PLAIN_RECORDS = ("Overview", "Picture", "Section")
"""Like tuples, these have every field listed, described or not."""
PLUMBING = ("Component", "Parameters", "Note")
"""Base classes whose members are left out of the reference."""
INTERNAL = {
    "Analysis": "box files",
    "Record": "deciding is_about_added_value absentees remarks findings short shown_table "
    "main_notes treatment jointly",
    "Results": "finish",
    "RunRecord": "saved_values goals what_ifs labelled_rows own_values answers",
    "Explanation": "of",
    **dict.fromkeys(["PagedResult", "Power", "Search", "PooledStudies", "Forecast"], "files"),
    "LogFit": "files",
}
"""By class, the members that only edusim itself uses."""
STUB_OPENING = """\
# docs/make_reference.py writes this file from public.pyi and the commands' options. Do not edit it.
# ruff: noqa
# fmt: off
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal

import pandas as pd

from .drills.env import DrillEnv, DrillVectorEnv
"""


def table(rows, *columns):
    return to_markdown(pd.DataFrame(rows, columns=columns)) if rows else ""


def public_names():
    """Each name that edusim offers, with the module that has it."""
    for line in ast.parse((PACKAGE / "public.pyi").read_text("utf-8")).body:
        yield line.names[0].name, line.module


def definition(thing):
    """The syntax tree of a class or function."""
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(thing))).body
    return node


def is_command(thing):
    return inspect.isfunction(thing) and "options" in inspect.unwrap(thing).__annotations__


def call(node):
    """A function's name and arguments, without their types."""
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    arguments = ast.unparse(node.args).removeprefix("self").removeprefix("cls").removeprefix(", ")
    return f"{node.name}({arguments})"


def description(node):
    """A docstring as Markdown, with its arguments as a list."""
    text, _, arguments = (ast.get_docstring(node) or "").partition("Args:")
    return text + re.sub(r"^ {4}(\w+):", r"- `\1`:", arguments, flags=re.M) + "\n"


def flag(name, field):
    """How an option is typed on the command line, if it can be."""
    for mark in field.metadata:
        if isinstance(mark, Flag):
            word = "" if mark.is_argument else f"--{mark.name or name.replace('_', '-')}"
            return f"{word} {mark.metavar}{' …' * mark.repeats}".strip()
    return ""


def command_line():
    rows = [(f"edusim {name}", words) for name, words in COMMANDS.items()]
    return [
        "## The command line\n",
        "Each command prints one table, and `--csv` prints it at full precision. Notes go to "
        "standard error. Bad input ends a command with one message and exit status 2. The entry of "
        "[its Python function](#python-functions) has its flags, and so has `--help`. A flag that "
        "is followed by … may be repeated. `edusim app` starts [the app](app.md).\n",
        table(rows, "command", "job"),
    ]


def stated_limits():
    lines = pairwise(ast.parse(inspect.getsource(limits)).body)
    rows = [
        (summary(below.value.value), f"{line.value.value:,}")
        for line, below in lines
        if isinstance(line, ast.Assign) and isinstance(below, ast.Expr)
    ]
    return [
        "## Limits\n",
        "edusim checks these limits before it starts work, and refuses anything larger. A learner "
        "of a drill may also have 100,000 questions, and a Parquet, Stata or SPSS file 2,000,000 "
        "rows, 10,000,000 cells and 200 MB unpacked.\n",
        table(rows, "what is counted", "limit"),
    ]


def rules():
    pages = sorted(Path(__file__).with_name("reference").glob("*.md"))
    titles = (page.read_text("utf-8").partition("\n")[0].partition(": ")[2] for page in pages)
    return ", ".join(f"[{t}](reference/{p.name})" for t, p in zip(titles, pages, strict=True))


def function_entry(function):
    node = definition(function)
    heading = f"### `edusim.{node.name}`\n"
    if not is_command(function):
        return [heading, f"`{call(node)}`\n", description(node)]
    fields = options_of(function).model_fields
    arguments = inspect.signature(function).parameters.values()
    first = [each.name for each in arguments if each.kind is each.POSITIONAL_OR_KEYWORD]
    rest = ["…"] if len(first) < len(arguments) else []
    rows = [
        (
            each.name,
            flag(each.name, fields[each.name]),
            "(required)" if each.default is each.empty else repr(each.default),
            fields[each.name].description or "",
        )
        for each in arguments
    ]
    returned = ast.unparse(node.returns).strip("'")
    usage = f"`{node.name}({', '.join(first + rest)})` returns `{returned}`.\n"
    return [
        heading,
        usage,
        description(node),
        table(rows, "argument", "in a shell", "default", "meaning"),
    ]


def described_fields(node):
    """Each field of a class, with its type and the text that stands under it in the source."""
    return {
        line.target.id: (ast.unparse(line.annotation).strip("'"), below.value.value)
        for line, below in pairwise(node.body)
        if isinstance(line, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def field_rows(record):
    described = described_fields(definition(record))
    for field in dataclasses.fields(record):
        kind, meaning = described[field.name]
        default = field.default
        if field.default_factory is not dataclasses.MISSING:
            default = field.default_factory()
        shown = "(required)" if default is dataclasses.MISSING else repr(default)
        yield field.name, kind, shown, meaning


def members(thing):
    """By name, how each member of a class is written and what it is, inherited ones included."""
    found = {}
    for base in thing.__mro__:
        if not base.__module__.startswith("edusim.") or base.__name__ in PLUMBING:
            continue
        node = definition(base)
        own = {}
        if base.__name__ not in IN_FULL:
            is_plain = issubclass(base, tuple) or base.__name__ in PLAIN_RECORDS
            own |= {name: (name, "") for name in base.__annotations__ if is_plain}
            own |= {name: (name, text) for name, (_, text) in described_fields(node).items()}
        for each in node.body:
            if isinstance(each, ast.FunctionDef) and (text := ast.get_docstring(each)):
                own[each.name] = each.name if is_property(each) else call(each), text
        hidden = INTERNAL.get(base.__name__, "").split()
        for name, entry in own.items():
            is_private = name.startswith("_") and name != "__call__"
            if not (is_private or name in hidden or name == "printed"):
                found.setdefault(name, entry)
    return found


def summary(text):
    """The first paragraph, as one line."""
    return " ".join(text.partition("\n\n")[0].split())


def class_entry(thing):
    parts = [f"### `edusim.{thing.__name__}`\n", description(definition(thing))]
    if thing.__name__ in IN_FULL:
        parts.append(table(list(field_rows(thing)), "field", "type", "default", "meaning"))
    lines = [
        f"- `{usage}`: {summary(text)}\n" if text else f"- `{usage}`\n"
        for usage, text in members(thing).values()
    ]
    return [*parts, "".join(lines)]


def is_property(node):
    return any(ast.unparse(each).endswith("property") for each in node.decorator_list)


def python_parts():
    things = [getattr(edusim, name) for name, _ in sorted(public_names())]
    parts = [
        "## Python functions\n",
        "Each command but `app` has a function of the same name. Arguments after those that are "
        "shown in the brackets are given by keyword.\n",
    ]
    for function in filter(inspect.isfunction, things):
        parts += function_entry(function)
    parts += [
        "## Python classes\n",
        "`Floats`, `Flags` and `Codes` are NumPy arrays of numbers, of true and false, and of "
        "whole numbers that label groups.\n",
    ]
    for thing in filter(inspect.isclass, things):
        parts += class_entry(thing)
    return parts


def reference():
    keys = ("parameter", "default", "meaning")
    parts = [
        "# Reference\n",
        "Use this page to look up [a command](#the-command-line), [a limit](#limits), "
        "[a Python function](#python-functions), "
        "[a class](#python-classes), [a key of a scenario](#keys-of-a-scenario), or the "
        "parameters of a world or method. `edusim show NAME` prints the entry of one world or "
        "method. `make_reference.py` writes this page from the code.\n",
        f"Further pages have the rules and methods: {rules()}.\n",
        *command_line(),
        *stated_limits(),
        *python_parts(),
        "## Keys of a scenario\n",
        table(list(parameters(Scenario)), *keys),
        "[The gallery](gallery/README.md) has the bundled scenarios.\n",
    ]
    for role, names in BUILT_IN.items():
        for name, address in names.items():
            thing = resolve_name(address)
            if role == "task":
                parts += [f"## Measures of the {name} task\n"]
                parts += [
                    table([(m.name, m.meaning) for m in thing.measures], "measure", "meaning")
                ]
            else:
                parts += [f"## {role.capitalize()} `{name}`\n", f"{inspect.getdoc(thing)}\n"]
                parts += [table(list(parameters(thing)), *keys)]
    return "\n".join(filter(None, parts))


def accepted(kind, converters=()):
    """The type of what a user may pass for a field, which is wider than what the field keeps."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return accepted(inner[0], converters_in(inner[1:]))
    if origin is dict and converters:
        given, *_ = inspect.signature(converters[0]).parameters.values()
        return "Any" if given.annotation is object else accepted(given.annotation)
    if origin in (Union, UnionType):
        if converters and dict in map(get_origin, inner):
            return "Any"
        kinds = " | ".join(accepted(each, converters) for each in inner)
        return kinds.replace("str | str ", "str ")
    if origin is tuple:
        one = accepted(inner[0], converters)
        return f"{one} | Iterable[{one}] | None"
    if origin in (dict, Mapping):
        return f"Mapping[str, {accepted(inner[1])}]"
    if origin is Iterable:
        return f"Iterable[{accepted(inner[0])}]"
    if origin is Literal:
        return f"Literal[{', '.join(map(json.dumps, inner))}]"
    if kind is str and converters:
        return "str | float"  # a number stands for its text
    return {NoneType: "None", Path: "str | PathLike[str]"}.get(kind) or kind.__name__


def converters_in(marks):
    return [mark.func for mark in marks if isinstance(mark, BeforeValidator | PlainValidator)]


def signature_in_stub(function):
    fields = options_of(function).model_fields
    signature = inspect.signature(function)
    lines = []
    for name, each in signature.parameters.items():
        if each.kind is each.KEYWORD_ONLY and "*" not in lines:
            lines.append("*")
        kind = accepted(fields[name].annotation, converters_in(fields[name].metadata))
        default = "" if each.default is each.empty else f" = {each.default!r}"
        lines.append(f"{name}: {kind}{default}")
    returned = ast.unparse(definition(function).returns).strip("'")
    arguments = "".join(f"    {line},\n" for line in lines)
    docstring = textwrap.indent(f'"""{function.__doc__}\n"""', " " * 4)
    return f"def {function.__name__}(\n{arguments}) -> {returned}:\n{docstring}\n"


def stub():
    """The package as editors and type checkers see it: each option of a command is an argument."""
    imports = []
    signatures = []
    for name, module in public_names():
        if is_command(thing := getattr(edusim, name)):
            signatures.append(signature_in_stub(thing))
        else:
            imports.append(f"from .{module} import {name} as {name}\n")
    return "\n".join([STUB_OPENING + "".join(imports), "__version__: str\n", *signatures])


if __name__ == "__main__":
    (PACKAGE / "__init__.pyi").write_text(stub(), "utf-8")
    Path(__file__).with_name("reference.md").write_text(reference(), "utf-8")
