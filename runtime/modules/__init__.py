"""The user's own torch module: building it, and calling it on observations. Nothing here loads numba.

blueprint.py   what set-up found, for a learner to build from; the only file here that needs no torch
encoder.py     a built module, whose calls are checked and whose faults are located
isolation.py   devices, and keeping torch's global state as the caller has it
"""
