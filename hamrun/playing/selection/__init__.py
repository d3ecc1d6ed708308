"""Choosing the policy that a run ships, on measured return. docs/selection.md describes it."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from hamlang import syntax
from hamrun.playing.policies import CAUTIOUS, EARLIER, GREEDY, POLICIES, SELECTED, UNTRAINED, require_policy
from hamrun.playing.selection.allowance import allowance_of
from hamrun.playing.selection.arena import open_arena
from hamrun.playing.selection.evidence import CLEAR, is_ahead, may_have_declined
from hamrun.playing.selection.measuring import measure
from hamrun.playing.selection.race import race
from hamrun.storage.record import Record, Selection
from runtime.setup import Setup

_MADE_LATE: WeakKeyDictionary[Record, Selection] = WeakKeyDictionary()


def selection_of(record: Record, progress: bool = False) -> Selection:
    """The run's own or else, as after an interrupt, one that is made now and kept in memory."""
    if record.selection:
        return record.selection
    if record not in _MADE_LATE:
        _MADE_LATE[record] = _select(record, progress)
    return _MADE_LATE[record]


def policy_name(record: Record, policy: str = SELECTED, progress: bool = False) -> str:
    """Which of `POLICIES` the user means."""
    require_policy(policy)
    if policy != SELECTED:
        return policy
    return selection_of(record, progress).policy if record.select and record.snapshot else GREEDY


def _select(record: Record, progress: bool) -> Selection:
    """A run that does not select ships the greedy policy, which is only measured."""
    setup = record.set_up()
    allowance = allowance_of(record, setup.environment.max_steps)
    label = "selecting" if record.select else "evaluating"
    with open_arena(record, setup, allowance.steps, label if progress else None) as arena:
        winner = race(arena, _candidates(record, setup), allowance) if record.select else GREEDY
        raced = {name: float(log["reward"].mean()) for name in POLICIES if len(log := arena.log(name))}
        before, after, notes = measure(arena, winner, allowance)
    if winner in arena.faults and len(arena.faults) > 1:
        raise arena.faults[winner]  # The domain may be down, and then the race has shown nothing.
    steps, helped = arena.steps if record.select else 0, is_ahead(arena.leads(winner, UNTRAINED), CLEAR)
    return Selection(winner, steps, before, after, helped, raced, (*arena.notes(), *notes))


def _candidates(record: Record, setup: Setup) -> list[str]:
    nodes = (node for machine in setup.checked.program.machines for node in syntax.walk(machine))
    stands = {
        CAUTIOUS: any(isinstance(node, syntax.Choose) and node.default for node in nodes),
        EARLIER: may_have_declined(record),
    }
    return [name for name in POLICIES if stands.get(name, True)]
