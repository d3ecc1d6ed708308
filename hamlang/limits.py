"""The language's limits. docs/language.md lists them."""

INTEGER_RANGE = range(-(2**63), 2**63)
LIST_LENGTH = 100_000
"""Elements in a list, those of nested lists included, or characters in a string."""
LIST_NESTING = 32
CALL_DEPTH = 200
LOOP_TURNS = 100_000
"""Turns of loops that one thread may make with no action or choice between."""
CHOICE_CHAIN = 200
"""Choices that one thread may make in a row with no action between."""
ALTERNATIVES = 100_000
"""Ways in which one thread can go from a choice, through any further ones, to its next action."""
RECIPE_STEPS = 12
"""Steps in the recipe of a sensed real."""
REMEMBERED_TURNS = 4
"""A recipe keeps the steps of every turn of a loop that acts only if that has no more turns than this."""

FILE_BYTES = 100_000
FILES = 100
"""Files in one program."""
IMPORT_DEPTH = 20
THOROUGH_FAULTS = 100
"""After this many faults, `check` stops looking for near names and at further consts, so that it stays quick."""
SYNTAX_NESTING = 100
"""Levels of blocks, operators and calls inside one another; also of brackets. Passes over the tree may recurse."""
