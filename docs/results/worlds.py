"""The tables and pictures of worlds.md."""

from results._runs import run, table


def learning_curves():
    headings = {
        "world": "students select on",
        "method": "method",
        "bias": "bias (points)",
        "rmse": "RMSE (points)",
        "coverage": "coverage (share)",
    }
    causes = {
        "parameters.on_level=1.0": "their level",
        "parameters.on_rate=1.0": "their rate",
        "parameters.on_bad_result=1.0": "a bad result",
    }
    return table(run("learning-curves"), headings).replace(causes)


def cluster_trial():
    headings = {
        "parameters.classes": "classes",
        "method": "method",
        "empirical_se": "SE (exam SDs)",
        "power": "power (share)",
        "coverage": "coverage (share)",
    }
    return table(run("cluster-trial"), headings)


def cluster_power():
    """Power against the number of classes, with and without the pretests"""
    return run("cluster-trial").plot("power")


def three_arms():
    headings = {
        "method": "method",
        "estimand": "against the control",
        "bias": "bias (points)",
        "power": "power (share)",
        "coverage": "coverage (share)",
    }
    return table(run("three-arms"), headings).replace({"arm 1": "hints", "arm 2": "examples"})


def for_whom():
    headings = {
        "parameters.gradient": "gradient (points)",
        "method": "method",
        "estimand": "quarter",
        "bias": "bias (points)",
        "rmse": "RMSE (points)",
        "coverage": "coverage (share)",
    }
    lowest = table(run("for-whom"), headings).query("quarter == 'subgroup 0'")
    return lowest.drop(columns="quarter")


def kang_schafer():
    headings = {
        "students": "students",
        "method": "method",
        "bias": "bias (points)",
        "rmse": "RMSE (points)",
        "coverage": "coverage (share)",
    }
    return table(run("kang-schafer"), headings)
