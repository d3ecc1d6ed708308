"""What a program can ask and do, and the numbers by which compiled code knows each name."""

from __future__ import annotations

from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary
from runtime.domains.compass import WAY, WAYS

PLACES = 4
RIDING = PLACES

TAXI_X, TAXI_Y, PASSENGER, DESTINATION, LOADED, AT = range(6)
MOVE, PICKUP, PUTDOWN = range(3)

VOCABULARY = Vocabulary(
    sensors=(
        Sensor("TaxiX"),
        Sensor("TaxiY"),
        Sensor("Passenger"),
        Sensor("Destination"),
        Sensor("Loaded", returns=bool),
        Sensor("At", (Parameter("place", int, 0, RIDING),), returns=bool),
    ),
    actions=(Action("Move", (WAY,)), Action("Pickup"), Action("Putdown")),
    constants=WAYS,
)
