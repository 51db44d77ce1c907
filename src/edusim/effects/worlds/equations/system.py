"""A set of equations, put in order and ready to be drawn."""

import ast
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.random import Generator

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.errors import InputError, require_known
from edusim.core.specs import SpecError
from edusim.effects.language.chance import RANDOM
from edusim.effects.language.formulas import formula, is_one_number
from edusim.effects.language.sums import GROUPS, OVER_STUDENTS
from edusim.effects.language.syntax import function_of, names_in, parse, require_usable
from edusim.effects.language.terms import FUNCTIONS, Scope, Term, Translator, constant
from edusim.effects.language.values import Value


@contextmanager
def _about(place: str) -> Iterator[None]:
    """Name the place of any fault within. Values that are not finite are looked for afterwards."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError as error:
        raise SpecError(place, str(error)) from None


class System:
    """Equations whose names, order and constant parts have been checked."""

    def __init__(
        self,
        *,
        students: int | str,
        parameters: Mapping[str, float],
        variables: Mapping[str, str],
        treatment: str,
    ) -> None:
        limits.require_within(len(variables) + len(parameters), limits.VARIABLES, "names")
        self._treatment = treatment
        self._trees = _parsed(parameters, variables)
        known = {name: constant(value) for name, value in parameters.items()}
        self.students = _count_students(students, known)
        self._arrays = len(variables) + max(map(_held_at_once, self._trees.values()))
        self._steps = sum(map(_steps, self._trees.values()))
        self._require_room(arms=2)
        self.causes = {
            name: [each for each in names_in(tree) if each in variables]
            for name, tree in self._trees.items()
        }
        """For each variable, those that its equation mentions."""
        self.terms: dict[str, Term] = {}
        """In an order in which each comes after its causes."""
        self.arms = 2
        known["missing"] = constant(math.nan)
        # Every name is checked before anything is worked out, which in a large class takes time.
        for name, tree in self._trees.items():
            with _about(f"variables.{name}"):
                _require_defined(names_in(tree), [*known, *variables])
        for name in self._in_order():
            with _about(f"variables.{name}"):
                self.terms[name] = self._translated(name, known)
            known[name] = self._reference_to(name)

    def _require_room(self, arms: int) -> None:
        """Each step may be worked out as it happened, and again under every arm."""
        limits.require_within(arms, limits.ARMS, "arms")
        cells = (arms + 1) * self.students
        limits.require_within(cells * self._arrays, limits.ARRAY_CELLS, "array cells in a draw")
        limits.require_within(cells * self._steps, limits.EQUATION_WORK, "steps of work in a draw")

    def _in_order(self) -> list[str]:
        try:
            return list(TopologicalSorter(self.causes).static_order())
        except CycleError as error:
            cycle = error.args[1]
            arrows = " → ".join(cycle)
            raise SpecError(f"variables.{cycle[0]}", f"it is in a cycle: {arrows}.") from None

    def _translated(self, name: str, known: Mapping[str, Term]) -> Term:
        tree = self._trees[name]
        translator = Translator(name, known, self.students)
        if name == self._treatment and isinstance(tree, ast.Call):
            # An arm counts even in a draw where nobody gets it.
            arms = {"categorical": len(tree.args), "assign": len(tree.args) + 1}
            self.arms = max(2, arms.get(function_of(tree), 2))
            return translator.call(tree, function_of(tree) in ("bernoulli", "assign"))
        term = translator.term(tree)
        if term.constant is not None:
            _require_finite(term.constant, term.has_gaps)
        return term

    def _reference_to(self, name: str) -> Term:
        """How later equations see a variable."""
        term = self.terms[name]
        if name == self._treatment:
            return Term(evaluate=lambda scope: scope.values[name], is_changed=True)
        return replace(term, evaluate=lambda scope: scope.values[name])

    def draw(self, rng: Generator, inert: str | None = None) -> Scope:
        """Every variable's value. The variable `inert` stays as it would be with no one treated."""
        scope = Scope(seed=int.from_bytes(rng.bit_generator.random_raw(2).tobytes(), "little"))
        try:
            with np.errstate(all="ignore"):
                for name, term in self.terms.items():
                    value = term.evaluate(scope)
                    if name == self._treatment:
                        value = self._under_each_arm(value)
                    elif term.constant is None:
                        _require_finite(value, term.has_gaps)
                    if name == inert and term.is_changed:
                        value = np.broadcast_to(value[1], value.shape)
                    scope.values[name] = value
        except InputError as error:
            raise SpecError(f"variables.{name}", str(error)) from None
        return scope

    def _under_each_arm(self, assigned: Value) -> Floats:
        """The treatment as it was, and then with everyone in each arm."""
        arms = self.arms
        # Only 0 and 1 equal their own squares, which is quicker to see than that all are whole.
        if np.count_nonzero(assigned * assigned != assigned):
            if np.any((assigned % 1 != 0) | (assigned < 0) | (assigned >= limits.ARMS)):
                raise InputError(
                    f"the treatment must be 0, 1, 2, …, in at most {limits.ARMS} arms."
                )
            arms = max(arms, int(np.max(assigned)) + 1)
        if arms > 2:
            self._require_room(arms)
        rows = np.empty((arms + 1, self.students))
        rows[0] = assigned
        rows[1:] = _EACH_ARM[:arms]
        return rows

    def require_estimands(self, estimands: Mapping[str, str], parameters: Iterable[str]) -> None:
        """Refuse any of the `estimands` that is not one number for a draw."""
        numbers = set(parameters)
        for name in self.terms:
            if is_one_number(self._trees[name], numbers):
                numbers.add(name)
        for name, text in estimands.items():
            with _about(f"estimands.{name}"):
                written = formula(text)
                _require_defined(written.names, [*numbers, *self.terms, "true_effect", "missing"])
                if not is_one_number(written.tree, numbers - {"true_effect"}):
                    raise InputError(
                        "it must be a single number, not one for each student or group. "
                        "Take a mean, as in mean(true_effect, weight=…)."
                    )
                self._steps += _steps(written.tree)
                self._require_room(arms=2)

    def chance_follows_from(self, seen: set[str]) -> bool:
        """Whether the chance of treatment is a function of some variables alone."""
        tree = self._trees[self._treatment]
        if not isinstance(tree, ast.Call):
            return False
        given = [*tree.args, *(each.value for each in tree.keywords if each.arg == "p")]
        settled = set(seen)
        for name in self.terms:
            if self._is_settled(self._trees[name], settled, seen):
                settled.add(name)
        return all(self._is_settled(each, settled, seen) for each in given)

    def _is_settled(self, node: ast.AST, settled: set[str], seen: set[str]) -> bool:
        if isinstance(node, ast.Name):
            return node.id in settled or node.id not in self.terms
        if not isinstance(node, ast.Call):
            return all(self._is_settled(each, settled, seen) for each in ast.iter_child_nodes(node))
        # A draw that a seen group shares can be told from the group.
        per = [ast.unparse(each.value) for each in node.keywords if each.arg == "per"]
        if function_of(node) in RANDOM and not seen.intersection(per):
            return False
        return all(self._is_settled(each, settled, seen) for each in [*node.args, *node.keywords])


_EACH_ARM = np.arange(limits.ARMS, dtype=float)[:, None]


_SLOW = {*OVER_STUDENTS, *GROUPS, "size", "assign", "student_t", "beta", "binomial", "poisson"}
_SLOW_STEPS = 30
"""A function that sorts, groups or inverts a distribution counts as this many steps."""


def _steps(tree: ast.expr) -> int:
    """About how many passes over the students an expression takes."""
    nodes = list(ast.walk(tree))
    slow = sum(isinstance(each, ast.Call) and function_of(each) in _SLOW for each in nodes)
    plain = sum(isinstance(each, ast.Name | ast.operator | ast.cmpop) for each in nodes)
    return plain + _SLOW_STEPS * slow


def _held_at_once(node: ast.AST) -> int:
    """The most arrays that wait while an expression is worked out: each part's earlier ones."""
    parts = [
        each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr | ast.keyword)
    ]
    return max((place + _held_at_once(part) for place, part in enumerate(parts)), default=0)


def _require_defined(names: list[str], known: list[str]) -> None:
    for name in names:
        if name in FUNCTIONS and name not in known:
            raise InputError(f"'{name}' is a function, so it needs brackets: {name}(…).")
    require_known("name", names, known)


def _parsed(parameters: Mapping[str, float], variables: Mapping[str, str]) -> dict[str, ast.expr]:
    for name in parameters:
        with _about(f"parameters.{name}"):
            require_usable(name)
    trees = {}
    for name, text in variables.items():
        with _about(f"variables.{name}"):
            require_usable(name)
            if name in parameters:
                raise InputError("a parameter has this name too.")
            trees[name] = parse(text)
    return trees


def _count_students(students: int | str, parameters: Mapping[str, Term]) -> int:
    with _about("students"):
        count = Translator("students", parameters, 1).term(parse(str(students))).constant
        if not (isinstance(count, float) and math.isfinite(count)):
            raise InputError("give a finite number, or an expression of the parameters.")
        if count < 4 or abs(count - round(count)) > 1e-6:
            raise InputError(f"should be a whole number of at least 4, not {count:g}.")
        limits.require_within(round(count), limits.STUDENTS, "students")
    return round(count)


def _require_finite(value: Value, has_gaps: bool) -> None:
    # One product shows at a glance that all is well.
    if math.isfinite(np.vdot(value, value)):
        return
    if np.any(np.abs(value) > 1e150) or (not has_gaps and np.any(np.isnan(value))):
        raise InputError(
            "it has values that are not finite. Look for a division by 0, the log or root of a "
            "negative number, or an overflow."
        )
