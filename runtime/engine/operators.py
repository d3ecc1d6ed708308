"""The usual cases of the operators, on cells. Anything else, and every fault, is left to `hamlang.operators`."""

from __future__ import annotations

import math

import numpy as np

from runtime.cache import opcodes as op
from runtime.cache.cells import BOOLEAN, FALSE_SYMBOLS, INTEGER, LIST, REAL, SYMBOL, Cell, Heap
from runtime.engine.state import Engine
from runtime.native import compiled, inlined, reserve

_DECLINED = (-1, 0)
_EXACT = 2.0**53  # Below this, an integer and its float are the same number, and sums cannot overflow.
_SHORT_LIST = 1024
_FALSE_SYMBOLS = len(FALSE_SYMBOLS)


@inlined
def real_cell(value: float) -> tuple[int, int]:
    return REAL, int(np.float64(value).view(np.int64))


@inlined
def number(cell: Cell) -> float:
    return float(np.int64(cell.bits).view(np.float64)) if cell.tag == REAL else float(cell.bits)


@inlined
def is_true(heap: Heap, cell: Cell) -> bool:
    if cell.tag >= BOOLEAN:
        return cell.bits != 0
    if cell.tag == REAL:
        return number(cell) != 0
    return cell.bits >= _FALSE_SYMBOLS if cell.tag == SYMBOL else heap.cells[cell.bits].bits > 0


@inlined
def put(cell: Cell, tag: int, bits: int) -> None:
    cell.tag, cell.bits = tag, bits


@inlined
def new_list(heap: Heap, length: int) -> int:
    offset = heap.top
    heap.top += length + 1
    reserve(heap, "cells", heap.top)
    put(heap.cells[offset], INTEGER, length)
    return offset


@inlined
def _is_plain_number(cell: Cell) -> bool:
    return cell.tag == REAL or (cell.tag > REAL and abs(float(cell.bits)) < _EXACT)


@compiled
def equal(left: Cell, right: Cell) -> int:
    """1, 0, or -1 for a case that is not simple."""
    if _is_plain_number(left) and _is_plain_number(right):
        return int(number(left) == number(right))
    if left.tag == SYMBOL or right.tag == SYMBOL:
        return int(left.tag == right.tag and left.bits == right.bits)
    return -1


@inlined
def operate(engine: Engine, operator: int, first: int, count: int) -> tuple[int, int]:
    """The result for the `count` cells from `first` on the stack. A negative tag declines."""
    cell = engine.stack[first]
    if operator == op.NOT:
        return BOOLEAN, int(not is_true(engine.heap, cell))
    if operator <= op.UNEQUAL:
        same = equal(cell, engine.stack[first + 1])
        return _DECLINED if same < 0 else (BOOLEAN, int((same == 1) == (operator == op.EQUAL)))
    if operator <= op.ATAN2:
        return _binary(operator, cell, engine.stack[first + 1])
    if operator <= op.SIN:
        return _unary(operator, cell) if count == 1 else _DECLINED
    if operator <= op.MAX:
        return _extreme(engine, operator, first, count)
    if operator <= op.RANGE:
        return _made_list(engine, operator, first, count)
    if operator <= op.COMPONENT:
        return _chosen(engine, operator, first, count)
    if operator <= op.INDEX:
        return _of_list(engine.heap, operator, cell, engine.stack[first + count - 1])
    return _searched(engine.heap, operator, cell, engine.stack[first + 1]) if operator < op.OTHER else _DECLINED


@compiled
def _binary(operator: int, left: Cell, right: Cell) -> tuple[int, int]:
    if not (_is_plain_number(left) and _is_plain_number(right)):
        return _DECLINED
    a, b, whole = number(left), number(right), left.tag > REAL and right.tag > REAL
    if operator <= op.AT_LEAST:
        return BOOLEAN, int((a < b, a <= b, a > b, a >= b)[operator - op.LESS])
    if operator == op.BOTH or operator == op.EITHER:
        bits = left.bits & right.bits if operator == op.BOTH else left.bits | right.bits
        return (BOOLEAN if left.tag == right.tag == BOOLEAN else INTEGER, bits) if whole else _DECLINED
    if operator <= op.MULTIPLY:
        result = (a + b, a - b, a * b)[operator - op.ADD]
    elif operator == op.POWER:
        result, whole = a**b, whole and b >= 0
    elif operator == op.ATAN2:
        result, whole = math.atan2(a, b), False
    elif b == 0:
        return _DECLINED
    elif operator == op.DIVIDE:
        result, whole = a / b, False
    elif whole:
        return INTEGER, left.bits // right.bits if operator == op.FLOOR_DIVIDE else left.bits % right.bits
    else:
        result = a // b if operator == op.FLOOR_DIVIDE else a % b
    if whole:
        return (INTEGER, int(result)) if abs(result) < _EXACT else _DECLINED
    return real_cell(result) if math.isfinite(result) else _DECLINED


@compiled
def _unary(operator: int, cell: Cell) -> tuple[int, int]:
    value = number(cell)
    if cell.tag < REAL or not abs(value) < _EXACT:
        return _DECLINED
    if operator <= op.ABS:
        value = -value if operator == op.NEGATE else abs(value)
        return real_cell(value) if cell.tag == REAL else (INTEGER, int(value))
    if operator == op.TO_INT or (operator == op.WHOLE and cell.tag > REAL):
        return INTEGER, int(value)
    if op.FLOOR <= operator <= op.ROUND:
        return INTEGER, int((np.floor(value), np.ceil(value), np.rint(value))[operator - op.FLOOR])
    if operator == op.WHOLE or (operator == op.SQRT and value < 0):
        return _DECLINED
    if op.EXP <= operator <= op.TANH:
        value = math.exp(value) if operator == op.EXP else math.log(value) if operator == op.LOG else math.tanh(value)
        return real_cell(value) if math.isfinite(value) else _DECLINED
    if operator == op.SQRT or operator == op.TO_FLOAT:
        return real_cell(math.sqrt(value) if operator == op.SQRT else value)
    return real_cell(math.cos(value) if operator == op.COS else math.sin(value))


@compiled
def _extreme(engine: Engine, operator: int, first: int, count: int) -> tuple[int, int]:
    cells = engine.stack
    if count == 1:
        if cells[first].tag != LIST or not is_true(engine.heap, cells[first]):
            return _DECLINED
        cells, first = engine.heap.cells, cells[first].bits + 1
        count = cells[first - 1].bits
    best = first
    for at in range(first, first + count):
        if not _is_plain_number(cells[at]):
            return _DECLINED
        value, record = number(cells[at]), number(cells[best])
        if value < record if operator == op.MIN else value > record:
            best = at
    return cells[best].tag, cells[best].bits


@compiled
def _made_list(engine: Engine, operator: int, first: int, count: int) -> tuple[int, int]:
    heap, stack = engine.heap, engine.stack
    for at in range(first, first + count):
        if stack[at].tag == LIST or (
            operator == op.RANGE and not (stack[at].tag > REAL and _is_plain_number(stack[at]))
        ):
            return _DECLINED
    start, length = 0, count
    if operator == op.RANGE:
        start = stack[first].bits if count > 1 else 0
        length = max(stack[first + count - 1].bits - start, 0)
    if length > _SHORT_LIST or (operator == op.RANGE and count > 2):
        return _DECLINED
    offset = new_list(heap, length)
    for at in range(length):
        if operator == op.RANGE:
            put(heap.cells[offset + 1 + at], INTEGER, start + at)
        else:
            heap.cells[offset + 1 + at] = stack[first + at]
    return LIST, offset


@compiled
def _chosen(engine: Engine, operator: int, first: int, count: int) -> tuple[int, int]:
    heap, stack = engine.heap, engine.stack
    if operator == op.COMPONENT:
        cell = stack[first]
        if cell.tag == LIST:
            if heap.cells[cell.bits].bits != stack[first + 2].bits:
                return _DECLINED
            cell = heap.cells[cell.bits + 1 + stack[first + 1].bits]
        return cell.tag, cell.bits
    for at in range(first, first + count):
        if not (_is_plain_number(stack[at]) and math.isfinite(number(stack[at]))):
            return _DECLINED
    low, high, fraction = number(stack[first]), number(stack[first + 1]), number(stack[first + count - 1])
    if operator == op.BETWEEN:
        value = (1 - fraction) * low + fraction * high
    else:
        value = _clipped(number(stack[first + 2]), low, high) + (fraction * high - fraction * low)
    return real_cell(_clipped(value, low, high)) if low <= high else _DECLINED


@inlined
def _clipped(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@compiled
def _of_list(heap: Heap, operator: int, sequence: Cell, argument: Cell) -> tuple[int, int]:
    if sequence.tag != LIST:
        return _DECLINED
    length = heap.cells[sequence.bits].bits
    if operator == op.LEN:
        return INTEGER, length
    if operator == op.ELEMENTS or (operator == op.UNPACK and argument.bits == length):
        return LIST, sequence.bits
    if operator == op.INDEX and argument.tag > REAL and -length <= argument.bits < length:
        element = heap.cells[sequence.bits + 1 + argument.bits % length]
        return element.tag, element.bits
    return _DECLINED


@compiled
def _searched(heap: Heap, operator: int, wanted: Cell, sequence: Cell) -> tuple[int, int]:
    if sequence.tag != LIST:
        return _DECLINED
    for position in range(heap.cells[sequence.bits].bits):
        same = equal(wanted, heap.cells[sequence.bits + 1 + position])
        if same < 0:
            return _DECLINED
        if same:
            return (INTEGER, position) if operator == op.POSITION else (BOOLEAN, int(operator == op.IN))
    return _DECLINED if operator == op.POSITION else (BOOLEAN, int(operator == op.NOT_IN))
