"""Runs each bundled scenario as it is shipped, and writes its page in gallery/.

It also fills in what the README's Python prints. So no figure of the manual is typed by hand.
"""

import argparse
import contextlib
import hashlib
import io
import json
import re
import shutil
import tomllib
from itertools import groupby
from pathlib import Path

import edusim
from edusim.reports.evidence import IN_VIEW
from edusim.reports.glance import what_was_run
from edusim.reports.markup import markdown_text
from edusim.reports.style import to_svg
from edusim.study.scenario_files import bundled, read_scenario

GALLERY = Path(__file__).with_name("gallery")
README = Path(__file__).parents[1] / "README.md"
CODE_AND_OUTPUT = re.compile(r"(```python\n(.*?)```\n\n```text\n)(.*?)(?=```)", re.S)
HEADINGS = {
    "": "Effects and designs",
    "verdict": "The verdict on Added Value",
    "experiments": "REBAR and pooling",
    "drill": "Drills",
    "forecasts": "Forecasts",
    "lessons": "Lessons",
}


def stem(name):
    return name.replace("/", "-")


def stamp(name):
    """A line that changes with any setting of a scenario, though not with its comments."""
    settings = json.dumps(tomllib.loads(bundled()[name].read_text("utf-8")))
    return f"<!-- settings: {hashlib.sha256(settings.encode()).hexdigest()[:16]} -->"


def paragraphs(findings):
    """Sentences, with the methods that they name in bold."""
    return [markdown_text(each).replace("\\`", "**") for each in findings]


def page(name, results):
    scenario = results.scenario
    file = read_scenario(bundled()[name]).world.get("file")
    findings = paragraphs(results.findings)
    parts = [
        *findings[:IN_VIEW],
        f"![The first figure of {name}]({stem(name)}.svg)",
        f"{what_was_run(results)} Bars are 95% Monte Carlo intervals, and ± is one standard error.",
        results.to_markdown().strip(),
        *findings[IN_VIEW:],
        *map(markdown_text, results.notes),
    ]
    if scenario.lesson:
        summary = "<summary>The answer. Do the lesson first.</summary>"
        parts = [f"<details>{summary}", *parts, "</details>"]
    command = f"edusim run {name}" + (f" --set file={file}" if file else "")
    title = f"# {markdown_text(scenario.title)}"
    return "\n\n".join([title, *parts, f"```sh\n{command}\n```", stamp(name)]) + "\n"


def index():
    def group(name):
        is_drill = read_scenario(bundled()[name]).world["kind"].startswith("drill")
        return "drill" if is_drill else name.rpartition("/")[0]

    parts = [
        "# Gallery",
        "Each bundled scenario has a page with its question, its answer, its first figure and its "
        "command. The pages come from the scenarios as they are shipped, at their own replicates.",
    ]
    for key, names in groupby(
        sorted(bundled(), key=lambda n: list(HEADINGS).index(group(n))), group
    ):
        lines = (
            f"- [{markdown_text(read_scenario(bundled()[name]).title)}]({stem(name)}.md) `{name}`"
            for name in names
        )
        parts += [f"## {HEADINGS[key]}", "\n".join(lines)]
    return "\n\n".join(parts) + "\n"


def with_outputs(text):
    """A page, in which each block of text after a block of Python is what that prints."""

    def refreshed(blocks):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(blocks[2], {})
        return blocks[1] + printed.getvalue()

    return CODE_AND_OUTPUT.sub(refreshed, text)


def run(name, data, keep):
    """In a folder to `keep`, rows of an earlier run that still hold are reused."""
    file = read_scenario(bundled()[name]).world.get("file")
    settings = {"file": next(data.rglob(file))} if file else {}
    earlier = keep / name if keep and (keep / name).exists() else None
    results = edusim.run(name, set=settings, reuse=earlier)
    if keep:
        shutil.rmtree(keep / name, ignore_errors=True)
        results.save(keep / name)
    # Where the file lies, and what was reused, are no part of the study.
    results.scenario = results.scenario.changed(named_settings=())
    results.reuse_notes.clear()
    return results


def main(arguments=None, folder=GALLERY):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="scenarios; by default, all and the README")
    parser.add_argument("--data", type=Path, required=True, help="a folder with the real trials")
    parser.add_argument("--keep", type=Path, help="a folder for the results, to reuse next time")
    asked = parser.parse_args(arguments)
    folder.mkdir(exist_ok=True)
    for name in asked.names or bundled():
        print(name, flush=True)
        results = run(name, asked.data, asked.keep)
        (folder / f"{stem(name)}.md").write_text(page(name, results), "utf-8")
        (folder / f"{stem(name)}.svg").write_text(to_svg(results.first_figure()), "utf-8")
    (folder / "README.md").write_text(index(), "utf-8")
    if not asked.names:
        README.write_text(with_outputs(README.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
