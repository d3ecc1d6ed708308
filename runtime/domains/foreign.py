"""Calling Python that is not ours: importing it, and saying where it failed."""

from __future__ import annotations

import linecache
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hamlang.errors import HamError, Place, Source

_OURS = tuple(str(Path(__file__).parents[2] / package / "_")[:-1] for package in ("hamlang", "hamrun", "runtime"))

LEARNER_DEFAULTS = {"learner.epsilon": 0.1}
"""The learners' own 0.01 suits costs, where untried choices look best. A problem of the user's may pay only rewards."""

RAISED = (Exception, SystemExit)
"""What to catch around a domain's code. Its `sys.exit` is a fault like any other, and must not pass for success."""


class DomainError(HamError):
    """A fault in a running domain. With an `effector`, the session locates it where that one's thread stands."""

    def __init__(self, message: str, place: Place | None = None, effector: int | None = None) -> None:
        super().__init__(message, place)
        self.effector = effector
        self.origin: Place | None = None  # in the Python that raised it

    def __str__(self) -> str:
        origin = f"\n{HamError('raised here', self.origin)}" if self.origin else ""
        return super().__str__() + origin


def blame(exception: BaseException, what: str, effector: int | None = None) -> HamError:
    """The fault to show for an exception out of `what`."""
    if isinstance(exception, DomainError):
        exception.effector = effector if exception.effector is None else exception.effector
    if isinstance(exception, HamError) and (effector is None or isinstance(exception, DomainError)):
        return exception
    if isinstance(exception, SystemExit):
        description = f"called sys.exit({'' if exception.code is None else repr(exception.code)})"
    else:
        description = f"raised {traceback.format_exception_only(exception)[0].strip()}"
    fault = DomainError(f"{what} {description}", effector=effector)
    fault.origin, fault.__cause__ = _origin(exception), exception
    return fault


@contextmanager
def blaming(what: str, effector: int | None = None) -> Iterator[None]:
    """`blame`, for code that runs too seldom to mind the microsecond."""
    try:
        yield
    except RAISED as exception:
        fault = blame(exception, what, effector)
        raise fault from fault.__cause__


def _origin(exception: BaseException) -> Place | None:
    """The innermost line that the user wrote or, if there is none, that of an installed package."""
    frames = [
        frame
        for frame in traceback.extract_tb(exception.__traceback__)
        if frame.line and not frame.filename.startswith(_OURS)
    ]
    libraries = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
    frames = [frame for frame in frames if not frame.filename.startswith(libraries)] or frames
    if not frames:
        return None
    frame = frames[-1]
    text = "".join(linecache.getlines(frame.filename))
    name = linecache.cache[frame.filename][-1]  # A domain's own file goes by the name that its program gives it.
    source, line = Source(str(name), text), frame.lineno or 1
    before = source.lines[line - 1].encode()[: frame.colno or 0]  # Python counts columns in bytes.
    return Place(source, line, len(before.decode(errors="replace")) + 1)


@contextmanager
def needing_extra(extra: str, *packages: str) -> Iterator[None]:
    """Around imports of optional packages."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (package := str(error.name).partition(".")[0]) not in packages:
            raise
        raise HamError(f"this needs the package {package}: pip install 'hamrun[{extra}]'") from None
