"""Learning a program's choices, with checkpoints, and going on from one."""

from __future__ import annotations

import logging
import math
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import numpy as np

import hamlang
from hamlang import syntax
from hamlang.errors import HamError, Place
from hamrun.analysis.checking import as_warning, warnings_of
from hamrun.playing.changes import refuse_changes, require_same_sources, same_setup, with_same_files
from hamrun.playing.interrupts import Interrupted
from hamrun.playing.player import open_player
from hamrun.playing.selection import selection_of
from hamrun.run import Run
from hamrun.storage.reader import is_program, read_run
from hamrun.storage.record import Record
from hamrun.storage.writer import RunWriter
from hamrun.suiting import set_up_training
from hamrun.training.course import Course
from hamrun.training.divergence import salvaged, with_cause
from runtime.files.inventory import Inventory
from runtime.learners.contract import Diverged
from runtime.options import OptionError
from runtime.setup import Budget, require_count

CHECKPOINT_SECONDS = (5.0, 60.0)
"""The least and the most time between checkpoints."""
CHECKPOINT_SHARE = 0.03
"""Checkpoints that are slow to write come less often, so as to take no more than this share of the time."""

logger = logging.getLogger("hamrun")


def train(
    program: str | Path,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    learner: str | None = None,
    overrides: Mapping[str, object] | None = None,
    evaluate_every: int | None = None,
    evaluate_episodes: int | None = None,
    select: bool | None = None,
    env: object = None,
    out: str | Path | None = None,
    resume: bool = False,
    progress: bool = False,
) -> Run:
    """Learns until `episodes` or `steps` is reached; with neither, for as long as the program's `train` line says.

    Only with `out` is a run folder written. With `resume`, the run in `out` goes on with its own seed and settings,
    and `episodes` and `steps` are totals; `program` may then be the run folder itself.
    With `evaluate_every`, it stops after each so many episodes to play `evaluate_episodes` frozen ones.
    It ends by choosing which policy to ship, unless `select` or else the `train` line says not to.
    `env` is a Gymnasium or PettingZoo environment, or a function that makes one, in place of what the program names.
    Ctrl-C raises `Interrupted`, which holds the run so far. A network's `Diverged` holds the run at its best.
    """
    path = Path(program)
    budget = None if episodes is None and steps is None else Budget(episodes, steps)
    require_count("seed", seed or 0, least=0)
    if not isinstance(select, bool | None):
        raise OptionError("select", f"must be True or False, not {select!r}")
    parsed = None if resume and not is_program(path) else hamlang.load(path)
    folder = Path(out) if out is not None else None if parsed else path
    with ExitStack() as stack:
        if parsed and not resume:
            setup = set_up_training(parsed, learner, overrides, budget, env, int(seed or 0))
            sources = {name: source.text for name, source in parsed.sources.items()}
            start = Record(sources=sources, settings=setup.settings, seed=int(seed or 0), budget=budget or setup.budget)
            start = replace(start, env=env, inventory=setup.folder.inventory(), select=setup.select)
            start = _with_protocol(start, evaluate_every, evaluate_episodes, select)
            writer = stack.enter_context(RunWriter.create(folder, start)) if folder else None
            # A new run plays in the program's folder itself, even if its domain has just rewritten a file there.
            start = replace(start, inventory=start.inventory and Inventory(start.inventory.folder))
        elif folder is None or not (parsed or folder == path):
            raise HamError("to resume, give either a run folder, or a program with its run folder as `out`")
        else:
            writer = stack.enter_context(RunWriter.reopen(folder))
            start = replace(read_run(folder), env=env)
            if parsed:
                require_same_sources(start, parsed)
            start = with_same_files(start, path.parent if parsed else None)
            setup = same_setup(start, learner, overrides, start.seed if seed is None else seed)
            # A run of an older format may not have recorded all that the learner settles.
            settled = {key: value for key, value in setup.settings.options.items() if key.startswith("learner.")}
            start = replace(start, settings=replace(start.settings, options={**start.settings.options, **settled}))
            start = replace(start, budget=budget or start.budget)
            start = _with_protocol(start, evaluate_every, evaluate_episodes, select)
            if _has_its_total(start) and (start.selection or not start.select):
                logger.warning("%s has reached that total already; give more episodes or steps to go on", folder)
        for warning in warnings_of(setup):
            logger.warning(as_warning(warning))
        if parsed:
            stack.enter_context(_locating_in(parsed))
        # Played from the run's own copy, so that its rules name files in one way, wherever it is started or resumed.
        setup = start.set_up()
        with open_player(setup, start.seed, start.snapshot, frozen=False) as player:
            record, divergence = _learn(Course(player, start, setup), writer, progress)
        run = Run(**vars(record), path=folder)
        player.stop.honour(run)
        if divergence:
            _stop_with_best(divergence, run, writer, progress)
        return _selected(run, writer, progress) if run.select and not run.selection else run


def _stop_with_best(divergence: Diverged, run: Run, writer: RunWriter | None, progress: bool) -> NoReturn:
    divergence.run = run
    with suppress(HamError):  # What broke training may break selection too, and the first fault is the one to report.
        divergence.run = _selected(run, writer, progress) if run.select else run
    divergence.add_note(f"The best policy so far is kept in {run.path or 'the `run` of this exception'}.")
    raise divergence


def _has_its_total(run: Record) -> bool:
    return run.episodes >= (run.budget.episodes or math.inf) or run.steps >= (run.budget.steps or math.inf)


def _selected(run: Run, writer: RunWriter | None, progress: bool) -> Run:
    """Training is saved by now, so whatever stops this loses nothing."""
    try:
        selection = selection_of(run, progress)
    except KeyboardInterrupt as interrupt:
        raise Interrupted(getattr(interrupt, "signal_number", signal.SIGINT), run) from None
    except HamError as fault:
        if writer:
            fault.add_note(f"Training is complete, and saved in {writer.folder}, but no policy has been selected.")
            raise
        logger.warning("Training is complete, but no policy has been selected: %s", fault)  # To raise would lose it.
        return run
    if writer:
        writer.save_selection(selection)
    return replace(run, selection=selection)


def _with_protocol(start: Record, every: int | None, episodes: int | None, select: bool | None) -> Record:
    """Evaluations and selection change nothing that is learned, so a run may take on others when it resumes."""
    if select is not None:
        start = replace(start, select=select, selection=start.selection if select else None)
    if every is not None:
        require_count("evaluate_every", every)
        start = replace(start, evaluate_every=int(every))
    if episodes is not None:
        require_count("evaluate_episodes", episodes)
        if start.evaluate_every is None:
            raise HamError("--evaluate-episodes needs --evaluate-every, to say when they are played")
        start = replace(start, evaluate_episodes=int(episodes))
    return start


@contextmanager
def _locating_in(program: syntax.Program) -> Iterator[None]:
    """Points a fault at the user's file, in place of the run's copy of it."""

    def original(place: Place) -> Place:
        return replace(place, source=program.sources.get(place.source.name, place.source))

    try:
        yield
    except HamError as fault:
        fault.place = fault.place and original(fault.place)
        fault.calls = tuple((callee, caller, original(place)) for callee, caller, place in fault.calls)
        raise


def _learn(course: Course, writer: RunWriter | None, progress: bool) -> tuple[Record, Diverged | None]:
    """A network that diverges still leaves a record, which comes with the fault."""
    player, start, due = course.player, course.start, time.monotonic() + min(CHECKPOINT_SECONDS)

    def checkpoint() -> Record:
        if start.snapshot:  # A file that is read by its full path shows its change only now.
            refuse_changes(player.folder.conflicts())
        record = course.so_far()
        keeps_old_format = start.snapshot and start.snapshot.migration and not (course.has_moved or start.select)
        if writer and not keeps_old_format:
            writer.save(record)
        return record

    slices = player.slices(start.budget, "learning" if progress else None)
    while True:
        try:
            latest = next(slices)
        except StopIteration:
            return checkpoint(), None
        except Diverged as fault:
            if not (course.fallbacks and course.fallbacks.kept):
                raise
            record = salvaged(course.so_far(), course.fallbacks.kept)
            if writer:
                writer.save(record)
            under_way = player.session.engine.progress.episode_reward
            return record, with_cause(fault, [*record.log["reward"].tolist(), under_way])
        except HamError as fault:
            if writer and player.session.steps > start.steps:
                checkpoint()
                fault.add_note(f"What was learned up to this fault is saved in {writer.folder}.")
            raise
        if writer:
            writer.stage(latest)
            if (began := time.monotonic()) >= due:
                checkpoint()
                ended = time.monotonic()
                due = ended + np.clip((ended - began) / CHECKPOINT_SHARE, *CHECKPOINT_SECONDS)
