"""Putting a snapshot back into a new engine. One that was read from files is audited on the way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hamlang.errors import HamError
from hamlang.machine.instructions import Choose, Code
from hamlang.machine.stacks import Stack
from hamlang.tiling import Tiling
from runtime.cache import graph as g
from runtime.cache.cells import FALSE_SYMBOLS
from runtime.cache.machine_states import from_json
from runtime.domains.contract import Environment
from runtime.domains.kernel import IDLE
from runtime.engine.host import Host
from runtime.engine.saved_threads import restore_threads, save_threads
from runtime.engine.state import BEFORE_STEP, BETWEEN_EPISODES, NOBODY, Engine, fit_gamma
from runtime.native import Struct
from runtime.native.audit import LARGEST, Audit, Unsound, blaming
from runtime.saving.snapshot import Snapshot, damaged

SINCE_CHOICE = (
    *("episode", "first", "elapsed", "discount", "reward", "shares"),
    *("floors", "last_earnings", "earnings", "earning_count"),
)


def arrays_of(parts: Mapping[str, Struct], engine: Engine) -> dict[str, NDArray[Any]]:
    arrays = {f"{name}.{path}": array for name, part in parts.items() for path, array in part.snapshot().items()}
    return arrays | {f"since_choice.{name}": np.asarray(getattr(engine.decision, name)) for name in SINCE_CHOICE}


def read_tables(
    saved: Snapshot | None, codes: Mapping[str, Code], environment: Environment
) -> tuple[tuple[Tiling, ...], list[str | None], list[Stack]]:
    """The tilings, symbols and machine states that the learned values are kept under."""
    own = tuple(environment.state_space.tilings)
    if saved is None:
        return own, list(FALSE_SYMBOLS), []
    with _naming(saved.tables_file):
        with _decoding("tilings"):
            # Learned values belong to the tiles that they were learned in, whatever the domain's are now.
            tilings = tuple(_tiling(*each) for each in saved.tables["tilings"])
            _require([{len(each.low), len(each.bins)} for each in tilings] == [{len(each.bins)} for each in own])
        with _decoding("symbols"):
            symbols = saved.tables["symbols"]
            _require(tuple(symbols[:2]) == FALSE_SYMBOLS and all(isinstance(each, str) for each in symbols[2:]))
        with _decoding("machine_states"):
            return tilings, symbols, [_stack(frames, codes) for frames in saved.tables["machine_states"]]


def restore(
    host: Host,
    parts: Mapping[str, Struct],
    saved: Snapshot,
    codes: Mapping[str, Code],
    environment: Environment,
    frozen: bool,
) -> None:
    engine, episode = host.engine, None if frozen else saved.tables.get("episode")
    new = arrays_of(parts, engine)
    with _naming(saved.arrays_file):
        for path, array in new.items():
            if not (path in saved.arrays and _could_become(array, saved.arrays[path])):
                raise Unsound(path)
        for name, part in parts.items():
            own = {path.partition(".")[2]: array for path, array in saved.arrays.items() if path.startswith(f"{name}.")}
            with blaming(name):
                part.restore(own)
        for name in SINCE_CHOICE if episode else ():
            setattr(engine.decision, name, saved.arrays[f"since_choice.{name}"].copy())
        if saved.arrays_file:
            options = engine.numbering.options.count
            audit = Audit(engine.decision, "since_choice", new, engine, environment.effectors, options, bool(episode))
            for name, part in parts.items():
                replace(audit, struct=part, path=name, part=part).run()
            _audit_engine(audit, host, environment, frozen)
    engine.grow("stamps", engine.numbering.options.count)
    engine.progress.phase = BEFORE_STEP if episode else BETWEEN_EPISODES
    if episode:
        fit_gamma(engine)
        with _naming(saved.tables_file), _decoding("episode"):
            for frames, *_ in episode["threads"]:
                _stack(frames, codes)
            restore_threads(host, episode, codes)
            _require(save_threads(host) == episode)
            _audit_threads(host)


def _could_become(new: NDArray[Any], saved: NDArray[Any]) -> bool:
    """An array can only grow, and only along its first axis."""
    alike = new.dtype == saved.dtype and new.ndim == saved.ndim and new.shape[1:] == saved.shape[1:]
    return alike and new.shape <= saved.shape


def _tiling(low: list[float], high: list[float], bins: list[int], tilings: int) -> Tiling:
    return Tiling(tuple(low), tuple(high), tuple(bins), tilings)


def _stack(frames: list[Any], codes: Mapping[str, Code]) -> Stack:
    stack, base = from_json(frames, codes), 0
    for frame in stack:
        _require(
            frame.pc >= 0 and frame.instruction and (frame.base, len(frame.values)) == (base, len(frame.code.slots))
        )
        base += len(frame.values)
    _require(stack)
    return stack


def _audit_engine(since_choice: Audit, host: Host, environment: Environment, frozen: bool) -> None:
    engine = host.engine
    with blaming("numbering.options"):
        for option in range(since_choice.options):
            stack, alternative = host.alternative(option)
            choice = stack[-1].instruction
            if isinstance(choice, Choose) and choice.targets:
                _require(alternative in range(len(choice.targets)))
    if frozen:
        return
    for name in ("episodes", "steps", "truncations", "episode_steps"):
        replace(since_choice, struct=engine.progress, path="progress").within(name, LARGEST)

    since_choice.same_lengths("shares", "floors", "last_earnings")
    earnings = since_choice.count("earning_count", "earnings")
    since_choice.within("earnings.previous", len(engine.decision.earnings), NOBODY)
    if engine.needs_levels and since_choice.in_episode:
        since_choice.within("last_earnings", earnings.stop, NOBODY)
        since_choice.within("earnings.previous", np.arange(earnings.stop), NOBODY, earnings)

    port, actions = replace(since_choice, struct=engine.port, path="port"), environment.vocabulary.actions
    port.same_lengths("actions", "action_arguments", "shares", "arguments", "key", "features", "ranking")
    port.require("ranking", np.sort(engine.port.ranking) == np.arange(port.effectors))
    for effector, action in enumerate(port.within("actions", len(actions), IDLE)):
        for at, parameter in enumerate(actions[action].parameters if action != IDLE and port.in_episode else ()):
            port.require(
                "action_arguments", parameter.low <= engine.port.action_arguments[effector, at] <= parameter.high
            )


def _audit_threads(host: Host) -> None:
    """They form a tree, oldest first, in which each thread acts or waits for its own."""
    engine, effectors = host.engine, range(len(host.engine.owners))
    threads = [engine.threads[number] for number in range(engine.thread_count)]
    children = Counter(thread.parent for thread in threads)
    _require(threads)
    for number, thread in enumerate(threads):
        owned: Any = host.register(number, g.OWNED_REGISTER)
        _require(thread.parent in (range(number) if number else [NOBODY]) and thread.children == children[number])
        _require(engine.graph.nodes[thread.node].kind == (g.FORK if thread.children else g.ACT))
        _require(all(type(each) is int and each in effectors for each in owned) and thread.effector == owned[0])
        _require(thread.children or all(engine.owners[each] == number for each in owned))
    _require(engine.owners.min() >= 0)


def _require(truth: object) -> None:
    if not truth:
        raise ValueError


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    with blaming(name):
        try:
            yield
        except HamError as fault:
            raise ValueError from fault


@contextmanager
def _naming(file: Path | None) -> Iterator[None]:
    try:
        yield
    except Unsound as unsound:
        raise damaged(file or Path("the snapshot"), f"its '{unsound}' does not fit the rest") from unsound
