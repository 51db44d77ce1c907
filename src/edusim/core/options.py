"""A command's options are declared once, as a model. Its function and its flags follow from it."""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from edusim.core.components import Parameters
from edusim.core.specs import SpecError, require_ordinary_values, validated
from edusim.core.wording import option


@dataclass(frozen=True)
class Flag:
    """Marks a field as an option of the command line too. A field without one is Python's alone."""

    metavar: str = ""
    """What stands for its value in the help. A switch has none."""
    name: str = ""
    """Default: the field's name, with hyphens."""
    repeats: bool = False
    is_argument: bool = False
    """Whether it is given without its name."""
    is_text: bool = False
    """Whether its KEY=VALUE pairs are passed on as typed, and not read as TOML."""
    is_minor: bool = False
    """Whether it is seldom needed, and so comes last in the help."""


class Options(Parameters):
    """The options of a command. Each field's description is its help, and its documentation."""

    positional: ClassVar[tuple[str, ...]] = ()
    """The options that Python also takes without their names, in order."""


Model = TypeVar("Model", bound=Options)
Result = TypeVar("Result")


def command(act: Callable[[Model], Result]) -> Callable[..., Result]:
    """Turn a function of an options model into one that takes each option as an argument.

    The folder `out` is checked before any work starts. For editors and type checkers,
    docs/make_reference.py writes the same signature into __init__.pyi.
    """
    model = options_of(act)
    signature = _signature(model).replace(return_annotation=act.__annotations__["return"])

    @wraps(act, assigned=("__module__", "__name__", "__qualname__"))
    def function(*arguments: object, **keywords: object) -> Result:
        options = _checked(model, signature.bind(*arguments, **keywords).arguments)
        if out := getattr(options, "out", None):
            from edusim.core.disk import require_room  # slow to import

            require_room(out)
        return act(options)

    vars(function)["__signature__"] = signature
    function.__doc__ = f"{inspect.getdoc(act)}\n\nArgs:\n{_documented(model, signature)}"
    return function


def options_of(function: Callable[..., object]) -> Any:
    """The model of a command's options."""
    return inspect.unwrap(function).__annotations__["options"]


def _signature(model: type[Options]) -> inspect.Signature:
    fields = model.model_fields
    required = [name for name in fields if fields[name].is_required()]
    parameters = [
        Parameter(
            name,
            Parameter.POSITIONAL_OR_KEYWORD if name in model.positional else Parameter.KEYWORD_ONLY,
            default=Parameter.empty if name in required else fields[name].default,
            annotation=fields[name].annotation,
        )
        for name in dict.fromkeys([*model.positional, *required, *fields])
    ]
    return inspect.Signature(parameters)


def _documented(model: type[Options], signature: inspect.Signature) -> str:
    lines = (f"{name}: {model.model_fields[name].description}" for name in signature.parameters)
    return "\n".join(textwrap.fill(f"    {line}", 92, subsequent_indent=" " * 8) for line in lines)


def _checked(model: type[Model], given: dict[str, object]) -> Model:
    try:
        require_ordinary_values(given)
        options = validated(model, given)
        require_ordinary_values(dict(options))  # a flag's text is only now a number
        return options
    except SpecError as error:
        if name := error.place.partition(".")[0]:
            error.place = option(name)
        raise


def one_or_many(given: object) -> tuple[Any, ...]:
    """One value stands for a list of one, and None for none."""
    if given is None:
        return ()
    if isinstance(given, str) or not isinstance(given, Iterable):
        return (given,)
    return tuple(given)


def _workable_alpha(alpha: float) -> float:
    if 1 - alpha / 2 == 1:
        raise ValueError("should be large enough for an interval to have ends")
    return alpha


# Options that many commands share, so that one idea has one name.

Seed = Annotated[
    int | None, Field(ge=0, lt=2**63, description="The seed of all random numbers."), Flag("S")
]
Alpha = Annotated[
    float,
    Field(gt=0, lt=1, description="The level of tests. Intervals have the level 1 − alpha."),
    AfterValidator(_workable_alpha),
    Flag("A"),
]
Out = Annotated[
    Path | None, Field(description="A new or empty folder for the results."), Flag("DIR")
]
Plugins = Annotated[
    tuple[Path, ...],
    BeforeValidator(one_or_many),
    Field(description="Python files of your own methods, worlds or measures."),
    Flag("FILE", "plugin", repeats=True),
]
