"""One client's line to the server."""

from __future__ import annotations

import re
import select
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from keepaway.server import messages

Address = tuple[str, int]

_LONGEST_MESSAGE = 16_384
_ASK_AGAIN_SECONDS = 0.1


class Link:
    """A UDP socket. It writes to the server's own port until that answers, and then hears only the port that did."""

    def __init__(self, server: Address, farewell: str) -> None:
        self._server, self._farewell = server, farewell
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._answered = False

    def ask(self, request: str, welcome: re.Pattern[str], seconds: float) -> re.Match[str] | None:
        """Repeats the request until the server welcomes or refuses it, or the time is up."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._socket.sendto(_datagram(request), self._server)
            for _ in waiting([self], time.monotonic() + _ASK_AGAIN_SECONDS):
                for message, sender in self._arrivals():
                    if answer := welcome.match(message):
                        self._socket.connect(sender)
                        self._answered = True
                        return answer
                    if sender[1] == self._server[1] and (answer := messages.REFUSAL.match(message)):
                        return answer
        return None

    def send(self, message: str) -> None:
        self._socket.send(_datagram(message))

    def receive(self) -> Iterator[str]:
        """The messages that have arrived."""
        return (message for message, _ in self._arrivals())

    def hears(self, wanted: Callable[[str], bool], seconds: float) -> bool:
        return any(any(map(wanted, self.receive())) for _ in waiting([self], time.monotonic() + seconds))

    def close(self) -> None:
        if self._answered:
            with suppress(OSError):  # The server may be gone.
                self.send(self._farewell)
        self._socket.close()

    def fileno(self) -> int:
        return self._socket.fileno()

    def _arrivals(self) -> Iterator[tuple[str, Address]]:
        with suppress(BlockingIOError):
            while True:
                datagram, sender = self._socket.recvfrom(_LONGEST_MESSAGE)
                yield messages.whole(datagram), sender


def waiting(links: Sequence[Link], deadline: float) -> Iterator[Link]:
    """Each link as it gets something to read, until the deadline."""
    while (left := deadline - time.monotonic()) > 0:
        yield from select.select(links, [], [], left)[0]


def _datagram(message: str) -> bytes:
    return message.encode() + b"\0"
