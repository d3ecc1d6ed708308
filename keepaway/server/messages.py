"""The server's messages, as far as we read them, and our commands as it takes them."""

from __future__ import annotations

import re
from typing import NamedTuple

from keepaway.game.geometry import direction
from keepaway.game.world import DASH, KICK, TURN, Body

_NUMBER = r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?"
_COUNT = r"\d{1,10}"  # The server's are 32 bits wide.
_FARTHEST = 1000.0
"""No place, speed or angle comes near this, so a message that does is garbled."""
_MOTION = rf"({_NUMBER}) ({_NUMBER}) ({_NUMBER}) ({_NUMBER})"

WELCOME = re.compile(rf"\((?:init|reconnect) (?P<side>[lr])(?: (?P<shirt>{_COUNT}))? \w+\)")
REFUSAL = re.compile(r"\(error (?P<cause>\w+)\)")
EPISODE_END = re.compile(rf"\(hear (?P<time>{_COUNT}) referee training Keepaway 1\)")
FULL_STATE = re.compile(rf"\(fullstate (?P<time>{_COUNT}) \(pmode (?P<mode>\w+)\)")
OTHER_PLAYER_TYPE = re.compile(rf"\(\(p [lr] {_COUNT} (?P<type>[1-9]\d?)\)")

_SETTING = re.compile(rf"\((\w+) ({_NUMBER})\)")
_BALL = re.compile(rf"\(\(b\) {_MOTION}\)")
_PLAYER = re.compile(rf"\(\(p ([lr]) ({_COUNT})[^)]*\) {_MOTION} ({_NUMBER}) ")
_SHOWN_PLAYER = re.compile(r"\(\([lr] \d+\) -?\d+ (\w+) ")

Shirt = tuple[str, int]
"""A side, "l" or "r", and a number."""


class Scene(NamedTuple):
    """One cycle's full state, in the left team's frame."""

    time: int
    mode: str
    ball: Body
    players: dict[Shirt, Body]

    @property
    def in_play(self) -> bool:
        return self.mode == "play_on"


def whole(datagram: bytes) -> str:
    """The message in a datagram, or nothing if it has been cut short."""
    text = datagram.decode("latin-1").rstrip("\0\n ")
    return text if text.endswith(")") and text.count("(") == text.count(")") else ""


def scene(message: str) -> Scene | None:
    head, ball = FULL_STATE.match(message), _BALL.search(message)
    if not head or not ball:
        return None
    try:
        players = {(side, int(shirt)): _body(*numbers) for side, shirt, *numbers in _PLAYER.findall(message)}
        return Scene(int(head["time"]), head["mode"], _body(*ball.groups()), players)
    except OverflowError:
        return None


def settings(message: str) -> dict[str, float]:
    """The numbers in a `(server_param ...)`."""
    return {name: float(value) for name, value in _SETTING.findall(message)}


def shows_empty_pitch(message: str) -> bool:
    """Whether this is a monitor's picture of a cycle, with no connected player in it."""
    return message.startswith("(show ") and set(_SHOWN_PLAYER.findall(message)) <= {"0", "0x0"}


def command(kind: int, power: int, angle: int) -> str | None:
    return {DASH: f"(dash {power})", TURN: f"(turn {angle})", KICK: f"(kick {power} {angle})"}.get(kind)


def _body(x: str, y: str, vx: str, vy: str, angle: str = "0") -> Body:
    if max(abs(float(number)) for number in (x, y, vx, vy, angle)) > _FARTHEST:
        raise OverflowError
    return Body(complex(float(x), float(y)), complex(float(vx), float(vy)), direction(float(angle)))
