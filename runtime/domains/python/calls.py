"""A domain's marked methods: the signatures that programs see, and checks on what they return."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from inspect import getmembers, signature
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from hamlang.values import Value
from hamlang.vocabulary import Action, Parameter, Sensor, Signature
from runtime.domains.foreign import RAISED, blame
from runtime.domains.python import ROLE, Domain
from runtime.domains.readings import as_answer


@dataclass(frozen=True)
class Call:
    """One signature of a method. A method with default arguments has one for each number of them."""

    signature: Signature
    method: Callable[..., Any]
    personal: bool

    def __call__(self, domain: Domain, effector: int, arguments: tuple[Value, ...] | list[Any]) -> Any:
        try:
            return self.method(domain, effector, *arguments) if self.personal else self.method(domain, *arguments)
        except RAISED as exception:
            fault = blame(exception, self.signature.name, effector)
            raise fault from fault.__cause__

    def read(self, domain: Domain, effector: int, arguments: tuple[Value, ...] = ()) -> Value:
        return self.as_value(self(domain, effector, arguments), effector)

    def as_value(self, reading: object, effector: int) -> Value:
        """A sensor's answer, as a value of the language."""
        assert isinstance(self.signature, Sensor)
        return as_answer(self.signature, reading, effector)


def calls_of(domain: type[Domain], role: type[Signature]) -> list[Call]:
    calls = []
    for name, method in getmembers(domain, lambda member: getattr(member, ROLE, None) is role):
        hints = get_type_hints(method, include_extras=True)
        declared = [
            each
            for each in signature(method).parameters.values()
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        ][1:]
        personal = bool(declared) and declared[0].name == "effector"
        declared = declared[personal:]
        parameters = tuple(_parameter(each.name, hints.get(each.name)) for each in declared)
        returns = hints["return"] if hints.get("return") in (bool, int, float) else object
        for count in range(sum(each.default is each.empty for each in declared), len(declared) + 1):
            taken = parameters[:count]
            form = Sensor(name, taken, returns, personal) if role is Sensor else Action(name, taken)
            calls.append(Call(form, method, personal))
    return calls


def _parameter(name: str, hint: Any) -> Parameter:
    kind, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    limits = next((note for note in notes if isinstance(note, range) and note), None)
    if kind is int and limits:
        return Parameter(name, int, min(limits[0], limits[-1]), max(limits[0], limits[-1]))
    return Parameter(name, kind if kind in (int, float) else object)
