"""Whatever is done to a program, the front end answers with a program or with located faults."""

import random
import re
from pathlib import Path

import hamlang
from hamlang.errors import CheckError
from tests.hamlang.vocabularies import TOY

ODDITIES = ["\0", "\t", "\f", "\\", "\\\n", "\r", "\ufeff", "\u2028", "\xa0", '"""', "'", "1e999", "9" * 5000, ""]


def mutants(rng, count):
    paths = sorted(Path(__file__).with_name("chunks").glob("*.ham"))
    texts = [re.sub(r" ###.*", "", text) for path in paths for text in path.read_text("utf-8").split("\n---\n")]
    samples = [re.findall(r"\w+|\n *|.", f"domain toy()\n{text}") for text in texts]
    for _ in range(count):
        pieces = list(rng.choice(samples))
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
