"""Generated snippets that are both .ham and Python print the same in both, and fail in the same place."""

import random
from collections import Counter

from hamlang.errors import CheckError, HamError
from tests.hamlang.machine.clock import Clock

SNIPPETS = 60
PRELUDE = """machine Say(n):
    print("say", n)
    return n
machine Top():
    a, b, c = 3, -7, Time()
"""


class Snippets:
    """`Say` shows the order of evaluation. Assignments wrap, to stay clear of the 64 bits that Python does not have."""

    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def expression(self, depth=3):
        if not depth:
            return self.pick(["a", "b", "c", "1", "2", "-3", "5", "True", "2.5"])
        x, y, z = (self.expression(self.pick(range(depth))) for _ in range(3))
        arithmetic, order = self.pick(["+", "-", "*", "/", "//", "%"]), self.pick(["<", "<=", "==", "!=", ">", ">="])
        return self.pick(
            [
                *(f"{x} {arithmetic} {y}", f"({x}) {arithmetic} ({y})", f"-{x}", f"Say({x})", f"(not {x})"),
                *(f"{x} {order} {y}", f"{x} {order} {y} < {z}", f"{x} and {y}", f"{x} or {y}"),
                *(f"({x} if {y} else {z})", f"min({x}, {y})", f"max([{x}, {y}])", f"abs({x})", f"-2 ** (int({x}) % 3)"),
                *(f"[{x}, {y}][int({z}) % 4 - 2]", f"({x} in [{y}, {z}])", f"(int({x}) & 6 | 1 << 3 ^ int({y}) >> 1)"),
            ]
        )

    def block(self, depth, in_loop=False):
        return [line for _ in range(self.pick([2, 3])) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        def under(head, in_loop=in_loop):
            return [head, *(f"    {line}" for line in self.block(depth - 1, in_loop))]

        x, y = self.expression(), self.expression(2)
        match self.pick(["if", "for", "while", "simple"]) if depth else "simple":
            case "if":
                return [*under(f"if {x}:"), *under(f"elif {y}:"), *under("else:")]
            case "for":
                elements = self.pick(["range(3)", f"range(int({y}) % 5, 0, -2)", f"[a, {y}]", "[1, 2, 3][::-2]"])
                return under(f"for c in {elements}:", True)
            case "while":
                head, *body = under(f"while n{depth} < 3:", True)
                return [f"n{depth} = 0", head, f"    n{depth} += 1", *body]
        jumps = [f"if {y}: break", f"if {y}: continue"] * in_loop
        updates = [f"a = c = ({x}) % 11", f"a, b = b, ({y}) % 7 - 3", f"b -= ({y}) % 3"]
        return [self.pick([f"print({x}, {y})", "print(a, b, c)", f"if ({y}) == 2: return", *updates, *jumps])]


def in_python(text):
    trace = []
    names = {"Time": lambda: 0, "print": lambda *values: trace.append(" ".join(map(str, values)))}
    exec(text.replace("machine ", "def "), names)
    try:
        names["Top"]()
    except ZeroDivisionError as fault:
        return [*trace, f"division by zero on line {fault.__traceback__.tb_next.tb_lineno}"]
    return [*trace, "end"]


def in_ham(clock):
    try:
        return clock.play()
    except HamError as fault:
        return [*clock.trace, f"{fault.message} on line {fault.place.line}"]


def test_snippets_do_what_python_does():
    endings = Counter()
    for seed in range(SNIPPETS):
        text = PRELUDE + "".join(f"    {line}\n" for line in [*Snippets(seed).block(2), "print(a, b, c)"])
        try:
            clock = Clock(text)
        except CheckError as error:
            assert {fault.message for fault in error.faults} == {"division by zero"}, text
            continue
        assert in_ham(clock) == in_python(text), text
        endings[clock.trace[-1:] == ["end"]] += 1
    assert endings[True] > SNIPPETS // 2
    assert endings[False] > 0
