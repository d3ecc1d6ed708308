"""Gather's rules, compiled. A step takes time in proportion to the workers, whatever the size of the map."""

from __future__ import annotations

from runtime.domains.gather.names import DEPOT, DIG, MINE, MOVE, UNLOAD
from runtime.domains.gather.yard import NOBODY, OUTSIDE, Yard, at, beside, lift, put
from runtime.domains.kernel import GOES_ON, TERMINATED, Port
from runtime.native import compiled, entry
from runtime.native.random import below, uniform

WAGE = 1.0
"""What each worker costs for each step, until it has gone home."""
DELIVERY = 20.0


@entry
def reset(yard: Yard, port: Port) -> int:
    for worker in range(len(yard.cell)):
        put(yard, worker, start_cell(yard, worker, below(port.random, yard.size)))
        yard.loaded[worker], yard.loads_left[worker] = False, yard.loads
    return 0


@entry
def step(yard: Yard, port: Port) -> int:
    for worker in range(len(yard.cell)):
        yard.lucky[worker] = port.actions[worker] == DIG and uniform(port.random) < yard.luck
    return advance(yard, port)


@entry
def observe(yard: Yard, port: Port) -> int:
    for worker in range(len(yard.cell)):
        place = yard.loads_left[worker] * (len(yard.occupant) + 1) + yard.cell[worker] - OUTSIDE
        port.key[worker] = 2 * place + yard.loaded[worker]
    return 0


@compiled
def start_cell(yard: Yard, worker: int, row: int) -> int:
    """Each worker starts in a column of its own, and these are spread over the width."""
    return worker * yard.width // len(yard.cell) * yard.size + row


@compiled
def advance(yard: Yard, port: Port) -> int:
    """One step, once `lucky` has been drawn."""
    _move(yard, port)
    port.reward, working = 0.0, False
    for worker in range(len(yard.cell)):
        if port.actions[worker] == DIG and yard.lucky[worker] and at(yard, worker, MINE):
            yard.loaded[worker] = True
        elif port.actions[worker] == UNLOAD and yard.loaded[worker] and at(yard, worker, DEPOT):
            yard.loaded[worker] = False
            yard.loads_left[worker] -= 1
            port.shares[worker] += DELIVERY
            if yard.loads_left[worker] == 0:
                lift(yard, worker)
        port.reward += port.shares[worker]
        working = working or yard.cell[worker] != OUTSIDE
    return GOES_ON if working else TERMINATED


@compiled
def _move(yard: Yard, port: Port) -> None:
    """All move at once. One may follow another, but two cannot share a cell or swap."""
    cell, target, heading = yard.cell, yard.target, yard.heading
    for worker in range(len(cell)):
        port.shares[worker] = 0.0 if cell[worker] == OUTSIDE else -WAGE
        target[worker] = _aim(yard, port, worker)
        if target[worker] != cell[worker]:
            heading[target[worker]] = worker
    for worker in range(len(cell)):
        aim = _aim(yard, port, worker)
        if aim != cell[worker]:
            ahead = yard.occupant[aim]
            if heading[aim] != worker:
                _collide(yard, port, worker)
                _collide(yard, port, heading[aim])
            elif ahead != NOBODY and (target[ahead] == aim or target[ahead] == cell[worker]):
                _collide(yard, port, worker)
    for worker in range(len(cell)):
        aim = _aim(yard, port, worker)
        if aim != cell[worker]:
            heading[aim] = NOBODY
            put(yard, worker, target[worker])


@compiled
def _aim(yard: Yard, port: Port, worker: int) -> int:
    if port.actions[worker] != MOVE:
        return yard.cell[worker]
    cell = beside(yard, yard.cell[worker], int(port.action_arguments[worker, 0]))
    return yard.cell[worker] if cell == OUTSIDE else cell


@compiled
def _collide(yard: Yard, port: Port, worker: int) -> None:
    """Stops a worker, which spills its load, and then the whole line that was following it."""
    while worker != NOBODY and yard.target[worker] != yard.cell[worker]:
        yard.target[worker], yard.loaded[worker] = yard.cell[worker], False
        port.shares[worker] -= yard.crash
        worker = yard.heading[yard.cell[worker]]
