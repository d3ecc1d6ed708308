"""The .ham language: parsing, static checks, and the interpreter that defines what a program means."""

from hamlang.checks import check
from hamlang.folding import constants, evaluate
from hamlang.loader import load, parse

__all__ = ["check", "constants", "evaluate", "load", "parse"]
