"""Where the bands of a real course's scores change."""

from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.forecasts.bands import CUTS, PASS_MARK, Cuts
from edusim.forecasts.reader import Classes

_FULL_MARKS = 100


def course_cuts(
    classes: Classes, pass_above: float | None, fair_above: float | None, good_above: float | None
) -> Cuts | None:
    """The cuts for the scores of some `classes`, or None if their scale is not known.

    Those of `pass_above`, `fair_above` and `good_above` that are None get their usual places.
    """
    if pass_above is not None:
        usual = _spaced(pass_above, top=max(classes.scores.max(), pass_above))
    elif _is_out_of_100(classes):
        usual = CUTS
    elif fair_above is None and good_above is None:
        return None
    else:
        raise InputError(
            f"these scores may not be out of 100, so {option('pass_above')} is needed too."
        )
    passing = usual[0]
    fair = usual[1] if fair_above is None else fair_above
    good = usual[2] if good_above is None else good_above
    if not passing <= fair <= good:
        raise InputError(
            "the cut-offs must rise from pass to fair to good, "
            f"not {passing:g}, {fair:g}, {good:g}."
        )
    return passing, fair, good


def _spaced(pass_mark: float, top: float) -> Cuts:
    """Cuts that divide the passing scores as the usual ones do out of 100."""
    return tuple(
        float(pass_mark + (top - pass_mark) * (cut - PASS_MARK) / (_FULL_MARKS - PASS_MARK))
        for cut in CUTS
    )


def _is_out_of_100(classes: Classes) -> bool:
    """The file says so, or else its best score is "Good" and no more than 100."""
    if classes.full_marks is not None:
        return classes.full_marks == _FULL_MARKS
    return CUTS[-1] < classes.scores.max() <= _FULL_MARKS
