"""Devices, and running torch without depending on its global state or changing it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from runtime.options import OptionError

CPU = torch.device("cpu")


def usable_device(name: str) -> torch.device:
    try:
        tensor = torch.zeros(1, device=name)
        tensor.item()
    except Exception as error:  # Each back end has an exception of its own.
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise OptionError("device", f'is "{name}", which torch cannot use here: {reason}') from None
    return tensor.device


@contextmanager
def one_thread() -> Iterator[None]:
    """The number of threads can change how a sum is rounded."""
    threads = torch.get_num_threads()
    _set_threads(1)
    try:
        yield
    finally:
        _set_threads(threads)


def _set_threads(count: int) -> None:
    if torch.get_num_threads() != count:  # Setting it empties torch's caches.
        torch.set_num_threads(count)


@contextmanager
def own_chance(seed: int, device: torch.device) -> Iterator[None]:
    """`torch.manual_seed` would also seed every other device, for good."""
    others = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(others, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        for other in others:
            torch.get_device_module(other).set_rng_state(torch.Generator(other).manual_seed(seed).get_state(), other)
        yield
