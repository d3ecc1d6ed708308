"""Hearing what a domain does with files, through Python's audit events. A library that opens one in C is not heard."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from traceback import walk_stack
from typing import Any
from urllib.parse import unquote, urlsplit

from runtime.files.reads import Reads

_LISTS = {"os.listdir", "os.scandir"}
_SPAWNS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"}
_EVENTS = {"open", "os.rename", "sqlite3.connect", *_LISTS, *_SPAWNS}

# Each of these begins a module's name with a dot after it.
_GO_BETWEENS = ("pathlib.", "tokenize.", "contextlib.", "glob.")
_IMPORTERS = ("importlib._bootstrap", "_frozen_importlib")
_BYSTANDERS = ("linecache.", "numba.", "runtime.native.", "runtime.files.inventory.", "runtime.files.reads.")
"""What these open is for tracebacks, the compiler or ourselves."""

_listeners: list[Reads] = []


def start_listening(reads: Reads) -> None:
    _install_hook()
    _listeners.append(reads)


def stop_listening() -> None:
    _listeners.pop()


@cache
def _install_hook() -> None:
    """A hook cannot be removed, so a process that runs only built-in domains never gets one."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if _listeners and event in _EVENTS:
        callers = (f"{frame.f_globals.get('__name__')}." for frame, _ in walk_stack(sys._getframe().f_back))
        caller = next((name for name in callers if not name.startswith(_GO_BETWEENS)), "")
        with suppress(OSError, ValueError, TypeError):  # What is wrong with the call is for the call to report.
            _pass_on(_listeners[-1], event, arguments, caller)


def _pass_on(reads: Reads, event: str, arguments: tuple[Any, ...], caller: str) -> None:
    if event in _SPAWNS:
        reads.spawn()
        return
    if isinstance(arguments[0], int) or caller.startswith(_BYSTANDERS):
        return
    path = os.fsdecode(arguments[0] or ".")
    if event in _LISTS:
        if not caller.startswith(_IMPORTERS):
            reads.list_folder(path)
    elif event == "os.rename":
        reads.write(path)
        reads.write(os.fsdecode(arguments[1]))
    elif event == "sqlite3.connect":
        reads.open_database(unquote(urlsplit(path).path) if path.startswith("file:") else path)
    elif arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
        reads.write(path)
    else:
        reads.read(source_from_cache(path) if path.endswith(".pyc") else path)
