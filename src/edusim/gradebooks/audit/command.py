"""Ask which methods can be trusted on a real course, over a grid of cells."""

from typing import Annotated

from pydantic import Field

from edusim.commands.options import Methods, Replications, Set, Workers, by_label
from edusim.commands.results import Results
from edusim.commands.run import run
from edusim.core.components import Settings, Spec
from edusim.core.options import Alpha, Flag, Out, Plugins, Seed, command
from edusim.gradebooks.audit.labels import labels_for
from edusim.gradebooks.reading.columns import Columns
from edusim.tables.options import MainFile

_REPLICATIONS = 200
USUAL_EFFECT = 0.3
_EFFECTS = (0.0, USUAL_EFFECT, 0.8)
_HIDDEN_WHAT_IFS = (-0.2, 0.2)
_STRENGTHS_IN_A_TRIAL = [0.0, 0.75, 1.5]
_METHODS_WITH_PRIORS = ["raw", "ancova", "added-value", "added-value-corrected"]
_METHODS_WITHOUT_PRIORS = ["raw", "rank"]


class AuditOptions(Workers, Columns):
    """The options of `audit`."""

    positional = ("file",)

    file: MainFile
    randomised: Annotated[bool, Flag()] = Field(
        False, description="The groups were drawn by lot: keep the real scores and effect."
    )
    probability: Annotated[float | None, Flag("P")] = Field(
        None, gt=0, lt=1, description="In a trial: the chance of treatment. It implies randomised."
    )
    methods: Methods = Field({})
    alpha: Alpha = 0.05
    replications: Replications = None
    seed: Seed = None
    set: Set = Field({})
    out: Out = None
    plugins: Plugins = ()


@command
def audit(options: AuditOptions) -> Results:
    """Inject known effects into a real course, and see which methods find them.

    Settings reach the parameters of the `gradebook` world, such as `students`. Where the groups
    were randomised, nothing is injected: the `experiment` world draws self-selected classes.
    """
    columns = {name: value for name, value in options if name in Columns.model_fields}
    usual = _METHODS_WITH_PRIORS if options.has_priors else _METHODS_WITHOUT_PRIORS
    methods = options.methods or by_label(usual)
    if options.by:
        methods = {label: _in_each_subgroup(label, spec) for label, spec in methods.items()}
    world = {"file": options.file, **columns}
    set_anew = {name: value for name, value in options.set.items() if name in world}
    study = _of_trial if options.randomised or options.probability else _of_course
    scenario = {
        **study(options, world),
        "replications": _REPLICATIONS,
        "alpha": options.alpha,
        "methods": methods,
        "labels": labels_for(world | set_anew, methods),
    }
    for_run = ("replications", "seed", "set", "out", "plugins", *Workers.model_fields)
    return run(scenario, **{name: value for name, value in options if name in for_run})


def _of_course(options: AuditOptions, world: Settings) -> Settings:
    assignments = ["random", "prior"] if options.has_priors else ["random"]
    return {
        "title": f"Which methods recover a known effect on {options.outcome} in this course?",
        "what_if": "hidden",
        "world": {"kind": "gradebook", **world},
        "vary": {"world": _grid(assignments)},
    }


def _of_trial(options: AuditOptions, world: Settings) -> Settings:
    can_choose = options.has_priors or any(key.endswith("selection.on") for key in options.set)
    return {
        "title": f"Which methods recover this trial's effect on {options.outcome}?",
        "world": {"kind": "experiment", **world},
        "vary": {"selection.strength": _STRENGTHS_IN_A_TRIAL if can_choose else [0.0]},
    }


def cell(assignment: str, effect: float = USUAL_EFFECT, hidden: float = 0.0) -> Settings:
    """The settings of one cell of an audit."""
    return {"hidden": hidden, "assignment": assignment, "effect": effect}


def _in_each_subgroup(label: str, method: Spec) -> Spec:
    if method is None or isinstance(method, dict):
        method = {"kind": label, **(method or {})}
    return {"kind": "each-subgroup", "of": method}


def _grid(assignments: list[str]) -> list[Settings]:
    plain = [cell(assignment, effect) for assignment in assignments for effect in _EFFECTS]
    what_ifs = [cell(assignments[-1], hidden=hidden) for hidden in _HIDDEN_WHAT_IFS]
    return plain + what_ifs
