"""The maximum of a sum of factors, without listing the product of their variables.

Variable elimination is exact, and costs as much as its largest table. Past `WIDEST`, max-plus takes over.
"""

from __future__ import annotations

import math

from runtime.learners.exploration import consider, none_yet
from runtime.native import Ints, Reals, Rows, Struct, compiled, entry, inlined, reserve
from runtime.native.random import Stream

WIDEST = 20_000
"""Entries in a table of variable elimination: its width is about 5 with 5 alternatives a thread, or 13 with 2."""
MAX_PLUS_ROUNDS = 10

_NONE = EVERY_FACTOR = -1


class Variable:
    count: int  # of its values
    pick: int
    links: int  # the last that was made; `previous` leads through the others
    cost: float  # of eliminating it
    stamp: int
    beliefs: int


class Factor:
    links: int  # a range of `links`
    links_end: int
    table: int  # where it starts in `numbers`
    count: int  # of its entries
    consumer: int  # the variable whose elimination took it in


class Link:
    """A variable of a factor."""

    factor: int
    variable: int
    stride: int
    previous: int
    messages: int


class Graph(Struct, forward=True):
    variables: Rows[Variable]
    variable_count: int
    factors: Rows[Factor]
    factor_count: int
    links: Rows[Link]
    link_count: int
    numbers: Reals
    number_count: int
    widest: int
    order: Ints
    scope: Ints
    stamp: int
    best: Ints


@inlined
def start(graph: Graph, variables: int) -> None:
    """The caller then sets each variable's count."""
    reserve(graph, "variables", variables)
    graph.variable_count, graph.factor_count, graph.link_count, graph.number_count = variables, 0, 0, 0
    for number in range(variables):
        graph.variables[number].links, graph.variables[number].pick = _NONE, 0


@inlined
def add_factor(graph: Graph) -> int:
    """Follow with `link` for each variable, the fastest digit first, and then `add_table`."""
    reserve(graph, "factors", graph.factor_count + 1)
    factor = graph.factors[graph.factor_count]
    factor.links, factor.links_end, factor.count, factor.consumer = graph.link_count, graph.link_count, 1, _NONE
    graph.factor_count += 1
    return graph.factor_count - 1


@compiled
def link(graph: Graph, number: int) -> None:
    variable, factor = graph.variables[number], graph.factors[graph.factor_count - 1]
    if variable.count > 1:
        reserve(graph, "links", graph.link_count + 1)
        new = graph.links[graph.link_count]
        new.factor, new.variable = graph.factor_count - 1, number
        new.stride, new.previous = factor.count, variable.links
        variable.links = graph.link_count
        graph.link_count = factor.links_end = graph.link_count + 1
        factor.count *= variable.count


@inlined
def add_table(graph: Graph) -> int:
    factor = graph.factors[graph.factor_count - 1]
    factor.table = zeros(graph, factor.count)
    return factor.table


@compiled
def zeros(graph: Graph, count: int) -> int:
    first = graph.number_count
    graph.number_count += count
    reserve(graph, "numbers", graph.number_count)
    for at in range(first, first + count):
        graph.numbers[at] = 0.0
    return first


@inlined
def position(graph: Graph, factor: int) -> int:
    """Where the present picks are in the factor's table."""
    at = 0
    for each in range(graph.factors[factor].links, graph.factors[factor].links_end):
        at += graph.variables[graph.links[each].variable].pick * graph.links[each].stride
    return at


@compiled
def local_sum(graph: Graph, variable: int, consumer: int, factors: int) -> float:
    """At the present picks, the sum of this variable's factors below number `factors`: a consumer's, or all."""
    total, at = 0.0, graph.variables[variable].links
    while at != _NONE:
        factor = graph.links[at].factor
        if factor < factors and consumer in (_NONE, graph.factors[factor].consumer):
            total += graph.numbers[graph.factors[factor].table + position(graph, factor)]
        at = graph.links[at].previous
    return total


@compiled
def pick_best(graph: Graph, random: Stream, number: int, consumer: int, factors: int, first: int, end: int) -> None:
    """Gives a variable its best value from `first` to `end`, with the others held."""
    variable, best = graph.variables[number], none_yet(first)
    for value in range(first, end):
        variable.pick = value
        best = consider(best, value, local_sum(graph, number, consumer, factors), 0, random)
    variable.pick = best.pick


@entry
def maximise(graph: Graph, random: Stream) -> int:
    """Sets every variable's pick. Returns whether that is exact."""
    given, count = graph.factor_count, graph.variable_count
    reserve(graph, "order", count)
    reserve(graph, "scope", count)
    for number in range(count):
        graph.order[number] = number
        _price(graph, number)
    for done in range(count):
        cheapest = done
        for at in range(done + 1, count):
            if graph.variables[graph.order[at]].cost < graph.variables[graph.order[cheapest]].cost:
                cheapest = at
        number, graph.order[cheapest] = graph.order[cheapest], graph.order[done]
        graph.order[done] = number
        if graph.variables[number].cost > graph.widest and graph.variables[number].cost > graph.variables[number].count:
            _max_plus(graph, random, given)
            return False
        _eliminate(graph, number)
    for done in range(count - 1, -1, -1):
        number = graph.order[done]
        pick_best(graph, random, number, number, graph.factor_count, 0, graph.variables[number].count)
    return True


@compiled
def _price(graph: Graph, number: int) -> int:
    """Lists in `scope` the variables that share a factor with this one, and returns how many there are."""
    variable, found = graph.variables[number], 0
    graph.stamp += 1
    variable.stamp, variable.cost, at = graph.stamp, variable.count, variable.links
    while at != _NONE:
        factor = graph.factors[graph.links[at].factor]
        for each in range(factor.links, factor.links_end if factor.consumer == _NONE else factor.links):
            other = graph.variables[graph.links[each].variable]
            if other.stamp != graph.stamp:
                other.stamp, graph.scope[found] = graph.stamp, graph.links[each].variable
                variable.cost *= other.count
                found += 1
        at = graph.links[at].previous
    return found


@inlined
def _eliminate(graph: Graph, number: int) -> None:
    """Replaces the variable's factors by one over its neighbours, which holds the best that it can add."""
    neighbours, variable = _price(graph, number), graph.variables[number]
    at = variable.links
    while at != _NONE:
        factor = graph.factors[graph.links[at].factor]
        factor.consumer = number if factor.consumer == _NONE else factor.consumer
        at = graph.links[at].previous
    if not neighbours:
        return
    new = add_factor(graph)
    for at in range(neighbours):
        link(graph, graph.scope[at])
    table = add_table(graph)
    for entry_number in range(graph.factors[new].count):
        _set_picks(graph, new, entry_number)
        best = -math.inf
        for value in range(variable.count):
            variable.pick = value
            best = max(best, local_sum(graph, number, number, new))
        graph.numbers[table + entry_number] = best
    for each in range(graph.factors[new].links, graph.factors[new].links_end):
        _price(graph, graph.links[each].variable)


@inlined
def _set_picks(graph: Graph, factor: int, at: int) -> None:
    for each in range(graph.factors[factor].links, graph.factors[factor].links_end):
        variable = graph.variables[graph.links[each].variable]
        variable.pick = at // graph.links[each].stride % variable.count


@compiled
def _max_plus(graph: Graph, random: Stream, factors: int) -> None:
    """Passes messages (Kok and Vlassis, 2006), and keeps the best picks of any round, each improved one at a time."""
    count, best = graph.variable_count, -math.inf
    reserve(graph, "best", count)
    for number in range(count):
        graph.variables[number].beliefs = zeros(graph, graph.variables[number].count)
    for each in range(graph.factors[factors - 1].links_end):  # The message, and space for the next.
        graph.links[each].messages = zeros(graph, 2 * graph.variables[graph.links[each].variable].count)
    for _ in range(MAX_PLUS_ROUNDS):
        for factor in range(factors):
            _send_messages(graph, factor)
        for number in range(count):
            variable = graph.variables[number]
            variable.pick = 0
            for value in range(variable.count):
                if graph.numbers[variable.beliefs + value] > graph.numbers[variable.beliefs + variable.pick]:
                    variable.pick = value
        for number in range(count):
            pick_best(graph, random, number, _NONE, factors, 0, graph.variables[number].count)
        total = 0.0
        for factor in range(factors):
            total += graph.numbers[graph.factors[factor].table + position(graph, factor)]
        if total >= best:
            best = total
            for number in range(count):
                graph.best[number] = graph.variables[number].pick
    for number in range(count):
        graph.variables[number].pick = graph.best[number]


@inlined
def _send_messages(graph: Graph, number: int) -> None:
    """Tells each of a factor's variables the best that the rest can do for each of its values."""
    factor, numbers = graph.factors[number], graph.numbers
    for each in range(factor.links, factor.links_end):
        size = graph.variables[graph.links[each].variable].count
        for value in range(size):
            numbers[graph.links[each].messages + size + value] = -math.inf
    for at in range(factor.count):
        _set_picks(graph, number, at)
        total = numbers[factor.table + at]
        for each in range(factor.links, factor.links_end):
            total += _from_variable(graph, each)
        for each in range(factor.links, factor.links_end):
            variable = graph.variables[graph.links[each].variable]
            fresh = graph.links[each].messages + variable.count + variable.pick
            numbers[fresh] = max(numbers[fresh], total - _from_variable(graph, each))
    for each in range(factor.links, factor.links_end):
        variable, messages = graph.variables[graph.links[each].variable], graph.links[each].messages
        for value in range(variable.count):  # Less the first, or they would grow round every cycle.
            message = numbers[messages + variable.count + value] - numbers[messages + variable.count]
            numbers[variable.beliefs + value] += message - numbers[messages + value]
            numbers[messages + value] = message


@inlined
def _from_variable(graph: Graph, each: int) -> float:
    variable = graph.variables[graph.links[each].variable]
    return graph.numbers[variable.beliefs + variable.pick] - graph.numbers[graph.links[each].messages + variable.pick]
