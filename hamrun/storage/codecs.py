"""The log, the evaluations and the rules, to bytes and back."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from hamrun.storage.record import LOG_ROW, CurvePoint, Log
from runtime.cache.rules import Case, Condition, Point, Rule
from runtime.episodes import ENDINGS

LOG_HEADER = b"episode,steps,return,ending\n"


def encode_rows(log: Log, earlier: int) -> bytes:
    """The lines of episodes that follow `earlier` ones. Twelve digits hide the rounding in a sum of tenths."""
    # Formatting each distinct return once, and all lines in one operation, is three times as fast as a loop.
    returns, which = np.unique(log["reward"] + 0.0, return_inverse=True)  # adding zero turns -0.0 into 0.0
    cells = np.empty((len(log), 4), object)
    cells[:, 0] = np.arange(1, len(log) + 1) + earlier
    cells[:, 1] = log["steps"]
    cells[:, 2] = np.array([f"{value:.12g}" for value in returns.tolist()], object)[which]
    cells[:, 3] = np.array(ENDINGS, object)[log["ending"]]
    return ("%d,%d,%s,%s\n" * len(log) % tuple(cells.flat)).encode()


def decode_log(data: bytes) -> Log:
    if data == LOG_HEADER:
        return np.empty(0, LOG_ROW)
    for index, ending in enumerate(ENDINGS):
        data = data.replace(ending.encode(), b"%d" % index)
    return np.loadtxt(io.BytesIO(data), LOG_ROW, delimiter=",", skiprows=1, usecols=(1, 2, 3), ndmin=1)


def encode_evaluations(points: Iterable[CurvePoint]) -> bytes:
    rows = [CurvePoint._fields, *points]
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows).encode()


def decode_evaluations(data: bytes) -> tuple[CurvePoint, ...]:
    rows = (line.split(b",") for line in data.splitlines()[1:])
    return tuple(CurvePoint._make(json.loads(cell or "null") for cell in row) for row in rows)


def encode_rules(rules: Iterable[Rule]) -> bytes:
    return json.dumps(list(rules), default=vars).encode()


def decode_rules(data: bytes) -> tuple[Rule, ...]:
    return tuple(
        Rule(_case(**rule["general"]), tuple(_case(**case) for case in rule["cases"])) for rule in json.loads(data)
    )


def _case(start: Any, choice: str, when: Any, end: Any, hits: int) -> Case:
    return Case(Point(**start), choice, tuple(Condition(**condition) for condition in when), Point(**end), hits)
