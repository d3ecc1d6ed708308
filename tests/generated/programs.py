"""Small random programs for a `Maze`. They have no `given` lines, so learners see the whole state."""

import random
from textwrap import indent

STATEMENTS = (
    "Act({move})",
    "Act(Choose(0, 1, 2))",
    "Act(Choose([{move}, Room() % 3]))",
    "Choose(Act({move}), {call})",
    "Choose({call}, Rest())",
    "if Lit():\n    {call}\nelse:\n    Act(Choose(0, 2))",
    "move = Choose(0, 1, 2)\nfor _ in range(Choose(1, 2)):\n    Act(move)",
    "until Room() == {move}:\n    {call}\n    Act(Choose(1, 2))",
    "while Lit():\n    {call}",
)


def program(seed, effectors=1):
    """A loop over `Outer`, which may call `Inner`, or one pass through it. A team runs that in each of its threads."""
    draw = random.Random(f"{seed} {effectors}")

    def block(count, call):
        lines = [draw.choice(STATEMENTS).format(move=draw.randrange(3), call=call) for _ in range(count)]
        return indent("\n".join(lines), "    ")

    length = 2 if effectors == 1 else 1
    body = f"    Choose(Outer(), Act({draw.randrange(3)}))\n{block(length - 1, 'Inner()')}"
    if draw.random() < 0.7:
        body = f"    while True:\n{indent(body, '    ')}"
    start = "    Main()" if effectors == 1 else "    parallel effector in Effectors():\n        Main()"
    machines = {
        "Top": start,
        "Main": body,
        "Outer": block(length, "Inner()"),
        "Inner": f"    Act(Choose(0, 1, 2))\n{block(length - 1, 'Act(1)')}",
        "Rest": "    pass",
    }
    return "\n".join(f"machine {name}():\n{text}\n" for name, text in machines.items())
