"""Which methods an analysis applies, and with which parameters."""

import numpy as np

from edusim.commands.options import added_to, by_label
from edusim.core.catalog import Catalog
from edusim.core.components import Spec
from edusim.core.errors import InputError
from edusim.core.specs import Context, build
from edusim.effects.cohort import Cohort
from edusim.effects.estimator import Circumstances, Estimator
from edusim.effects.estimators.pooled import Pooled
from edusim.effects.estimators.splitting import EachArm, EachSubgroup
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.reading.sections import units_recur
from edusim.study.scenario import with_setting

_SPLITS_TIMES_UNITS = 15_000
"""As a share of the standard error, the variance from one split falls as a class grows."""
_MOST_WORK = 100_000
"""The most splits × students, which takes a second or two."""
_PRIORS_THAT_DOUBLE_WORK = 32
_MOST_SPLITS = 1000


def chosen_methods(options: AnalyzeOptions) -> dict[str, Estimator]:
    """Build the methods as the user named them, by label. The first is the headline."""
    context = Context(Catalog(options.plugins))
    return {
        label: build("estimator", spec, context, f"methods.{label}", kind=label)
        for label, spec in _specs(options).items()
    }


def for_cohort(
    methods: dict[str, Estimator], cohort: Cohort, options: AnalyzeOptions
) -> dict[str, Estimator]:
    """The whole estimators, which are applied to a `cohort` and which its audit simulates."""
    circumstances = Circumstances(
        missing=options.missing,
        reliability=options.reliability,
        randomised=options.is_randomised,
        splits=_steady_splits(cohort),
    )
    optional = optional_labels(options)
    built: dict[str, Estimator] = {}
    for label, method in methods.items():
        method = _in_terms_or_design(method, cohort, options)
        takes_arms = method.traits.takes_arms
        if cohort.subgroup is not None and not method.traits.takes_subgroups:
            method = EachSubgroup(of=method, whole=True, leave_out=True)
        if cohort.arm is not None and not takes_arms:
            method = EachArm(of=method, leave_out=label in optional)
        built[label] = method.suited(circumstances)
    return built


def _in_terms_or_design(method: Estimator, cohort: Cohort, options: AnalyzeOptions) -> Estimator:
    """The method within the pooling or the design that was asked for, unless it is one itself."""
    # Where units recur, the cohort has the terms as its blocks instead.
    if options.experiment and not (method.traits.pools or units_recur(cohort)):
        return Pooled(of=method)
    if options.design and not method.traits.forms_groups:
        fraction = {"fraction": options.fraction} if options.fraction else {}
        return build("estimator", {"kind": options.design, "of": method, **fraction}, Context())
    return method


def _steady_splits(cohort: Cohort) -> int:
    """Enough random splits that the seed hardly moves an estimate."""
    units = len(cohort) if cohort.cluster is None else len(np.unique(cohort.cluster))
    experiments = 1 if cohort.experiment is None else len(np.unique(cohort.experiment))
    needed = _SPLITS_TIMES_UNITS * experiments / units
    work = len(cohort) * (1 + (len(cohort.prior_names) / _PRIORS_THAT_DOUBLE_WORK) ** 2)
    return int(min(needed, _MOST_WORK / work, _MOST_SPLITS))


def optional_labels(options: AnalyzeOptions) -> list[str]:
    """The default methods that may decline without stopping the analysis."""
    if options.methods:
        return []
    if options.design:
        return ["ancova", "rank"]
    return [label for label in _beside_the_headline(options) if label != "ancova-reliability"]


def _default_labels(options: AnalyzeOptions) -> list[str]:
    if options.design == "dose":
        return ["added-value-corrected"]
    if options.design and options.has_priors:
        return ["added-value-corrected", "added-value", "ancova", "raw"]
    if options.design:
        return ["raw", "rank"]
    return ["recommended", *_beside_the_headline(options)]


def _beside_the_headline(options: AnalyzeOptions) -> list[str]:
    if options.received:
        return ["complier", "raw", "as-treated"]
    if options.has_outside_model:
        return ["reloop", "rebar", "lin", "raw"]
    if not options.has_priors:
        return ["raw", "rank"]
    if options.is_randomised:
        return ["ancova", "lin", "raw"]
    asked_for = ["ancova-reliability"] if options.reliability else []
    return ["added-value-corrected", "added-value", "ancova", *asked_for, "aipw", "raw"]


def _specs(options: AnalyzeOptions) -> dict[str, Spec]:
    specs = added_to({}, options.methods or by_label(_default_labels(options)))
    for key, value in options.set.items():
        if not key.startswith("methods."):
            raise InputError(f"analyze can set only methods.LABEL.PARAM, not '{key}'.")
        specs = with_setting({"methods": specs}, key, value)["methods"]
    return specs
