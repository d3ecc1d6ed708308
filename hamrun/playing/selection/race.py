"""The race: the candidates play the same episodes, and those that fall behind drop out."""

from __future__ import annotations

from itertools import product

from hamrun.playing.policies import CAUTIOUS, GREEDY, UNTRAINED
from hamrun.playing.selection.allowance import FEWEST, Allowance
from hamrun.playing.selection.arena import Arena
from hamrun.playing.selection.evidence import CLEAR, SURE, is_ahead

SHARE = 0.7
"""Of the allowance. The rest is for measuring the winner."""
LOOKS = (200, 400, 800, 1_600)
"""Losers drop out after so many episodes. Fewer would miss a policy that is ruinous once in fifty."""
_LOOKS_BY_STEPS = 4
"""Where episodes are dear, they also drop out each time that such a part of the race's steps is spent."""
_EPISODES_TO_ENTER = 3


def race(arena: Arena, candidates: list[str], allowance: Allowance) -> str:
    """The winner. The candidates are in order of preference, from the untrained program on."""
    steps = SHARE * allowance.steps
    running = candidates[: max(2, int(steps / (_EPISODES_TO_ENTER * allowance.usual)))]
    looked_at = 0
    for played, name in product(range(FEWEST), running[:2]):  # The allowance always has room for these.
        if name not in arena.faults:
            arena.play(name, played, allowance.horizon)
    for played in range(max(LOOKS)):
        running = [name for name in running if name not in arena.faults]
        is_due = played in LOOKS or arena.steps - looked_at >= steps / _LOOKS_BY_STEPS
        if is_due and played >= _EPISODES_TO_ENTER:
            running, looked_at = _survivors(arena, running), arena.steps
        if len(running) < 2 or (played >= FEWEST and arena.steps + len(running) * allowance.usual > steps):
            break
        if not _play_round(arena, running, played, allowance):
            break
    return _winner(arena, [name for name in running if name not in arena.faults])


def _play_round(arena: Arena, running: list[str], episode: int, allowance: Allowance) -> bool:
    """False if it had to stop. An episode is begun only if it, and the winner's own, can still be played whole."""
    for name in running:
        if not arena.has_played(name, episode):
            if arena.steps + (1 + FEWEST) * allowance.horizon > allowance.limit:
                return False
            arena.play(name, episode, allowance.horizon)
    return True


def _survivors(arena: Arena, running: list[str]) -> list[str]:
    def is_out(name: str) -> bool:
        preferred = running[: running.index(name)]
        return (
            any(is_ahead(arena.leads(other, name), SURE) for other in running)
            # To win it would have to be clearly ahead of this one.
            or any(is_ahead(arena.leads(other, name)) for other in preferred if other != UNTRAINED)
            or any(_play_alike(arena.leads(other, name)) for other in preferred)
        )

    return [name for name in running if not is_out(name)] or running


def _play_alike(leads: list[float]) -> bool:
    return len(leads) >= min(LOOKS) and not any(leads)


def _winner(arena: Arena, running: list[str]) -> str:
    """Each in turn may displace the winner so far."""
    winner, *others = running or [GREEDY]
    for name in others:
        # Learning seldom makes these two worse, so a small lead is enough.
        is_expected = winner == UNTRAINED and name in (GREEDY, CAUTIOUS)
        if is_ahead(arena.leads(name, winner), None if is_expected else CLEAR):
            winner = name
    return winner
