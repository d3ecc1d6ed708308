"""How the server must be set up for its hold times to mean what the embedded back end's do."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from hamlang.errors import HamError
from keepaway.game import physics

if TYPE_CHECKING:
    from keepaway import Keepaway

_USUAL_PORT = 6000

# The server's defaults, on which the skills rely.
_PHYSICS = {
    "ball_size": physics.BALL_RADIUS,
    "ball_decay": physics.BALL_DECAY,
    "ball_rand": physics.BALL_NOISE,
    "ball_speed_max": physics.BALL_TOP_SPEED,
    "ball_accel_max": physics.BALL_TOP_ACCELERATION,
    "player_size": physics.PLAYER_RADIUS,
    "player_decay": physics.PLAYER_DECAY,
    "player_rand": physics.PLAYER_NOISE,
    "player_speed_max": physics.PLAYER_TOP_SPEED,
    "dash_power_rate": physics.DASH_RATE,
    "kick_power_rate": physics.BEST_KICK_RATE,
    "kick_rand": physics.KICK_NOISE,
    "kickable_margin": physics.KICK_MARGIN,
    "inertia_moment": physics.INERTIA,
}

# Other values of these do no harm, or next to none.
_ADVISED = {
    "keepaway_start": -1,  # wait for us to kick off
    "stamina_capacity": -1,  # or takers tire in an episode of several minutes
    "game_logging": 0,
    "text_logging": 0,
}


def _required(game: Keepaway) -> dict[str, float]:
    return {
        "keepaway": 1,
        "keepaway_length": game.size,
        "keepaway_width": game.size,
        "half_time": -1,
        "stamina_inc_max": 3500,
        "use_offside": 0,
        "fullstate_l": 1,
        "fullstate_r": 1,
        "synch_mode": 1,
        "ball_stuck_area": 0,  # or another referee moves a ball that is held in one place
        "min_dash_power": -100,  # or backward dashes are ignored
    }


def start_advice(game: Keepaway) -> str:
    """The end of an error message: the line that starts a fitting server."""
    settings = _required(game) | _ADVISED
    if game.port != _USUAL_PORT:
        settings |= {"port": game.port, "coach_port": game.port + 1, "olcoach_port": game.port + 2}
    return "Start the server with:\n    rcssserver " + " ".join(f"server::{n}={v:g}" for n, v in settings.items())


def check(game: Keepaway, actual: Mapping[str, float]) -> None:
    """Refuses a server whose settings would make it another game."""
    faults = [
        f"server::{name} is {actual[name]:g} and must be {wanted:g}"
        for name, wanted in (_required(game) | _PHYSICS).items()
        if abs(actual.get(name, wanted) - wanted) > 1e-4
    ]
    if faults:
        raise HamError(f"rcssserver is set up for another game: {'; '.join(faults)}. {start_advice(game)}")
