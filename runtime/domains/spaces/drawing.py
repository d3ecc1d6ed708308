"""A Gymnasium or PettingZoo environment's own frames."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from hamlang.errors import HamError
from runtime.domains.drawing import Artist, Picture
from runtime.domains.foreign import blaming

_MODES = ("rgb_array", "ansi")

logger = logging.getLogger("hamrun")


class Maker(Protocol):
    """What makes environments, with `options` as their keyword arguments."""

    name: str
    options: Mapping[str, Any]

    def sample(self) -> AbstractContextManager[Any]: ...


def artist(environment: Maker) -> Artist | None:
    """Makes the environment open in the first mode that it can render in."""

    def render(env: Any) -> Picture:
        with blaming(f"rendering {environment.name}"):
            frame = getattr(env, "unwrapped", env).render()  # The outer wrappers may not have seen the reset.
        return frame if frame is None or isinstance(frame, str) else np.array(frame)  # It may reuse its buffer.

    with environment.sample() as env:
        offered = getattr(env, "metadata", {}).get("render_modes", ())
    options = environment.options
    for mode in filter(offered.__contains__, _MODES):
        environment.options = {**options, "render_mode": mode}
        try:
            with environment.sample() as env, blaming(f"resetting {environment.name}"):
                if getattr(env, "render_mode", mode) != mode:  # The user's own object keeps the mode that it has.
                    continue
                env.reset(seed=0)
                render(env)
        except HamError as fault:
            logger.warning("No frames in the mode %s: %s", mode, fault.message)
        else:
            return Artist(lambda table: render(table.env))
    environment.options = options
    return None
