"""One frozen episode to look at: as text with `explain`, or as a page with `watch`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hamlang.errors import HamError
from hamrun.playing.evaluation import frozen_setup
from hamrun.playing.policies import GREEDY, POLICIES, SELECTED, FrozenPolicy, frozen_policy
from hamrun.playing.selection import policy_name
from hamrun.replays.explanation import as_text
from hamrun.storage.reader import as_record
from hamrun.storage.record import Record
from runtime.domains.drawing import Artist, Shape
from runtime.setup import require_count
from runtime.tracing.trace import Trace

if TYPE_CHECKING:
    from runtime.tracing.recorder import Draw

STEPS = 1_000


@dataclass(frozen=True, repr=False)
class Explanation:
    """It prints as `hamrun explain` does."""

    trace: Trace
    heading: str

    def text(self, choice: str | None = None) -> str:
        """With `choice`, only the steps in which the choice with that label was offered."""
        return f"{self.heading}\n{as_text(self.trace, choice)}"

    def __repr__(self) -> str:
        return self.text()


@dataclass(frozen=True)
class Replay:
    """A page that needs no other file and no network. A notebook shows it in place."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        from hamrun.formatting.notebook import framed

        return framed(self.html)


def explain(
    run: str | Path | Record,
    *,
    seed: int = 0,
    episode: int = 1,
    steps: int = STEPS,
    overrides: Mapping[str, object] | None = None,
    policy: str = SELECTED,
) -> Explanation:
    """Up to so many `steps` of the episode that `evaluate` plays under this seed and number."""
    record = as_record(run)
    played, notes = _played(record, overrides, policy)
    trace = _trace(played, None, seed, episode, steps)
    notes += played.setup.folder.notes()
    heading = f"Episode {episode:,} of seed {seed}: {record.program} with {record.settings.learner}, frozen"
    return Explanation(trace, "\n".join([heading, *(f"Note: {note}" for note in notes)]))


def watch(
    run: str | Path | Record,
    out: str | Path | None = None,
    *,
    seed: int = 0,
    episode: int = 1,
    steps: int = STEPS,
    overrides: Mapping[str, object] | None = None,
    policy: str = SELECTED,
) -> Replay:
    """The episode of `explain`, beside what the program does from the same start with nothing learned."""
    from hamrun.replays.page import page
    from hamrun.replays.page.pictures import pack

    if out is not None and Path(out).suffix.lower() not in (".html", ".htm"):
        raise HamError(f"{out}: the name of a replay must end in .html")
    record = as_record(run)
    played, notes = _played(record, overrides, policy)
    setup = played.setup
    with setup.folder:
        artist: Artist | None = getattr(setup.environment, "artist", lambda: None)()

    def draw(state: Any, marks: Sequence[Shape]) -> Any:
        return pack(artist.draw(state), marks) if artist else None

    before, after = (_trace(played, draw, seed, episode, steps, learned) for learned in (False, True))
    notes += setup.folder.notes()
    replay = Replay(
        page(record, setup.environment, artist, before, after, [f"seed {seed}, episode {episode:,}", *notes])
    )
    if out is not None:
        Path(out).parent.mkdir(parents=True, exist_ok=True)
        Path(out).write_text(replay.html, encoding="utf-8")
    return replay


def _played(record: Record, overrides: Mapping[str, object] | None, policy: str) -> tuple[FrozenPolicy, list[str]]:
    (setup, notes), name = frozen_setup(record, overrides), policy_name(record, policy)
    if name != GREEDY:
        notes.append(f"the policy is {name}: {POLICIES[name]}; --policy greedy plays by the last values alone")
    return frozen_policy(record, setup, name), notes


def _trace(played: FrozenPolicy, draw: Draw | None, seed: int, episode: int, steps: int, learned: bool = True) -> Trace:
    require_count("seed", seed, least=0)
    require_count("episode", episode)
    require_count("steps", steps)
    from runtime.native.random import Stream
    from runtime.session import Session
    from runtime.tracing.recorder import Recorder

    setup, saved = played.setup, played.saved
    with (
        setup.folder,
        Session(
            setup.checked, setup.environment, setup.learner, seed, saved=saved, frozen=True, play=played.play
        ) as session,
    ):
        return Recorder(session, draw, None if learned else Stream.seeded(seed, episode)).record(episode, steps)
