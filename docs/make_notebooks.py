"""Writes each tutorial as a notebook in examples/, so that the two cannot drift apart."""

import json
import re
from pathlib import Path

DOCS = Path(__file__).parent
NAMES = ("for-methodologists", "for-developers", "for-students", "rank-teachers")


def notebook(name):
    """A page's blocks of Python become cells of code, and the rest cells of text."""
    parts = re.split(
        r"^```python\n(.*?)^```\n", (DOCS / f"{name}.md").read_text("utf-8"), flags=re.M | re.S
    )
    cells = []
    for number, part in enumerate(parts):
        if number % 2:
            cell = {"cell_type": "code", "execution_count": None, "outputs": []}
        else:
            cell = {"cell_type": "markdown"}
            part = re.sub(r"\]\((?!\.\./)", "](../docs/", part)
        if part.strip():
            lines = part.strip().splitlines(keepends=True)
            cells.append(cell | {"id": str(number), "metadata": {}, "source": lines})
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    whole = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(whole, indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    for name in NAMES:
        (DOCS.parent / "examples" / f"{name}.ipynb").write_text(notebook(name), "utf-8")
