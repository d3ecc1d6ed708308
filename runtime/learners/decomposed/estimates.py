"""The parts of Q behind a decision, for those who want to look."""

from __future__ import annotations

from runtime.decisions.decision import Decision, leaf_count, leaf_item
from runtime.learners.contract import Estimate
from runtime.learners.decomposed import factors
from runtime.learners.decomposed.coordination import position
from runtime.learners.decomposed.state import State
from runtime.native import entry
from runtime.values.joint import read_all, visits_of
from runtime.values.slices import EVERY_PART, slice_count, slice_of


def estimates(state: State, decision: Decision, runner: int) -> list[Estimate]:
    graph, slices, component = state.graph, state.values.slices, state.components[runner]
    held, found, team = graph.variables[runner].pick, [], decision.runner_count
    initial = state.rates.initial_q * component.effectors / len(decision.floors)
    for leaf in range(leaf_count(decision, runner)):
        graph.variables[runner].pick = leaf
        option, at = leaf_item(decision, runner, leaf).option, position(graph, runner)
        parts = {"Qr": 0.0, "Qc": 0.0, "Qe": 0.0}
        for slot in range(slice_count(slices, option)):
            piece = slice_of(slices, option, slot)
            name = "Qc" if slot == 0 else "Qe" if piece.part_end == EVERY_PART else "Qr"
            parts[name] += graph.numbers[component.values + slot * graph.factors[runner].count + at] + initial * (
                piece.level == 0
            )
        if team > 1:
            others = (
                graph.numbers[graph.factors[other].table + position(graph, other)]
                for other in range(team)
                if other != runner
            )
            parts["other threads"] = sum(others) + state.rates.initial_q - initial
        named = tuple((name, float(value)) for name, value in parts.items())
        found.append(Estimate(sum(value for _, value in named), _visits(state, decision, runner, int(at)), named))
    graph.variables[runner].pick = held
    return found


@entry
def _visits(state: State, decision: Decision, runner: int, at: int) -> int:
    factors.plan_slot(state, decision, runner, 0)
    read_all(state.values, decision)
    return visits_of(state.values, at)
