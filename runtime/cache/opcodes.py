"""The instruction set of the engine's stack machine."""

from __future__ import annotations

STOP, CONSTANT, LOAD, STORE, JUMP, JUMP_UNLESS, AND, OR, SELF, SENSE, HELP, APPLY = range(12)

OPERATORS: list[str] = []
"""Those that compiled code can do, in their usual cases. The interpreter's own table does the rest, and all faults."""


def _operator(name: str) -> int:
    OPERATORS.append(name)
    return len(OPERATORS) - 1


# The engine tells the groups apart by their numbers, so the order matters.

# Two operands
EQUAL = _operator("==")
UNEQUAL = _operator("!=")
LESS = _operator("<")
AT_MOST = _operator("<=")
GREATER = _operator(">")
AT_LEAST = _operator(">=")
ADD = _operator("+")
SUBTRACT = _operator("-")
MULTIPLY = _operator("*")
DIVIDE = _operator("/")
FLOOR_DIVIDE = _operator("//")
REMAINDER = _operator("%")
POWER = _operator("**")
BOTH = _operator("&")
EITHER = _operator("|")
ATAN2 = _operator("atan2")

# One; `round` and `log` leave a second to the interpreter
NEGATE = _operator("unary -")
ABS = _operator("abs")
TO_INT = _operator("int")
TO_FLOAT = _operator("float")
FLOOR = _operator("floor")
CEIL = _operator("ceil")
ROUND = _operator("round")
WHOLE = _operator("whole")
SQRT = _operator("sqrt")
EXP = _operator("exp")
LOG = _operator("log")
TANH = _operator("tanh")
COS = _operator("cos")
SIN = _operator("sin")
NOT = _operator("not")

# Any number
MIN = _operator("min")
MAX = _operator("max")
MAKE_LIST = _operator("list")
RANGE = _operator("range")

# For a choice of reals
BETWEEN = _operator("between")
NEAR = _operator("near")
COMPONENT = _operator("component")

# On a list
LEN = _operator("len")
ELEMENTS = _operator("elements")
UNPACK = _operator("unpack")
INDEX = _operator("index")
IN = _operator("in")
NOT_IN = _operator("not in")
POSITION = _operator("position")

OTHER = len(OPERATORS)
