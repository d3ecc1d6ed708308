"""The rule cache: every transition that the interpreter has worked out, as a graph that compiled code can walk."""
