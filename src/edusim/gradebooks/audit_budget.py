"""How the audit on the page is kept to a few seconds.

Work is counted in small regressions, and never timed, so that the machine changes no number.
"""

from edusim.effects.cohort import Cohort
from edusim.effects.estimator import Estimator
from edusim.gradebooks.analysis.methods import for_experiments_at_hand
from edusim.gradebooks.steadiness import takes_splits

_MOST_REPLICATIONS = 420
"""A verdict needs 400, and a few may fail."""
_FEWEST_REPLICATIONS = 100
"""With fewer, a coverage would say nothing."""
_BUDGET = 1700
"""The work that each method beside the headline may do."""
_HEAVIEST_HEADLINE = 250
"""The most work in one replicate for which the headline still gets all of them."""
_WORK_OF_A_BATCH = 10
"""What a batch of fits costs, however few they are."""
_WORK_OF_A_SEARCH = 1
"""What it adds to a regression to choose the model's form or penalty."""
_PRIORS_THAT_DOUBLE_WORK = 16
_STUDENTS_PER_BUDGET = 500
"""A larger course is given longer, in proportion."""


def lightened(method: Estimator) -> Estimator:
    """The method as the page audits it: with one split, and for the experiments at hand."""
    method = for_experiments_at_hand(method)
    parameters = dict(method)
    if inner := method.traits.wraps:
        return method.model_copy(update={inner: lightened(parameters[inner])})
    if takes_splits(method):
        return method.model_copy(update={"splits": 1})
    return method


def affordable_replications(method: Estimator, cohort: Cohort, is_headline: bool) -> int:
    """How many replicates of a method fit in the budget. It is 0 if too few would."""
    parameters = dict(method.innermost())
    work = 1 + (len(cohort.prior_names) / _PRIORS_THAT_DOUBLE_WORK) ** 2
    if "predictor" in parameters:
        if not getattr(parameters["predictor"], "is_quick", False):
            return 0  # the models of other libraries take a hundred times as long
        # Cross-fitting fits two models in each fold, and one batch makes them all.
        fits = 2 * parameters["folds"] if "folds" in parameters else 1
        work = _WORK_OF_A_BATCH + fits * (work + _WORK_OF_A_SEARCH)
    if cohort.experiment is not None:
        experiments = cohort.experiment.max() + 1
        budgets = max(1, len(cohort) / _STUDENTS_PER_BUDGET)
        work *= max(1, experiments / budgets)
    if is_headline:
        return _MOST_REPLICATIONS if work <= _HEAVIEST_HEADLINE else 0
    replications = min(_MOST_REPLICATIONS, int(_BUDGET / work))
    return replications if replications >= _FEWEST_REPLICATIONS else 0
