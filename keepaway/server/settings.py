"""How the server must be set up for its hold times to mean what the embedded back end's do."""

from __future__ import annotations

import math
from collections.abc import Mapping

from hamlang.errors import HamError
from keepaway.game import physics
from keepaway.options import Game
from keepaway.server import messages

_USUAL_PORT = 6000

# The server's defaults that bear on dashes, turns, kicks and the referee. Its other settings act only through one of
# these, as `wind_dir` does, or on what keepaway never uses, as those of tackles, sight and hearing do.
_DEFAULTS = {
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
    # Limits on commands
    "player_accel_max": 1,
    "max_dash_power": physics.FULL_POWER,
    "maxpower": physics.FULL_POWER,
    "minpower": -physics.FULL_POWER,
    "maxmoment": 180,
    "minmoment": -180,
    "max_dash_angle": 180,
    "min_dash_angle": -180,
    # Wind, and handicaps for one team
    "wind_force": 0,
    "wind_rand": 0,
    "wind_random": 0,
    "team_actuator_noise": 0,
    "slowness_on_top_for_left_team": 1,
    "slowness_on_top_for_right_team": 1,
    # Nobody tires
    "stamina_max": 8000,
    "effort_init": 1,
    "effort_dec_thr": 0.3,
    "recover_dec_thr": 0.3,
    # One state and one turn to act in each cycle
    "simulator_step": 100,
    "sense_body_step": 100,
    "synch_offset": 60,
    # The keepaway referee is there, and no other stops play
    "coach": 0,
    "illegal_defense_number": 0,
    "nr_normal_halfs": 2,  # With no halves at all, a penalty shoot-out begins.
}

# Other values of these do no harm.
_ADVISED = {
    "keepaway_start": -1,  # wait for us to kick off
    "game_logging": 0,
    "text_logging": 0,
}


def _required(game: Game) -> dict[str, float]:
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
        "stamina_capacity": -1,  # or takers tire in an episode of several minutes
    }


def start_advice(game: Game) -> str:
    """The end of an error message: the line that starts a fitting server."""
    settings = _required(game) | _ADVISED
    if game.port != _USUAL_PORT:
        settings |= {"port": game.port, "coach_port": game.port + 1, "olcoach_port": game.port + 2}
    return "Start the server with:\n    rcssserver " + " ".join(f"server::{n}={v:g}" for n, v in settings.items())


def check(game: Game, actual: Mapping[str, float]) -> None:
    """Refuses a server whose settings would make it another game."""
    faults = [
        f"server::{name} is {actual[name]:g} and must be {wanted:g}"
        for name, wanted in (_required(game) | _DEFAULTS).items()
        if not math.isclose(actual.get(name, wanted), wanted, rel_tol=1e-5)  # It sends six digits.
    ]
    if faults:
        raise HamError(f"rcssserver is set up for another game: {'; '.join(faults)}. {start_advice(game)}")


def check_player_types(game: Game, full_state: str) -> None:
    """Type 0 is made of the settings above. Keepaway hands out no other, but a coach or a trainer can."""
    if other := messages.OTHER_PLAYER_TYPE.search(full_state):
        fault = f"a coach has given a player the player type {other['type']}, and all must have type 0"
        raise HamError(f"rcssserver is set up for another game: {fault}. {start_advice(game)}")
