"""Test methods of education research where the truth is known."""

import lazy_loader

from edusim.core.version import VERSION as __version__  # noqa: F401

# Each name of __init__.pyi is imported at its first use, so that workers start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("list")  # a star import must not hide Python's own
__all__.remove("drill_env")  # nor need an extra
