"""What a program can ask and do, and the numbers by which compiled code knows each name."""

from __future__ import annotations

from hamlang.values import Named
from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary

CYCLE_SECONDS = 0.1

BALL_KICKABLE, FASTEST_TO_BALL, TEAM_HAS_BALL, TEAMMATES = range(4)
DISTANCE_TO_TEAMMATE, DISTANCE_TO_TAKER, DISTANCE_TO_BALL = range(4, 7)
KEEPER_TO_CENTRE, TAKER_TO_CENTRE, BALL_TO_CENTRE, CLEARANCE, PASS_ANGLE = range(7, 12)
MY_RANK, MY_BALL_DISTANCE, MY_CENTRE_DISTANCE, MY_LINE_DISTANCE, MY_CLEARANCE, MY_PASS_ANGLE = range(12, 18)

HOLD, KICK_TO, INTERCEPT, GET_OPEN, STAY, MOVE = range(6)

SLOW, FAST = range(2)


def vocabulary(keepers: int, takers: int) -> Vocabulary:
    """Keepers count from 0, which is the one nearest the ball, and takers from 1, both by distance from that keeper."""
    keeper = Parameter("keeper", int, 0, keepers - 1)
    teammate = Parameter("teammate", int, 1, keepers - 1)
    taker = Parameter("taker", int, 1, takers)
    speed = Parameter("speed", int, SLOW, FAST)
    return Vocabulary(
        sensors=(
            Sensor("BallKickable", returns=bool, personal=True),
            Sensor("FastestToBall", returns=bool, personal=True),
            Sensor("TeamHasBall", returns=bool),
            Sensor("Teammates", returns=list),
            Sensor("DistanceToTeammate", (teammate,), returns=float),
            Sensor("DistanceToTaker", (taker,), returns=float),
            Sensor("DistanceToBall", returns=float),
            Sensor("KeeperToCentre", (keeper,), returns=float),
            Sensor("TakerToCentre", (taker,), returns=float),
            Sensor("BallToCentre", returns=float),
            Sensor("Clearance", (keeper,), returns=float),
            Sensor("PassAngle", (teammate,), returns=float),
            Sensor("MyRank", personal=True),
            Sensor("MyBallDistance", returns=float, personal=True),
            Sensor("MyCentreDistance", returns=float, personal=True),
            Sensor("MyLineDistance", returns=float, personal=True),
            Sensor("MyClearance", returns=float, personal=True),
            Sensor("MyPassAngle", returns=float, personal=True),
        ),
        actions=(
            Action("Hold"),
            Action("KickTo", (teammate, speed)),
            Action("Intercept"),
            Action("GetOpen"),
            Action("Stay"),
            Action("Move", (Parameter("bearing", float, -360, 360), speed)),
        ),
        constants={"Slow": Named(SLOW, "Slow"), "Fast": Named(FAST, "Fast")},
    )
