"""What a process's graph alone decides: where a policy can stay for ever, and where it can surely get to."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from runtime.solver.process import NOWHERE, STOP, Mask, Numbers, Process


def end_components(process: Process, rows: Mask) -> tuple[Mask, Numbers]:
    """Those of the rows that a policy can take for ever, and each node's component (de Alfaro, 1997)."""
    nodes, tails = len(process.start), process.owner[process.source]
    rows = rows & (process.ending == 0)
    while True:
        edges = rows[process.source]
        graph = sparse.csr_matrix((process.weight[edges], (tails[edges], process.target[edges])), (nodes, nodes))
        _, component = connected_components(graph, connection="strong")
        leaving = process.rows_with(edges & (component[tails] != component[process.target]))
        if not leaving.any():
            return rows, component
        rows = rows & ~leaving


def routes(process: Process, rows: Mask, goals: Mask, *, or_end: bool) -> Numbers:
    """A policy on these rows that may get to a goal, and stops there. It is NOWHERE at nodes that cannot.

    It takes likely routes: one that relies on slipping could take too long for its value to be computed.
    """
    nodes, edges = len(process.start), process.matrix.tocoo()
    finish = nodes + len(rows)  # The search runs backwards from here, through nodes and rows in turn.
    usable, own = rows[edges.row] & (edges.data > 0), np.flatnonzero(rows & ~goals[process.owner])
    ending, stops = np.flatnonzero(rows & (process.ending > 0) & or_end), np.flatnonzero(goals)
    links = [
        (np.full(len(stops), finish), stops, np.ones(len(stops))),
        (np.full(len(ending), finish), nodes + ending, process.ending[ending]),
        (edges.col[usable], nodes + edges.row[usable], edges.data[usable]),
        (nodes + own, process.owner[own], np.ones(len(own))),
    ]
    heads, tails, chances = map(np.concatenate, zip(*links, strict=True))
    graph = sparse.csr_matrix((1 / np.maximum(chances, 1e-100), (heads, tails)), (finish + 1, finish + 1))
    via = dijkstra(graph, indices=finish, return_predecessors=True)[1][:nodes].astype(np.int64)
    return np.where(goals, STOP, np.where(via < 0, NOWHERE, via - nodes))


def leading_to(process: Process, rows: Mask, goals: Mask) -> Mask:
    """The nodes from which these rows may get to a goal."""
    return routes(process, rows, goals, or_end=False) != NOWHERE if goals.any() else goals


def sure_routes(process: Process, goals: Mask) -> tuple[Mask, Numbers]:
    """The rows that keep it certain to end or get to a goal, and a policy that does."""
    rows = np.ones(len(process.owner), bool)
    while True:
        policy = routes(process, rows, goals, or_end=True)
        risky = rows & process.rows_with(policy[process.target] == NOWHERE)
        if not risky.any():
            return rows, policy
        rows = rows & ~risky


def trapped(process: Process, policy: Numbers) -> Mask:
    """The nodes from which this policy never ends or stops."""
    return (routes(process, process.rows_of(policy), policy == STOP, or_end=True) == NOWHERE) & (policy != NOWHERE)
