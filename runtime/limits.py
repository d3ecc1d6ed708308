"""The engine's limits. docs/architecture.md lists them."""

NODES = 250_000
"""Nodes of the cached graph."""
MACHINE_STATES = 250_000
HEAP_CELLS = 20_000_000
"""Elements of all the lists that are made between two steps."""
THREADS = 10_000
JOINT_ALTERNATIVES = 100_000
"""The product of the threads' alternatives, for a learner that weighs them together."""
TABLE_BYTES = 4 << 30
RULE_CASES = 20_000
"""Cases of rules whose hits are counted one by one. This limits the display, and never the learning."""
RULE_CONDITIONS = 200
