"""The rules of a run as a graph: a node for each machine state at a choice, and an edge for each rule."""

from __future__ import annotations

from collections.abc import Sequence

import networkx as nx

from hamrun.formatting.rule_parts import conditions
from hamrun.formatting.wording import counted
from runtime.cache.rules import Point, Rule

# Graphviz reads backslash escapes and HTML entities even in a quoted label.
ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})


def rule_graph(rules: Sequence[Rule]) -> nx.MultiDiGraph[Point]:
    graph: nx.MultiDiGraph[Point] = nx.MultiDiGraph()
    for rule in rules:
        graph.add_edge(rule.general.start, rule.general.end, rule=rule)
    return graph


def as_dot(rules: Sequence[Rule]) -> str:
    """Nodes are numbered, so the program's names appear only inside quoted labels."""
    graph = rule_graph(rules)
    ids = {point: f"n{number}" for number, point in enumerate(graph)}
    drawing: nx.MultiDiGraph[str] = nx.MultiDiGraph(name="rules", node={"shape": "box"})
    for point, node in ids.items():
        drawing.add_node(node, label=_label(f"{point.label} ({point.place})", point.stack))
    for start, end, attributes in graph.edges(data=True):
        case = attributes["rule"].general
        drawing.add_edge(ids[start], ids[end], label=_label(case.choice, *conditions(case), counted(case.hits, "hit")))
    return nx.nx_pydot.to_pydot(drawing).to_string()


def _label(*lines: str) -> str:
    return '"' + "\n".join(lines).translate(ESCAPES) + '"'
