"""Tests against rcssserver 19 itself. It listens on every interface: see docs/keepaway.md for how to fence it in."""

import os
import re
import signal
import socket
import subprocess
from contextlib import closing, contextmanager

import pytest

import hamrun
from hamlang.errors import HamError
from keepaway import Keepaway
from keepaway.server.link import Link
from keepaway.server.settings import start_advice
from tests.keepaway.scenes import Driver
from tests.keepaway.server.stand_in import OTHER_GAMES

SERVER = os.environ.get("RCSSSERVER")
pytestmark = pytest.mark.skipif(not SERVER, reason="set RCSSSERVER to the path of an rcssserver 19 to run this")


@pytest.fixture
def port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def serving(tmp_path, port):
    """Runs a server, started by the line that our errors advise."""

    @contextmanager
    def serve(*changes, size=20):
        advised = [word for word in start_advice(Keepaway(size=size, port=port)).split() if "::" in word]
        line = [SERVER, *advised, "server::keepaway_logging=1", *changes]
        with subprocess.Popen(line, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)}) as server:
            try:
                yield
            finally:
                server.send_signal(signal.SIGINT)

    return serve


@contextmanager
def visiting(port, **options):
    driver = Driver(Keepaway(backend="rcssserver", port=port, **options))
    with closing(driver.kernel):
        yield driver


@pytest.mark.parametrize("options", [{}, {"keepers": 4, "takers": 3, "size": 25}], ids=["3v2", "4v3"])
def test_episode_lengths_equal_the_servers_log_on_every_visit(serving, port, tmp_path, options):
    visits = []
    with serving(size=options.get("size", 20)):
        for _ in range(6):  # The server runs out of new shirts in the third or fourth.
            with visiting(port, **options) as driver:
                visits.append([driver.play_episode() for _ in range(10)])
    [log] = tmp_path.glob("*.kwy")
    logged = [int(line.split()[3]) for line in log.read_text().splitlines() if not line.startswith("#")]
    # Each visit begins in the middle of an episode, which only the server counts.
    assert [logged[start + 1 : start + 11] for start in range(0, 66, 11)] == visits


def test_the_servers_own_defaults_are_refused(serving, port):
    with (
        serving("server::min_dash_power=0", "server::fullstate_l=0"),
        visiting(port) as driver,
        pytest.raises(HamError, match=r"fullstate_l is 0 .* server::min_dash_power is 0"),
    ):
        driver.reset()


def test_each_setting_that_changes_play_is_named(serving, port):
    changes = [f"server::{name}={value}" for name, value in OTHER_GAMES.items()]
    with serving(*changes), visiting(port) as driver, pytest.raises(HamError) as refusal:
        driver.reset()
    assert dict(re.findall(r"server::(\w+) is (\S+)", str(refusal.value))) == {
        name: str(value) for name, value in OTHER_GAMES.items()
    }


def test_a_player_type_that_a_trainer_hands_out_is_refused(serving, port):
    trainer = Link(("127.0.0.1", port + 1), "(bye)")
    with serving("server::coach_w_referee=1"), visiting(port) as driver, closing(trainer):
        driver.reset()
        assert trainer.ask("(init (version 19))", re.compile(r"\(init ok\)"), 1)
        trainer.send("(change_player_type takers 1 5)")
        with pytest.raises(HamError, match="player type 5"):
            driver.play_episode()


def test_another_team_size_on_a_used_server_is_refused(serving, port):
    with serving():
        with visiting(port) as driver:
            driver.reset()
        with visiting(port, keepers=4) as driver, pytest.raises(HamError, match="another number of keepers"):
            driver.reset()


def test_players_who_are_connected_keep_their_shirts(serving, port):
    with serving(), visiting(port, keepers=11) as first:
        first.reset()
        with visiting(port) as second, pytest.raises(HamError, match="still connected"):
            second.reset()
        assert first.play_episode() > 0


def test_a_policy_learned_on_the_embedded_back_end_holds_on_the_server(serving, port):
    run = hamrun.train(hamrun.shipped_programs()["keepaway-authors"], seed=1)
    embedded = run.evaluate(episodes=2000).mean_return
    with serving():
        real = run.evaluate(episodes=200, overrides={"domain.backend": "rcssserver", "domain.port": port}).mean_return
    assert embedded > 10
    assert real >= 0.8 * embedded
