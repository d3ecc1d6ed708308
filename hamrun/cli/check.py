from __future__ import annotations

from pathlib import Path

import click

import hamrun
from hamrun.cli.shared import PATH, echo_json, json_option, learner_option, set_option


@click.command("check")
@click.argument("programs", type=PATH, nargs=-1, required=True, metavar="PROGRAM...")
@learner_option
@set_option
@json_option
def command(programs: tuple[Path, ...], learner: str | None, overrides: dict[str, object], as_json: bool) -> None:
    """Report every fault in a program, without playing it. Any Python that it names or imports is executed."""
    from hamlang.errors import CheckError, HamError
    from hamrun.analysis.checking import as_warning

    faults: list[HamError] = []
    warnings: list[HamError] = []
    for program in programs:
        try:
            found = hamrun.check(program, learner=learner, overrides=overrides)
        except HamError as error:
            faults += error.faults if isinstance(error, CheckError) else [error]
            continue
        warnings += found
        for warning in found:
            click.echo(as_warning(warning), err=True)
        if not as_json:
            click.echo(f"{program}: no faults")
    if as_json:
        echo_json({"errors": list(map(_located, faults)), "warnings": list(map(_located, warnings))})
    if faults:
        raise CheckError(faults)


def _located(fault: hamrun.HamError) -> dict[str, object]:
    place = fault.place
    where = {"file": place.source.name, "line": place.line, "column": place.column} if place else {}
    return {**where, "message": fault.message}
