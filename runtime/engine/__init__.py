"""The compiled engine: it walks the cached graph, lists menus, and steps the domain and the learner.

`loop` runs episodes, through `threads` (the real moves) and `lookahead` (the possible ones). Both use `walk`, whose
code runs on `evaluator`. Whatever they cannot do, they ask of `host`, in Python.
"""
