"""Compiled operators give what `hamlang.operators` gives, or its very fault, on values at the edges."""

import math
from itertools import product

import pytest

from hamlang.errors import HamError
from hamlang.machine.terms import Apply
from hamlang.operators import apply
from hamlang.values import exact
from runtime.cache import opcodes
from runtime.engine import evaluator
from runtime.engine.state import FAULT
from tests.runtime.cache.sessions import trained

INTEGERS = (0, 1, -1, 2, 7, -7, 63, 3_037_000_500, 2**53 - 1, 2**53, 2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63))
REALS = (0.0, -0.0, 0.1, 1.0, -2.5, 3.5, 2.0**53, 2.0**63, 1e308, 5e-324, math.inf, -math.inf, math.nan)
VALUES = (*INTEGERS, *REALS, True, False, None, "", "a", (), (1, 2.0, -7), (2**53 + 1, "a"))
UNARY = ("unary -", "abs", "int", "float", "whole", "sqrt", "cos", "sin", "not", "len", "elements")
UNARY += ("floor", "ceil", "exp", "tanh")
EITHER = ("min", "max", "list", "range", "round", "log")


def operands_of(operator):
    if operator == "unpack":
        return product(VALUES, (0, 2, 3))
    if operator == "position":
        return product(VALUES, (each for each in VALUES if isinstance(each, tuple)))
    if operator == "component":
        return product(VALUES, (0, 1), (2, 3))
    if operator == "between":
        return product(VALUES, VALUES, (-0.05, 0.0, 0.375, 1.0, 1.05))
    if operator == "near":
        return product(VALUES[::2], VALUES[1::2], VALUES, (0.0, -0.05))
    counts = (1,) if operator in UNARY else (1, 2) if operator in EITHER else (2,)
    return (operands for count in counts for operands in product(VALUES, repeat=count))


@pytest.fixture(scope="module")
def host():
    return trained("machine Top(): Pickup()", learner="random", episodes=1).host


def on_the_engine(host, operator, operands):
    code = host.builder.assembler.assemble([Apply(operands, operator, None)])
    host.fit_graph()
    if evaluator.evaluate(host.engine, 0, code) == FAULT:
        raise host.callbacks.exception
    return host.codec.decode(*host.engine.stack.item(0))


def outcome(function, *arguments):
    try:
        return exact(function(*arguments))
    except HamError as fault:
        return "fault", fault.message


@pytest.mark.parametrize("operator", opcodes.OPERATORS)
def test_an_operator_agrees_with_its_definition(host, operator):
    results = {
        repr(operands): (outcome(on_the_engine, host, operator, operands), outcome(apply, operator, operands))
        for operands in operands_of(operator)
    }
    assert {operands: pair for operands, pair in results.items() if pair[0] != pair[1]} == {}
