"""The returns before and after. The winner's come from new episodes, since those of the race flatter it."""

from __future__ import annotations

from hamrun.formatting.wording import counted
from hamrun.playing.policies import UNTRAINED
from hamrun.playing.selection.allowance import FEWEST, Allowance
from hamrun.playing.selection.arena import Arena
from hamrun.playing.selection.evidence import estimate_of
from hamrun.playing.truncation import truncation_notes
from hamrun.storage.record import Estimate, Log

EPISODES = 200


def measure(arena: Arena, winner: str, allowance: Allowance) -> tuple[Estimate | None, Estimate | None, list[str]]:
    """Before, after, and notes on them. Where the untrained program has won, the two are one."""
    first = arena.next_episode
    _play(arena, winner, allowance)
    after, notes = _estimate("after", arena.log(winner, first), allowance)
    if winner == UNTRAINED:
        return after, after, notes
    before, earlier_notes = _estimate("before", arena.log(UNTRAINED), allowance)
    return before, after, earlier_notes + notes


def _estimate(when: str, log: Log, allowance: Allowance) -> tuple[Estimate | None, list[str]]:
    """Episodes that were all cut off short of the domain's limit say nothing of a whole one."""
    notes = truncation_notes(log) if len(log) else []
    cut = int((log["steps"] >= allowance.horizon).sum()) if allowance.cuts_short else 0
    if cut:
        which = f"{cut:,} of {counted(len(log), 'episode')}"
        notes.append(f"{which} had not ended after {allowance.horizon:,} steps; `hamrun eval` plays them whole")
    return estimate_of(log) if cut < len(log) else None, [f"{when}, {note}" for note in notes]


def _play(arena: Arena, winner: str, allowance: Allowance) -> None:
    """It stops only between episodes, so a long one is never left out for being long."""
    first, raced = arena.next_episode, len(arena.log(UNTRAINED))
    longest = max(allowance.longest, *(int(arena.log(name)["steps"].max(initial=0)) for name in (winner, UNTRAINED)))
    for played in range(EPISODES):
        # The untrained program plays again only once the winner has caught up with it.
        names = [winner, UNTRAINED] if winner != UNTRAINED and played >= raced else [winner]
        names = [name for name in names if name not in arena.faults]
        for name in names if played < FEWEST else names[: allowance.room(arena.steps, longest)]:
            longest = max(longest, arena.play(name, first + played, allowance.horizon))
