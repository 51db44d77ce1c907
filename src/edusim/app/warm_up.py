"""Importing this does, once for all workers, what each would otherwise do before its own job."""

from pkgutil import resolve_name

import edusim.app.server
import edusim.gradebooks.analyze
import edusim.gradebooks.page
import edusim.lessons.page  # noqa: F401
from edusim.core.names import BUILT_IN

for paths in BUILT_IN.values():
    for path in paths.values():
        resolve_name(path)
