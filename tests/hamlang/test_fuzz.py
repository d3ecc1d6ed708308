"""Whatever is done to a program, the front end answers with a program or with located faults."""

import random
import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

import hamlang
from hamlang.errors import CheckError
from tests.fuzzing import edited, fuzz_settings
from tests.hamlang.vocabularies import TOY

ODDITIES = ["\0", "\t", "\f", "\\", "\\\n", "\r", "\ufeff", "\u2028", "\xa0", '"""', "'", "1e999", "9" * 5000, ""]


def samples():
    paths = sorted(Path(__file__).with_name("chunks").glob("*.ham"))
    texts = [re.sub(r" ###.*", "", text) for path in paths for text in path.read_text("utf-8").split("\n---\n")]
    return [re.findall(r"\w+|\n *|.", f"domain toy()\n{text}") for text in texts]


def mutants(rng, count):
    programs = samples()
    for _ in range(count):
        pieces = list(rng.choice(programs))
        for _ in range(rng.randint(1, 3)):
            position = rng.randrange(len(pieces))
            # Swapping one word for another mostly parses, and so reaches the checks.
            alike = [piece for piece in pieces if piece.isalnum() == pieces[position].isalnum()]
            pieces[position] = rng.choice(alike if rng.random() < 0.8 else ODDITIES)
        yield "".join(pieces)


def outcome(text):
    stage = "syntax"
    try:
        program = hamlang.parse({"main.ham": text})
        stage = "checks"
        hamlang.check(program, TOY)
    except CheckError as error:
        assert all(re.match(r"main\.ham:\d+:\d+: ", str(fault)) for fault in error.faults), text
        return stage
    return "accepted"


def test_mutated_programs_give_only_located_faults():
    assert set(map(outcome, mutants(random.Random(1), 400))) == {"syntax", "checks", "accepted"}


WORDS = """
    machine const import domain learner train given after until parallel while for in if elif else return pass break
    continue and or not Top Choose tiles range len x True None 0 1.5 -1 'a' ( ) [ ] , : = += == + - * ** // % < . #
""".split()  # noqa: SIM905
SOUP = st.lists(st.sampled_from([*WORDS, *ODDITIES, "\n", "\n ", "\n  "]), max_size=30).map(" ".join)


@fuzz_settings(300)
@given(
    st.text()
    | SOUP
    | SOUP.map("domain toy()\nmachine Top():\n {}".format)
    | edited(samples(), st.sampled_from(WORDS + ODDITIES) | st.characters(codec="utf-8"))
)
def test_generated_text_gives_a_program_or_located_faults(text):
    assert outcome(text) in ("syntax", "checks", "accepted")
