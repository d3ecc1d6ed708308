"""Plays chunks/*.ham: small programs split by `---`, each with the trace that the language reference implies.

A line of the trace follows `#> `. A run-time fault follows `### ` on its line, after the text that its caret is under.
The chunks in team.ham have three effectors.
"""

from pathlib import Path

import pytest

from hamlang import limits
from hamlang.errors import HamError
from tests.hamlang.machine.clock import Clock


def chunks():
    for path in sorted(Path(__file__).with_name("chunks").glob("*.ham")):
        start = 1
        for text in path.read_text(encoding="utf-8").split("\n---\n"):
            yield pytest.param(text, 3 if path.stem == "team" else 1, id=f"{path.stem}:{start}")
            start += text.count("\n") + 2


@pytest.mark.parametrize(("text", "effectors"), list(chunks()))
def test_a_chunk_plays_as_it_says(text, effectors, monkeypatch):
    monkeypatch.setattr(limits, "LOOP_TURNS", 500)
    lines, clock = text.split("\n"), Clock(text, effectors)
    if " ### " in text:
        with pytest.raises(HamError) as raised:
            clock.play()
        place = raised.value.place
        code, _, note = lines[place.line - 1].partition(" ### ")
        under_caret, message = note.split(" | ")
        assert code[place.column - 1 :].startswith(under_caret)
        assert message in raised.value.message
    else:
        clock.play()
    assert clock.trace == [line.removeprefix("#> ") for line in lines if line.startswith("#> ")]
