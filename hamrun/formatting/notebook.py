"""Runs, rules and studies in a notebook, and as data frames."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from hamlang.errors import HamError
from hamrun.formatting.rule_parts import conditions, state
from hamrun.storage.record import Record
from runtime.cache.rules import Rule
from runtime.domains.foreign import needing_extra
from runtime.episodes import ENDINGS

if TYPE_CHECKING:
    from pandas import DataFrame

RULES_SHOWN = 30
_RULE_COLUMNS = ("machine", "place", "from", "choice", "when", "to", "hits", "cases")


class Rules(tuple[Rule, ...]):
    """A run's rules, most hits first."""

    def to_frame(self) -> DataFrame:
        """One row for each rule, in its general form."""
        return frame(self._rows(), _RULE_COLUMNS)

    def _repr_html_(self) -> str:
        rows = list(self._rows())
        rest = f"<p>... and {len(rows) - RULES_SHOWN:,} rarer ones; to_frame() has them all.</p>"
        return _table([_RULE_COLUMNS, *rows[:RULES_SHOWN]]) + rest * (len(rows) > RULES_SHOWN)

    def _rows(self) -> Iterator[tuple[object, ...]]:
        for rule in self:
            case, start = rule.general, rule.general.start
            when = " and ".join(conditions(case))
            yield (
                start.machine,
                start.place,
                state(start),
                case.choice,
                when,
                state(case.end),
                case.hits,
                len(rule.cases),
            )


def frame(rows: Iterable[Any] | Mapping[str, Any], columns: tuple[str, ...] | None = None) -> DataFrame:
    with needing_extra("frames", "pandas"):
        import pandas

    return pandas.DataFrame(rows, columns=columns)


def episodes_frame(record: Record) -> DataFrame:
    log = record.log
    numbers, endings = np.arange(1, len(log) + 1), np.array(ENDINGS)[log["ending"]]
    return frame({"episode": numbers, "steps": log["steps"], "return": log["reward"], "ending": endings})


def run_html(run: Record, plot: Callable[[], Any]) -> str:
    facts = {"program": run.program, "learner": run.settings.learner, "seed": run.seed}
    counts = {"episodes": run.episodes, "steps": run.steps, "rules": len(run.rules)}
    values = [*facts.values(), *(f"{count:,}" for count in counts.values()), f"{run.train_seconds:.2f}"]
    return _table([[*facts, *counts, "seconds"], values]) + _picture(plot)


def study_html(table: Sequence[Sequence[str]], remarks: Sequence[str], plot: Callable[[], Any]) -> str:
    text = "\n".join(remarks)
    return f"{_table(table)}<pre>{_text(text)}</pre>{_picture(plot)}"


def framed(page: str) -> str:
    return f'<iframe sandbox="allow-scripts" style="width:100%;height:820px;border:0" srcdoc="{escape(page)}"></iframe>'


def _picture(plot: Callable[[], Any]) -> str:
    try:
        png = plot()._repr_png_()
    except HamError as fault:
        return f"<p>No curve: {_text(fault)}</p>"
    return f'<img alt="Learning curves" src="data:image/png;base64,{base64.b64encode(png).decode()}">'


def _table(rows: Sequence[Sequence[object]]) -> str:
    lines = (
        "".join(f'<{tag} style="text-align:left">{_text(cell)}</{tag}>' for cell in row)
        for tag, row in zip(["th"] + ["td"] * len(rows), rows, strict=False)
    )
    # Those classes keep Jupyter from reading $...$ as mathematics.
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(f"<tr>{line}</tr>" for line in lines)}</table>'


def _text(value: object) -> str:
    return escape(str(value))
