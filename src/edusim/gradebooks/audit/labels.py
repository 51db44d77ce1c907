"""What an audit's report calls its settings, its methods, and the file's groups."""

from collections.abc import Collection
from itertools import product

from edusim.core.components import Settings
from edusim.core.specs import validated
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.gradebooks.worlds.gradebook import GradebookFile

_SETTINGS = {
    "assignment": "how the groups form",
    "assignment.random": "groups drawn by lot",
    "assignment.prior": "groups that follow earlier grades",
    "effect": "added effect",
    "effect.0": "no effect",
    "effect.0.3": "a modest effect (0.3 SD)",
    "effect.0.8": "a large effect (0.8 SD)",
    "hidden": "unrecorded differences",
    "hidden.0": "nothing unrecorded",
    "hidden.-0.2": "unrecorded weaknesses in those who join",
    "hidden.0.2": "unrecorded strengths in those who join",
    "selection.strength": "how students join",
    "selection.strength.0": "groups drawn by lot",
    "selection.strength.0.75": "some self-selection",
    "selection.strength.1.5": "strong self-selection",
}
_METHODS = {
    "raw": "Plain difference",
    "rank": "Difference by ranks",
    "ancova": "Straight-line adjustment",
    "added-value": "Added Value",
    "added-value-corrected": "Corrected Added Value",
}


def labels_for(world: Settings, methods: Collection[str]) -> dict[str, str]:
    """The labels of an audit of some `methods` in a `world`, whose file gives its groups' names."""
    labels = _SETTINGS | {label: name for label, name in _METHODS.items() if label in methods}
    if not world["by"] and world["control"] is None:
        return labels
    columns = validated(GradebookFile, world)
    reading = read_cohort(columns.file, columns)
    arms = {f"arm {number}": name for number, name in enumerate(reading.arm_names) if number}
    subgroups = {
        f"subgroup {number}": f"{reading.table.title(world['by'])} = {name}"
        for number, name in enumerate(reading.subgroup_names)
    }
    both = {
        f"{arm}: {subgroup}": f"{arms[arm]}, {subgroups[subgroup]}"
        for arm, subgroup in product(arms, subgroups)
    }
    return labels | arms | subgroups | both
