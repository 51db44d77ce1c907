"""Run three real experiments through edusim's models of memory, and fill docs/scorecard.md.

    python examples/scorecard.py DATA_FOLDER

The folder holds cloze_practice.csv and cepeda_spacing.csv. The fitted parameters are kept in
scorecard.json, and `--refit MODEL` finds them again. docs/scorecard.md explains the result.
"""

import argparse
import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import edusim
from edusim.drills import fsrs6
from edusim.drills.policies.policy import DONE
from edusim.drills.session.loop import Session
from edusim.reports.markup import to_markdown
from edusim.reports.style import house_style, panels, series_style, to_svg

FITS = Path(__file__).with_suffix(".json")
FIGURE = Path(__file__).parents[1] / "docs" / "scorecard.svg"
MODELS = ("traces", "fsrs", "act-r")
ROWS = {
    "Eight practices": "Cloze: points gained by eight practices",
    "An unseen wording": "Cloze: points gained on an unseen wording",
    "Seen under Leitner": "Nioche: items seen under Leitner (fitted)",
    "Learnt under Leitner": "Nioche: items learnt under Leitner (fitted)",
    "Seen under myopic": "Nioche: items seen under myopic",
    "More learnt under myopic": "Nioche: more items learnt under myopic",
    "RMSE on Cepeda 2008": "Cepeda: RMSE on 22 points, in points",
    "Best gap in days, at each delay": "Cepeda: best gap in days, at each delay",
}
FIT_SEED, JUDGING_SEED = 1, 2
DAY = 86400
UNKNOWN = 6.0
"""The difficulty of a fact that hardly anyone knows beforehand."""

# What a fit may change: each parameter's start, lowest and highest value.
OF_MATERIAL = {
    "traces": {"log_strength": (1.1, -3, 5), "decay": (0.243, -0.5, 1)},
    "fsrs": {"log_stability": (0, -6, 4), "w20": (0.4, 0.02, 3)},
    "act-r": {"threshold": (-0.7, -5, 2), "decay": (0.177, 0.01, 1)},
}
SHARED = {
    "traces": {"slope": (5.6, 0.5, 20), "massing": (0.7, 0, 10)},
    "fsrs": {"w8": (1.87, 0, 5), "w9": (0.17, 0, 1), "w10": (0.8, 0, 5), "w11": (1.48, 0, 20)},
    "act-r": {"massing": (0.217, 0, 2), "noise": (0.255, 0.02, 2), "log_pace": (-3.7, -9, 0)},
}
OF_SKILLS = {"rate": (0.1, 0, 2), "shift": (0, -3, 3)}
UNLESS_FITTED = {"slope": 5.61, "massing": 0.695}
"""What `traces` had when its prediction of Nioche's trial was fixed."""


# A class in an experiment


class PacedSession(Session):
    """A session in which the experimenter sets how many seconds a question takes."""

    def ask(self, item, seconds):
        """Ask each learner an item, or −1 for none, and give what happened."""
        self._pace = seconds
        self.step(item)
        return self.trace[-1] if (item != DONE).any() else None

    def _answer(self, item, luck):
        answer = super()._answer(item, luck)
        return answer._replace(seconds=answer.active * self._pace)


def enrol(world, days, questions, learners, seed):
    """Begin a drill with a session on each of `days`, of at most so many questions."""
    drill = edusim.make(
        "drill",
        role="world",
        **world,
        learners=learners,
        sessions={"count": len(days), "days": np.diff(days).tolist()},
        stop={"after": questions},
        calibrated=False,
        earlier_answers=0,
    )
    grading = edusim.make("tutor-web", role="grading")
    session = PacedSession(drill.draw(np.random.default_rng(seed)), grading, traced=True)
    session.reset()
    return session


def learning_of(model, fitted):
    """A model of learning with some fitted parameters, and its defaults for the rest."""
    given = {name: fitted[name] for name in fitted.keys() - OF_SKILLS.keys()}
    if model == "traces":
        given = UNLESS_FITTED | given
        given["strength"] = np.exp(given.pop("log_strength"))
        curve = given.keys() - {"massing"}
        given["item"] = {name: given.pop(name) for name in curve}
    if model == "fsrs":
        weights = np.array([given.get(f"w{n}", w) for n, w in enumerate(fsrs6.WEIGHTS)])
        weights[:3] = np.minimum(weights[:3] * np.exp(given["log_stability"]), 100)
        given = {"weights": weights.tolist()}
    if "log_pace" in given:
        given["pace"] = np.exp(given.pop("log_pace"))
    return {"kind": model, **given}


def facts(model, fitted, count, guessing=0.0):
    """A world of unrelated facts, where practice of one does nothing for another."""
    return {
        "learning": learning_of(model, fitted),
        "items": {"b": [UNKNOWN] * count, "guessing": guessing},
        "rate": 0,
    }


def fitted_by(misses, free):
    """The values of the `free` parameters that make the sum of squared `misses` least."""
    start, lowest, highest = np.array(list(free.values()), float).T
    # Simulated answers make the misses jump, so slopes are taken over a wide step.
    steps = np.diag((highest - lowest) / 100)

    def at(values):
        return misses(dict(zip(free, values.tolist(), strict=True)))

    def slopes(values):
        here = at(values)
        inward = np.where(values > (lowest + highest) / 2, -1, 1) * steps
        return np.column_stack([(at(values + step) - here) / step.sum() for step in inward])

    found = least_squares(
        at, start, slopes, (lowest, highest), x_scale=highest - lowest, ftol=1e-3, max_nfev=20
    )
    print(f"RMSE of the fit: {np.sqrt(np.mean(found.fun**2)):.3f}")
    return dict(zip(free, found.x.round(4).tolist(), strict=True))


def mean_and_error(values):
    return np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values))


# Cepeda and others (2008 and 2009)

JUDGED = "Cepeda et al. (2008)"
SECONDS_A_PASS = 180
MOST_PASSES = 10


def cepeda(model, fitted, points, learners, seed):
    """Points × learners: the chance of recall, as a percentage.

    Each learner stands for one fact of a list, so a question takes as long as a pass through it.
    """
    gap = points["gap_days"].to_numpy(float).repeat(learners)
    is_final = points["test"].eq("final").to_numpy().repeat(learners)
    test_day = gap + points["delay_days"].fillna(0).to_numpy().repeat(learners)
    days = np.unique([*gap, *test_day])
    session = enrol(facts(model, fitted, 1), [0, *days], MOST_PASSES + 1, len(gap), seed)
    nobody = np.full(len(gap), DONE)

    def ask(who):
        return session.ask(np.where(who, 0, DONE), SECONDS_A_PASS)

    learning = np.ones(len(gap), bool)
    for _ in range(MOST_PASSES):
        if learning.any():
            learning &= ~ask(learning).correct
    session.step(nobody)

    recalled = np.zeros(len(gap))
    for day in days:
        tested = test_day == day
        reviewing = is_final & (gap == day)
        recalled[tested] = 100 * ask(tested | reviewing).chance[tested]
        ask(reviewing)
        if reviewing.any():
            session.step(nobody)
    return recalled.reshape(-1, learners)


def fit_cepeda(model, table):
    """Fit to 2009, and to the four points of 2008 with no gap. Give the parameters for 2008."""
    known = table[(table["experiment"] != JUDGED) | (table["gap_days"] == 0)]
    materials = dict(list(known.groupby("experiment")))
    free = {(None, name): limits for name, limits in SHARED[model].items()}
    free |= {(each, name): v for each in materials for name, v in OF_MATERIAL[model].items()}

    def of(material, values):
        return {name: v for (owner, name), v in values.items() if owner in (None, material)}

    @cache
    def misses_in(material, **fitted):
        points = materials[material]
        recalled = cepeda(model, fitted, points, 200, FIT_SEED).mean(axis=1)
        return recalled - points["recalled_percent"]

    def misses(values):
        return np.concatenate([misses_in(each, **of(each, values)) for each in materials])

    return of(JUDGED, fitted_by(misses, free))


# Nioche and others (2021)

NIOCHE = {
    "Seen under Leitner": (55.4, 1.6),
    "Learnt under Leitner": (47.2, 2.4),
    "Seen under myopic": (97.2, 4.5),
    "More learnt under myopic": (22.3, 4.7),
}
WORDS = 300
SECONDS_A_QUESTION = 4


class Leitner:
    """Ask the longest overdue item, or else a new one. Each box up doubles the wait."""

    def __init__(self, learners):
        self.rows = np.arange(learners)
        self.box = np.full((learners, WORDS), -1)
        self.due = np.full((learners, WORDS), np.inf)

    def choose(self, now):
        is_new = self.box < 0
        reviews = (self.due.min(axis=1) <= now) | ~is_new.any(axis=1)
        return np.where(reviews, self.due.argmin(axis=1), is_new.argmax(axis=1))

    def observe(self, item, correct, now):
        cards = self.rows, item
        self.box[cards] = np.maximum(self.box[cards] + np.where(correct, 1, -1), 0)
        self.due[cards] = now + SECONDS_A_QUESTION * 2.0 ** self.box[cards]


class Myopic:
    """Ask the weakest item if its recall is at most 0.9, or else a new one.

    Recall is exp(−α (1 − β)^(showings − 1) seconds), at the means of the item's posterior. An item
    that was not yet repeated takes the mean posterior of the learner's items that were.
    """

    GRID = np.array(
        [(a, b) for a in np.geomspace(2e-7, 0.025, 30) for b in np.linspace(1e-4, 1 - 1e-4, 30)]
    )

    def __init__(self, learners):
        self.rows = np.arange(learners)
        self.showings = np.zeros((learners, WORDS), int)
        self.shown_at = np.zeros((learners, WORDS))
        self.rate = np.zeros((learners, WORDS))
        self.posterior = np.zeros((learners, WORDS, len(self.GRID)), np.float32)
        self.total = np.full((learners, len(self.GRID)), 1e-12)
        """The sum of the posteriors of the repeated items. It is flat while there are none."""

    def prior(self):
        return self.total / self.total.sum(axis=1, keepdims=True)

    def choose(self, now):
        first_rate = self.prior() @ self.GRID[:, :1]
        faded = np.where(self.showings == 1, first_rate, self.rate) * (now - self.shown_at)
        is_new = self.showings == 0
        reviews = (np.exp(-faded.max(axis=1)) <= 0.9) | ~is_new.any(axis=1)
        return np.where(reviews, faded.argmax(axis=1), is_new.argmax(axis=1))

    def observe(self, item, correct, now):
        again = self.showings[self.rows, item] > 0
        cards = self.rows[again], item[again]
        showings = self.showings[cards][:, None]
        alpha, beta = self.GRID.T
        waited = now - self.shown_at[cards][:, None]
        recall = np.exp(-alpha * (1 - beta) ** (showings - 1) * waited)
        belief = np.where(showings == 1, self.prior()[again], self.posterior[cards])
        belief *= np.where(correct[again, None], recall, 1 - recall) + np.finfo(float).eps
        belief = (belief / belief.sum(axis=1, keepdims=True)).astype(np.float32)
        self.total[again] += belief.astype(float) - self.posterior[cards]
        self.total = self.total.clip(min=0)
        self.posterior[cards] = belief
        mean_alpha, mean_beta = (belief @ self.GRID).T
        self.rate[cards] = mean_alpha * (1 - mean_beta) ** showings[:, 0]
        self.showings[self.rows, item] += 1
        self.shown_at[self.rows, item] = now


def week_under(scheduler, model, fitted, learners, seed):
    """How many items each learner saw in six days, and got right twice on the seventh."""
    session = enrol(facts(model, fitted, WORDS, 1 / 6), range(7), 2 * WORDS, learners, seed)
    teacher = scheduler(learners)
    for day in range(6):
        for question in range(100):
            now = day * DAY + question * SECONDS_A_QUESTION
            item = teacher.choose(now)
            teacher.observe(item, session.ask(item, SECONDS_A_QUESTION).correct, now)
        session.step(np.full(learners, DONE))

    # New items come in order, so a learner has seen the first so many.
    seen = np.count_nonzero(session.seen, axis=1)
    learnt = np.arange(WORDS) < seen[:, None]
    for place in range(2 * seen.max()):
        item = np.where(place < 2 * seen, place % seen, DONE)
        answer = session.ask(item, SECONDS_A_QUESTION)
        learnt[answer.active, item[answer.active]] &= answer.correct[answer.active]
    return seen, learnt.sum(axis=1)


def nioche(model, fitted, learners):
    seen, learnt = week_under(Leitner, model, fitted, learners, JUDGING_SEED)
    myopic_seen, myopic_learnt = week_under(Myopic, model, fitted, learners, JUDGING_SEED)
    figures = seen, learnt, myopic_seen, myopic_learnt - learnt
    return dict(zip(NIOCHE, map(mean_and_error, figures), strict=True))


def fit_nioche(model):
    """Fit to the two Leitner figures, each in units of its error."""
    real, error = np.array(list(NIOCHE.values())[:2]).T

    def misses(fitted):
        return (np.mean(week_under(Leitner, model, fitted, 48, FIT_SEED), axis=1) - real) / error

    return fitted_by(misses, OF_MATERIAL[model])


# The cloze experiment of Pavlik, Eglington and Harrell-Williams (2021)


def read_cloze(data):
    """The log, with each learner's practice and delay, and the world that `edusim fit` writes."""
    file = data / "cloze_practice.csv"
    fit = edusim.fit(file, methods=["traces"])
    log = pd.read_csv(file).sort_values(["learner", "order"], ignore_index=True)
    log["item"] = pd.Index(fit.items["item"].astype(int)).get_indexer(log["item"])
    practice = log["posttest"] == 0
    to_next = -log.groupby("learner")["seconds"].diff(-1)
    is_break = practice & ~practice.shift(-1, fill_value=False)
    log["took"] = to_next.mask(is_break).fillna(to_next.median())
    log["delay"] = to_next.where(is_break).groupby(log["learner"]).transform("max") / DAY
    sentence = [log["learner"], log["skill"]]
    log["practices"] = practice.groupby(sentence).transform("sum")
    log["first_test"] = ~practice & ((~practice).groupby(sentence).cumsum() == 1)
    log["new_wording"] = log.groupby(["learner", "item"]).cumcount() == 0
    world = fit.scenario["world"]
    return log, {key: world[key] for key in ("learning", "items", "ability_sd", "rate")}


def cloze(world, log, copies, seed):
    """Rows × copies: the chance of each answer, as new learners follow the real schedules."""
    chances = np.zeros((len(log), copies))
    for delay, group in log.groupby(log["delay"].round()):
        people = group["learner"].nunique()
        steps = len(group) // people
        session = enrol(world, [0, delay], steps, people * copies, seed + 10 * int(delay))
        practising = True
        for _, rows in group.groupby("order"):
            if practising and rows["posttest"].all():
                practising = False
                session.step(np.full(people * copies, DONE))
            item, took = (rows[name].to_numpy().repeat(copies) for name in ("item", "took"))
            chances[rows.index] = session.ask(item, took).chance.reshape(people, copies)
    return chances


def contrasts(log, right):
    """Each learner's two contrasts, in points, on a test a day or more later."""
    test = log.assign(right=100 * right)[log["first_test"] & (log["delay"].round() >= 1)]

    def share(rows):
        return test[rows].groupby("learner")["right"].mean()

    unpractised = share(test["practices"] == 0)
    reworded = share((test["practices"] > 0) & test["new_wording"])
    return {
        "Eight practices": (share(test["practices"] == 8) - unpractised).dropna(),
        "An unseen wording": (reworded - unpractised).dropna(),
    }


def cloze_world(model, fitted, written):
    """The world that `edusim fit` wrote, or its items and learners under a rival model."""
    if model == "traces":
        return written
    items = written["items"] | {"b": np.add(written["items"]["b"], fitted["shift"]).tolist()}
    learning = learning_of(model, fitted)
    return written | {"learning": learning, "items": items, "rate": fitted["rate"]}


def fit_cloze(model, log, written):
    """Fit a rival to the answers of the four fifths of learners to whom `traces` is fitted."""
    known = log[(log["learner"] % 5 != 0) & (log["delay"] < 4.5)].reset_index(drop=True)

    def misses(fitted):
        chances = cloze(cloze_world(model, fitted, written), known, 1, FIT_SEED)
        return (chances[:, 0] - known["correct"]).dropna().to_numpy()

    return fitted_by(misses, OF_MATERIAL[model] | OF_SKILLS)


# The scorecard


def scorecard(data, fits, learners):
    """Two tables of values and errors: the single figures, and the points of Cepeda 2008."""
    log, written = read_cloze(data)
    points = pd.read_csv(data / "cepeda_spacing.csv").query("experiment == @JUDGED")
    real = {name: mean_and_error(each) for name, each in contrasts(log, log["correct"]).items()}
    figures = {"real": real | NIOCHE}
    for model, fit in fits.items():
        world = cloze_world(model, fit.get("cloze"), written)
        chances = cloze(world, log, max(2, learners // 20), JUDGING_SEED)
        copies = pd.DataFrame(
            {name: each.mean() for name, each in contrasts(log, copy).items()} for copy in chances.T
        )
        figures[model] = {name: mean_and_error(copies[name]) for name in copies}
        figures[model] |= nioche(model, fit["nioche"], learners)
        # The same learners meet every point, with the same luck, so that gaps compare sharply.
        recalled = np.vstack(
            [
                cepeda(model, fit["cepeda"], points.loc[[row]], 50 * learners, JUDGING_SEED)
                for row in points.index
            ]
        )
        points[[model, f"{model} error"]] = [mean_and_error(each) for each in recalled]
        misses = recalled - points[["recalled_percent"]].to_numpy()
        figures[model]["RMSE on Cepeda 2008"] = rmse(misses[points["gap_days"] > 0])
    return pd.DataFrame(figures), points


def rmse(misses):
    """The RMSE of points × learners, and its Monte Carlo error by the delta method."""
    at_points = misses.mean(axis=1)
    value = np.sqrt(np.mean(at_points**2))
    return mean_and_error(at_points @ misses / (len(misses) * value))


def best_gaps(points, column):
    """For each delay, the gap after which most is recalled."""
    return points.loc[points.groupby("delay_days")[column].idxmax(), "gap_days"].tolist()


def as_markdown(figures, points):
    table = figures.map(lambda pair: "{:.1f} ± {:.1f}".format(*pair), na_action="ignore").fillna("")
    table.loc["Best gap in days, at each delay"] = [
        ", ".join(f"{gap:g}" for gap in best_gaps(points, column))
        for column in ("recalled_percent", *MODELS)
    ]
    return to_markdown(table.rename(index=ROWS).reset_index(names="figure"))


@house_style()
def draw(figures, points):
    figure, axes = panels(8, 4, (2.3, 2.3))
    styles = {model: series_style(number) for number, model in enumerate(MODELS)}
    styles["real"] = {"color": "black", "marker": "D"}
    for panel, (delay, curve) in zip(axes, points.groupby("delay_days"), strict=False):
        gap = curve["gap_days"]
        panel.plot(gap, curve["recalled_percent"], **styles["real"], ms=4, label="real", zorder=3)
        for model in MODELS:
            error = 2 * curve[f"{model} error"]
            panel.errorbar(gap, curve[model], error, **styles[model], ms=3, lw=1, label=model)
        panel.set_xscale("symlog", linthresh=1, linscale=0.4)
        panel.set_xticks([0, 1, 7, 21, 105], ["0", "1", "7", "21", "105"])
        panel.minorticks_off()
        panel.set(title=f"Cepeda: test after {delay:.0f} days", xlabel="Gap (days)", ylim=(0, 102))
    axes[0].set_ylabel("Recalled (%)")
    rows = {
        "Eight practices": ("Cloze: eight practices", "Points over no practice"),
        "An unseen wording": ("Cloze: an unseen wording", "Points over no practice"),
        "Seen under myopic": ("Nioche: seen under myopic", "Items"),
        "More learnt under myopic": ("Nioche: myopic’s gain", "More items learnt"),
    }
    for panel, (name, (title, unit)) in zip(axes[4:], rows.items(), strict=True):
        real, error = figures.loc[name, "real"]
        panel.axhspan(real - 2 * error, real + 2 * error, color="0.9")
        panel.axhline(0, color="0.6", lw=0.5)
        for source, (value, error) in figures.loc[name].items():
            panel.errorbar([source], value, 2 * error, **styles[source], ms=5)
        panel.set(title=title, ylabel=unit, xlim=(-0.5, len(MODELS) + 0.5))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def refit(model, data):
    """Fit a model to each experiment. `edusim fit` itself fits `traces` to the cloze log."""
    fit = {
        "cepeda": fit_cepeda(model, pd.read_csv(data / "cepeda_spacing.csv")),
        "nioche": fit_nioche(model),
    }
    if model != "traces":
        fit["cloze"] = fit_cloze(model, *read_cloze(data))
    return fit


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of the two data files")
    parser.add_argument("--learners", type=int, default=200, help="in Nioche's trial; scales all")
    parser.add_argument("--figure", type=Path, default=FIGURE, help="where to write the figure")
    parser.add_argument("--refit", choices=MODELS, help="fit this model again first")
    options = parser.parse_args(arguments)
    for name in ("cloze_practice.csv", "cepeda_spacing.csv"):
        if not (options.data / name).is_file():
            parser.error(f"{options.data} has no {name}")

    fits = json.loads(FITS.read_text("utf-8"))
    if options.refit:
        fits[options.refit] = refit(options.refit, options.data)
        FITS.write_text(json.dumps(fits, indent=2) + "\n", "utf-8")
    figures, points = scorecard(options.data, fits, options.learners)
    print(table := as_markdown(figures, points))
    options.figure.write_text(to_svg(draw(figures, points)), "utf-8")
    if (page := options.figure.with_suffix(".md")).exists():
        before, _, after = re.split("<!-- scorecard -->|<!-- end -->", page.read_text("utf-8"))
        page.write_text(f"{before}<!-- scorecard -->\n\n{table}\n<!-- end -->{after}", "utf-8")
    return figures, points


if __name__ == "__main__":
    main()
