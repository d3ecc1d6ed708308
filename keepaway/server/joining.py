"""Getting both teams onto the pitch, also when we have been there before.

The server hands out each of a team's eleven shirts once. After that a player can only `reconnect`, and only while
play is stopped, which a monitor can see to.
"""

from __future__ import annotations

import re
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from hamlang.errors import HamError
from keepaway.options import Game
from keepaway.server import messages
from keepaway.server.link import Address, Link
from keepaway.server.messages import Shirt
from keepaway.server.settings import start_advice

FIRST_ANSWER_SECONDS = 10.0
MONITOR_SECONDS = 2.0

_TEAMS = {"l": "keepers", "r": "takers"}
_MONITOR_WELCOME = re.compile(r"\((server_param|player_param|player_type|show) ")
# A free kick, 33 m from the centre in sixteenths of a metre. The ball is then out, so a new episode follows at once.
_STOP_PLAY = "(dispfoul 0 528 1)"


class Squad(NamedTuple):
    """Our players, keepers first."""

    links: list[Link]
    shirts: list[Shirt]
    returning: bool  # whether keepers have been on this server before


class _NoShirtLeft(Exception):
    pass


def join(game: Game) -> Squad:
    """Keepers first, which makes them the left team."""
    try:
        return _sign_on(game)
    except _NoShirtLeft:
        return _take_back_shirts(game)


def kick_off(game: Game) -> None:
    """Asks for play to start. The request can be lost, so look whether it has."""
    with _monitor(game, "rcssserver waits for a monitor to kick off, but lets none connect") as monitor:
        monitor.send("(dispstart)")


def _sign_on(game: Game) -> Squad:
    with ExitStack() as on_failure:
        links, shirts = [], []
        for side, _ in _shirts(game):
            link = on_failure.enter_context(closing(Link(_address(game), "(bye)")))
            answer = link.ask(f"(init {_TEAMS[side]} (version 19))", messages.WELCOME, FIRST_ANSWER_SECONDS)
            if answer is None:
                raise HamError(f"no rcssserver answers at {game.host}:{game.port}. {start_advice(game)}")
            if answer.re is messages.REFUSAL:
                if answer["cause"].startswith("no_more_player"):
                    raise _NoShirtLeft
                raise HamError(f"rcssserver has no room for the {_TEAMS[side]}: {answer[0]}. {start_advice(game)}")
            if answer["side"] != side:
                raise HamError(f"another team has taken the {_TEAMS[side]}' side on rcssserver. {start_advice(game)}")
            links.append(link)
            shirts.append((side, int(answer["shirt"] or 0)))
        on_failure.pop_all()
        return Squad(links, shirts, returning=shirts[0] != ("l", 1))


def _take_back_shirts(game: Game) -> Squad:
    full = "a team on rcssserver is already full (no_more_player)"
    with _monitor(game, full) as monitor, ExitStack() as on_failure:
        # `reconnect` would take a shirt off a player who is still wearing it.
        if not monitor.hears(messages.shows_empty_pitch, MONITOR_SECONDS):
            raise HamError(f"{full}, and its players are still connected. {start_advice(game)}")
        links, deadline = [], time.monotonic() + FIRST_ANSWER_SECONDS
        for side, number in _shirts(game):
            link, answer = on_failure.enter_context(closing(Link(_address(game), "(bye)"))), None
            # The keepaway referee may restart play between the two messages.
            while answer is None or answer.re is messages.REFUSAL:
                if time.monotonic() > deadline or (answer and "playon" not in answer["cause"]):
                    raise HamError(f"{full}, and gives no shirt back. {start_advice(game)}")
                monitor.send(_STOP_PLAY)
                answer = link.ask(f"(reconnect {_TEAMS[side]} {number})", messages.WELCOME, MONITOR_SECONDS)
            links.append(link)
        on_failure.pop_all()
        return Squad(links, _shirts(game), returning=True)


@contextmanager
def _monitor(game: Game, failure: str) -> Iterator[Link]:
    with closing(Link(_address(game), "(dispbye)")) as monitor:
        answer = monitor.ask("(dispinit version 4)", _MONITOR_WELCOME, MONITOR_SECONDS)
        if answer is None or answer.re is messages.REFUSAL:
            raise HamError(f"{failure}. {start_advice(game)}")
        yield monitor


def _shirts(game: Game) -> list[Shirt]:
    return [(side, number + 1) for side, count in (("l", game.keepers), ("r", game.takers)) for number in range(count)]


def _address(game: Game) -> Address:
    try:
        return socket.gethostbyname(game.host), game.port
    except (OSError, ValueError, TypeError) as error:
        raise HamError(f"cannot find the host {game.host!r} (domain.host): {error}") from None
