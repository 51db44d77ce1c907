"""Ask which methods can be trusted on a real course."""

from pydantic import Field

from edusim.commands import options as o
from edusim.commands.results import Results
from edusim.commands.run import run
from edusim.core.components import Settings
from edusim.core.options import Alpha, Out, Plugins, Seed, command
from edusim.gradebooks.reading.columns import Columns
from edusim.tables.options import MainFile

_WITH_PRIORS = ["raw", "ancova", "added-value", "added-value-corrected"]
_WITHOUT = ["raw", "rank"]


class AuditOptions(o.Workers, Columns):
    positional = ("file",)

    file: MainFile
    methods: o.Methods = Field({})
    alpha: Alpha = 0.05
    replications: o.Replications = None
    seed: Seed = None
    set: o.Set = Field({})
    out: Out = None
    plugins: Plugins = ()


@command
def audit(options: AuditOptions) -> Results:
    """Inject known effects into a real course, and see which methods find them.

    Settings reach the parameters of the `gradebook` world, such as `students`.
    """
    has_prior = bool(options.prior or options.category)
    columns = {name: value for name, value in options if name in Columns.model_fields}
    usual = o.by_label(_WITH_PRIORS if has_prior else _WITHOUT)
    scenario = {
        "title": f"Which methods recover a known effect on {options.outcome} in this course?",
        "replications": 200,
        "alpha": options.alpha,
        "what_if": "hidden",
        "world": {"kind": "gradebook", "file": options.file, **columns},
        "vary": {"world": _cells(["random", "prior"] if has_prior else ["random"])},
        "methods": options.methods or usual,
    }
    for_run = ("replications", "seed", "set", "out", "plugins", *o.Workers.model_fields)
    return run(scenario, **{name: value for name, value in options if name in for_run})


def _cells(assignments: list[str]) -> list[Settings]:
    plain = [
        {"hidden": 0.0, "assignment": how, "effect": effect}
        for how in assignments
        for effect in (0.0, 0.3, 0.8)
    ]
    what_ifs = [
        {"hidden": hidden, "assignment": assignments[-1], "effect": 0.3} for hidden in (-0.2, 0.2)
    ]
    return plain + what_ifs
