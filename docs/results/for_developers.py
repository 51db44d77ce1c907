"""The picture of for-developers.md."""

from results._runs import run


def policy_transfer():
    """What each bundled policy adds to the share right on new items, by model of learning"""
    return run("drill-policies").plot("transfer")
