"""Rules read as the program's own conditions, and the cache follows the program and not the states."""

import pytest

from hamrun.formatting.rule_parts import conditions
from tests.runtime.cache.sessions import trained

TAXI = """
machine Top():
    while True:
        Choose(Get(), Put(), name="task")
machine Get():
    Navigate(Passenger())
    Pickup()
machine Put():
    Navigate(Destination())
    Putdown()
machine Navigate(target):
    while not At(target):
        Move(Choose(North, East, South, West, name="way"))
"""
TESTING = """
machine Top():
    while True:
        limit = Choose([2])
        if Test(limit):
            Move(Choose(North, West, name="yes"))
        else:
            Move(Choose(South, East, name="no"))
machine Test(limit):
"""


def readings(session):
    return {(*conditions(case), case.end.label) for rule in session.rules() for case in rule.cases}


def test_taxi_has_the_same_rules_and_graph_at_any_size():
    small, large = (trained(TAXI, f"taxi(size={size}, max_steps=2000)") for size in (5, 10))
    for session in small, large:
        general = {(rule.general.choice, *conditions(rule.general)) for rule in session.rules()}
        assert general == {("Get()", "At(Passenger()) is False"), ("Put()", "At(Destination()) is False")}
        assert len(session.rules()) == 2
        assert readings(session) == {(f"At({place}) is False", "way") for place in range(4)}
    assert len(small.host.builder.events) == len(large.host.builder.events)


def test_a_test_in_a_helper_machine_shows_whole():
    session = trained(TESTING + "    x = TaxiX()\n    return abs(x - 4) < limit + 1")
    assert readings(session) == {("abs(TaxiX() - 4) < 3 is True", "yes"), ("abs(TaxiX() - 4) < 3 is False", "no")}


def test_the_outcome_speaks_of_the_whole_of_a_compound_test():
    session = trained(TESTING + "    return TaxiX() > limit or Loaded()")
    test = "(TaxiX() > 2 or Loaded())"
    assert readings(session) == {(f"{test} is True", "yes"), (f"{test} is False", "no")}


def test_the_graph_does_not_grow_with_a_sensors_values():
    program = "machine Top():\n while True:\n  x = TaxiX()\n  Move(Choose(East, West))\n  if x == TaxiX(): Pickup()"
    small, large = (trained(program, f"taxi(size={size})", "random") for size in (5, 20))
    assert len(large.host.situations) > 2 * len(small.host.situations)
    assert len(large.host.builder.events) == len(small.host.builder.events)


def test_tests_in_a_row_add_nodes_and_do_not_multiply_them():
    def nodes(count):
        tests = "".join(f"  if (5 * TaxiX() + TaxiY()) >> {bit} & 1: seen = 1\n" for bit in range(count))
        program = f"machine Top():\n while True:\n{tests}  Move(Choose(North, East, South, West))"
        return len(trained(program, learner="random").host.builder.events)

    assert nodes(5) - nodes(1) == 4


def test_the_graph_does_not_grow_with_a_counter_that_a_helper_keeps():
    program = "machine Top():\n n = 0\n while True: n = Next(n); Move(Choose(0, 1))\nmachine Next(n): return n + 1"
    short, long = (trained(program, f"taxi(max_steps={steps})", episodes=1) for steps in (50, 500))
    assert len(long.host.builder.events) == len(short.host.builder.events)


def test_an_element_keeps_the_name_of_its_constant():
    program = "machine Top():\n while True:\n  way, n = Choose([[North, 1], [East, 2]])\n  Move(Choose(way, n))"
    assert {rule.general.choice for rule in trained(program).rules()} == {"[North, 1]", "[East, 2]"}


@pytest.mark.parametrize("inner", ["Inner(TaxiY() + 100)", "Outer(TaxiY() + 100, False)"])
def test_variables_of_one_name_in_two_calls_keep_their_own_values(inner):
    program = f"""
machine Top():
    while True: Outer(TaxiX(), True)
machine Outer(x, first):
    if not first: return Choose(0, 1) + x
    Move({inner} % 4)
    k = {inner}
    if x < 50: Move(Choose(k % 4, North, name="near"))
machine Inner(x): return Choose(0, 1) + x
"""
    tests = {test for test, *_ in readings(trained(program))}
    assert tests == {f"{x} < 50 is True" for x in range(5)}


def test_a_long_expression_is_not_shown_with_its_variables_old_value():
    program = """
machine Top():
    while True:
        x = TaxiX()
        for _ in range(Choose([30])): x += 10
        if x > 100: Move(Choose(East, West))
"""
    (rule,) = trained(program).rules()
    assert {condition for case in rule.cases for condition in conditions(case)[-1:]} == {"x#1 > 100 is True"}
