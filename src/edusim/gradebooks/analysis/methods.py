"""Which methods an analysis applies, and with which parameters."""

from edusim.commands.options import added_to, by_label
from edusim.core.catalog import Catalog
from edusim.core.components import Spec, is_plug_in
from edusim.core.errors import InputError
from edusim.core.specs import Context, build
from edusim.effects.estimator import Estimator
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.study.scenario import with_setting


def chosen_methods(options: AnalyzeOptions) -> dict[str, Estimator]:
    """Build the methods, by label. The first is the headline."""
    context = Context(Catalog(options.plugins))
    methods = {}
    for label, spec in _specs(options).items():
        method = build("estimator", spec, context, f"methods.{label}", kind=label)
        methods[label] = _wrapped(_with_shared_options(method, options), options, context)
    return methods


def optional_labels(options: AnalyzeOptions) -> list[str]:
    """The default methods that may decline without stopping the analysis."""
    if options.methods:
        return []
    if options.design:
        return ["ancova", "rank"]
    asked_for = "ancova-reliability" if options.reliability else None
    return [label for label in _beside_the_headline(options) if label != asked_for]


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
    return ["added-value-corrected", "added-value", "ancova", "ancova-reliability", "aipw", "raw"]


def _specs(options: AnalyzeOptions) -> dict[str, Spec]:
    specs = added_to({}, options.methods or by_label(_default_labels(options)))
    for key, value in options.set.items():
        if not key.startswith("methods."):
            raise InputError(f"analyze can set only methods.LABEL.PARAM, not '{key}'.")
        specs = with_setting({"methods": specs}, key, value)["methods"]
    return specs


def _with_shared_options(method: Estimator, options: AnalyzeOptions) -> Estimator:
    """They reach a wrapped method too, unless it has its own. A plug-in keeps its defaults."""
    shared = {
        "missing": options.missing,
        "reliability": options.reliability,
        "randomised": options.is_randomised,
    }
    changes: dict[str, object] = {}
    for name, value in method:
        is_default = name not in method.model_fields_set
        if is_default and is_plug_in(method):
            continue
        if is_default and name in shared:
            changes[name] = shared[name]
        elif isinstance(value, Estimator):
            changes[name] = _with_shared_options(value, options)
    return method.model_copy(update=changes)


def _wrapped(method: Estimator, options: AnalyzeOptions, context: Context) -> Estimator:
    """The method within the pooling or the design that was asked for, unless it is one itself."""
    if options.experiment and not method.traits.pools:
        wrapper: dict[str, Spec] = {"kind": "pooled"}
    elif options.design and not method.traits.forms_groups:
        wrapper = {"kind": options.design}
        if options.fraction:
            wrapper["fraction"] = options.fraction
    else:
        return method
    return build("estimator", {**wrapper, "of": method}, context)


def for_experiments_at_hand(method: Estimator) -> Estimator:
    """Turn a mean over all such experiments into one over those that were seen.

    Any other method comes back as it is.
    """
    if method.traits.pools and dict(method).get("pooling") not in (None, "none", "complete"):
        return method.model_copy(update={"pooling": "complete"})
    return method
