"""The options of domains and learners, which are the parameters of their constructors."""

from __future__ import annotations

from hamlang.errors import HamError


class OptionError(HamError):
    """A value that a constructor cannot take. The caller finds where the user wrote the option."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(f"'{option}' {problem}")
        self.args = (option, problem)
        self.option = option


def require_range(option: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise OptionError(option, f"must be from {low:,} to {high:,}, not {value}")
