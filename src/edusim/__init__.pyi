# docs/make_reference.py writes this file from public.pyi and the commands' options. Do not edit it.
# ruff: noqa
# fmt: off
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal

import pandas as pd

from .drills.env import DrillEnv, DrillVectorEnv
from .commands.check import check as check
from .commands.make import make as make
from .commands.printed import Description as Description
from .commands.results import Results as Results
from .commands.results import load as load
from .commands.search.command import Search as Search
from .core.components import Component as Component
from .core.components import Diagram as Diagram
from .core.components import Overview as Overview
from .core.components import World as World
from .core.errors import ContractError as ContractError
from .core.errors import InputError as InputError
from .core.mcse import Measured as Measured
from .core.measure import Measure as Measure
from .core.measure import Rows as Rows
from .core.task import Row as Row
from .core.task import Task as Task
from .core.task import Trial as Trial
from .drills.learning.models import Learning as Learning
from .drills.learning.models import Practice as Practice
from .drills.logs.fit import LogFit as LogFit
from .drills.observation import drill_observation as drill_observation
from .drills.policies.per_learner import LearnerView as LearnerView
from .drills.policies.per_learner import per_learner as per_learner
from .drills.policies.policy import DrillState as DrillState
from .drills.policies.policy import Policy as Policy
from .drills.session.grading import Grading as Grading
from .effects.cohort import Cohort as Cohort
from .effects.estimands import Estimand as Estimand
from .effects.estimate import Estimate as Estimate
from .effects.estimate import Inference as Inference
from .effects.estimate import LeftOut as LeftOut
from .effects.estimator import Circumstances as Circumstances
from .effects.estimator import Estimator as Estimator
from .effects.estimator import Traits as Traits
from .effects.pooling.command import PooledStudies as PooledStudies
from .effects.power.command import Power as Power
from .effects.truth import Truth as Truth
from .forecasts.forecast import Forecast as Forecast
from .gradebooks.analysis.explanation import Explanation as Explanation
from .gradebooks.analysis.findings import Finding as Finding
from .gradebooks.result import Analysis as Analysis
from .predictors.predictor import Predictor as Predictor
from .predictors.symbolic.regressor import SymbolicRegressor as SymbolicRegressor
from .reports.evidence import Evidence as Evidence
from .reports.page import Picture as Picture
from .reports.page import Section as Section
from .study.record import RunRecord as RunRecord

__version__: str

def list(
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
) -> pd.DataFrame:
    """Every scenario, world and method that can be named.

    Args:
        plugins: Python files of your own methods, worlds or measures.
    """

def replay(
    folder: str | PathLike[str],
    replicate: int,
    *,
    set: Mapping[str, Any] | None = {},
    world: Any = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
    methods: Any = {},
) -> pd.DataFrame:
    """Run one replicate again in this process, and print the traceback of each failure.

    Every cell is replayed, unless settings choose one. Changed code is welcome here, since nothing
    is saved.

    Args:
        folder: A result folder.
        replicate: Its number, counted from 0.
        set: Values for parameters of the world, or for methods.LABEL.PARAM.
        world: A world to use in place of the scenario's.
        plugins: Python files of your own methods, worlds or measures.
        methods: Methods to use: names or, in Python, objects or a dict of them by label.
    """

def resume(
    folder: str | PathLike[str],
    *,
    set: Mapping[str, Any] | None = {},
    world: Any = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    send_data: bool = False,
    replications: int | None = None,
    methods: Any = {},
    measures: str | float | Measure | Iterable[str | float | Measure] | None = (),
) -> Results:
    """Finish a run, or extend it to more replicates.

    A folder holds no code, so give again what came from plug-ins or as Python objects. Anything
    that differs from the first run is refused.

    Args:
        folder: A result folder.
        set: Values for parameters of the world, or for methods.LABEL.PARAM.
        world: A world to use in place of the scenario's.
        plugins: Python files of your own methods, worlds or measures.
        jobs: How many workers to use. Default: one for each core.
        scheduler: The address of a Dask cluster to run on.
        send_data: Let real students' rows go to the cluster.
        replications: Replicates in each cell.
        methods: Methods to use: names or, in Python, objects or a dict of them by label.
        measures: Measures of your own to add: a plug-in's names or, in Python, objects.
    """

def run(
    scenario: str | PathLike[str] | Mapping[str, Any],
    *,
    set: Mapping[str, Any] | None = {},
    world: Any = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    send_data: bool = False,
    replications: int | None = None,
    precision: Mapping[str, float] | None = None,
    methods: Any = {},
    measures: str | float | Measure | Iterable[str | float | Measure] | None = (),
    reuse: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
) -> Results:
    """Run a study. Methods that you name are added to the scenario's own.

    Args:
        scenario: A bundled scenario's name, or a TOML file. In Python, a dict too.
        set: Values for parameters of the world, or for methods.LABEL.PARAM.
        world: A world to use in place of the scenario's.
        plugins: Python files of your own methods, worlds or measures.
        seed: The seed of all random numbers.
        jobs: How many workers to use. Default: one for each core.
        scheduler: The address of a Dask cluster to run on.
        send_data: Let real students' rows go to the cluster.
        replications: Replicates in each cell.
        precision: Stop each cell at these Monte Carlo errors. Replicates are then a cap.
        methods: Methods to use: names or, in Python, objects or a dict of them by label.
        measures: Measures of your own to add: a plug-in's names or, in Python, objects.
        reuse: Take every row that still holds from this result folder.
        out: A new or empty folder for the results.
    """

def sample(
    scenario: str | PathLike[str] | Mapping[str, Any],
    *,
    set: Mapping[str, Any] | None = {},
    world: Any = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
    seed: int | None = None,
    copies: int = 1,
    reveal: bool = False,
    out: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """Data drawn from a scenario's first cell, or from the one that settings choose.

    Copy k is the data of replicate k.

    Args:
        scenario: A bundled scenario's name, or a TOML file. In Python, a dict too.
        set: Values for parameters of the world, or for methods.LABEL.PARAM.
        world: A world to use in place of the scenario's.
        plugins: Python files of your own methods, worlds or measures.
        seed: The seed of all random numbers.
        copies: How many data sets to draw.
        reveal: Add the truth, in columns whose names start with true_.
        out: A new folder for homework: a file for each copy, and a key.
    """

def search(
    scenario: str | PathLike[str] | Mapping[str, Any],
    *,
    over: Any,
    set: Mapping[str, Any] | None = {},
    world: Any = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    send_data: bool = False,
    method: Any = {},
    minimize: str | Measure | None = None,
    maximize: str | Measure | None = None,
    replications: int = 2000,
    out: str | PathLike[str] | None = None,
) -> Search:
    """Find the parameters, of the world or of a method, at which a measure is least or greatest.

    The winner is measured again on fresh seeds, since the best of many noisy runs flatters.

    Args:
        scenario: A bundled scenario's name, or a TOML file. In Python, a dict too.
        over: A range for a parameter of the world or for methods.LABEL.PARAM, or choices as
            KEY=a,b,c. In Python, a dict of (low, high) tuples and of lists.
        set: Values for parameters of the world, or for methods.LABEL.PARAM.
        world: A world to use in place of the scenario's.
        plugins: Python files of your own methods, worlds or measures.
        seed: The seed of all random numbers.
        jobs: How many workers to use. Default: one for each core.
        scheduler: The address of a Dask cluster to run on.
        send_data: Let real students' rows go to the cluster.
        method: The method to measure, unless the scenario has only one.
        minimize: The measure to make least. Of several cells, the highest counts.
        maximize: The measure to make greatest. Of several cells, the lowest counts.
        replications: Replicates that confirm the winner. The search takes four times as many.
        out: A new or empty folder for the results.
    """

def show(
    name: str,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
) -> Description:
    """Every scenario or component of a name: a scenario's file, a component's parameters.

    Args:
        name: A name from `edusim list`.
        plugins: Python files of your own methods, worlds or measures.
    """

def drill_env(
    scenario: str | PathLike[str] | Mapping[str, Any],
    *,
    set: Mapping[str, Any] | None = {},
    world: Any = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
    seed: int | None = None,
    vector: bool = False,
    may_stop: bool = False,
    reward: Literal["transfer", "gain", "retention", "correct"] | None = None,
    render_mode: str | None = None,
) -> DrillEnv | DrillVectorEnv:
    """A Gymnasium environment of a scenario's first cell, or of the one that settings choose.

    An action is an item. Only the reward "correct" is one that a real system could observe.

    Args:
        scenario: A bundled scenario's name, or a TOML file. In Python, a dict too.
        set: Values for parameters of the world, or for methods.LABEL.PARAM.
        world: A world to use in place of the scenario's.
        plugins: Python files of your own methods, worlds or measures.
        seed: The seed of all random numbers.
        vector: Step all of the scenario's learners at once.
        may_stop: Add a last action, which ends a session.
        reward: What a learner's rewards sum to. Default: as the scenario's measures.
        render_mode: Gymnasium passes it. Nothing is rendered.
    """

def fit(
    file: Any,
    *,
    sheet: str | float | None = None,
    missing_code: str | float | Iterable[str | float] | None = (),
    as_is: str | float | Iterable[str | float] | None = (),
    keep_row: int | Iterable[int] | None = (),
    drop_row: int | Iterable[int] | None = (),
    dates: Literal["day-first", "month-first"] | None = None,
    duplicates: Literal["keep", "drop"] | None = None,
    learner: str = 'learner',
    item: str = 'item',
    correct: str = 'correct',
    skill: str | None = None,
    order: str | None = None,
    methods: str | float | Iterable[str | float] | None = (),
    out: str | PathLike[str] | None = None,
) -> LogFit:
    """Compare models of a file or DataFrame with one row an answer, and write a drill like it.

    `skill` and `order` default to the columns of those names, if there are any. DataShop's
    exports by student-step and by transaction need no names, and nor does one person's Anki log.

    Args:
        file: A table: CSV, a workbook or an export. In Python, a DataFrame too.
        sheet: A workbook's sheet. Default: the visible one with the named columns.
        missing_code: Values that mean missing: gpa=99 in one column, or -99 in all.
        as_is: Doubts to overrule: one, as a message gives it, or all about a column.
        keep_row: Rows that are records, whatever they look like.
        drop_row: Rows to leave out, by their numbers in the file.
        dates: How to read 01/02/2025: day-first or month-first.
        duplicates: Rows that repeat an answer: keep them as further tries, or drop them.
        learner: Column of who answered.
        item: Column of the item.
        correct: Column of 0 to 1; empty if only studied.
        skill: Column of the item's skill. Default: skill.
        order: Column of numbers or dates that order the answers. Default: order.
        methods: Models to compare: rasch, tutor-web, counts, bkt or traces. Default: all.
        out: A new or empty folder for the results.
    """

def pool(
    file: Any,
    *,
    sheet: str | float | None = None,
    missing_code: str | float | Iterable[str | float] | None = (),
    as_is: str | float | Iterable[str | float] | None = (),
    keep_row: int | Iterable[int] | None = (),
    drop_row: int | Iterable[int] | None = (),
    method: Literal["bayes", "reml", "dl", "complete"] | None = None,
    estimate: str | None = None,
    se: str | None = None,
    variance: str | None = None,
    study: str | None = None,
    tau_scale: float | None = None,
    alpha: float = 0.05,
    out: str | PathLike[str] | None = None,
) -> PooledStudies:
    """Pool a table with one row an effect. The mean is the study "overall".

    Rows of one study count as one.

    Args:
        file: A table: CSV, a workbook or an export. In Python, a DataFrame too.
        sheet: A workbook's sheet. Default: the visible one with the named columns.
        missing_code: Values that mean missing: gpa=99 in one column, or -99 in all.
        as_is: Doubts to overrule: one, as a message gives it, or all about a column.
        keep_row: Rows that are records, whatever they look like.
        drop_row: Rows to leave out, by their numbers in the file.
        method: How to pool: bayes, reml, dl or complete. Default: bayes.
        estimate: Column of estimates. Default: estimate or yi.
        se: Column of standard errors. Default: se or sei.
        variance: Column of variances, in place of standard errors. Default: vi.
        study: Column of the studies' names. Default: study.
        tau_scale: Scale of a half-normal prior on τ.
        alpha: The level of tests. Intervals have the level 1 − alpha.
        out: A new or empty folder for the results.
    """

def power(
    scenario: str | PathLike[str] | Mapping[str, Any],
    *,
    solve: str,
    set: Mapping[str, Any] | None = {},
    world: Any = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    send_data: bool = False,
    target: float = 0.8,
    replications: int = 8000,
    methods: Any = {},
    out: str | PathLike[str] | None = None,
) -> Power:
    """Find the value of one of the world's parameters at which each method reaches a power.

    A method gets no value where its test is not valid, or the target cannot be reached.

    Args:
        scenario: A bundled scenario's name, or a TOML file. In Python, a dict too.
        solve: The number of the world to solve for, such as students.
        set: Values for parameters of the world, or for methods.LABEL.PARAM.
        world: A world to use in place of the scenario's.
        plugins: Python files of your own methods, worlds or measures.
        seed: The seed of all random numbers.
        jobs: How many workers to use. Default: one for each core.
        scheduler: The address of a Dask cluster to run on.
        send_data: Let real students' rows go to the cluster.
        target: The power to reach.
        replications: Replicates that confirm each answer. The search takes as many.
        methods: Methods to use: names or, in Python, objects or a dict of them by label.
        out: A new or empty folder for the results.
    """

def summarize(
    file: Any,
    truth: float | str,
    *,
    sheet: str | float | None = None,
    missing_code: str | float | Iterable[str | float] | None = (),
    as_is: str | float | Iterable[str | float] | None = (),
    keep_row: int | Iterable[int] | None = (),
    drop_row: int | Iterable[int] | None = (),
    estimate: str = 'estimate',
    se: str = 'se',
    method: str | None = None,
    by: str | float | Iterable[str | float] | None = (),
    ignore: str | float | Iterable[str | float] | None = (),
    alpha: float = 0.05,
) -> pd.DataFrame:
    """Performance measures from a table with one row a replicate and method.

    The file's own limits, p-values and degrees of freedom are used, and otherwise the normal
    distribution. A row with no estimate, or with neither limits nor a positive standard error,
    counts as failed.

    Args:
        file: A table: CSV, a workbook or an export. In Python, a DataFrame too.
        truth: The true value, or a column of them.
        sheet: A workbook's sheet. Default: the visible one with the named columns.
        missing_code: Values that mean missing: gpa=99 in one column, or -99 in all.
        as_is: Doubts to overrule: one, as a message gives it, or all about a column.
        keep_row: Rows that are records, whatever they look like.
        drop_row: Rows to leave out, by their numbers in the file.
        estimate: Column of estimates.
        se: Column of their standard errors.
        method: Column of the methods' names. Default: method.
        by: Columns that tell cells or estimands apart.
        ignore: Columns that only seem to tell cells apart.
        alpha: The level of tests. Intervals have the level 1 − alpha.
    """

def forecast(
    past: Any,
    current: Any,
    *,
    outcome: str,
    sheet: str | float | None = None,
    missing_code: str | float | Iterable[str | float] | None = (),
    as_is: str | float | Iterable[str | float] | None = (),
    keep_row: int | Iterable[int] | None = (),
    drop_row: int | Iterable[int] | None = (),
    letters: Any = None,
    feature: str | float | Iterable[str | float] | None = (),
    ignore: str | float | Iterable[str | float] | None = (),
    method: Any = 'ridge',
    pass_above: float | None = None,
    fair_above: float | None = None,
    good_above: float | None = None,
    id: str | None = None,
    alpha: float = 0.1,
    seed: int | None = 0,
    out: str | PathLike[str] | None = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
) -> Forecast:
    """A forecast for each current student, in the file's order, from past students.

    Args:
        past: A table of past students, with their outcome.
        current: A table of the students to forecast.
        outcome: Column of the final score.
        sheet: A workbook's sheet. Default: the visible one with the named columns.
        missing_code: Values that mean missing: gpa=99 in one column, or -99 in all.
        as_is: Doubts to overrule: one, as a message gives it, or all about a column.
        keep_row: Rows that are records, whatever they look like.
        drop_row: Rows to leave out, by their numbers in the file.
        letters: Scores of letter grades, as in A=4,B=3,C=2. Default: A = 4 to F = 0, with ±0.3
            for + and −.
        feature: Columns to use. Default: all that both have, but for identifiers.
        ignore: Columns not to use.
        method: A predictor.
        pass_above: The highest failing score. Default, out of 100: 64.
        fair_above: Forecasts above it are "Fair". Default, out of 100: 74.
        good_above: Forecasts above it are "Good". Default, out of 100: 84.
        id: Column that identifies students, to show.
        alpha: The level of tests. Intervals have the level 1 − alpha.
        seed: The seed of all random numbers.
        out: A new or empty folder for the results.
        plugins: Python files of your own methods, worlds or measures.
    """

def analyze(
    file: Any,
    *,
    outcome: str,
    sheet: str | float | None = None,
    missing_code: str | float | Iterable[str | float] | None = (),
    as_is: str | float | Iterable[str | float] | None = (),
    keep_row: int | Iterable[int] | None = (),
    drop_row: int | Iterable[int] | None = (),
    letters: Any = None,
    group: str | None = None,
    prior: str | float | Iterable[str | float] | None = (),
    category: str | float | Iterable[str | float] | None = (),
    treated: str | float | None = None,
    control: str | float | None = None,
    cluster: str | None = None,
    block: str | None = None,
    by: str | None = None,
    id: str | None = None,
    join: Any = None,
    join_on: str | None = None,
    activity: str | float | Iterable[str | float] | None = (),
    prediction: str | None = None,
    experiment: str | None = None,
    received: str | None = None,
    design: Literal["preference", "top", "dose"] | None = None,
    fraction: float | None = None,
    reliability: float | None = None,
    remnant: Any = None,
    probability: float | None = None,
    methods: Any = {},
    missing: Literal["drop", "keep"] = 'drop',
    alpha: float = 0.05,
    replications: int | None = None,
    seed: int | None = 0,
    set: Mapping[str, Any] | None = {},
    added_values: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
) -> Analysis:
    """Compare groups in a table with one row a student.

    The groups come from a column, or a design forms them from activity scores. Every method gets
    the same students. A prediction, a remnant, a probability or a column of uptake says that the
    groups were randomised. The first row is the headline, by default that of `recommended`.

    Args:
        file: A table: CSV, a workbook or an export. In Python, a DataFrame too.
        outcome: Column of the exam score.
        sheet: A workbook's sheet. Default: the visible one with the named columns.
        missing_code: Values that mean missing: gpa=99 in one column, or -99 in all.
        as_is: Doubts to overrule: one, as a message gives it, or all about a column.
        keep_row: Rows that are records, whatever they look like.
        drop_row: Rows to leave out, by their numbers in the file.
        letters: Scores of letter grades, as in A=4,B=3,C=2. Default: A = 4 to F = 0, with ±0.3
            for + and −.
        group: Column that tells the groups apart.
        prior: Columns known before the course; text is a category.
        category: Priors whose numbers are codes for categories.
        treated: The group's value for the treated. Default: 1, yes or true.
        control: The group's value for the control. Each other group is compared with it.
        cluster: Column of sections. Default: found.
        block: Column to compare within. Default: sections that hold both groups.
        by: Column of subgroups, each with its own effect.
        id: Column by which to name students in the results.
        join: A file of further columns, matched by identifier.
        join_on: Column on which to join. Default: found.
        activity: Scores from the course, to form groups by.
        prediction: In a trial: the outcome as an outside model predicted it.
        experiment: Column of experiments or terms, to pool.
        received: In a trial: who took the treatment up.
        design: How activities form groups: preference, top or dose.
        fraction: Share of the class in such a group. Default: 0.1.
        reliability: The reliability of a prior grade. Adds ancova-reliability.
        remnant: In a trial: outside students, to fit a model of the outcome to.
        probability: In a trial: the chance of treatment.
        methods: Methods to use: names or, in Python, objects or a dict of them by label.
        missing: What to do with students who lack a prior.
        alpha: The level of tests. Intervals have the level 1 − alpha.
        replications: Test the methods on so many regroupings of the class.
        seed: The seed of all random numbers.
        set: Values for parameters of the world, or for methods.LABEL.PARAM.
        added_values: A new CSV file for each student's Added Value.
        out: A new or empty folder for the results.
        plugins: Python files of your own methods, worlds or measures.
    """

def audit(
    file: Any,
    *,
    outcome: str,
    group: str,
    sheet: str | float | None = None,
    missing_code: str | float | Iterable[str | float] | None = (),
    as_is: str | float | Iterable[str | float] | None = (),
    keep_row: int | Iterable[int] | None = (),
    drop_row: int | Iterable[int] | None = (),
    letters: Any = None,
    prior: str | float | Iterable[str | float] | None = (),
    category: str | float | Iterable[str | float] | None = (),
    treated: str | float | None = None,
    control: str | float | None = None,
    cluster: str | None = None,
    block: str | None = None,
    by: str | None = None,
    id: str | None = None,
    join: Any = None,
    join_on: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    send_data: bool = False,
    randomised: bool = False,
    probability: float | None = None,
    methods: Any = {},
    alpha: float = 0.05,
    replications: int | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = {},
    out: str | PathLike[str] | None = None,
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]] | None = (),
) -> Results:
    """Inject known effects into a real course, and see which methods find them.

    Settings reach the parameters of the `gradebook` world, such as `students`. Where the groups
    were randomised, nothing is injected: the `experiment` world draws self-selected classes.

    Args:
        file: A table: CSV, a workbook or an export. In Python, a DataFrame too.
        outcome: Column of the exam score.
        group: Column that tells the groups apart.
        sheet: A workbook's sheet. Default: the visible one with the named columns.
        missing_code: Values that mean missing: gpa=99 in one column, or -99 in all.
        as_is: Doubts to overrule: one, as a message gives it, or all about a column.
        keep_row: Rows that are records, whatever they look like.
        drop_row: Rows to leave out, by their numbers in the file.
        letters: Scores of letter grades, as in A=4,B=3,C=2. Default: A = 4 to F = 0, with ±0.3
            for + and −.
        prior: Columns known before the course; text is a category.
        category: Priors whose numbers are codes for categories.
        treated: The group's value for the treated. Default: 1, yes or true.
        control: The group's value for the control. Each other group is compared with it.
        cluster: Column of sections. Default: found.
        block: Column to compare within. Default: sections that hold both groups.
        by: Column of subgroups, each with its own effect.
        id: Column by which to name students in the results.
        join: A file of further columns, matched by identifier.
        join_on: Column on which to join. Default: found.
        jobs: How many workers to use. Default: one for each core.
        scheduler: The address of a Dask cluster to run on.
        send_data: Let real students' rows go to the cluster.
        randomised: The groups were drawn by lot: keep the real scores and effect.
        probability: In a trial: the chance of treatment. It implies randomised.
        methods: Methods to use: names or, in Python, objects or a dict of them by label.
        alpha: The level of tests. Intervals have the level 1 − alpha.
        replications: Replicates in each cell.
        seed: The seed of all random numbers.
        set: Values for parameters of the world, or for methods.LABEL.PARAM.
        out: A new or empty folder for the results.
        plugins: Python files of your own methods, worlds or measures.
    """
