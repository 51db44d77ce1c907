"""Expressions of columns that are already known. They draw no random numbers."""

import ast
import math
from collections.abc import Collection, Mapping
from functools import lru_cache

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, require_known
from edusim.effects.language.chance import RANDOM
from edusim.effects.language.sums import ELEMENTWISE
from edusim.effects.language.syntax import function_of, names_in, parse
from edusim.effects.language.terms import FUNCTIONS, Scope, Term, Translator, constant
from edusim.effects.language.values import Value


class Formula:
    """An expression that has been read and checked."""

    def __init__(self, text: str) -> None:
        self.tree = parse(text)
        self.text = ast.unparse(self.tree)
        """The same however it was spaced."""
        self.names = names_in(self.tree)
        called = [function_of(each) for each in ast.walk(self.tree) if isinstance(each, ast.Call)]
        require_known("function", called, FUNCTIONS)
        if random := [name for name in called if name in RANDOM]:
            raise InputError(f"{random[0]} draws random numbers, which only a variable may do.")

    def of(self, columns: Mapping[str, Value], students: int) -> Floats:
        """Its value for each of some `students`, from their `columns`."""
        require_known("name", self.names, [*columns, "missing"])
        values = {name: columns[name] * 1.0 for name in self.names if name in columns}
        with np.errstate(all="ignore"):
            return _term(self, students).evaluate(Scope(0, values)) + np.zeros(students)


formula = lru_cache(maxsize=1024)(Formula)
"""The formula of a text, which is read only once."""


@lru_cache(maxsize=1024)
def _term(written: Formula, students: int) -> Term:
    known = {name: _column(name) for name in written.names} | {"missing": constant(math.nan)}
    return Translator("", known, students).term(written.tree)


def _column(name: str) -> Term:
    return Term(evaluate=lambda scope: scope.values[name])


def is_one_number(node: ast.AST, numbers: Collection[str]) -> bool:
    """Whether an expression must be the same for all students, given the names that are."""
    if isinstance(node, ast.Name):
        return node.id in numbers
    if not isinstance(node, ast.Call):
        return all(is_one_number(each, numbers) for each in ast.iter_child_nodes(node))
    if function_of(node) in ELEMENTWISE:
        return all(is_one_number(each, numbers) for each in [*node.args, *node.keywords])
    return function_of(node) == "mean" and all(each.arg != "per" for each in node.keywords)
