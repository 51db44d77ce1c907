"""From a syntax tree to a term: a function that works out its value in a draw."""

import ast
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from edusim.core.arrays import Codes
from edusim.core.errors import InputError, require_known
from edusim.effects.language.chance import RANDOM, Noise, Stream
from edusim.effects.language.sums import ELEMENTWISE, GROUPS, OVER_STUDENTS, size
from edusim.effects.language.values import Value, as_codes

_OPERATORS: dict[type, Callable[..., Value]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}
_TESTS: dict[type, Callable[..., Value]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Not: np.logical_not,
}
FUNCTIONS = [*ELEMENTWISE, *OVER_STUDENTS, *GROUPS, "size", *RANDOM]


@dataclass(slots=True)
class Scope:
    """One draw, while its variables are being worked out."""

    seed: int
    values: dict[str, Value] = field(default_factory=dict)
    chance: Value = None
    """What the treatment's own bernoulli was given, if it has one."""


@dataclass(frozen=True, kw_only=True)
class Term:
    """A part of an expression, and what is known of it before any draw."""

    evaluate: Callable[[Scope], Value]
    constant: Value = None
    """Its value, if that is the same in every draw."""
    is_changed: bool = False
    """Whether the treatment changes it."""
    spills_over: bool = False
    """Whether other students' treatment changes it."""
    has_gaps: bool = False
    """Whether `missing` flows into it."""


def constant(value: Value) -> Term:
    """A term that is the same in every draw."""
    value = float(value) if np.ndim(value) == 0 else value
    has_gaps = isinstance(value, float) and math.isnan(value)
    return Term(evaluate=lambda _: value, constant=value, has_gaps=has_gaps)


def combined(evaluate: Callable[[Scope], Value], parts: Sequence[Term]) -> Term:
    """A term that inherits what is known of its parts."""
    return Term(
        evaluate=evaluate,
        is_changed=any(part.is_changed for part in parts),
        spills_over=any(part.spills_over for part in parts),
        has_gaps=any(part.has_gaps for part in parts),
    )


def applied(function: Callable[..., Value], *parts: Term) -> Term:
    """A function of some terms. Of constants, it is worked out at once."""
    if all(part.constant is not None for part in parts):
        folded = constant(function(*(part.constant for part in parts)))
        return replace(folded, has_gaps=any(part.has_gaps for part in parts))
    each = [part.evaluate for part in parts]
    if len(parts) == 2:  # by far the commonest, and so worth sparing a list
        left, right = each
        return combined(lambda scope: function(left(scope), right(scope)), parts)
    return combined(lambda scope: function(*[part(scope) for part in each]), parts)


class Translator:
    """Turns one variable's expression into a term."""

    def __init__(self, variable: str, known: Mapping[str, Term], students: int) -> None:
        self._variable = variable
        self._known = known
        self._students = students
        self._random_calls = 0

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value=number):
                return constant(_as_float(number))
            case ast.Name(id=name):
                require_known("name", [name], self._known)
                return self._known[name]
            case ast.BinOp(left=left, op=operator, right=right):
                return applied(_OPERATORS[type(operator)], self.term(left), self.term(right))
            case ast.UnaryOp(op=ast.Not() as operator, operand=operand):
                return _test(operator, self.term(operand))
            case ast.UnaryOp(op=operator, operand=operand):
                return applied(_OPERATORS[type(operator)], self.term(operand))
            case ast.BoolOp(op=operator, values=operands):
                return reduce(lambda a, b: _test(operator, a, b), map(self.term, operands))
            case ast.Compare(left=left, ops=operators, comparators=rest):
                return self._chain(operators, [self.term(each) for each in (left, *rest)])
        assert isinstance(node, ast.Call), "the parser lets nothing else through"
        return self.call(node)

    def _chain(self, operators: Sequence[ast.cmpop], operands: list[Term]) -> Term:
        """Comparisons such as 0 < x < 1."""
        if any(each.has_gaps and isinstance(each.constant, float) for each in operands):
            raise InputError("nothing equals `missing`. Test the condition that made it missing.")
        pairs = zip(operators, pairwise(operands), strict=True)
        tests = [_test(operator, *pair) for operator, pair in pairs]
        return reduce(lambda first, second: applied(np.multiply, first, second), tests)

    def call(self, node: ast.Call, keeps_chance: bool = False) -> Term:
        """With `keeps_chance`, the first argument's value is also left in the scope."""
        assert isinstance(node.func, ast.Name)
        name = node.func.id
        require_known("function", [name], FUNCTIONS)
        keywords = {str(each.arg): each.value for each in node.keywords}
        if len(keywords) < len(node.keywords):
            raise InputError(f"{name} is given the same argument twice.")
        if "within" in keywords and name not in (*ELEMENTWISE, *GROUPS, "size", "assign"):
            raise InputError(f"{name} takes per=, not within=.")
        if name in ELEMENTWISE:
            return self._elementwise(name, node.args, keywords)
        if name in GROUPS:
            split: Any = GROUPS[name]
            within = self._grouping(keywords, "within")
            return applied(split, within, *self._arguments(name, split, 1, node.args, keywords))
        if name == "size":
            if keywords or len(node.args) != 1:
                raise InputError("size takes one grouping, as in size(school).")
            return applied(size, self._grouping({"group": node.args[0]}, "group"))
        if name in OVER_STUDENTS:
            return self._over_students(name, node.args, keywords)
        return self._random(name, node.args, keywords, keeps_chance)

    def _elementwise(self, name: str, given: list[ast.expr], keywords: dict[str, ast.expr]) -> Term:
        function: Any = ELEMENTWISE[name]
        parts = self._arguments(name, function, 0, given, keywords)
        if name == "where":
            return applied(lambda *values: _unless_missing(function(*values), values[0]), *parts)
        return applied(function, *parts)

    def _over_students(
        self, name: str, given: list[ast.expr], keywords: dict[str, ast.expr]
    ) -> Term:
        function: Any = OVER_STUDENTS[name]
        per = self._grouping(keywords, "per")
        x, *weight = self._arguments(name, function, 1, given, keywords)
        if x.is_changed and name != "mean":
            raise InputError(
                f"{name} of something that the treatment changes would hide its effect: with "
                "everyone treated, it would come out much as with no one."
            )

        def over_group(group: Codes, value: Value, *weight: Value) -> Value:
            return function(group, value + np.zeros(len(group)), *weight)

        term = applied(over_group, per, x, *weight)
        return replace(term, spills_over=term.is_changed)

    def _random(
        self, name: str, given: list[ast.expr], keywords: dict[str, ast.expr], keeps_chance: bool
    ) -> Term:
        function: Any = RANDOM[name]
        stream = Stream(self._variable, self._random_calls)
        self._random_calls += 1
        per = self._grouping(keywords, "per").evaluate if "per" in keywords else lambda _: None
        within = [self._grouping(keywords, "within")] if name == "assign" else []
        parts = within + self._arguments(name, function, 1 + len(within), given, keywords)
        if within and any(part.is_changed for part in parts):
            raise InputError("the shares of assign cannot depend on the treatment.")
        each = [part.evaluate for part in parts]
        fixed = [part.constant for part in parts]
        is_fixed = all(value is not None for value in fixed)
        students = self._students

        def evaluate(scope: Scope) -> Value:
            values = fixed if is_fixed else [part(scope) for part in each]
            group = per(scope)
            if keeps_chance:
                scope.chance = values[len(within)]
            return function(Noise(stream.at(scope.seed), students, group), *values)

        return combined(evaluate, parts)

    def _arguments(
        self,
        name: str,
        function: Callable[..., Value],
        hidden: int,
        given: list[ast.expr],
        keywords: dict[str, ast.expr],
    ) -> list[Term]:
        """A call's arguments in order, with defaults. The user gives all but the first `hidden`."""
        parameters = list(inspect.signature(function).parameters.values())[hidden:]
        try:
            bound = inspect.Signature(parameters).bind(*given, **keywords)
        except TypeError as error:
            usage = ", ".join(each.name.replace("more", "…") for each in parameters)
            raise InputError(f"{name}({usage}): {error}.") from None
        bound.apply_defaults()
        return [
            self.term(each) if isinstance(each, ast.expr) else constant(each) for each in bound.args
        ]

    def _grouping(self, keywords: dict[str, ast.expr], key: str) -> Term:
        """Take `per=` or `within=` out of a call's keywords. Without it, all are one group."""
        if key not in keywords:
            return constant(np.zeros(self._students, np.intp))
        node = keywords.pop(key)
        what = f"{key}={ast.unparse(node)[:40]} is no grouping. It must name a variable"
        term = self.term(node)
        if not isinstance(node, ast.Name) or isinstance(term.constant, float):
            raise InputError(f"{what} such as groups(8).")
        if term.is_changed:
            raise InputError(f"{what} that the treatment does not change.")
        students = self._students
        return applied(lambda value: as_codes(value, students, f"{what} of groups"), term)


def _as_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def _test(operator: ast.AST, *parts: Term) -> Term:
    """1 where a comparison or a logical operator is true, and 0 where it is not."""
    test = _TESTS[type(operator)]
    return applied(lambda *values: _unless_missing(test(*values) * 1.0, *values), *parts)


def _unless_missing(result: Value, *causes: Value) -> Value:
    """Whatever is decided by a missing or undefined value is missing too."""
    for cause in causes:
        if np.any(gaps := np.isnan(cause)):
            result = np.where(gaps, np.nan, result)
    return result
