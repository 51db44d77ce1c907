"""A plain function as a method."""

import inspect
from typing import Any, ClassVar, Self

from edusim.core.components import Adapter, name_of
from edusim.core.errors import InputError, require_known
from edusim.core.specs import Context, validated


class Function(Adapter):
    """Stands in for a function. Its further arguments are its parameters."""

    role: ClassVar[str] = "method"
    takes: ClassVar[tuple[str, ...]] = ()
    """What its role hands it first. A task of one's own may hand it anything."""

    @classmethod
    def accepts(cls, thing: object) -> bool:
        return callable(thing) and not inspect.isclass(thing)

    @classmethod
    def around(cls, thing: Any, given: dict[str, Any], context: Context) -> Self:
        own = {key: value for key, value in given.items() if key in cls.own_keys()}
        passed_on = {key: value for key, value in given.items() if key not in own}
        arguments = cls._with_defaults(thing, passed_on)
        return validated(cls, {"adapted": thing, "arguments": arguments, **own}, context)

    @classmethod
    def _with_defaults(cls, function: Any, given: dict[str, Any]) -> dict[str, Any]:
        signature = inspect.signature(function)
        further = list(signature.parameters.values())[len(cls.takes) :]
        if not any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values()):
            require_known("key", given, (each.name for each in further))
        try:
            if cls.takes:
                signature.bind(*cls.takes, **given)
        except TypeError as error:
            raise InputError(
                f"{name_of(function)} must take ({', '.join(cls.takes)}) and then its "
                f"parameters: {error}."
            ) from None
        plain = bool | int | float | str
        defaults = {each.name: each.default for each in further if isinstance(each.default, plain)}
        return defaults | given

    def __call__(self, *data: Any) -> Any:
        return self.adapted(*data, **self.arguments)
