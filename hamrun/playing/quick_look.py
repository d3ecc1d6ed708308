"""The returns before and after training, for its summary."""

from __future__ import annotations

from hamrun.playing.evaluation import EPISODES, Evaluation, evaluation_of, play_frozen, untrained
from hamrun.storage.record import Record
from runtime.saving.snapshot import Snapshot
from runtime.setup import Budget, Setup

SECONDS, SHARE = 2.0, 0.05
"""Each evaluation aims to take no more than so long, or that share of the training if it is more."""
FEWEST = 5
_PILOT_EPISODES, _PILOT_STEPS = 10, 2_000


def before_and_after(record: Record, progress: bool = False) -> tuple[Evaluation | None, Evaluation | None]:
    """None where the episodes are too long for a quick look."""
    trained = record.set_up()
    return _look(record, untrained(trained), None, progress), _look(record, trained, record.snapshot, progress)


def _look(record: Record, setup: Setup, saved: Snapshot | None, progress: bool) -> Evaluation | None:
    episodes = _affordable_episodes(record, setup, saved)
    return evaluation_of(*play_frozen(setup, saved, record.seed, Budget(episodes), progress)) if episodes else None


def _affordable_episodes(record: Record, setup: Setup, saved: Snapshot | None) -> int:
    """The count is fixed beforehand, from other episodes. To stop at a total of steps would favour the short ones."""
    steps = record.steps * max(SHARE, SECONDS / max(record.train_seconds, 1e-3))
    longest = setup.environment.max_steps
    if steps >= EPISODES * longest:
        return EPISODES
    pilot_steps = max(int(SHARE * record.steps), _PILOT_STEPS)
    pilot, _ = play_frozen(setup, saved, record.seed + 1, Budget(_PILOT_EPISODES, pilot_steps), progress=False)
    if not len(pilot):
        return min(int(steps / longest), EPISODES)
    spent = int(pilot["steps"].sum()) if len(pilot) == _PILOT_EPISODES else pilot_steps
    return min(max(int(steps * len(pilot) / max(spent, 1)), FEWEST), EPISODES)
