"""The stack machine that runs a node's code."""

from __future__ import annotations

from runtime.cache import graph as g
from runtime.cache import opcodes as op
from runtime.cache.cells import INTEGER, LIST, REAL
from runtime.engine.helper_calls import call_helper
from runtime.engine.operators import is_true, new_list, number, operate, put, real_cell
from runtime.engine.state import FAULT, Engine, Request, ask
from runtime.native import Reals, entry, inlined, reserve


@inlined
def evaluate_node(engine: Engine, thread: int, node: int) -> int:
    """`evaluate` for a node's code. Nodes share code, so only here can a fault learn its call stack."""
    if engine.evaluate(engine, thread, engine.graph.nodes[node].code) == FAULT:
        return ask(engine, Request.TRACE_FAULT, thread, node)
    return 0


@entry
def evaluate(engine: Engine, thread: int, at: int) -> int:
    """Runs the code from `at`, which leaves its values at the bottom of the stack. Returns 0 or FAULT."""
    code, stack, top = engine.graph.code, engine.stack, 0
    while True:
        step = code[at]
        at += 1
        if step.opcode == op.STOP:
            return 0
        if step.opcode >= op.SELF:
            top -= step.count
            if step.opcode == op.APPLY:
                tag, bits = operate(engine, step.operand, top, step.count)
            elif step.opcode != op.HELP:
                tag, bits = _sense(engine, thread, step, top)
            elif step.operand and not engine.threads[thread].alone:
                tag, bits = FAULT, 0  # The interpreter words that fault.
            else:
                tag, bits = call_helper(engine, thread, step, top)
                if tag == FAULT:  # It has been called, and must not be again.
                    return FAULT
            if tag >= 0:
                put(stack[top], tag, bits)
            else:
                engine.stack_top = top
                if engine.fatal or ask(engine, Request.EVALUATE, thread, at - 1) == FAULT:
                    return FAULT
            top += 1
        elif step.opcode <= op.LOAD:
            is_load = step.opcode == op.LOAD
            stack[top] = engine.registers[thread, step.operand] if is_load else engine.graph.constants[step.operand]
            top += 1
        elif step.opcode == op.STORE:
            top -= 1
            store(engine, thread, step.operand, stack[top].tag, stack[top].bits)
        elif step.opcode == op.JUMP:
            at += step.operand
        elif is_true(engine.heap, stack[top - 1]) == (step.opcode == op.OR):
            at += step.operand
            top -= step.opcode == op.JUMP_UNLESS  # `and` and `or` keep the value that decided them.
        else:
            top -= 1


@inlined
def store(engine: Engine, thread: int, register: int, tag: int, bits: int) -> None:
    cell = engine.registers[thread, register]
    if engine.looking:
        reserve(engine, "trail", engine.trail_top + 1)
        undo = engine.trail[engine.trail_top]
        undo.register, undo.tag, undo.bits = register, cell.tag, cell.bits
        engine.trail_top += 1
    put(cell, tag, bits)


@inlined
def undo_to(engine: Engine, thread: int, trail_top: int) -> None:
    """Takes back what looking ahead has stored."""
    while engine.trail_top > trail_top:
        engine.trail_top -= 1
        undo = engine.trail[engine.trail_top]
        put(engine.registers[thread, undo.register], undo.tag, undo.bits)


@inlined
def pass_arguments(engine: Engine, thread: int, signature: int, first: int, count: int, into: Reals) -> bool:
    """Copies a sensor's or an action's arguments from the stack, unless Python must see to the call."""
    call_signature = engine.graph.signatures[signature]
    if call_signature.in_python or (call_signature.personal and not engine.threads[thread].alone):
        return False
    for at in range(count):
        cell, parameter = engine.stack[first + at], engine.graph.parameters[call_signature.parameters + at]
        into[at] = number(cell)
        if cell.tag < parameter.least_tag or not parameter.low <= into[at] <= parameter.high:
            return False
    return True


@inlined
def _sense(engine: Engine, thread: int, step: g.Step, first: int) -> tuple[int, int]:
    port, engine.sensed = engine.port, True
    if step.opcode == op.SELF:
        if step.operand == 0:
            return LIST, engine.registers[thread, g.OWNED_REGISTER].bits
        return (INTEGER if engine.threads[thread].alone else FAULT), engine.threads[thread].effector
    port.effector = engine.threads[thread].effector
    if not pass_arguments(engine, thread, step.operand, first, step.count, port.arguments):
        return FAULT, 0
    length = engine.sense(engine.domain, port, step.operand)
    tag = engine.graph.signatures[step.operand].returns
    if length < 0:
        return FAULT, 0
    if tag != LIST:
        return real_cell(port.reading) if tag == REAL else (tag, int(port.reading))
    offset = new_list(engine.heap, length)
    for at in range(length):
        put(engine.heap.cells[offset + 1 + at], INTEGER, port.elements[at])
    return LIST, offset
