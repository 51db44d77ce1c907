"""Writes reference.md from the descriptions that the functions and components give themselves."""

import ast
import dataclasses
import inspect
import re
import textwrap
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd

import edusim
from edusim.commands.show import parameters
from edusim.core.names import BUILT_IN
from edusim.core.options import options_of
from edusim.reports.markup import to_markdown
from edusim.study.scenario import Scenario
from edusim.study.scenario_files import bundled, read_scenario

IN_FULL = ("Cohort", "Estimate", "Truth")


def table(rows, *columns):
    return to_markdown(pd.DataFrame(rows, columns=columns)) if rows else ""


def public_names():
    """Each name that edusim offers, with its source. The page must not need an extra to be made."""
    stub = Path(edusim.__file__).with_suffix(".pyi")
    for line in ast.parse(stub.read_text("utf-8")).body:
        if isinstance(line, ast.ImportFrom):
            yield line.names[0].name, stub.parent / f"{line.module.replace('.', '/')}.py"


def definition(name, path):
    """The syntax tree of what a source file defines under a name."""
    tree = ast.parse(path.read_text("utf-8"))
    return next(node for node in tree.body if getattr(node, "name", None) == name)


def call(node):
    """A function's name and arguments, without their types."""
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    arguments = ast.unparse(node.args).removeprefix("self").removeprefix(", ")
    return f"{node.name}({arguments})"


def description(node):
    """A docstring as Markdown, with its arguments as a list."""
    text, _, arguments = (ast.get_docstring(node) or "").partition("Args:")
    return text + re.sub(r"^ {4}(\w+):", r"- `\1`:", arguments, flags=re.M) + "\n"


def function_entry(node):
    heading = f"### `edusim.{node.name}`\n"
    if "command" not in map(ast.unparse, node.decorator_list):
        return [heading, f"`{call(node)}`\n", description(node)]
    function = getattr(edusim, node.name)
    fields = options_of(function).model_fields
    arguments = inspect.signature(function).parameters.values()
    first = [each.name for each in arguments if each.kind is each.POSITIONAL_OR_KEYWORD]
    rest = ["…"] if len(first) < len(arguments) else []
    rows = [
        (
            each.name,
            "(required)" if each.default is each.empty else repr(each.default),
            fields[each.name].description or "",
        )
        for each in arguments
    ]
    returned = ast.unparse(node.returns).strip("'")
    usage = f"`{node.name}({', '.join(first + rest)})` returns `{returned}`.\n"
    return [heading, usage, description(node), table(rows, "argument", "default", "meaning")]


def field_rows(record):
    """Each field of a dataclass, with the text that stands under it in the source."""
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(record))).body
    described = {
        line.target.id: (ast.unparse(line.annotation).strip("'"), below.value.value)
        for line, below in pairwise(node.body)
        if isinstance(line, ast.AnnAssign) and isinstance(below, ast.Expr)
    }
    for field in dataclasses.fields(record):
        kind, meaning = described[field.name]
        default = field.default
        if field.default_factory is not dataclasses.MISSING:
            default = field.default_factory()
        shown = "(required)" if default is dataclasses.MISSING else repr(default)
        yield field.name, kind, shown, meaning


def class_entry(node):
    parts = [f"### `edusim.{node.name}`\n", description(node)]
    if node.name in IN_FULL:
        rows = list(field_rows(getattr(edusim, node.name)))
        parts.append(table(rows, "field", "type", "default", "meaning"))
    members = [
        f"- `{each.name if is_property(each) else call(each)}`: {summary.splitlines()[0]}\n"
        for each in node.body
        if isinstance(each, ast.FunctionDef)
        and (each.name == "__call__" or not each.name.startswith("_"))
        and (summary := ast.get_docstring(each))
    ]
    return [*parts, "".join(members)]


def is_property(node):
    return any(ast.unparse(each).endswith("property") for each in node.decorator_list)


def python_parts():
    nodes = [definition(name, path) for name, path in sorted(public_names())]
    parts = [
        "## Python functions\n",
        "Each command but `app` has a function of the same name. Arguments after those that are "
        "shown in the brackets are given by keyword.\n",
    ]
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            parts += function_entry(node)
    parts += [
        "## Python classes\n",
        "`Floats`, `Flags` and `Codes` are NumPy arrays of numbers, of true and false, and of "
        "whole numbers that label groups.\n",
    ]
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            parts += class_entry(node)
    return parts


def reference():
    keys = ("parameter", "default", "meaning")
    scenarios = [(name, read_scenario(path).title) for name, path in bundled().items()]
    parts = [
        "# Reference\n",
        "Use this page to look up [a Python function](#python-functions), "
        "[a class](#python-classes), [a key of a scenario](#keys-of-a-scenario), or the "
        "parameters of a world or method. `edusim show NAME` prints the entry of one world or "
        "method. `make_reference.py` writes this page from the code.\n",
        *python_parts(),
        "## Keys of a scenario\n",
        table(list(parameters(Scenario)), *keys),
        "## Bundled scenarios\n",
        table(scenarios, "name", "title"),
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


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), "utf-8")
