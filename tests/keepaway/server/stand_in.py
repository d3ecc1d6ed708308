"""A stand-in for rcssserver, on loopback. It speaks the protocol and replays a trace, whatever the players do."""

import select
import socket
import threading
import time
from contextlib import ExitStack, suppress
from itertools import count, pairwise

from tests.keepaway.scenes import recorded

ROWS = recorded("ham-random")[:-1]
LENGTHS = [
    end - start for start, end in pairwise([*(i for i, row in enumerate(ROWS) if row["new_episode"]), len(ROWS)])
]
SETTINGS = {
    "keepaway": 1,
    "keepaway_length": 20,
    "keepaway_width": 20,
    "keepaway_start": 1,
    "fullstate_l": 1,
    "fullstate_r": 1,
    "synch_mode": 1,
    "ball_stuck_area": 0,
    "min_dash_power": -100,
    "ball_decay": 0.94,
    "game_log_dir": '"./"',
}
OTHER_GAMES = {
    "ball_decay": 0.96,
    "dash_power_rate": 0.00605,
    "wind_force": 10,
    "wind_rand": 0.3,
    "wind_random": 1,
    "maxpower": 50,
    "minpower": 20,
    "max_dash_power": 50,
    "player_accel_max": 0.3,
    "ball_accel_max": 1,
    "maxmoment": 90,
    "minmoment": -90,
    "max_dash_angle": -10,
    "min_dash_angle": 10,
    "team_actuator_noise": 1,
    "slowness_on_top_for_left_team": 2,
    "slowness_on_top_for_right_team": 2,
    "stamina_max": 40,
    "stamina_capacity": 130600,
    "effort_init": 0.5,
    "effort_dec_thr": 1,
    "recover_dec_thr": 1,
    "simulator_step": 50,
    "sense_body_step": 200,
    "synch_offset": 150,
    "coach": 1,
    "illegal_defense_number": 2,
    "nr_normal_halfs": 0,
}
"""Settings, each with a value that changes play."""


class Gone(Exception):
    """Ends the stand-in, which closes its sockets."""


class StandIn(threading.Thread):
    """Subclasses misbehave by overriding `welcome`, `cycle` or `send`."""

    def __init__(self, first_cycle=0, **settings):
        super().__init__(daemon=True)
        self.first_cycle, self.settings = first_cycle, SETTINGS | settings
        self.sockets, self.stopped = ExitStack(), threading.Event()
        self.door = self.new_socket()
        self.port = self.door.getsockname()[1]
        self.players, self.heard, self.longest_wait = [], {}, 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.join()

    def new_socket(self):
        opened = self.sockets.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        opened.bind(("127.0.0.1", 0))
        return opened

    def run(self):
        with self.sockets, suppress(Gone):
            while True:
                self.players = []
                while len(self.players) < 5:
                    message, address = self.receive(self.door)
                    if address not in [player.getpeername() for player in self.players]:
                        self.welcome(message, address)
                with suppress(ConnectionError):  # The players have left, and others may come.
                    for now in count(self.first_cycle):
                        self.cycle(now)

    def receive(self, source):
        while not select.select([source], [], [], 0.01)[0]:
            if self.stopped.is_set():
                raise Gone
        datagram, address = source.recvfrom(8192)
        assert datagram.endswith(b"\0")
        if datagram == b"(bye)\0":
            raise ConnectionError
        return datagram[:-1].decode(), address

    def welcome(self, message, address):
        side, shirt, team = [*(("l", n, "keepers") for n in (1, 2, 3)), *(("r", n, "takers") for n in (1, 2))][
            len(self.players)
        ]
        assert message == f"(init {team} (version 19))"
        self.players.append(player := self.new_socket())
        player.connect(address)
        with suppress(ConnectionError):
            self.send(player, f"(init {side} {shirt} before_kick_off)")
            self.send(player, "(server_param " + "".join(f"({n} {v})" for n, v in self.settings.items()) + ")")

    def send(self, player, message):
        player.send(message.encode() + b"\0")

    def cycle(self, now):
        self.announce(now)
        asked = time.monotonic()
        self.heard[now] = [list(iter(lambda p=player: self.receive(p)[0], "(done)")) for player in self.players]
        self.longest_wait = max(self.longest_wait, time.monotonic() - asked)

    def announce(self, now):
        row = ROWS[now % len(ROWS)]
        ending = [f"(hear {now} referee training Keepaway 1)"] if row["new_episode"] and now else []
        for message in (*ending, f"(sense_body {now} (view_mode high normal))", full_state(now, row), "(think)"):
            for player in self.players:
                self.send(player, message)


def full_state(now, row):
    players = [
        f"((p {side} {shirt} 0) {' '.join(map(str, player['state']))} 0 (focus_point 0 0) (stamina 8000 1 1 130600))"
        for side, team in (("l", "keepers"), ("r", "takers"))
        for shirt, player in enumerate(row[team], 1)
    ]
    ball = " ".join(map(str, row["ball"]))
    return f"(fullstate {now} (pmode play_on) (vmode high normal) (score 0 0) ((b) {ball}) {' '.join(players)})"
