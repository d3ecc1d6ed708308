"""The domain's rules, compiled."""

from cliff_plugin import RUN
from runtime.domains.kernel import GOES_ON, TERMINATED, Kernel, Port
from runtime.native import Struct, entry
from runtime.native.random import uniform


class Path(Struct):
    length: int
    ahead: int


def kernel(length: int) -> Kernel:
    return Kernel(Path(length=length), reset, step, observe, sense)


@entry
def reset(path: Path, port: Port) -> int:
    path.ahead = path.length
    return 0


@entry
def step(path: Path, port: Port) -> int:
    running = port.actions[0] == RUN
    if running and 3 * path.ahead <= path.length and uniform(port.random) < 0.5:
        port.reward = -20.0
        return TERMINATED
    path.ahead -= 2 if running else 1
    port.reward = -1.0
    return TERMINATED if path.ahead <= 0 else GOES_ON


@entry
def observe(path: Path, port: Port) -> int:
    port.key[0] = path.ahead
    return 0


@entry
def sense(path: Path, port: Port, sensor: int) -> int:
    port.reading = path.ahead
    return 0
