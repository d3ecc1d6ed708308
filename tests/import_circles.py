"""A contract for `lint-imports`. Its own `acyclic_siblings` misses a circle through a package's `__init__.py`."""

from typing import Any

import networkx as nx
from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class AcyclicModules(Contract):
    """No module imports itself by way of others. Imports in functions and under `TYPE_CHECKING` count."""

    def check(self, graph: ImportGraph, verbose: bool, **kwargs: Any) -> ContractCheck:
        imports = nx.DiGraph({name: sorted(graph.find_modules_directly_imported_by(name)) for name in graph.modules})
        knots = sorted(sorted(knot) for knot in nx.strongly_connected_components(imports) if len(knot) > 1)
        # A knot of modules can hold thousands of circles, so only one of each is shown.
        circles = [nx.find_cycle(imports.subgraph(knot), knot[0]) for knot in knots]
        details = [[graph.get_import_details(importer=a, imported=b)[0] for a, b in circle] for circle in circles]
        return ContractCheck(kept=not circles, metadata={"circles": details})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for circle in check.metadata["circles"]:
            for link in circle:
                output.print_error(f"{link['importer']} -> {link['imported']} (l.{link['line_number']})", bold=False)
            output.new_line()
