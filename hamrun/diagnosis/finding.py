"""What a diagnosis says."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from hamlang.errors import Place

Cause: TypeAlias = Literal["blind", "merged", "sparse", "improving", "loops", "forgotten"]


@dataclass(frozen=True)
class Finding:
    cause: Cause
    evidence: str  # what was measured, as a clause with no capital and no full stop
    advice: str  # what to change, likewise
    file: str | None = None  # as `Record.sources` names it; None if no line is at fault
    line: int | None = None

    @classmethod
    def at(cls, place: Place | None, cause: Cause, evidence: str, advice: str) -> Finding:
        return cls(cause, evidence, advice, place.source.name, place.line) if place else cls(cause, evidence, advice)

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}: " if self.file else ""

    def __str__(self) -> str:
        return f"{self.where}{self.evidence}; {self.advice}"
