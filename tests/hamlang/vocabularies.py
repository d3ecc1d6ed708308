"""Domains' names for the tests of the language, which need no real domain."""

from hamlang.values import Named
from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary

TOY = Vocabulary(
    sensors=(
        Sensor("At", (Parameter("place", low=0, high=4),), returns=bool),
        Sensor("Passenger"),
        Sensor("Speed", returns=float),
        Sensor("Teammates", returns=list),
        Sensor("Obs", returns=object),
        Sensor("Obs", (Parameter("index"),), returns=float),
    ),
    actions=(Action("Move", (Parameter("way", low=0, high=3),)), Action("Pickup")),
    constants={name: Named(value, name) for value, name in enumerate(("North", "East", "South", "West"))},
)
