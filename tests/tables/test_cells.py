"""The fast ways through a file give what the csv module and `float` give."""

import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edusim import InputError
from edusim.core.sources import Content
from edusim.tables.reading import read_table


def table_of(text):
    return read_table(Content("marks.csv", text.encode()), ["mark"])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    comments=st.lists(st.text('ab ,;"\n', max_size=3), min_size=2, max_size=4),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_cells_come_back_as_they_were_written(comments, quoting, ending):
    file = io.StringIO()
    rows = [[f"Ann{place}", 50 + place, comment] for place, comment in enumerate(comments)]
    writer = csv.writer(file, quoting=quoting, lineterminator=ending)
    writer.writerows([["name", "mark", "comment"], *rows])
    table = table_of(file.getvalue())
    assert table.cells("comment") == [comment.strip() for comment in comments]
    assert table.numbers("mark").tolist() == [mark for _, mark, _ in rows]


def test_plain_numbers_with_gaps_are_exact_and_noted():
    cells = ["0.1", "NA", "-2.5e-7", "", "0.30000000000000004", "NaN"]
    table = table_of("name,mark\n" + "".join(f"Ann{k},{cell}\n" for k, cell in enumerate(cells)))
    expected = [0.1, np.nan, -2.5e-7, np.nan, 0.1 + 0.2, np.nan]
    np.testing.assert_array_equal(table.numbers("mark"), expected)
    assert table.notes == ["mark: 1 'NA', 1 blank, 1 'NaN' read as missing."]


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "0x10", "1_0"])
def test_what_only_a_program_takes_for_a_number_is_refused_far_down(cell):
    rows = "".join(f"Ann{place},{place % 7}.5\n" for place in range(150))
    with pytest.raises(InputError, match=r"row 152.*is not a number"):
        table_of(f"name,mark\n{rows}Bo,{cell}\n").numbers("mark")


def test_broken_unicode_in_a_frame_is_refused():
    frame = pd.DataFrame({"name": ["Ann", "B\udcf6"], "mark": [1, 2]}, dtype=object)
    with pytest.raises(InputError, match="cannot be read"):
        read_table(frame, ["mark"])


def test_an_estimator_does_not_import_arrow():
    code = "import sys, edusim.effects.numerics.robust; sys.exit('pyarrow' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
