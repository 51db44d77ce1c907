"""Random streams that depend only on the seed, the replicate and who uses them."""

import hashlib
from functools import lru_cache

import numpy as np
from numpy.random import PCG64, Generator, SeedSequence


def world_stream(seed: int, replicate: int) -> Generator:
    """The world's stream, which every cell shares."""
    return _stream(seed, replicate, "world")


def method_stream(seed: int, replicate: int, label: str) -> Generator:
    """A method's own stream, which goes by its label."""
    return _stream(seed, replicate, f"method {label}")


def global_seed(seed: int, replicate: int, user: str) -> int:
    """For the global generators, from which a plug-in's libraries may draw."""
    digest = hashlib.sha256(f"{seed} {replicate} global {user}".encode()).digest()
    return int.from_bytes(digest[:16], "little")


def _stream(seed: int, replicate: int, user: str) -> Generator:
    entropy = _key(seed, user).copy()
    entropy[-1] = replicate
    return Generator(PCG64(SeedSequence(entropy)))


@lru_cache(maxsize=1024)
def _key(seed: int, user: str) -> np.ndarray:
    """Three words for the seed and the user, and room for the replicate."""
    digest = hashlib.sha256(f"{seed} {user}".encode()).digest()
    return np.frombuffer(digest[:16], "<u4").astype(np.uint32)
