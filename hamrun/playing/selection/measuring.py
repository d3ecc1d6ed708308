"""The returns before and after. The winner's come from new episodes, since those of the race flatter it."""

from __future__ import annotations

from hamrun.playing.policies import UNTRAINED
from hamrun.playing.selection.allowance import FEWEST, Allowance
from hamrun.playing.selection.arena import Arena
from hamrun.storage.record import Log

EPISODES = 200


def measure(arena: Arena, winner: str, allowance: Allowance) -> tuple[Log, Log]:
    """It stops only between episodes, so a long one is never left out for being long."""
    first, raced, longest = arena.next_episode, len(arena.log(UNTRAINED)), allowance.longest
    for played in range(EPISODES):
        # The untrained program plays again only once the winner has caught up with it.
        names = [winner, UNTRAINED] if winner != UNTRAINED and played >= raced else [winner]
        names = [name for name in names if name not in arena.faults]
        is_affordable = (
            arena.steps + len(names) * longest <= allowance.steps
            and arena.steps + len(names) * allowance.horizon <= allowance.limit
        )
        if played >= FEWEST and not is_affordable:
            break
        for name in names:
            longest = max(longest, arena.play(name, first + played, allowance.horizon))
    after = arena.log(winner, first)
    return after if winner == UNTRAINED else arena.log(UNTRAINED), after
