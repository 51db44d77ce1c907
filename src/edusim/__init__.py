"""Test methods of education research where the truth is known."""

import lazy_loader

from edusim.core.names import VERSION as __version__  # noqa: F401

# Each name of public.pyi is imported at its first use, so that workers start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, f"{__path__[0]}/public.pyi")
__all__.remove("list")  # a star import must not hide Python's own
__all__.remove("drill_env")  # nor need an extra
