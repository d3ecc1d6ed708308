"""A Q-function that is a small neural network. It needs no ranges, since it scales its own inputs and outputs.

`encoding` turns a query into inputs and outputs, `layers` is the arithmetic, and `function` fills the contract.
"""
