"""Episodes on the server, played with the same compiled skills and sensors as embedded ones."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from hamlang.errors import HamError
from keepaway.game.geometry import inside
from keepaway.game.physics import HALF_PITCH
from keepaway.game.referee import KEEPER_CORNERS
from keepaway.game.world import World
from keepaway.names import CYCLE_SECONDS
from keepaway.options import Game
from keepaway.players import decide, survey
from keepaway.sensors import observe, sense
from keepaway.server import messages
from keepaway.server.connection import Connection
from keepaway.server.joining import kick_off
from keepaway.server.messages import Scene
from keepaway.server.settings import start_advice
from runtime.domains.kernel import GOES_ON, TERMINATED, Kernel, Port
from runtime.native import entry
from runtime.native.random import Stream

NEW_EPISODE_SECONDS = 30.0


def kernel(game: Game) -> Kernel:
    for function in (_survey, _decide, observe, sense):
        _ = function.address  # compiles it now: once we are connected, the server would not wait for that
    match = _Match(game)
    return Kernel(
        World(game), match.reset, match.step, observe, sense, resumable=False, close=match.close, notes=match.notes
    )


@entry
def _survey(world: World) -> int:
    survey(world)
    return 0


@entry
def _decide(world: World, port: Port) -> int:
    decide(world, port)
    return 0


class _Match:
    _scene: Scene  # the cycle that the server waits for us to answer

    def __init__(self, game: Game) -> None:
        self._game = game
        self._idle = Port(game, Stream.seeded())
        self._connection: Connection | None = None
        self._skipped = 0

    def reset(self, world: World, port: Port) -> int:
        """Waits for an episode's first cycle. The takers finish any other episode, against keepers who stand by."""
        with self._hanging_up_on_faults():
            server = self._connection or self._connect()
            kick_off_delay = server.settings.get("keepaway_start", 0)  # Below zero, it waits to be told.
            deadline = time.monotonic() + NEW_EPISODE_SECONDS + max(kick_off_delay, 0)
            self._show(server, world)
            while not (self._scene.in_play and (self._scene.time in server.episode_ends or self._scene.time == 0)):
                if time.monotonic() > deadline:
                    raise HamError(f"rcssserver starts no episode (it is in {self._scene.mode}). {self._advice}")
                if not self._scene.in_play and kick_off_delay < 0:
                    kick_off(self._game)
                self._play(server, world, self._idle)
            server.episode_ends.clear()
            if server.returning:
                self._check_line_up(world)
        return 0

    def step(self, world: World, port: Port) -> int:
        """Pays for every cycle that passed, so that a return is the server's own hold time even if we missed some."""
        with self._hanging_up_on_faults():
            server, start = self._connection, self._scene.time
            if server is None:
                raise HamError("the episode on rcssserver is over, and the next has not been started")
            answered = self._play(server, world, port)
            if not self._scene.in_play:
                raise HamError(f"rcssserver stopped play in mid-episode ({self._scene.mode})")
            ends = [end for end in server.episode_ends if end > start]
            cycles = min(ends, default=self._scene.time) - start
            self._skipped += cycles - answered
            port.reward = cycles * CYCLE_SECONDS
            return TERMINATED if ends else GOES_ON

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def notes(self) -> list[str]:
        if not self._skipped:
            return []
        cycles = "1 cycle" if self._skipped == 1 else f"{self._skipped:,} cycles"
        return [f"rcssserver skipped {cycles}: it went on without our commands. Hold times include that time."]

    def _connect(self) -> Connection:
        self._connection = server = Connection(self._game)
        self._scene = server.next_scene()
        benched = any(abs(player.position.imag) > HALF_PITCH for player in self._scene.players.values())
        if benched and self._scene.in_play and not server.returning:
            # Its referee has counted too few keepers, and divides by that count when it next lines them up.
            raise HamError(f"rcssserver kicked off before our players had joined. {self._advice}")
        return server

    def _play(self, server: Connection, world: World, port: Port) -> bool:
        """One cycle. Says whether our commands were in time."""
        _decide(world, port)
        commands = [messages.command(*row) for row in world.commands.tolist()] if self._scene.in_play else []
        answered = server.answer(commands)
        self._scene = server.next_scene()
        self._show(server, world)
        return answered

    def _show(self, server: Connection, world: World) -> None:
        if len(self._scene.players) > len(server.shirts):
            raise HamError("another client's players are on rcssserver's pitch; hamrun must drive both teams")
        bodies = [*(self._scene.players[shirt] for shirt in server.shirts), self._scene.ball]
        world.position[:], world.velocity[:], world.heading[:] = zip(*bodies, strict=True)
        _survey(world)

    def _check_line_up(self, world: World) -> None:
        """The referee lines up as many keepers as it counted at its first kick-off, for as long as it runs."""
        cornered = [place for place in world.position[: world.keepers] if not inside(place, 1.5)]
        corners = {(place.real > 0, place.imag > 0) for place in cornered}
        if not len(cornered) == len(corners) == min(world.keepers, len(KEEPER_CORNERS)):
            raise HamError(f"rcssserver was first used with another number of keepers. {self._advice}")

    @property
    def _advice(self) -> str:
        return start_advice(self._game)

    @contextmanager
    def _hanging_up_on_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.close()
            raise HamError(f"lost rcssserver at {self._game.host}:{self._game.port}: {error.strerror}") from None
        except HamError:
            self.close()
            raise
