"""Ctrl-C and SIGTERM, held back until the work is at a point where it can be saved."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
PATIENCE_SECONDS = 2.0
"""A second signal this long after the first stops at once. One that comes sooner is an echo: `timeout` sends two."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped the work. After training, `run` is the `Run` so far, already saved if it has a folder."""

    def __init__(self, signal_number: int, run: Any = None) -> None:
        super().__init__(signal_number)
        self.signal_number, self.run = signal_number, run


class StopRequest:
    """A signal handler that only takes note."""

    def __init__(self) -> None:
        self.signal_number: int | None = None
        self._time = 0.0

    def __call__(self, signal_number: int, _frame: FrameType | None) -> None:
        if self.signal_number is None:
            self.signal_number, self._time = signal_number, time.monotonic()
        elif time.monotonic() - self._time > PATIENCE_SECONDS:
            raise Interrupted(signal_number)

    def honour(self, run: object = None) -> None:
        if self.signal_number is not None:
            raise Interrupted(self.signal_number, run)


@contextmanager
def handling_stop_signals(handler: Callable[[int, FrameType | None], None] | signal.Handlers) -> Iterator[None]:
    """Does nothing outside the main thread, where Python delivers no signals."""
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, old_handler in previous.items():
            signal.signal(number, old_handler)
