"""The page that `watch` writes: page.html, with the style, the player and two traces inside it.

The user's text enters only as JSON, and player.js shows it only as text.
"""

from __future__ import annotations

import base64
import hashlib
import io
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from hamlang.errors import HamError
from hamrun.record import Record
from hamrun.reports.wording import counted
from runtime.domains.contract import Environment
from runtime.domains.drawing import THREAD_COLOURS, Artist, Box, Disc, Line, Picture
from runtime.domains.foreign import needing_extra
from runtime.tracing.trace import Trace

LARGEST_FRAME = (480, 480)
STEP_SECONDS = 0.3
"""How long a step is shown, where the domain gives it no length."""

_TERMINAL_COLOUR = re.compile(r"\x1b\[([\d;]*)m")


def page(
    record: Record, environment: Environment, artist: Artist | None, before: Trace, after: Trace, notes: Sequence[str]
) -> str:
    """The traces' pictures have been through `pack`."""
    data = {
        "title": record.program,
        "notes": [record.settings.learner, *notes],
        "sources": [[name, text] for name, text in record.sources.items() if not name.endswith(".py")],
        "colours": THREAD_COLOURS,
        "effectors": environment.effectors,
        "seconds": environment.step_seconds or STEP_SECONDS,
        "backdrop": pack(list(artist.backdrop)) if artist else None,
        "sides": [
            {"title": "Before learning", "trace": before},
            {"title": f"After {counted(record.episodes, 'episode')}", "trace": after},
        ],
    }
    assets = {
        name: (files(__name__) / name).read_text(encoding="utf-8") for name in ("page.html", "page.css", "player.js")
    }
    return Template(assets["page.html"]).substitute(
        style=assets["page.css"],
        script=assets["player.js"],
        script_hash=base64.b64encode(hashlib.sha256(assets["player.js"].encode()).digest()).decode(),
        data=json.dumps(data, default=vars, separators=(",", ":")).replace("<", "\\u003c"),
    )


def pack(picture: Picture) -> Any:
    """A picture as the player takes it. Pixels are compressed at once, or a long episode would fill the memory."""
    if picture is None:
        return None
    if isinstance(picture, str):
        return {"text": _TERMINAL_COLOUR.split(picture)}  # text and colour codes by turns
    if isinstance(picture, list) and all(isinstance(shape, Box | Disc | Line) for shape in picture):
        return {
            "shapes": [
                [type(shape).__name__, *(each if isinstance(each, str) else round(float(each), 2) for each in shape)]
                for shape in picture
            ]
        }
    return {"image": _compressed(picture)}


def _compressed(picture: Any) -> str:
    with needing_extra("plot", "PIL"):
        from PIL import Image

    try:
        image = Image.fromarray(np.asarray(picture).astype(np.uint8)).convert("RGB")
    except (TypeError, ValueError, IndexError) as error:
        raise HamError(f"a domain's picture must be text, a list of shapes or an RGB array: {error}") from error
    image.thumbnail(LARGEST_FRAME)
    image.save(file := io.BytesIO(), "webp", lossless=image.getcolors(256) is not None, quality=75, method=2)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
