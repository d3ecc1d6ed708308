"""What a program can ask and do, and the numbers by which compiled code knows each name."""

from __future__ import annotations

from hamlang.values import Named
from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary
from runtime.domains.compass import WAY, WAYS

MINE, DEPOT = range(2)
_GOAL = Parameter("goal", int, MINE, DEPOT)

X, Y, LANE, LOADED, LOADS_LEFT, AT, WAYS_TO, BLOCKED, NEAR, NEAREST, GAP_X, GAP_Y = range(12)
MOVE, DIG, UNLOAD, WAIT = range(4)

VOCABULARY = Vocabulary(
    sensors=(
        Sensor("X", personal=True),
        Sensor("Y", personal=True),
        Sensor("Lane", personal=True),
        Sensor("Loaded", returns=bool, personal=True),
        Sensor("LoadsLeft", personal=True),
        Sensor("At", (_GOAL,), returns=bool, personal=True),
        Sensor("WaysTo", (_GOAL,), returns=list, personal=True),
        Sensor("Blocked", (WAY,), returns=bool, personal=True),
        Sensor("Near", (Parameter("most", int, 0),), returns=list, personal=True),
        Sensor("Nearest", returns=list, personal=True),
        Sensor("GapX", personal=True),
        Sensor("GapY", personal=True),
    ),
    actions=(Action("Move", (WAY,)), Action("Dig"), Action("Unload"), Action("Wait")),
    constants={**WAYS, "Mine": Named(MINE, "Mine"), "Depot": Named(DEPOT, "Depot")},
)
