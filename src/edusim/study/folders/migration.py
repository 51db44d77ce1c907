"""What a result folder of format 1 needs, to be read rightly."""

from collections.abc import Mapping
from itertools import islice, permutations
from pathlib import Path

import pyarrow.parquet as pq

from edusim.study.scenario import Scenario, shown

_MOST_ORDERS = 720


def in_order_of_the_run(scenario: Scenario, rows: Path) -> Scenario:
    """The scenario, with its varied keys in the order by which its cells were numbered.

    Format 1 stored a list of long tables after the other keys. The rows' own labels tell the order.
    """
    has_tables = any(isinstance(values[0], Mapping) for values in scenario.vary.values())
    if not (has_tables and len(scenario.vary) > 1 and rows.is_file()):
        return scenario
    names = pq.read_schema(rows).names
    keys = [key for key in scenario.shown_grid()[0] if key in names]
    stored = pq.read_table(rows, columns=["cell", *keys]).to_pandas()
    labels = stored.drop_duplicates("cell").to_dict("records")
    for order in islice(permutations(scenario.vary.items()), _MOST_ORDERS):
        candidate = scenario.model_copy(update={"vary": dict(order)})
        grid = candidate.shown_grid()
        if all(
            row[key] in (shown(grid[row["cell"]][key]), str(shown(grid[row["cell"]][key])))
            for row in labels
            for key in keys
        ):
            return candidate
    return scenario
