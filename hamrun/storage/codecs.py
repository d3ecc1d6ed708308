"""The log and the rules, to bytes and back."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from hamrun.record import LOG_ROW, Log
from runtime.episodes import ENDINGS
from runtime.rules import Case, Condition, Point, Rule

LOG_HEADER = b"episode,steps,return,ending\n"


def encode_rows(log: Log, first: int) -> bytes:
    """The rows from index `first` on. Twelve digits hide the rounding in a sum such as 0.1 + 0.1 + 0.1."""
    rows = enumerate(log[first:].tolist(), first + 1)
    return "".join([f"{n},{steps},{reward:.12g},{ENDINGS[ending]}\n" for n, (steps, reward, ending) in rows]).encode()


def decode_log(data: bytes) -> Log:
    if data == LOG_HEADER:
        return np.empty(0, LOG_ROW)
    for index, ending in enumerate(ENDINGS):
        data = data.replace(ending.encode(), b"%d" % index)
    return np.loadtxt(io.BytesIO(data), LOG_ROW, delimiter=",", skiprows=1, usecols=(1, 2, 3), ndmin=1)


def encode_rules(rules: Iterable[Rule]) -> bytes:
    return json.dumps(list(rules), default=vars).encode()


def decode_rules(data: bytes) -> tuple[Rule, ...]:
    return tuple(
        Rule(_case(**rule["general"]), tuple(_case(**case) for case in rule["cases"])) for rule in json.loads(data)
    )


def _case(start: Any, choice: str, when: Any, end: Any, hits: int) -> Case:
    return Case(Point(**start), choice, tuple(Condition(**condition) for condition in when), Point(**end), hits)
