"""What a report shows of single draws."""

from contextlib import suppress

import numpy as np

from edusim.core.streams import method_stream, world_stream
from edusim.core.threads import single_threaded
from edusim.study.plan import Plan
from edusim.study.presentation import Exhibits
from edusim.study.running.plug_ins import method_title, plug_in_call, world_title

_MOST_METHODS = 8


@single_threaded()
def exhibits(plan: Plan) -> Exhibits:
    """A lesson's own, or else for each method what its task shows of the first replicate."""
    if plan.scenario.lesson:
        return plan.scenario.lesson.exhibits(plan)
    cell = plan.cells[0]
    found = {}
    for label, method in list(cell.methods.items())[:_MOST_METHODS]:
        title = method_title(label, method) or world_title(cell.world)
        streams = world_stream(cell.seed, 0), method_stream(cell.seed, 0, label)
        # A method that fails here fails in the run too, where it is counted and shown.
        with suppress(Exception, SystemExit), plug_in_call(title, cell.seed, 0, label):
            if arrays := cell.task.exhibit(cell.world, method, streams):
                found[label] = {
                    name: np.asarray(each).round(3).tolist() for name, each in arrays.items()
                }
    return found
