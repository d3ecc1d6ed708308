"""Random numbers whose whole state is one word, so that a run can save it and two runs can share a process."""

from __future__ import annotations

import numpy as np

from runtime.native.compiler import compiled
from runtime.native.structs import Struct


class Stream(Struct):
    """SplitMix64 (Steele, Lea and Flood, 2014)."""

    state: int

    @classmethod
    def seeded(cls, *seeds: int) -> Stream:
        """Different lists of seeds give unrelated streams."""
        return cls(state=np.random.SeedSequence([len(seeds), *seeds]).generate_state(1, np.uint64).view(np.int64)[0])


@compiled
def uniform(stream: Stream) -> float:
    """A number in [0, 1). For compiled code only: it relies on integers that wrap."""
    bits = np.uint64(stream.state) + np.uint64(0x9E3779B97F4A7C15)
    stream.state = int(np.int64(bits))
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@compiled
def below(stream: Stream, count: int) -> int:
    """An integer in [0, count)."""
    return int(uniform(stream) * count)
