import csv
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

import hamrun
from hamlang.errors import HamError
from hamrun.cli import main
from keepaway import Keepaway
from keepaway.server import connection, joining
from tests.keepaway.scenes import Driver
from tests.keepaway.server.stand_in import LENGTHS, OTHER_GAMES, ROWS, Gone, StandIn, full_state


@contextmanager
def playing_on(server, **options):
    with server:
        driver = Driver(Keepaway(backend="rcssserver", port=server.port, **options))
        try:
            yield driver
        finally:
            driver.kernel.close()


def play(server, episodes=3, **options):
    with playing_on(server, **options) as driver:
        return [driver.play_episode() for _ in range(episodes)], driver.kernel.notes()


def test_episodes_are_the_servers_and_the_takers_send_what_real_ones_sent():
    server = StandIn()
    assert play(server) == (LENGTHS[:3], [])
    pairs = [
        (sent[0].strip("()").split(), taker["command"])
        for now in range(sum(LENGTHS[:3]))
        for sent, taker in zip(server.heard[now][3:], ROWS[now]["takers"], strict=True)
    ]
    alike = [[ours[0], *map(float, ours[1:])] == pytest.approx(real, abs=2) for ours, real in pairs]
    assert sum(alike) >= 0.99 * len(alike)


def test_an_episode_joined_midway_is_no_hold_time():
    assert play(StandIn(first_cycle=5), 2) == (LENGTHS[1:3], [])


def test_an_abandoned_episode_is_played_out():
    with playing_on(StandIn()) as driver:
        driver.reset()
        driver.step()
        assert driver.play_episode() == LENGTHS[1]


def test_a_server_that_first_answers_after_two_seconds_is_waited_for():
    class Late(StandIn):
        first_asked = None

        def welcome(self, message, address):
            self.first_asked = self.first_asked or time.monotonic()
            if time.monotonic() > self.first_asked + 2:
                super().welcome(message, address)

    assert play(Late()) == (LENGTHS[:3], [])


def test_a_missing_server_gets_the_documented_start_line(monkeypatch):
    class Deaf(StandIn):
        def welcome(self, message, address):
            pass

    monkeypatch.setattr(joining, "FIRST_ANSWER_SECONDS", 0.2)
    with pytest.raises(HamError, match=r"no rcssserver answers at 127\.0\.0\.1") as error:
        play(Deaf())
    page = (Path(__file__).parents[3] / "docs" / "keepaway.md").read_text(encoding="utf-8")
    assert str(error.value).split("\n")[-1].strip().partition(" server::port=")[0] + "\n" in page


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("keepaway", 0),
        ("keepaway_length", 25),
        ("keepaway_width", 25),
        ("fullstate_r", 0),
        ("synch_mode", 0),
        ("ball_stuck_area", 3),
        ("min_dash_power", 0),
        *OTHER_GAMES.items(),
    ],
)
def test_a_server_set_up_for_another_game_is_refused(name, value):
    with pytest.raises(HamError, match=f"server::{name} is {value} and must be"):
        play(StandIn(**{name: value}))


def test_settings_that_keepaway_never_meets_are_accepted():
    assert play(StandIn(wind_dir=90, tackle_dist=5, visible_angle=360, back_dash_rate=0.5)) == (LENGTHS[:3], [])


def test_a_player_of_another_type_is_refused():
    class Coached(StandIn):
        def send(self, player, message):
            super().send(player, message.replace("((p r 2 0)", "((p r 2 13)"))

    with pytest.raises(HamError, match="player type 13"):
        play(Coached())


def test_a_stalled_taker_charges():
    """Both face a ball that rolls aside. The server writes so low a speed with an `e`."""

    class Stalled(StandIn):
        def announce(self, now):
            keepers = [{"state": [x, 0, 0, 0, 0]} for x in (0, -8, 8)]
            takers = [{"state": [0.5, y, speed, 0, -90]} for y, speed in ((6, 1e-12), (6.7, 1e-3))]
            state = full_state(now, {"ball": [0.5, 0, 1, 0], "keepers": keepers, "takers": takers})
            for player in self.players:
                self.send(player, state)
                self.send(player, "(think)")

    with playing_on(server := Stalled()) as driver:
        driver.reset()
        driver.step()
    [stalled], [other] = server.heard[0][3:]
    assert stalled == "(dash 100)"
    assert other.startswith("(turn ")


def test_a_full_team_is_refused(monkeypatch):
    class Full(StandIn):
        def welcome(self, message, address):
            if message.startswith("(init"):
                self.door.sendto(b"(error no_more_player_or_goalie_or_illegal_client_version)\0", address)

    monkeypatch.setattr(joining, "MONITOR_SECONDS", 0.2)
    with pytest.raises(HamError, match="already full"):
        play(Full())


def test_stray_and_cut_datagrams_change_nothing():
    class Noisy(StandIn):
        def welcome(self, message, address):
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
                stranger.sendto(b"(error no_more_team)\0", address)
            super().welcome(message, address)

        def send(self, player, message):
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
                stranger.sendto(b"(hear 9 referee training Keepaway 1)\0", player.getpeername())
            for junk in (b"", b"\xff\xfe(", b"(fullstate 999 (pmode play_on) ((b) x))\0"):
                player.send(junk)
            if player is self.players[0] and not message.startswith(("(init", "(think")):
                message = message[: len(message) * 2 // 3]
            super().send(player, message)

    assert play(Noisy()) == (LENGTHS[:3], [])


def test_a_skipped_cycle_is_counted_and_still_paid_for():
    class Hasty(StandIn):
        def cycle(self, now):
            if now not in (7, 20, 21):
                super().cycle(now)

    lengths, [note] = play(Hasty())
    assert lengths == LENGTHS[:3]
    assert "skipped 3 cycles" in note


def test_commands_for_a_cycle_that_has_passed_are_not_sent():
    class Impatient(StandIn):
        def cycle(self, now):
            if now == 0:
                self.announce(now)
                self.may_go_on.wait()
            else:
                super().cycle(now)

        def announce(self, now):
            super().announce(now)
            if now:
                self.went_on.set()

    server = Impatient()
    server.may_go_on, server.went_on = threading.Event(), threading.Event()
    with playing_on(server) as driver:
        driver.reset()
        server.may_go_on.set()
        server.went_on.wait()
        driver.step()
        assert server.heard == {}
        assert "skipped 1 cycle:" in driver.kernel.notes()[0]


def test_a_server_that_falls_silent_is_given_up(monkeypatch):
    class Silent(StandIn):
        def cycle(self, now):
            if now == 9:
                self.stopped.wait()
                raise Gone
            super().cycle(now)

    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.5)
    with pytest.raises(HamError, match="has sent no state"):
        play(Silent())


def test_a_server_that_dies_leaves_a_run_without_the_broken_episode(tmp_path):
    class Dying(StandIn):
        def cycle(self, now):
            if now == sum(LENGTHS[:2]) + 9:
                raise Gone
            super().cycle(now)

    with Dying() as server:
        program, settings = hamrun.shipped_programs()["keepaway"], f"--set domain.port={server.port}"
        line = f"train {program} --json --out {tmp_path / 'run'} --set domain.backend=rcssserver {settings}"
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 1
    assert "rcssserver" in result.stderr
    with open(tmp_path / "run" / "episodes.csv", encoding="utf-8") as table:
        assert [int(row["steps"]) for row in csv.DictReader(table)] == LENGTHS[:2]


def test_with_a_cold_cache_all_is_compiled_before_connecting(tmp_path):
    class Watchful(StandIn):
        def welcome(self, message, address):
            self.compiled_on_arrival = getattr(self, "compiled_on_arrival", set(tmp_path.rglob("*.nbc")))
            super().welcome(message, address)

    with Watchful() as server:
        code = (
            "from keepaway import Keepaway; from tests.keepaway.scenes import Driver\n"
            f"driver = Driver(Keepaway(backend='rcssserver', port={server.port})); driver.play_episode()\n"
            "driver.sense('TeamHasBall'); driver.kernel.observe(driver.world, driver.port)"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        subprocess.run([sys.executable, "-c", code], env=environment, cwd=Path(__file__).parents[3], check=True)
    assert server.compiled_on_arrival == set(tmp_path.rglob("*.nbc")) != set()


def test_evaluating_along_the_way_is_refused_before_anything_is_sent(tmp_path):
    with StandIn() as server, pytest.raises(HamError, match=r"--evaluate-every .* rcssserver holds one game"):
        overrides = {"domain.backend": "rcssserver", "domain.port": server.port}
        hamrun.train(hamrun.shipped_programs()["keepaway"], overrides=overrides, evaluate_every=1, out=tmp_path / "run")
    assert not server.players
    assert not (tmp_path / "run").exists()
