"""From an expression's text to its syntax tree. Python's parser reads it, and nothing runs it."""

import ast
import keyword
import re
import warnings

from edusim.core import limits
from edusim.core.errors import InputError

_ALLOWED = (
    *(ast.Expression, ast.Constant, ast.Name, ast.Load, ast.Call, ast.keyword),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow),
    *(ast.UnaryOp, ast.UAdd, ast.USub, ast.Not, ast.BoolOp, ast.And, ast.Or),
    *(ast.Compare, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
)
_ADVICE = {
    ast.BitXor: "write a power as **, not ^",
    ast.BitAnd: "write `and`, not &",
    ast.BitOr: "write `or`, not |",
    ast.Tuple: "write decimals with a point, and commas only between a function's arguments",
    ast.IfExp: "write a choice as where(condition, yes, no)",
}
_ONLY = "an equation has only numbers, names, arithmetic, comparisons and edusim's functions"
_OURS = {"and", "or", "not"}


def parse(text: str) -> ast.expr:
    """The tree of an expression that stays within the language and its limits."""
    limits.require_within(len(text), limits.EXPRESSION_LENGTH, "characters")
    # A comment ends with its own line, so it goes before the lines are joined.
    line = " ".join(re.sub("#.*", "", text).replace("−", "-").split())
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's own, about such things as 1if
            tree = ast.parse(line, mode="eval")
    except (SyntaxError, ValueError) as error:
        raise InputError(_syntax_error(line, error)) from None
    except (RecursionError, MemoryError):
        raise InputError(_too_deep()) from None
    _require_shallow(tree)
    for node in ast.walk(tree):
        _require_allowed(node)
    return tree.body


def names_in(tree: ast.expr) -> list[str]:
    """The variables and parameters that an expression uses."""
    functions = {id(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return list(dict.fromkeys(node.id for node in names if id(node) not in functions))


def function_of(call: ast.Call) -> str:
    """The name of the function that is called."""
    return ast.unparse(call.func)


def require_usable(name: str) -> None:
    """Refuse a name that no equation could mention."""
    if keyword.iskeyword(name) or name == "missing":
        raise InputError(f"'{name}' is a reserved word. Choose another name.")
    if not name.isidentifier():
        raise InputError("a name has only letters, digits and _, and does not start with a digit.")


def _require_shallow(tree: ast.AST) -> None:
    waiting = [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        if depth > limits.EXPRESSION_DEPTH + 1:
            raise InputError(_too_deep())
        children = list(ast.iter_child_nodes(node))
        # A chain such as `a or b or c` is flat here, but nests like a sum when it is worked out.
        steps = len(children) - 2 if isinstance(node, ast.BoolOp) else 1
        steps = len(node.ops) if isinstance(node, ast.Compare) else steps
        waiting += [(child, depth + steps) for child in children]


def _require_allowed(node: ast.AST) -> None:
    is_other_constant = isinstance(node, ast.Constant) and not isinstance(node.value, int | float)
    is_other_call = isinstance(node, ast.Call) and not isinstance(node.func, ast.Name)
    is_unpacking = isinstance(node, ast.keyword) and node.arg is None
    if not isinstance(node, _ALLOWED) or is_other_constant or is_other_call or is_unpacking:
        found = ast.unparse(node)[:40]
        advice = _ADVICE.get(type(node), f"{_ONLY}, not `{found or type(node).__name__}`")
        raise InputError(f"{advice}.")


def _syntax_error(line: str, error: Exception) -> str:
    if not line:
        return "the expression is empty."
    if "too many nested" in str(error):
        return _too_deep()
    reserved = [word for word in re.findall(r"\w+", line) if keyword.iskeyword(word)]
    if reserved := [word for word in reserved if word not in _OURS]:
        return f"syntax error: '{reserved[0]}' is a reserved word."
    place = getattr(error, "offset", None) or len(line)
    cause = getattr(error, "msg", error)
    return f"syntax error near character {place} of `{line[:80]}`: {cause}."


def _too_deep() -> str:
    return f"it nests past the limit of {limits.EXPRESSION_DEPTH}. Split it into variables."
