"""Whatever a server sends, we read a sound scene or nothing, and play on or stop with a message."""

import cmath
import re
from contextlib import suppress
from unittest.mock import patch

from hypothesis import example, given
from hypothesis import strategies as st

from hamlang.errors import HamError
from keepaway.server import connection, messages
from tests.fuzzing import edited, fuzz_settings
from tests.keepaway.server.stand_in import ROWS, StandIn, full_state
from tests.keepaway.server.test_stand_in import play

SAMPLES = [
    *(full_state(now, ROWS[now]) for now in (3, 20)),
    "(hear 3 referee training Keepaway 1)",
    "(server_param (keepaway 1)(ball_decay 0.94))",
    "(init l 1 before_kick_off)",
    "(show 1 ((b) 0 0 0 0) ((l 1) 0 0x1 0 0))",
]
ODD_NUMBERS = st.sampled_from(["0", "-0", "99", "1e300", "1e999", "-1e999", "1e-320", "nan", "9" * 400, "9" * 5000])
PIECES = [re.findall(r"[-\d.]+|\w+|.", sample) for sample in SAMPLES]
MESSAGES = edited(PIECES, ODD_NUMBERS | st.text(st.characters(max_codepoint=255), max_size=3))


@fuzz_settings(300)
@given(MESSAGES.map(lambda text: text.encode("latin-1")) | st.binary())
@example(SAMPLES[0].replace(" 0 (focus", "e999 0 (focus").encode())
@example(re.sub(r"\(b\) \S+", "(b) 1e300", SAMPLES[0]).encode())
@example(SAMPLES[0].replace("fullstate 3", "fullstate " + "9" * 5000).encode())
def test_fuzzed_datagrams_give_a_scene_on_the_pitch_or_none(datagram):
    message = messages.whole(datagram)
    messages.settings(message)
    messages.shows_empty_pitch(message)
    if scene := messages.scene(message):
        vectors = [vector for body in (scene.ball, *scene.players.values()) for vector in body]
        assert all(cmath.isfinite(vector) and abs(vector) < 1e4 for vector in vectors)


@fuzz_settings(8)
@given(st.lists(MESSAGES, min_size=1, max_size=8), st.integers(0, 3))
def test_fuzzed_messages_in_a_game_give_an_episode_or_a_message(strays, when):
    class Garbling(StandIn):
        def announce(self, now):
            for stray in strays if now in (when, 3) else ():
                self.players[0].send(stray.encode("latin-1")[:16_000])
            super().announce(now)

    with patch.object(connection, "SILENCE_SECONDS", 0.3), suppress(HamError):
        (length,), _ = play(Garbling(), 1)
        assert length > 0
