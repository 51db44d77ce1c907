"""The table of commands. Each is a Python function, whose options become its flags."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Command:
    """What the command line adds to a function of edusim."""

    summary: str
    """Its line in the list of commands, which is shown without importing any."""
    _: KW_ONLY
    named_after: str = ""
    """The option whose value names a new result folder. Without one, none is made unasked."""
    function: str = ""
    """The address of the function to call, where it is not edusim's of the same name."""
    printed: str = ""
    """The address of a function that says what to print, where the result cannot."""


COMMANDS = {
    "list": Command(
        "List the scenarios, worlds and methods.", function="edusim.commands.listing:listing"
    ),
    "show": Command("Show a scenario, or a component's parameters."),
    "run": Command("Run a study, and write its report.", named_after="scenario"),
    "resume": Command("Finish a run, or extend it to more replicates."),
    "replay": Command("Run one replicate again, with tracebacks."),
    "sample": Command(
        "Print data sets drawn from a scenario's world.", printed="edusim.commands.sample:printed"
    ),
    "power": Command(
        "Find the sample size, or effect, that gives a power.", named_after="scenario"
    ),
    "search": Command(
        "Find the parameters that minimise or maximise a measure.", named_after="scenario"
    ),
    "analyze": Command("Estimate an effect on real data, and explain it.", named_after="file"),
    "audit": Command("Find which methods can be trusted on a real course.", named_after="file"),
    "forecast": Command("Forecast students' scores from past students.", named_after="current"),
    "summarize": Command("Score results that were simulated elsewhere."),
    "pool": Command("Pool a table of estimates, and draw a forest plot.", named_after="file"),
    "fit": Command("Fit learners and items to an answer log.", named_after="file"),
}
