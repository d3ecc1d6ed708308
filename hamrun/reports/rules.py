"""The rules of a run as text and as JSON."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hamlang.errors import HamError, suggestion
from hamrun.formatting.rule_parts import conditions, state
from hamrun.formatting.wording import counted
from hamrun.storage.record import Record
from runtime.cache.rules import Case, Rule

RULES_SHOWN = 12
"""At each choice point. What is left out is counted in a last line."""
CASES_SHOWN = 2


def select(rules: Sequence[Rule], machine: str | None = None, choice: str | None = None) -> list[Rule]:
    """The rules that start in this machine, and at the choice point with this label."""
    selected = list(rules)
    for field, wanted in (("machine", machine), ("label", choice)):
        if wanted is not None:
            known = sorted({getattr(rule.general.start, field) for rule in selected})
            if wanted not in known:
                hint = suggestion(wanted, known) or (f"; they start at {', '.join(known)}" if known else "")
                raise HamError(f"no rule starts at '{wanted}'{hint}")
            selected = [rule for rule in selected if getattr(rule.general.start, field) == wanted]
    return selected


def as_json(rules: Sequence[Rule]) -> list[dict[str, Any]]:
    """Each rule as its most frequent case, with its total hits, its general form and all its cases."""
    return [
        _case_json(rule.cases[0] if rule.cases else rule.general)
        | {"hits": rule.general.hits, "general": _case_json(rule.general), "cases": list(map(_case_json, rule.cases))}
        for rule in rules
    ]


def _case_json(case: Case) -> dict[str, Any]:
    return {
        "from": state(case.start),
        "choice": case.choice,
        "when": [vars(condition) for condition in case.when],
        "to": state(case.end),
        "hits": case.hits,
    }


def as_text(rules: Sequence[Rule], sources: Mapping[str, str], everything: bool = False) -> str:
    if not rules:
        return "No rules: in this run, no choice led to another without an action between."
    groups: dict[tuple[str, str], list[Rule]] = defaultdict(list)
    for rule in sorted(rules, key=lambda rule: -rule.general.hits):
        groups[rule.general.start.place, rule.general.start.label].append(rule)
    lines = [f"{counted(len(rules), 'rule')} at {counted(len(groups), 'choice point')}, {_hits(rules)}"]
    for place, label in sorted(groups, key=lambda key: _file_and_line(key[0])):
        group = groups[place, label]
        shown = len(group) if everything else RULES_SHOWN
        lines += ["", f"{label} ({place}): {counted(len(group), 'rule')}, {_hits(group)}"]
        lines += [f"  | {line}" for line in _source_line(place, sources)]
        for rule in group[:shown]:
            lines += ["", *_rule_lines(rule, len(rule.cases) if everything else CASES_SHOWN)]
        if rest := group[shown:]:
            lines += ["", f"  ... and {counted(len(rest), 'rarer rule')} with {_hits(rest)}; --all shows them"]
    return "\n".join(lines)


def savings(record: Record) -> list[str]:
    """What the whole run owes to its rules. A transition is one effector's: a step, or a move from choice to choice."""
    use = record.snapshot and record.snapshot.learned.index.get("rule_use")
    if not record.rules or not use:
        return []
    internal = sum(rule.general.hits for rule in record.rules)
    total = internal + record.steps * use["effectors"]
    lines = [f"Internal transitions: {internal:,} of all {total:,} ({internal / total:.1%}); the others were steps."]
    pairs = len({(case.start, case.choice) for rule in record.rules for case in rule.cases})
    values = f"{counted(pairs, 'pair')} of machine state and alternative"
    if use["short_circuits"]:
        lines += [f"Values that needed no learning: those of {values}, in every state where their rule holds."]
    else:
        lines += [f"{record.settings.learner} uses no rules. hamq-int would skip learning the values of {values}."]
    return lines


def _rule_lines(rule: Rule, cases_shown: int) -> Iterator[str]:
    general = rule.cases[0] if len(rule.cases) == 1 else rule.general
    yield f"  from    {general.start.stack}"
    yield f"  choose  {general.choice}"
    for text, condition in zip(conditions(general), general.when, strict=True):
        yield f"  when    {text}  ({condition.place})"
    yield f"  to      {state(general.end)}"
    yield f"  hits    {rule.general.hits:,}"
    if len(rule.cases) > 1:
        for case in rule.cases[:cases_shown]:
            yield f"    {case.hits:,} as: {_what_varies(case, general)}"
        if rest := rule.cases[cases_shown:]:
            yield f"    {sum(case.hits for case in rest):,} in {counted(len(rest), 'other case')}"


def _what_varies(case: Case, general: Case) -> str:
    def parts(case: Case) -> list[str]:
        when = [f"when {condition}" for condition in conditions(case)]
        return [f"from {case.start.stack}", f"choose {case.choice}", *when, f"to {case.end.stack}"]

    return "; ".join(part for part in parts(case) if part not in parts(general))


def _hits(rules: Sequence[Rule]) -> str:
    return counted(sum(rule.general.hits for rule in rules), "hit")


def _file_and_line(place: str) -> tuple[str, int]:
    file, _, line = place.rpartition(":")
    return file, int(line)


def _source_line(place: str, sources: Mapping[str, str]) -> list[str]:
    file, line = _file_and_line(place)
    text = sources.get(file, "")
    return [line.strip() for line in text.split("\n")[line - 1 : line]]
