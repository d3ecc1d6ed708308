"""The page that `watch` writes: page.html, with the style, the scripts and two episodes inside it.

The user's text enters only as JSON, and the scripts show it only as text.
"""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

from hamrun.formatting.wording import counted
from hamrun.replays.page.episodes import episode_data
from hamrun.replays.page.pictures import pack, pack_shape
from hamrun.storage.record import Record
from runtime.domains.contract import Environment
from runtime.domains.drawing import THREAD_COLOURS, Artist
from runtime.tracing.trace import Trace

STEP_SECONDS = 0.3
"""How long a step is shown, where the domain gives it no length."""

_UNTRAINED = "With nothing learned, the pick is the default if there is one, and otherwise random."
_UNVALUED = "This learner has no values to show."
_SCRIPTS = ("elements.js", "pictures.js", "source.js", "values.js", "side.js", "player.js")


def page(
    record: Record, environment: Environment, artist: Artist | None, before: Trace, after: Trace, notes: Sequence[str]
) -> str:
    """The traces' pictures have been through `pack`."""
    data = {
        "title": record.program,
        "notes": [record.settings.learner, *notes, *_cautions(before, after)],
        "sources": [[name, text] for name, text in record.sources.items() if not name.endswith(".py")],
        "colours": THREAD_COLOURS,
        "effectors": environment.effectors,
        "seconds": environment.step_seconds or STEP_SECONDS,
        "backdrop": pack(list(artist.backdrop)) if artist else None,
        "legend": [[name, pack_shape(shape)] for name, shape in artist.legend.items()] if artist else [],
        "sides": [
            {"title": "Before learning", "unvalued": _UNTRAINED, **episode_data(before)},
            {"title": f"After {counted(record.episodes, 'episode')}", "unvalued": _UNVALUED, **episode_data(after)},
        ],
    }
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _cautions(before: Trace, after: Trace) -> list[str]:
    cautions = []
    if cut := next((trace for trace in (before, after) if not trace.ending), None):
        cautions.append(f"cut off at {counted(len(cut.steps) - 1, 'step')}: --steps {cut.max_steps} shows the rest")
    if _start(before) != _start(after):
        cautions.append("the two sides start differently, since the seed alone does not decide this domain's start")
    return cautions


def _start(trace: Trace) -> tuple[object, ...]:
    """All that can be seen of the first state, without what is done in it."""
    picture: Any = trace.steps[0].picture or {}
    return trace.steps[0].readings, {kind: part for kind, part in picture.items() if kind != "marks"}


def _asset(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8")
