"""Random programs that use the whole language, faults included, and a domain for them to run on."""

import random

from hamlang.values import Named
from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary
from runtime.domains.contract import Environment, StateSpace
from runtime.domains.kernel import GOES_ON, IDLE, TERMINATED, Kernel
from runtime.native import Struct


class Hash(Struct):
    value: int


class Scramble(Environment):
    """Its state is a hash of all that has been done, so one wrong action shows in everything after it."""

    state_space = StateSpace(keys=1)
    vocabulary = Vocabulary(
        sensors=(
            Sensor("Digit"),
            Sensor("Bit", (Parameter("n", int, 0, 5),), returns=bool),
            Sensor("Level", returns=float),
            Sensor("Mine", personal=True),
            Sensor("Some", returns=list),
            Sensor("Word", returns=object),
        ),
        actions=(Action("Rest"), Action("Go", (Parameter("n", int, -50, 50),))),
        constants={"Left": Named(0, "Left"), "Right": Named(1, "Right")},
    )

    def __init__(self, effectors=1, max_steps=12):
        self.effectors, self.max_steps = effectors, max_steps
        self.trace = []

    def open(self):
        return Kernel(Hash(), self.reset, self.step, self.observe, self.sense, self.sense_value)

    def reset(self, state, port):
        self.state = state
        state.value = (state.value * 31 + 1_234_567) % 1_000_003
        return 0

    def step(self, state, port):
        actions = [
            (action, int(port.action_arguments[effector, 0]) if action == 1 else 0)
            for effector, action in enumerate(port.actions.tolist())
            if action != IDLE or self.effectors > 1
        ]
        self.trace.append(("step", actions))
        for action, argument in actions:
            state.value = (state.value * 7919 + action * 101 + argument + 17) % 1_000_003
        port.reward = -1.0
        return TERMINATED if state.value % 23 == 0 else GOES_ON

    def observe(self, state, port):
        port.key[0] = state.value % 3
        return 0

    def sense(self, state, port, sensor):
        if sensor == 4:
            port.grow("elements", 3)
            port.elements[:3] = [state.value % 3, state.value // 3 % 3, 5]
            return 1 + state.value % 3
        bit = state.value >> int(port.arguments[0]) & 1 if sensor == 1 else 0
        port.reading = [state.value % 4, bit, state.value % 100 / 40 - 1, (state.value + port.effector) % 3][sensor]
        return 0

    def sense_value(self, sensor, effector, arguments):
        return ["a", "b", ""][self.state.value % 3]


class Generator:
    """Mostly sound programs: now and then an expression has the wrong type, or a loop never acts."""

    VARIABLES = ("a", "b", "c")

    def __init__(self, seed, effectors):
        self.random, self.effectors = random.Random(seed), effectors
        self.names = 0

    def program(self):
        self.callees, self.writable, self.team, self.in_loop = [], [], False, False
        text = "domain scramble()\nmachine Sign(a):\n if a or Bit(4):\n  return [1, Word()]\n return 0\n"
        text += (
            f"machine Pure(a, b):\n c = 1\n if {self.test(2)}:\n  return {self.number(1)}\n return {self.number(2)}\n"
        )
        self.callees = ["Pure"]
        for name in ("Low", "High"):
            self.writable = list(self.VARIABLES)
            given = self.random.choice(["", "", " given a == 1, Digit()\n", " given after Sign(b)\n"])
            body = self.block(1, 2, recursion=name)
            text += f"machine {name}(a, b):\n{given} c = {self.sensed()}\n{body} return {self.number(1)}\n"
            self.callees.append(name)
        self.team = self.effectors > 1
        top = f" a, b, c = 0, Digit(), Right\n while {self.random.choice(['True', 'True', 'Digit() > 0'])}:\n"
        rest = "  parallel each in Effectors(): Rest()\n" if self.chance(0.6) else ""
        return f"{text}machine Top():\n{top}{self.block(2, 3)}{rest}"

    def pick(self, *makers):
        return self.random.choice(makers)()

    def chance(self, share):
        return self.random.random() < share

    def sensed(self):
        return self.random.choice(["Digit()", "Digit()", "len(Some())", "Digit()" if self.team else "Mine()", "1"])

    def number(self, depth):
        if self.chance(0.004):
            return self.random.choice(["Word()", "Level()", "Some()", "None", "2 ** 62 * Digit()", "Self()"])
        if depth == 0:
            return self.random.choice([*self.VARIABLES, *self.VARIABLES, "0", "1", "2", "Left", self.sensed()])
        a, b = self.number(depth - 1), self.number(depth - 1)
        forms = [a, a, f"({a} + {b})", f"({a} - {b})", f"({a} * {b} % 5)", f"({a} // (1 + abs({b})))", f"max({a}, {b})"]
        forms += [f"({a} if {self.test(depth - 1)} else {b})", f"[{a}, {b}][Digit() % 2]", f"({a} or {b})", f"(-{a})"]
        forms += [f"int({self.real(depth - 1)})", "min(Some())", "Some()[-1]", f"({a} ^ {b})", f"({a} & {b})"]
        forms += [f"({a} % {b})"] * self.chance(0.2) + [f"Pure({a}, b={b})"] * bool(self.callees)
        return self.random.choice(forms)

    def real(self, depth):
        a = self.number(depth)
        return self.random.choice(["Level()", f"Level() * {a}", f"{a} / 2", "Level() ** 2", f"atan2(Level(), {a})"])

    def test(self, depth):
        if depth == 0:
            return self.random.choice(["Bit(0)", "Bit(3)", "Level() < 0.2", "a == b", "Word() == 'a'", "Word()"])
        a, b, inner = self.number(depth - 1), self.number(depth - 1), self.test(depth - 1)
        forms = [f"{a} < {b}", f"{a} != {b}", f"not ({inner})", f"Bit({a} % 6)", f"{a} in Some()", f"0 <= {a} < {b}"]
        return self.random.choice([*forms, f"({inner} and {self.test(0)})", f"({inner} or {self.test(0)})", inner])

    def choice(self):
        a, b = self.number(1), self.number(0)
        forms = ["Choose(0, 1)", "Choose(Left, Right, 2, default=Right)", f"Choose({a}, {b})", "Choose(Some())"]
        forms += [f"Choose([{a}, {b}, 1])", "Choose(range(3), default=Digit())", f"Digit() + Choose(1, {b})"]
        return self.random.choice([*forms, f"(Bit(1) and Choose({a}, 3))", "Choose(range(Digit() + 1))"])

    def deed(self):
        calls = [f"{name}({self.number(1)} % 3, {self.number(0)})" for name in self.callees]
        return self.random.choice(["Rest()", f"Go({self.number(1)} % 40)", "Go(a)", *calls])

    def block(self, indent, depth, recursion=None):
        lines = [self.statement(indent, depth, recursion) for _ in range(self.random.randint(1, 3))]
        return "".join(lines)

    def nested(self, header, indent, depth, recursion, loop=None):
        outer, self.in_loop = self.in_loop, self.in_loop if loop is None else loop
        text = f"{' ' * indent}{header}:\n{self.block(indent + 1, depth - 1, recursion)}"
        self.in_loop = outer
        return text

    def parallel(self, indent, depth):
        self.names += 1
        outer = self.writable, self.team
        whole = self.random.choice(["Effectors()"] * 6 + ["Effectors()[1:]", "[Effectors()]", "[[0], 1]"])
        self.writable, self.team = [], self.team and whole == "[Effectors()]"
        text = self.nested(f"parallel e{self.names} in {whole}", indent, depth, None, loop=False)
        self.writable, self.team = outer
        return text

    def statement(self, indent, depth, recursion):
        margin, kind = " " * indent, self.random.random()
        if depth > 0 and kind < (0.6 if self.team else 0.02):
            return self.parallel(indent, depth)
        if depth > 0 and self.chance(0.45):
            self.names += 1
            header = self.pick(
                lambda: f"if {self.test(2)}",
                lambda: f"if {self.test(1)}",
                lambda: f"until {self.test(1)}",
                lambda: f"while {self.test(1)}",
                lambda: (
                    f"for i{self.names} in {self.random.choice(['Some()', 'range(2)', 'range(20, b, -7)', '[a, 4]'])}"
                ),
            )
            text = self.nested(header, indent, depth, recursion, loop=header.startswith(("while", "for")) or None)
            otherwise = header.startswith("if") and self.chance(0.5)
            return text + (self.nested("else", indent, depth, recursion) if otherwise else "")
        forms = [f"print({self.number(1)}, {self.real(0)}, Some())", f"Choose(0, {self.choice()})"]
        if not self.team:
            forms += [self.deed(), self.deed(), f"Choose({self.deed()}, {self.deed()})", f"Choose(None, {self.deed()})"]
            forms += [f"Go({self.choice()})", "Choose(Rest(), Go(1), default=Rest() if Bit(2) else Go(1))"]
        for name in self.writable[:: self.random.choice([1, -1])][:1]:
            forms += [f"{name} = {self.choice()} % 4", f"{name} = {self.number(2)} % 4", f"a, b = b, {self.sensed()}"]
        if self.in_loop and self.chance(0.3):
            forms += [f"if {self.test(0)}: break", f"if {self.test(0)}: continue"]
        if recursion and self.chance(0.3):
            forms += [f"if a > 0: {recursion}(a - 1, b)", f"if {self.test(0)}: return b"]
        if self.chance(0.03):
            forms += [f"assert {self.test(1)}, a"]
        return f"{margin}{self.random.choice(forms)}\n"
