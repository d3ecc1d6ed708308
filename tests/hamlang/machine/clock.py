"""Plays a program on the plain interpreter, in a world that is only a clock."""

import hamlang
from hamlang.machine.lowering import lower
from hamlang.machine.team import Team
from hamlang.values import show
from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary

VOCABULARY = Vocabulary(
    sensors=(Sensor("Time"), Sensor("Bit", (Parameter("n", int, 0, 3),))),
    actions=(Action("Go", (Parameter("n", int, 0, 99),)), Action("Rest")),
)
STEPS = 6


class Clock:
    def __init__(self, text, effectors=1):
        self.time, self.trace = 0, []
        checked = hamlang.check(hamlang.parse({"main.ham": f"{text}\ndomain clock()"}), VOCABULARY)
        self.codes, self.effectors = lower(checked), effectors

    def start(self):
        return Team(self.codes, self.effectors, self.sense, self.trace.append)

    def sense(self, sensor, effector, arguments):
        return self.time >> arguments[0] & 1 if arguments else self.time

    def play(self):
        """Takes the last alternative that is permitted. The trace has what is printed, offered and done."""
        team = self.start()
        while self.time < STEPS:
            while choices := team.choices():
                menus = {each.member.thread.owned[0]: [one.value for one in each.alternatives] for each in choices}
                self._note("choose", {effector: show(tuple(menu)) for effector, menu in menus.items()})
                last, first = ([choice.alternatives[at] for choice in choices] for at in (-1, 0))
                team.decide(choices, last if team.permits(choices, last) else first)
            if team.returned:
                self.trace.append("end")
                break
            actions = team.actions().items()
            self._note(
                "step", {effector: " ".join([act.name, *map(show, values)]) for effector, (act, values) in actions}
            )
            self.time += 1
            team.stepped()
        return self.trace

    def _note(self, kind, by_effector):
        self.trace.append(
            f"{kind} " + ", ".join(f"{effector}: {text}" for effector, text in sorted(by_effector.items()))
        )
