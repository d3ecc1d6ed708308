"""A finite Markov decision process as sparse arrays. Each *node* is a state, and owns a run of *rows*, its options."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from runtime.solver import limits

Mask: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = NDArray[np.int64]
Values: TypeAlias = NDArray[np.float64]
Node = TypeVar("Node", bound=Hashable)

STOP, NOWHERE = -1, -2
"""A policy gives each node a row or one of these: earn nothing more, or be left out."""


class Row(NamedTuple, Generic[Node]):
    onward: Iterable[tuple[float, Node]]  # with their probabilities
    reward: float = 0.0  # on average
    ending: float = 0.0  # the probability that nothing follows
    timed: bool = False  # whether it takes a step


@dataclass(frozen=True)
class Process:
    """Discounting is a chance of ending: it is taken off each edge's weight, and added to its row's `ending`."""

    start: Values  # [node]: its probability
    # [row]
    owner: Numbers
    reward: Values
    ending: Values
    timed: Mask
    # [edge]
    source: Numbers  # a row
    target: Numbers  # a node
    weight: Values

    @cached_property
    def first_rows(self) -> Numbers:
        return np.searchsorted(self.owner, np.arange(len(self.start)))

    @cached_property
    def matrix(self) -> sparse.csr_array:
        return sparse.csr_array((self.weight, (self.source, self.target)), (len(self.owner), len(self.start)))

    def backup(self, values: Values) -> Values:
        """Each row's value, given the nodes'."""
        return self.reward + self.matrix @ values

    def evaluate(self, policy: Numbers) -> Values:
        """The exact value of a policy that surely ends or stops."""
        values, moving = np.zeros(len(policy)), np.flatnonzero(policy >= 0)
        if len(moving):
            equations = sparse.identity(len(moving), format="csr") - self.matrix[policy[moving]][:, moving]
            # The factors stay so sparse that SuperLU's dense blocks only cost time. It wants columns, so transpose.
            factors = splu(equations.T, relax=1, panel_size=1)
            values[moving] = factors.solve(self.reward[policy[moving]], "T")
        return values

    def rows_of(self, policy: Numbers) -> Mask:
        return policy[self.owner] == np.arange(len(self.owner))

    def rows_with(self, edges: Mask) -> Mask:
        return np.bincount(self.source[edges], minlength=len(self.owner)) > 0

    def first_of(self, rows: Mask) -> Numbers:
        """Each node's first row among these, if it has one."""
        first, found = np.full(len(self.start), len(rows)), np.flatnonzero(rows)
        np.minimum.at(first, self.owner[found], found)
        return first

    def best_of(self, q: Values) -> Values:
        """Each node's greatest value among its rows'."""
        best = np.full(len(self.start), -np.inf)
        np.maximum.at(best, self.owner, q)  # Quicker than `reduceat`, since most nodes have one row.
        return best


def explore(
    starts: Iterable[tuple[float, Node]], rows_at: Callable[[Node], Iterable[Row[Node]]], gamma: float
) -> tuple[Process, list[Node]]:
    """Lists all that can be reached, and returns the nodes by number. Rows and edges keep the order they came in."""
    numbers: dict[Node, int] = {}
    nodes: list[Node] = []

    def number(node: Node) -> int:
        found = numbers.setdefault(node, len(nodes))
        if found == len(nodes):
            nodes.append(node)
        return found

    chances, firsts = zip(*((chance, number(node)) for chance, node in starts), strict=True)
    rows: list[float] = []
    edges: list[float] = []
    count = 0
    for here, node in enumerate(nodes):  # The list grows on the way.
        for row in rows_at(node):
            discount = gamma if row.timed else 1.0
            rows += here, row.reward, 1 - discount + discount * row.ending, row.timed
            for chance, then in row.onward:
                edges += count, number(then), discount * chance
            count += 1
        limits.require_pairs(count)
    owner, reward, ending, timed = np.array(rows, float).reshape(-1, 4).T.copy()
    source, target, weight = np.array(edges, float).reshape(-1, 3).T.copy()
    start = np.bincount(firsts, chances, len(nodes)).astype(float)
    owner, source, target = (column.astype(np.int64) for column in (owner, source, target))
    return Process(start, owner, reward, ending, timed > 0, source, target, weight), nodes
