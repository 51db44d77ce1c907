"""The functions of the language that draw random numbers.

Each turns noise into values by a formula, so the same noise serves under every arm, and in every
cell of a study.
"""

import hashlib
import threading
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.random import PCG64, Generator
from scipy.special import betaincinv, stdtrit

from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError
from edusim.effects.language.sums import mean
from edusim.effects.language.values import Value, highest, lowest

_ALL_BITS = 2**128 - 1
_TINY = 1e-300


class _Scratch(threading.local):
    """One generator, set anew for each stream: making a new one costs more than a small draw."""

    def __init__(self) -> None:
        self.bits = PCG64(0)
        self.rng = Generator(self.bits)


_scratch = _Scratch()


class Stream:
    """The random numbers of one call in one variable. They depend on no other variable."""

    def __init__(self, variable: str, call: int) -> None:
        digest = hashlib.sha256(f"{variable} {call}".encode()).digest()
        self._mixer = int.from_bytes(digest[:16], "little") | 1
        self._increment = int.from_bytes(digest[16:], "little") | 1

    def at(self, seed: int) -> Generator:
        """The stream for a draw's 128-bit seed. It lasts until the next is asked for."""
        _scratch.bits.state = {
            "bit_generator": "PCG64",
            "state": {"state": seed * self._mixer & _ALL_BITS, "inc": self._increment},
            "has_uint32": 0,
            "uinteger": 0,
        }
        return _scratch.rng


class Noise(NamedTuple):
    """Random numbers for each student, which the members of a group may share."""

    rng: Generator
    students: int
    per: Codes | None

    def normal(self) -> Floats:
        if self.per is None:
            return self.rng.standard_normal(self.students)
        return self.rng.standard_normal(int(highest(self.per)) + 1)[self.per]

    def uniform(self) -> Floats:
        if self.per is None:
            return self.rng.random(self.students)
        return self.rng.random(int(highest(self.per)) + 1)[self.per]


def normal(noise: Noise, mean: Value = 0.0, sd: Value = 1.0) -> Floats:
    _require(not lowest(sd) < 0, "the SD of normal cannot be negative")
    scaled = noise.normal() if _equals(sd, 1) else sd * noise.normal()
    return scaled if _equals(mean, 0) else mean + scaled


def uniform(noise: Noise, low: Value = 0.0, high: Value = 1.0) -> Floats:
    _require(not lowest(high - low) < 0, "uniform takes its low end first")
    return low + (high - low) * noise.uniform()


def student_t(noise: Noise, df: Value, mean: Value = 0.0, scale: Value = 1.0) -> Floats:
    _require(lowest(df) > 0, "student_t needs positive degrees of freedom")
    return mean + scale * stdtrit(df, noise.uniform() + _TINY)


def beta(noise: Noise, a: Value, b: Value) -> Floats:
    _require(lowest(a) > 0 and lowest(b) > 0, "beta needs two positive shapes")
    return betaincinv(a, b, noise.uniform())


def bernoulli(noise: Noise, p: Value) -> Floats:
    _require_chance(p, "bernoulli")
    return (noise.uniform() < p).astype(float)


def binomial(noise: Noise, n: Value, p: Value) -> Floats:
    from scipy.stats import binom  # slow to import

    _require_chance(p, "binomial")
    _require(lowest(n) >= 0 and not np.any(n % 1), "binomial needs a whole number of tries")
    _require(highest(n) <= 1e9, "binomial takes at most 10⁹ tries")
    return binom.ppf(noise.uniform() + _TINY, n, p)


def poisson(noise: Noise, mean: Value) -> Floats:
    from scipy import stats  # slow to import

    _require(0 <= lowest(mean) <= highest(mean) <= 1e9, "poisson needs a mean from 0 to 10⁹")
    return stats.poisson.ppf(noise.uniform() + _TINY, mean)


def categorical(noise: Noise, first: Value, second: Value, *more: Value) -> Floats:
    """Each of 0, 1, 2, … in proportion to its weight."""
    weights = [first, second, *more]
    *cuts, total = accumulate(weights)
    is_sound = all(lowest(each) >= 0 for each in weights) and lowest(total) > 0
    _require(is_sound, "categorical needs weights that are not negative, and not all 0")
    drawn = noise.uniform() * total
    return np.sum([drawn >= cut for cut in cuts], axis=0, dtype=float)


def assign(noise: Noise, within: Codes, share: Value, *more: Value) -> Floats:
    """Complete randomisation: arms 1, 2, … get their shares of each group, and arm 0 the rest."""
    shares = [share, *more]
    is_sound = all(lowest(each) >= 0 for each in shares) and highest(sum(shares)) <= 1 + 1e-9
    _require(is_sound, "assign needs shares from 0 to 1, which add up to at most 1")
    unit = np.arange(noise.students) if noise.per is None else noise.per
    _, first, unit = np.unique(unit, return_index=True, return_inverse=True)
    group = within[first]
    _require(bool((group[unit] == within).all()), "each group of `per` must lie in one of `within`")
    sizes = np.bincount(group)
    overall = np.lexsort((noise.rng.random(len(first)), group)).argsort()
    order = overall - (sizes.cumsum() - sizes)[group]
    # A random start rounds the counts up or down, so that each chance is exactly its share.
    place = (order + noise.rng.random(len(sizes))[group]) / sizes[group]
    ends = [
        mean(within, each) if isinstance(each, np.ndarray) else each for each in accumulate(shares)
    ]
    passed: Floats = sum((place[unit] >= end for end in ends), np.zeros(len(unit)))
    return (passed + 1.0) % (len(shares) + 1)


RANDOM = {
    each.__name__: each
    for each in (
        normal,
        uniform,
        student_t,
        beta,
        bernoulli,
        binomial,
        poisson,
        categorical,
        assign,
    )
}


def _equals(value: Value, number: float) -> bool:
    return isinstance(value, float) and value == number


def _require(is_sound: bool, rule: str) -> None:
    if not is_sound:
        raise InputError(f"{rule}.")


def _require_chance(p: Value, function: str) -> None:
    if not (lowest(p) >= 0 and highest(p) <= 1):
        raise InputError(f"{function} needs chances from 0 to 1. Try logistic(…) or clip(…, 0, 1).")
