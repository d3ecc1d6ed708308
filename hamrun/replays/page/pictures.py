"""A domain's pictures as the page takes them."""

from __future__ import annotations

import base64
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from hamlang.errors import HamError
from runtime.domains.drawing import Picture, Shape
from runtime.domains.foreign import needing_extra

LARGEST_FRAME = (480, 480)

_TERMINAL_COLOUR = re.compile(r"\x1b\[([\d;]*)m")


def pack(picture: Picture, marks: Sequence[Shape] = ()) -> dict[str, Any] | None:
    """Pixels are compressed at once, or a long episode would fill the memory. Only shapes can have marks."""
    if picture is None:
        return None
    if isinstance(picture, str):
        return {"text": _TERMINAL_COLOUR.split(picture)}  # text and colour codes by turns
    if isinstance(picture, list) and all(isinstance(shape, Shape) for shape in picture):
        return {"shapes": [*map(pack_shape, picture)], "marks": [*map(pack_shape, marks)]}
    return {"image": _compressed(picture)}


def pack_shape(shape: Shape) -> list[str | float]:
    return [type(shape).__name__, *(each if isinstance(each, str) else float(f"{each:.5g}") for each in shape)]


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
