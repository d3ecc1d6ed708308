"""Both teams in step with the server's cycles."""

from __future__ import annotations

import time
from collections.abc import Sequence

from hamlang.errors import HamError
from keepaway.options import Game
from keepaway.server import messages, settings
from keepaway.server.joining import join
from keepaway.server.link import Link, waiting
from keepaway.server.messages import Scene

SILENCE_SECONDS = 5.0
_STRAGGLER_SECONDS = 0.25  # The server itself waits 1.25 s.


class Connection:
    """Every player gets its own copy of each message, so one that is lost or cut costs nothing."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._links, self.shirts, self.returning = join(game)
        self.settings: dict[str, float] = {}
        self.episode_ends: set[int] = set()
        """The times at which the referee has ended an episode, and so begun the next."""
        self._seen = -1  # the time of the last scene in play that was handed out
        self._news: Scene | None = None
        self._thinking: set[Link] = set()

    def next_scene(self) -> Scene:
        """The newest cycle, once the server waits for our answer to it."""
        deadline = time.monotonic() + SILENCE_SECONDS
        while True:
            self._await_think(deadline)
            if self._news and self.settings:
                scene, self._news = self._news, None
                self._seen = scene.time if scene.in_play else -1
                return scene
            if time.monotonic() > deadline:
                raise HamError(
                    f"rcssserver has sent no {'state' if self.settings else 'settings'} for {SILENCE_SECONDS:g} s"
                )
            self._send([])

    def answer(self, commands: Sequence[str | None]) -> bool:
        """Sends each player's command, unless the server has gone on without them: they would land a cycle late."""
        self._read_all()
        if self._news is None:
            self._send(commands)
        return self._news is None

    def close(self) -> None:
        for link in self._links:
            link.close()

    def _await_think(self, deadline: float) -> None:
        for limit, enough in ((deadline - time.monotonic(), 1), (_STRAGGLER_SECONDS, len(self._links))):
            arrivals = waiting(self._links, time.monotonic() + limit)
            while len(self._thinking) < enough and (link := next(arrivals, None)):
                self._read(link)

    def _send(self, commands: Sequence[str | None]) -> None:
        self._thinking.clear()
        for link, command in zip(self._links, commands, strict=False):
            if command:
                link.send(command)
        for link in self._links:
            link.send("(done)")

    def _read_all(self) -> None:
        for link in self._links:
            self._read(link)

    def _read(self, link: Link) -> None:
        for message in link.receive():
            if message == "(think)":
                self._thinking.add(link)
            elif head := messages.FULL_STATE.match(message):
                self._thinking.discard(link)
                if int(head["time"]) > (self._news.time if self._news and self._news.in_play else self._seen):
                    settings.check_player_types(self._game, message)
                    self._note(messages.scene(message))
            elif end := messages.EPISODE_END.match(message):
                self.episode_ends.add(int(end["time"]))
            elif message.startswith("(server_param ") and not self.settings:
                self.settings = messages.settings(message)
                settings.check(self._game, self.settings)

    def _note(self, scene: Scene | None) -> None:
        if scene and scene.players.keys() >= set(self.shirts):
            self._news = scene
