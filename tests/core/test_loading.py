import inspect
import subprocess
import sys

import pytest

import edusim
from edusim.core.wording import as_keyword

LOAD = """
import sys
from pkgutil import resolve_name
from edusim.core.names import BUILT_IN
import edusim.study.running.worker

for role in ("world", "estimator", "policy", "learning", "grading", "task"):
    for address in BUILT_IN[role].values():
        resolve_name(address)
print(*(name for name in ("pandas", "matplotlib", "edusim.reports") if name in sys.modules))
"""


def test_a_worker_loads_no_heavy_library():
    loaded = subprocess.run(
        [sys.executable, "-c", LOAD], capture_output=True, text=True, check=True
    )
    assert loaded.stdout.split() == []


@pytest.mark.parametrize("name", [*edusim.__all__, "list"])
def test_every_public_function_documents_every_parameter(name):
    thing = getattr(edusim, name)
    assert inspect.getdoc(thing)
    if inspect.isfunction(thing):
        for parameter in inspect.signature(thing).parameters:
            assert f"{parameter}: None" not in thing.__doc__
            assert f"{parameter}: " in thing.__doc__ or f"`{parameter}`" in thing.__doc__


def test_an_option_is_named_in_the_words_of_the_interface(refused):
    assert refused("run added-value --reps 0").startswith("error: --reps: ")
    with pytest.raises(edusim.InputError, match=f"^{as_keyword('replications')}: "):
        edusim.run("added-value", replications=0)
