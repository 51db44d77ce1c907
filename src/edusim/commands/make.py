"""A world or method by name, for use outside a study."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from edusim.core.catalog import ROLES, Catalog
from edusim.core.errors import InputError, listing, require_known
from edusim.core.options import one_or_many
from edusim.core.specs import Context, build


def make(
    kind: str,
    *,
    role: str | None = None,
    plugins: Iterable[str | Path] | str | Path = (),
    **parameters: Any,
) -> Any:
    """A world or method, ready to call: `make("ancova")(cohort, rng)`, `make("course").draw(rng)`.

    Args:
        kind: A name from `edusim list`.
        role: What it is to be, such as "policy" or "learning", where a name has several roles.
        plugins: Python files in which to look for names.
        parameters: Its parameters, as `edusim show` lists them.
    """
    catalog = Catalog(one_or_many(plugins))
    if role is None:
        require_known("name", [kind], catalog.every_name())
        role, *others = catalog.roles_of(kind)
        if others:
            raise InputError(f"'{kind}' has the roles {listing([role, *others])}. Give role=.")
    require_known("role", [role], ROLES)
    return build(role, {"kind": kind, **parameters}, Context(catalog))
