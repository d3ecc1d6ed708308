"""A Q-function whose first layers are the user's torch module. Its other inputs, and its outputs, are the network's.

`model` is the arithmetic, `batches` lays out its arguments, and `function` fills the contract.
"""
