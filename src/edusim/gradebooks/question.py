"""What an analysis asks: which groups, and by which methods."""

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from edusim.commands import options as o
from edusim.core.arrays import Flags
from edusim.core.components import Parameters, is_plug_in
from edusim.core.errors import InputError, listing
from edusim.core.options import Alpha, Flag, Out, Plugins, Seed
from edusim.core.sources import Source
from edusim.core.specs import Context, build
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import require_two_groups, without_gaps
from edusim.effects.estimators.designs import Design, highest, preference_groups
from edusim.effects.estimators.pooled import Pooled
from edusim.effects.estimators.robust import independent_columns
from edusim.gradebooks.course_checks import on_one_scale, require_overlap
from edusim.gradebooks.reading.columns import AllColumns
from edusim.gradebooks.reading.gradebook import Reading
from edusim.gradebooks.reading.remnant import read_remnant
from edusim.gradebooks.reading.sections import with_sections
from edusim.gradebooks.trial_checks import arms
from edusim.study.scenario import with_setting
from edusim.tables.options import MainFile

_ADJUSTED = ["added-value-corrected", "added-value", "ancova", "ancova-reliability", "aipw", "raw"]
_OPTIONAL = ("ancova-reliability", "aipw", "lin", "rank")
"""Default methods that ask more of the data than the rest, and may decline."""


class Question(AllColumns):
    """The options of `analyze`."""

    positional = ("file",)

    file: MainFile
    design: Annotated[Literal["preference", "top", "dose"] | None, Flag("NAME")] = Field(
        None, description="How activities form groups: preference, top or dose."
    )
    fraction: Annotated[float | None, Flag("F")] = Field(
        None, gt=0, lt=1, description="Share of the class in such a group. Default: 0.1."
    )
    reliability: Annotated[float | None, Flag("R")] = Field(
        None, gt=0, le=1, description="The reliability of one prior grade, for ancova-reliability."
    )
    remnant: Annotated[Source, Flag("FILE")] = Field(
        None, description="In a trial: outside students, to fit a model of the outcome to."
    )
    probability: Annotated[float | None, Flag("P")] = Field(
        None, gt=0, lt=1, description="In a trial: the chance of treatment."
    )
    methods: o.Methods = Field({})
    missing: Annotated[Literal["drop", "keep"], Flag("drop|keep")] = Field(
        "drop", description="What to do with students who lack a prior."
    )
    alpha: Alpha = 0.05
    replications: Annotated[int | None, Flag("N", "reps")] = Field(
        None, ge=0, le=100_000, description="Replicates of the page's quick audit; 0 skips it."
    )
    seed: Seed = 0
    set: o.Set = Field({})
    added_values: Annotated[Path | None, Flag("FILE")] = Field(
        None, description="A new CSV file for each student's Added Value."
    )
    out: Out = None
    plugins: Plugins = ()

    @model_validator(mode="after")
    def _has_groups(self) -> Self:
        activities = len(self.activity)
        if bool(self.group) == bool(activities):
            raise InputError("give either --group, or --activity with --design.")
        if bool(self.design) != bool(activities):
            raise InputError("--activity and --design (preference, top or dose) go together.")
        if self.design == "preference" and activities != 2:
            raise InputError(f"a preference needs two activities, not {activities}.")
        if self.fraction and self.design not in ("preference", "top"):
            raise InputError("--fraction belongs to the designs preference and top.")
        if self.design and (self.randomised or self.experiment):
            raise InputError(
                "groups formed from activities cannot be randomised arms, or be pooled."
            )
        if self.prediction and self.remnant is not None:
            raise InputError("give either --prediction or --remnant.")
        return self

    @property
    def randomised(self) -> bool:
        return bool(
            self.prediction or self.remnant is not None or self.probability or self.received
        )

    def _default_methods(self) -> list[str]:
        if self.design == "dose":
            return _ADJUSTED[:1]
        if self.received:
            return ["complier", "raw", "as-treated"]
        if self.prediction or self.remnant is not None:
            return ["reloop", "rebar", "lin", "raw"]
        if not (self.prior or self.category):
            return ["raw", "rank"]
        if self.randomised:
            return ["ancova", "lin", "raw"]
        return [name for name in _ADJUSTED if not (self.design and name in _OPTIONAL)]

    def build_methods(self, context: Context) -> tuple[dict[str, Any], list[str]]:
        """The methods by label, and the labels of those that may decline."""
        specs = o.added_to({}, self.methods or o.by_label(self._default_methods()))
        for key, value in self.set.items():
            if not key.startswith("methods."):
                raise InputError(f"analyze can set only methods.LABEL.PARAM, not '{key}'.")
            specs = with_setting({"methods": specs}, key, value)["methods"]
        built = {label: self._method(label, spec, context) for label, spec in specs.items()}
        strict = self.reliability and "ancova-reliability"
        optional = [*_OPTIONAL, *["ancova"] * bool(self.design)]
        return built, [] if self.methods else [name for name in optional if name != strict]

    def _method(self, label: str, spec: Any, context: Context) -> Any:
        method = build("estimator", spec, context, f"methods.{label}", kind=label)
        method = self._with_shared_options(method)
        if self.experiment and not isinstance(method, Pooled):
            return build("estimator", {"kind": "pooled", "of": method}, context)
        if not self.design or isinstance(method, Design):
            return method
        size = {"fraction": self.fraction} if self.fraction else {}
        return build("estimator", {"kind": self.design, "of": method, **size}, context)

    def _with_shared_options(self, method: Any) -> Any:
        """They reach a wrapped method too, unless it has its own. A plug-in keeps its defaults."""
        if not isinstance(method, Parameters):
            return method
        fields = {*type(method).model_fields}
        changes: dict[str, Any] = {}
        if is_plug_in(method):
            fields &= method.model_fields_set
        else:
            unset = fields - method.model_fields_set
            shared = {"missing": self.missing, "reliability": self.reliability}
            changes = {key: value for key, value in shared.items() if key in unset}
        if "of" in fields:
            changes["of"] = self._with_shared_options(dict(method)["of"])
        return method.model_copy(update=changes)

    def prepared(self, reading: Reading) -> tuple[Reading, dict[str, Flags]]:
        """The reading as the methods should get it, and the groups to draw."""
        if not self.design:
            reading = with_sections(reading)
        if not (self.prediction or self.remnant is not None):
            reading = on_one_scale(reading)
        notes = list(reading.notes)
        cohort = _without_collinear(replace(reading.cohort, alpha=self.alpha), notes)
        if cohort.cluster is not None:
            notes.append(f"Errors are robust to the {cohort.cluster.max() + 1} clusters.")
        if self.probability:
            cohort = replace(cohort, probability=np.full(len(cohort), self.probability))
        if self.remnant is not None:
            remnant = read_remnant(self.remnant, self, replace(reading, cohort=cohort))
            cohort = replace(cohort, remnant=remnant)
            notes.append(f"The remnant has {len(remnant)} students with an outcome.")
        scores, fraction = cohort.activities, self.fraction or 0.1
        if self.design == "preference":
            first, second = scores.values()
            top, bottom = preference_groups(first, second, fraction)
            cohort = replace(cohort, treated=top, compared=top | bottom)
            groups = dict(zip((f"prefer {name}" for name in scores), (top, bottom), strict=True))
            notes.append("Estimates are those who {}, less those who {}.".format(*groups))
        elif self.design:
            groups = {f"top in {name}": highest(fraction, each) for name, each in scores.items()}
            groups["the rest"] = ~np.any(list(groups.values()), axis=0)
            what = (
                "one SD more of an activity"
                if self.design == "dose"
                else "a top group less the rest"
            )
            widened = f" Intervals and p-values allow for {len(scores)} activities." * (
                len(scores) > 1
            )
            notes.append(f"Each estimate is of {what}.{widened}")
        else:
            require_two_groups(cohort)
            if not self.randomised:
                require_overlap(cohort)
            notes += arms(reading.enrolled, self.probability, self.alpha) if self.randomised else []
            groups = dict(zip(reading.group_names, (cohort.treated, ~cohort.treated), strict=True))
        return replace(reading, cohort=cohort, notes=notes), groups


def _without_collinear(cohort: Cohort, notes: list[str]) -> Cohort:
    names = cohort.prior_names
    # With more columns than students all would seem collinear; methods then say what is wrong.
    if not 0 < len(names) < len(cohort) - 1:
        return cohort
    kept = independent_columns(without_gaps(cohort.prior))[: len(names)]
    if kept.all():
        return cohort
    dropped = listing(compress(names, ~kept))
    if not kept.any():
        raise InputError(f"every prior is constant: {dropped}.")
    notes.append(f"Dropped as constant or collinear with earlier priors: {dropped}.")
    prior = np.compress(kept, cohort.prior, axis=1)
    return replace(cohort, prior=prior, prior_names=tuple(compress(names, kept)))
