"""Each of the engine's limits is a located refusal. Those that Python enforces are lowered, to be met quickly."""

import pytest

from hamlang.errors import HamError
from runtime import limits
from tests.runtime.cache.sessions import open_session, trained


def refusal(text, domain="taxi(max_steps=100000)", learner="hamq-int"):
    """The message, and the source from its caret on."""
    with pytest.raises(HamError) as raised:
        trained(text, domain, learner, episodes=1)
    place = raised.value.place
    return raised.value.message, place.source.lines[place.line - 1][place.column - 1 :]


@pytest.mark.parametrize(
    ("limit", "start", "update", "wording"),
    [
        ("VARIABLE_VALUES", "0", "n += 1", "limit of 300;"),
        ("MACHINE_STATES", "0", "n += 1", "limit of 300 machine states"),
        ("NODES", "0.5", "n += 1", "limit of 300 cached nodes"),
        ("VARIABLE_ELEMENTS", "[]", "n += [0]", "limit of 300 elements"),
        ("VARIABLE_ELEMENTS", "[]", "n += [TaxiX()]", "limit of 300 elements"),
        ("VARIABLE_ELEMENTS", "''", "n += 'a'", "limit of 300 elements"),
    ],
)
def test_a_variable_that_grows_without_end_is_named(limit, start, update, wording, monkeypatch):
    monkeypatch.setattr(limits, limit, 300)
    message, source = refusal(f"machine Top():\n n = {start}\n while True:\n  Move(Choose(0, 1))\n  {update}")
    assert message.startswith("'n' in Top")
    assert wording in message
    assert source == update


@pytest.mark.parametrize(("start", "update"), [("0.5", "n += 0.1"), ("[0, 0.5]", "n = [0, n[1] + 1]")])
def test_a_real_counter_gets_fewer_nodes(start, update, monkeypatch):
    monkeypatch.setattr(limits, "VARIABLE_REALS", 50)
    monkeypatch.setattr(limits, "NODES_WITH_REALS", 300)
    message, source = refusal(f"machine Top():\n n = {start}\n while True:\n  Move(Choose(0, 1))\n  {update}")
    assert message.startswith("'n' in Top")
    assert "limit of 300 cached nodes" in message
    assert source == update


def test_many_integers_and_a_few_reals_keep_all_the_nodes(monkeypatch):
    monkeypatch.setattr(limits, "VARIABLE_REALS", 50)
    monkeypatch.setattr(limits, "NODES_WITH_REALS", 300)
    program = "machine Top():\n x = Choose(0.5, 1.5)\n n = Choose(range(400))\n Move(n % 4)\n Move(int(x) + n % 2)"
    assert len(trained(program).host.builder.events) > 800


def test_a_long_list_that_stays_the_same_counts_once(monkeypatch):
    monkeypatch.setattr(limits, "VARIABLE_ELEMENTS", 300)
    program = "machine Top():\n for way in [0, 1] * 100:\n  Move(Choose(way, 2))"
    assert trained(program, "taxi(max_steps=1000)", episodes=1).steps == 200


def test_recursion_that_branches(monkeypatch):
    monkeypatch.setattr(limits, "CALL_CHAINS", 100)
    fibonacci = "machine Fib(n):\n if n < 2: return n\n return Fib(n - 1) + Fib(n - 2)"
    message, source = refusal(f"machine Top(): Move(Fib(40 + TaxiX()) % 4)\n{fibonacci}")
    assert "more than 100 different ways" in message
    assert source.startswith("Fib(n - 1)")


def test_lists_made_between_two_steps(monkeypatch):
    monkeypatch.setattr(limits, "HEAP_CELLS", 10_000)
    message, source = refusal("machine Top():\n for i in range(50):\n  n = len(range(TaxiX() + 2000))\n Move(n % 4)")
    assert "limited to 10,000 elements in all" in message
    assert source.startswith("range(TaxiX()")


def test_choices_in_a_row():
    message, source = refusal("machine Top():\n n = 0\n while n >= 0:\n  n += Choose(1, 2)\n Pickup()")
    assert "200 choices in a row" in message
    assert source == "n += Choose(1, 2)"


def test_ways_to_the_next_action():
    message, source = refusal("machine Top():\n for _ in range(30): Choose(0, 1)\n Pickup()")
    assert "more than 100,000 outcomes" in message
    assert source == "Choose(0, 1)"


@pytest.mark.parametrize("learner", ["hamq", "hamq-int"])
def test_a_look_ahead_through_choices_that_lead_nowhere(learner):
    program = "machine Top():\n while True:\n  for _ in range(60): Choose(0, 1)\n  if TaxiX() > 9: Pickup()"
    message, source = refusal(program, learner=learner)
    assert "more than 1,000,000 further choices" in message
    assert source == "Choose(0, 1)"


def test_a_joint_choice_says_which_learner_to_use():
    program = "machine Top():\n parallel e in Effectors():\n  Move(Choose(North, East, South, West))"
    message, source = refusal(program, "gather(workers=12)")
    assert "multiply to more than 100,000" in message
    assert "decomposed" in message
    assert source.startswith("Choose(")


def test_threads():
    program = (
        "machine Top(): Split(90)\nmachine Split(n):\n parallel e in Effectors():\n  Split(n - 1) if n else Wait()"
    )
    message, source = refusal(program, "gather(workers=120)", "random")
    assert "limited to 10,000 threads" in message
    assert source.startswith("parallel")


def test_menus_that_sensors_keep_reshaping(monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BYTES", 1 << 20)
    program = "machine Top():\n while True:\n  Move(Choose(range(TaxiX(), 60 + TaxiY())) % 4)"
    session = open_session(program, "taxi(size=50)", "random")
    with pytest.raises(HamError, match=r"main\.ham:3:8: the menus .* limit of 1 MB"):
        for _ in range(100):
            session.advance(None, session.steps + 100)


def test_keys_of_ever_new_states(monkeypatch):
    session = open_session("machine Top():\n parallel e in Effectors():\n  while True: Move(Choose(0, 1))", "gather()")
    monkeypatch.setattr(limits, "TABLE_BYTES", 10_000)  # after the learner has been compiled with the real one
    with pytest.raises(HamError, match=r"main\.ham:3:20: the keys of the states"):
        for _ in range(100):
            session.advance(None, session.steps + 100)
