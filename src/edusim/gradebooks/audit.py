"""Ask which methods can be trusted on a real course."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edusim.commands.options import Methods, Plugins, Settings, by_label
from edusim.commands.results import Results
from edusim.commands.run import run

_METHODS = ["raw", "ancova", "added-value", "added-value-corrected"]


def audit(
    file: Any,
    *,
    outcome: str,
    group: str,
    prior: Sequence[str] = (),
    category: Sequence[str] = (),
    treated: Any = None,
    cluster: str | None = None,
    id: str | None = None,
    join: Any = None,
    letters: Any = None,
    sheet: str | None = None,
    missing_code: Any = (),
    as_is: Sequence[str] = (),
    methods: Methods = None,
    alpha: float = 0.05,
    replications: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    set: Settings = None,
    scheduler: str | None = None,
    send_data: bool = False,
    out: str | Path | None = None,
    plugins: Plugins = (),
) -> Results:
    """Inject known effects into a real course, and see which methods find them.

    The columns are named as for `analyze`, and the rest is as for `run`. `set` reaches the
    parameters of the `gradebook` world, such as `students`.
    """
    has_prior = len(prior) + len(category) > 0
    roles: dict[str, Any] = {
        "outcome": outcome,
        "group": group,
        "prior": prior,
        "category": category,
    }
    roles |= {"treated": treated, "cluster": cluster, "id": id, "join": join, "letters": letters}
    roles |= {"sheet": sheet, "missing_code": missing_code, "as_is": as_is}
    scenario = {
        "title": f"Which methods recover a known effect on {outcome} in this course?",
        "replications": 200,
        "alpha": alpha,
        "what_if": "hidden",
        "world": {"kind": "gradebook", "file": file} | roles,
        "vary": {"world": _cells(["random", "prior"] if has_prior else ["random"])},
        "methods": by_label(methods or (_METHODS if has_prior else ["raw", "rank"])),
    }
    return run(
        scenario,
        replications=replications,
        seed=seed,
        jobs=jobs,
        set=set,
        scheduler=scheduler,
        send_data=send_data,
        out=out,
        plugins=plugins,
    )


def _cells(assignments: list[str]) -> list[dict[str, Any]]:
    cells = [(0.0, how, effect) for how in assignments for effect in (0.0, 0.3, 0.8)]
    cells += [(hidden, assignments[-1], 0.3) for hidden in (-0.2, 0.2)]
    return [dict(zip(("hidden", "assignment", "effect"), cell, strict=True)) for cell in cells]
