"""A paragraph for a paper, in the ADEMP order of Morris, White and Crowther (2019)."""

from collections.abc import Iterator, Mapping
from inspect import getdoc
from pkgutil import resolve_name
from typing import Any

from edusim.core.components import as_table
from edusim.core.names import BUILT_IN
from edusim.core.phrases import listed
from edusim.reports.markup import markdown_text
from edusim.reports.text import cell_text
from edusim.study.record import RunRecord
from edusim.study.scenario import shown, with_setting

_MOST_VALUES = 12
_SOURCE = (
    "Morris, T. P., White, I. R. and Crowther, M. J. (2019). Using simulation studies to evaluate "
    "statistical methods. *Statistics in Medicine*, 38, 2074–2102."
)


def methods_text(run: RunRecord) -> str:
    """What a study did, in Markdown."""
    parts = {
        "Aims": _aims(run),
        "Data-generating mechanisms": _data(run),
        "Estimands": _estimands(run),
        "Methods": _methods(run),
        "Performance measures": _measures(run),
        "Software": _software(run),
    }
    paragraph = "\n".join(f"**{name}.** {markdown_text(text)}" for name, text in parts.items())
    return f"{paragraph}\n\n{''.join(_written_out(run))}{_SOURCE}\n"


def _written_out(run: RunRecord) -> Iterator[str]:
    """The equations of each world that has some. Indented lines stay text in Markdown."""
    for table in run.scenario.vary.get("world", [{}]):
        world = as_table(with_setting({"world": run.scenario.world}, "world", table)["world"])
        path = BUILT_IN["world"].get(str(world.get("kind")))
        if lines := path and resolve_name(path).written_out(world):
            for key in lines.keys() & run.scenario.vary.keys():
                label = run.scenario.labels.get(key)
                lines[key] = f"{key.rpartition('.')[2]}: varied" + (
                    f", as {label}" if label else ""
                )
            name = f" for {markdown_text(run.scenario.in_words({'world': table}))}" if table else ""
            block = "\n".join(f"    {' '.join(cell_text(line).split())}" for line in lines.values())
            yield f"**Equations{name}.**\n\n{block}\n\n"


def _aims(run: RunRecord) -> str:
    aim = f"asked “{run.scenario.title}”" if run.scenario.title else "compared methods."
    return f"This simulation study, reported after Morris, White and Crowther (2019), {aim}"


def _data(run: RunRecord) -> str:
    world = as_table(run.scenario.world)
    varied = {key.removeprefix("world.") for key in run.cells}
    varied |= {key for table in run.scenario.vary.get("world", ()) for key in table}
    numbers = [
        run.scenario.in_words({key: value})
        for key, value in world.items()
        if type(value) in (int, float) and value and key not in varied
    ]
    if "kind" in varied:
        sentences = ["Data were drawn from several worlds."]
    else:
        source = f"the world {_with_meaning('world', world['kind'])}"
        sentences = [
            f"Data were drawn from {'the equations below' if any(_written_out(run)) else source}."
        ]
        if numbers:
            sentences.append(f"Its settings included {listed(numbers)}.")
    if len(run.cells.columns):
        factors = listed(f"{run.scenario.label(key)} ({_values(run, key)})" for key in run.cells)
        sentences.append(f"We varied {factors}, in {len(run.cells):,} cells.")
    if run.what_ifs():
        key = run.scenario.label(run.scenario.what_if)
        sentences.append(f"Cells where {key} was not 0 were what-ifs.")
    if any(run.manifest.truth_errors):
        largest = max(run.manifest.truth_errors)
        sentences.append(f"The truth had a standard error of its own, of up to {largest:.2g}.")
    return " ".join([*sentences, _replicates(run)])


def _values(run: RunRecord, key: str) -> str:
    values = [str(run.scenario.label(value, key)) for value in run.cells[key].unique()]
    if len(values) > _MOST_VALUES:
        return f"{len(values)} values, from {values[0]} to {values[-1]}"
    return ", ".join(values)


def _replicates(run: RunRecord) -> str:
    counts = [
        sum(len(piece.replicates) for piece in run.ledger.pieces(cell))
        for cell in run.ledger.cells()
    ]
    count = f"{min(counts):,}" + (f" to {max(counts):,}" if max(counts) > min(counts) else "")
    text = f"Each cell had {count} replicates, from the seed {run.scenario.seed}."
    if goals := run.scenario.precision:
        each = listed(f"{mcse:g} for {name}" for name, mcse in goals.items())
        text += (
            f" A cell stopped at a Monte Carlo standard error of {each}, or at "
            f"{run.scenario.replications:,} replicates."
        )
    if run.missing:
        text += f" The run was unfinished, with {run.missing:,} replicates missing."
    return text


def _estimands(run: RunRecord) -> str:
    rows = run.measured[run.measured["estimand"] != ""]
    if rows.empty:
        return "Answers were scored against the truth of their own draw."
    each = []
    for name, methods in rows.groupby("estimand", sort=False, observed=True)["method"]:
        is_for_all = methods.nunique() == rows["method"].nunique()
        whose = "" if is_for_all else f" (for {listed(map(run.scenario.label, methods.unique()))})"
        each.append(run.task.estimand_in_words(str(name)) + whose)
    return f"Answers were scored on {listed(each)}."


def _methods(run: RunRecord) -> str:
    each = [_method(run, label, as_table(spec)) for label, spec in run.scenario.methods.items()]
    return f"On the same draws, we applied {listed(each)}."


def _method(run: RunRecord, label: str, spec: Mapping[str, Any]) -> str:
    kind = spec.get("kind", label)
    text = _with_meaning(run.task.method_role, kind)
    if chosen := _chosen_settings(run, label, spec):
        text += f" with {listed(chosen)}"
    name = run.scenario.label(label)
    return text if kind == name else f"{name}, a form of {text}"


def _chosen_settings(run: RunRecord, label: str, spec: Mapping[str, Any]) -> list[str]:
    """A built-in's fixed settings that are not its defaults, such as a regression's terms."""
    path = BUILT_IN.get(run.task.method_role, {}).get(str(spec.get("kind", label)))
    fields = getattr(resolve_name(path), "model_fields", {}) if path else {}
    chosen = []
    for key, value in spec.items():
        # The target is told with the estimands.
        if key == "target" or key not in fields or f"methods.{label}.{key}" in run.scenario.vary:
            continue
        if not isinstance(value, Mapping) and shown(value) != shown(fields[key].default):
            values = value if isinstance(value, list | tuple) else [value]
            chosen.append(f"{key} “{'; '.join(str(shown(each)) for each in values)}”")
    return chosen


def _with_meaning(role: str, kind: object) -> str:
    meaning = described(role, str(kind))
    return f"{kind} (“{meaning.removesuffix('.')}”)" if meaning else str(kind)


def _measures(run: RunRecord) -> str:
    meanings = {name: run.task.measure(name).meaning.removesuffix(".") for name in run.headline}
    each = listed(f"{name} (“{text}”)" if text else name for name, text in meanings.items())
    failed = run.failures["failed"].sum()
    failures = f"Failed answers, {failed:,} in all, were left out and not drawn again."
    return (
        f"We report {each}, each with its Monte Carlo standard error. The level alpha was "
        f"{run.scenario.alpha:g}. {failures if failed else 'No replicate failed.'}"
    )


def _software(run: RunRecord) -> str:
    versions = listed(f"{name} {version}" for name, version in run.manifest.versions.items())
    return f"We used {versions}. The file scenario.toml holds every setting."


def described(role: str, kind: str) -> str:
    """The first line of a built-in's description. A folder holds no code, so a plug-in has none."""
    path = BUILT_IN.get(role, {}).get(kind)
    return (getdoc(resolve_name(path)) or "").partition("\n")[0] if path else ""
