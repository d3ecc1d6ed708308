"""The state that learners see: the benchmark's distances and angles, tiled as one of two papers tiled them."""

from __future__ import annotations

import math
from typing import NamedTuple

from hamlang.tiling import Tiling
from keepaway import names


class Feature(NamedTuple):
    sensor: int
    argument: int
    tiling: Tiling


def feature_set(paper: str, keepers: int, takers: int, size: float) -> list[Feature]:
    """For 3 v 2: Bai and Russell's 15 features, or the 13 of Kalyanakrishnan, Stone and Liu."""
    diagonal = size * math.sqrt(2)
    teammates, all_takers = range(1, keepers), range(1, takers + 1)
    # The sensor, its arguments, its highest value, and each paper's tile width.
    table = (
        (names.KEEPER_TO_CENTRE, [0], diagonal / 2, {"hamq-int": 2, "mbpi": 3}),
        (names.DISTANCE_TO_TEAMMATE, teammates, diagonal, {"hamq-int": 2, "mbpi": 3}),
        (names.DISTANCE_TO_TAKER, all_takers[:1], diagonal, {"hamq-int": 2, "mbpi": 3}),
        (names.DISTANCE_TO_TAKER, all_takers[1:], diagonal, {"hamq-int": 3, "mbpi": 3}),
        (names.KEEPER_TO_CENTRE, teammates, diagonal / 2, {"hamq-int": 2, "mbpi": 3}),
        (names.TAKER_TO_CENTRE, all_takers, diagonal / 2, {"hamq-int": 3, "mbpi": 3}),
        (names.CLEARANCE, teammates, diagonal, {"hamq-int": 4, "mbpi": 3}),
        (names.PASS_ANGLE, teammates, 180, {"hamq-int": 10, "mbpi": 10}),
        (names.DISTANCE_TO_BALL, [0], diagonal, {"hamq-int": 1}),
        (names.BALL_TO_CENTRE, [0], diagonal / 2, {"hamq-int": 2}),
    )
    return [
        Feature(sensor, argument, Tiling.of_width(0, highest, widths[paper]))
        for sensor, arguments, highest, widths in table
        if paper in widths
        for argument in arguments
    ]
