"""Chance for a domain in Python. Each episode gets a seed of its own, so a saved run need keep no generator."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runtime.native.random import Stream

run_seeds = [0]
"""The last is the seed of the run whose domain is being made. All copies of it draw alike, and another run's do not."""


def next_seed(stream: Stream) -> int:
    """The top 31 bits of Knuth's MMIX generator, which fit any library's idea of a seed."""
    bits = (stream.state * 6364136223846793005 + 1442695040888963407) % 2**64
    stream.state = bits - 2**64 * (bits >> 63)
    return bits >> 33


def global_seed(stream: Stream) -> int:
    """For the global generators. It is not the episode's own seed, or `random` would repeat a `Random(seed)`."""
    return stream.state >> 32 & 0xFFFFFFFF ^ 0x9E3779B9
