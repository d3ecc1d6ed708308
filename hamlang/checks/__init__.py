"""The static checks: everything that can be found wrong with a program without running it."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from hamlang import syntax
from hamlang.checked import Checked
from hamlang.checks.advice import advice
from hamlang.checks.calls import check_calls
from hamlang.checks.context import Context
from hamlang.checks.definitions import check_definitions
from hamlang.checks.flow import check_flow
from hamlang.checks.given import check_given, unranged_terms
from hamlang.checks.progress import check_progress
from hamlang.checks.reals import check_reals
from hamlang.errors import CheckError, in_order
from hamlang.values import Value
from hamlang.vocabulary import Vocabulary


def check(
    program: syntax.Program, vocabulary: Vocabulary, overrides: Mapping[str, Value] = MappingProxyType({})
) -> Checked:
    """Checks a program against a domain's names, with `overrides` for its consts. A `CheckError` has all the faults."""
    context = Context(program, vocabulary, overrides)
    check_definitions(context)
    check_progress(context)
    tilings = {}
    for machine in program.machines:
        check_flow(context, machine)
        check_calls(context, machine)
        tilings.update(check_given(context, machine))
    ranges = check_reals(context)
    if context.faults:
        raise CheckError(in_order(context.faults))
    unranged = tuple(fault for machine in program.machines for fault in unranged_terms(context, machine))
    warnings = in_order([*context.warnings, *advice(context)])
    return Checked(program, vocabulary, context.constants, tilings, unranged, warnings, ranges)
