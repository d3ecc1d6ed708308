"""The engine's limits. docs/architecture.md lists them."""

NODES = 250_000
"""Nodes of the cached graph."""
VARIABLE_REALS, NODES_WITH_REALS = 1_000, 30_000
"""The nodes allowed once a variable has taken so many reals. Unlike an integer, each has nodes of its own."""
MACHINE_STATES = 250_000
VARIABLE_VALUES = 100_000
"""Different values of one variable, over all machine states."""
VARIABLE_ELEMENTS = 1_000_000
"""Elements of all the different lists and strings among those values."""
CALL_CHAINS = 5_000
"""Different chains of calls in the cache. Recursion that branches doubles them at each level."""
CHOICES_AHEAD = 1_000_000
"""Choices that one look ahead may pass through."""
HEAP_CELLS = 20_000_000
"""Elements of all the lists that are made between two steps."""
LISTED_REALS = 256
"""Different reals that one choice learns about by value, before it goes over to their positions in its list."""
THREADS = 10_000
EXACT = 2**53
"""A port carries numbers as doubles, which hold the integers below this. Larger ones go through Python."""
JOINT_ALTERNATIVES = 100_000
"""The product of the threads' alternatives, for a learner that weighs them together."""
TABLE_BYTES = 4 << 30
CACHE_BYTES = 1 << 30
"""All the arrays that are not saved with a run. Only menus can make them large."""
MODEL_ROWS = 2_000_000
"""Terms and outcomes of a counted model. Past this a learner goes on without it."""
REPLAY_BYTES = 128 << 20
"""The choices that a network is trained on. Past this the older half are forgotten."""
MODULE_REPLAY_BYTES = 256 << 20
"""The same for a torch module, with its observations."""
NETWORK_LAYERS, LAYER_UNITS = 8, 2048
RULE_CASES = 20_000
"""Cases of rules whose hits are counted one by one. This limits the display, and never the learning."""
RULE_CONDITIONS = 200
