"""A rule's states and conditions, as every view of it spells them."""

from runtime.cache.rules import Case, Point


def state(point: Point) -> str:
    return f"{point.label} in {point.stack}"


def conditions(case: Case) -> list[str]:
    return [f"{condition.predicate} is {condition.value}" for condition in case.when]
