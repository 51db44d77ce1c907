"""Makes the manual's tables and pictures from scenarios, so that no figure is typed by hand.

A page marks the place with two lines, `<!-- table: cluster-trial -->` and `<!-- end -->`. If the
page is worlds.md, the function `cluster_trial` in results/worlds.py fills it. It returns a
DataFrame, a list of them, or a Figure whose description is the function's docstring.
"""

import argparse
import re
from importlib import import_module
from pathlib import Path

from matplotlib.figure import Figure

from edusim.reports.markup import to_markdown
from edusim.reports.style import to_svg
from results import _runs

DOCS = Path(__file__).parent
PLACE = re.compile(r"^<!-- table: (\S+) -->\n.*?^<!-- end -->$", re.M | re.S)


def places(folder):
    """Each page, with the name of each table in it."""
    pages = sorted(folder.glob("*.md"))
    return [(page, name) for page in pages for name in PLACE.findall(page.read_text("utf-8"))]


def made(page, name):
    """The Markdown of one table or picture."""
    module = import_module(f"results.{page.stem.replace('-', '_')}")
    function = getattr(module, name.replace("-", "_"))
    result = function()
    if isinstance(result, Figure):
        page.with_name(f"{name}.svg").write_text(to_svg(result), "utf-8")
        return f"![{function.__doc__}]({name}.svg)"
    tables = result if isinstance(result, list) else [result]
    texts = (f"{to_markdown(each)}\n{each.attrs.get('caption', '')}".strip() for each in tables)
    return "\n\n".join(texts)


def refresh(page, name):
    new = f"<!-- table: {name} -->\n\n{made(page, name)}\n\n<!-- end -->"
    text = PLACE.sub(lambda old: new if old[1] == name else old[0], page.read_text("utf-8"))
    page.write_text(text, "utf-8")


def main(arguments=None, folder=DOCS):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the tables to refresh; by default, all")
    parser.add_argument("--reps", type=int, help="replicates, in place of each scenario's own")
    parser.add_argument("--jobs", type=int, help="worker processes")
    parser.add_argument("--data", type=Path, help="a folder that holds the real trials' files")
    asked = parser.parse_args(arguments)
    known = [name for _, name in places(folder)]
    if strays := set(asked.names) - set(known):
        parser.error(f"no page has the table {min(strays)}. Known: {', '.join(known)}.")
    options = {"replications": asked.reps, "jobs": asked.jobs}
    _runs.start({key: value for key, value in options.items() if value is not None}, asked.data)
    for page, name in places(folder):
        if name in (asked.names or known):
            print(f"{page.name}: {name}", flush=True)
            try:
                refresh(page, name)
            except _runs.NotSupplied as file:
                print(f"  left as it was: give --data a folder that holds {file}")


if __name__ == "__main__":
    main()
