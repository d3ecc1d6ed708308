"""What the engine hands a learner at a joint choice: what has been earned, each thread's menu, and the state."""

from __future__ import annotations

from enum import IntEnum

from runtime.native import Ints, Reals, Rows, Struct, compiled, inlined
from runtime.native.random import Stream


class Reached(IntEnum):
    """Where the program has got to since the last choice."""

    CHOICE = 0
    TRUNCATED_AT_CHOICE = 1  # It has menus, and so a value, but no pick will be carried out.
    TRUNCATED_IN_ACTION = 2  # The next choice is an action away.
    TERMINAL = 3  # Nothing more will be earned.


class Status(IntEnum):
    """What a learner answers."""

    DONE = 0
    PAUSE = 1  # The picks will be set from outside, before the engine goes on.
    DIVERGED = -2
    TOO_MANY_ALTERNATIVES = -3
    FULL = -4


WHOLE_STATE = 0
"""The part, and the view, that is the domain's own state."""


TOP_LEVEL = 1 << 10
"""Above every level that a stack can have. Levels are `hamlang.machine.interpreter.level`'s."""


class Item:
    """A node of a menu's tree: an alternative, or the root. Its descendants follow it, up to `end`."""

    alternative: int  # a number for it together with m, which is saved with the run
    parent: int
    end: int
    depth: int
    position: int  # among its choice's alternatives as they are written or listed
    view_number: int  # at the choice that offers it: counted from the runner's first, or -1 for the whole state
    departures: int  # how many defaults are passed over on the way to it
    exits: bool  # it can only end its thread with no action, which all of a `group` may not do at once
    floor: int  # if it leads to another choice, the lowest level on the way
    first_leaf: int
    leaf_end: int


class Menu:
    """The chains of choices that a thread can make before it acts. A thread that is acting has just the root."""

    root: int
    leaves: int  # `leaves[menu.leaves + n]` is the item of its nth leaf
    leaf_count: int
    depth: int
    has_default: bool
    has_exit: bool


class Runner:
    """A thread that stands at a choice or an action."""

    thread: int
    effector: int  # the first that it owns
    alone: bool  # it owns no other
    rank: int
    choosing: bool
    menu: int
    first_view: int
    view_end: int
    group: int  # -1, or a number that it shares with the runners that may not all exit
    pick: int  # a leaf
    explored: int  # the item that exploration has just sent it to


class Part:
    """The values of one `given` line, or the domain's state; or, for a network, the reals in one variable."""

    key: int
    tilings: int  # a range of `tilings`, which take their reals in order
    tilings_end: int
    reals: int  # a range of `reals`
    reals_end: int
    neighbours: int  # a range of `neighbours`
    neighbours_end: int
    line: int  # its number in the source; 0 for the state; below 0, a hash of the variable's name


class Earning:
    """What an effector has earned while its thread's floor was at one level."""

    floor: int
    reward: float  # discounted
    previous: int  # its earning before this one, or -1


class TilingRow:
    axes: int  # a range of `axes`
    axes_end: int
    tilings: int


class Axis:
    low: float
    scale: float  # tiles per unit
    bins: int


class Decision(Struct, forward=True):
    reached: int  # one of `Reached`
    random: Stream  # the learner's only source of chance
    frozen: bool  # It is not to explore.
    cautious: bool  # It is to leave a default only on clear evidence.
    episode: int
    earlier_episodes: int  # those of training, in a session that plays as training did
    first: bool  # in its episode
    gamma: float  # the discount for each step from here on
    # Where the discount is fitted, and episodes have been cut by a time limit:
    cut_rate: float  # the share of all steps that were cut
    hazard: float  # what training is to take for that, which is more while experience is thin
    longest: int  # the steps of the longest episode

    # Since the last decision:
    elapsed: int
    discount: float
    reward: float  # discounted
    shares: Reals  # [effector]: its part of that, if the domain shares it
    shared: bool
    # and, if the learner needs levels:
    floors: Ints  # [effector]: the lowest level that its thread has been at
    last_earnings: Ints  # [effector]; the reward is split evenly if the domain does not share it
    earnings: Rows[Earning]
    earning_count: int
    runner_of: Ints  # [effector]: the runner that owns it, or -1

    runners: Rows[Runner]  # by rank
    runner_count: int
    grouped: bool  # some runner has a group

    # Menus never change, so a learner may cache what it derives from one under its number.
    menus: Rows[Menu]
    items: Rows[Item]
    leaves: Ints

    # A view is what holds at one choice: the parts `view_parts[view_starts[v] : view_starts[v + 1]]`, `given` first.
    view_starts: Ints
    view_parts: Ints
    parts: Rows[Part]
    reals: Reals
    neighbours: Ints  # effectors
    tilings: Rows[TilingRow]
    axes: Rows[Axis]
    has_state_keys: bool  # The domain's state has integers.


@inlined
def has_menus(decision: Decision) -> bool:
    return decision.reached == Reached.CHOICE or decision.reached == Reached.TRUNCATED_AT_CHOICE


@inlined
def menu_of(decision: Decision, runner: int) -> Menu:
    return decision.menus[decision.runners[runner].menu]


@inlined
def leaf_item(decision: Decision, runner: int, leaf: int) -> Item:
    return decision.items[decision.leaves[menu_of(decision, runner).leaves + leaf]]


@inlined
def leaf_count(decision: Decision, runner: int) -> int:
    return menu_of(decision, runner).leaf_count


@inlined
def ancestor(decision: Decision, runner: int, leaf: int, depth: int) -> int:
    """The item at this depth on the way to a leaf, or the leaf's own if it is not that deep."""
    item = decision.leaves[menu_of(decision, runner).leaves + leaf]
    while decision.items[item].depth > depth:
        item = decision.items[item].parent
    return item


@inlined
def chain_floor(decision: Decision, runner: int, leaf: int) -> int:
    """The lowest level on the way to a leaf."""
    floor, above = TOP_LEVEL, leaf_item(decision, runner, leaf).parent
    while above >= 0:
        floor, above = min(floor, decision.items[above].floor), decision.items[above].parent
    return floor


@inlined
def earned_within(decision: Decision, effector: int, floor: int, level: int, ceiling: int) -> float:
    """Since the last decision, from `level` up to `ceiling`, for a thread that had already been down to `floor`."""
    reward, at = 0.0, decision.last_earnings[effector]
    while at >= 0:
        reward += decision.earnings[at].reward if level <= min(floor, decision.earnings[at].floor) < ceiling else 0.0
        at = decision.earnings[at].previous
    return reward


@inlined
def view_of(decision: Decision, runner: int, view_number: int) -> int:
    return WHOLE_STATE if view_number < 0 else decision.runners[runner].first_view + view_number


@inlined
def reals_in(decision: Decision, part: int) -> int:
    return decision.parts[part].reals_end - decision.parts[part].reals


@compiled
def may_exit(decision: Decision, runner: int) -> bool:
    """For runners that pick one after the other: false if this one is its group's last chance to do something."""
    group = decision.runners[runner].group
    if group < 0:
        return True
    for other in range(decision.runner_count):
        if other != runner and decision.runners[other].group == group:
            root = decision.items[menu_of(decision, other).root]
            if not (leaf_item(decision, other, decision.runners[other].pick) if other < runner else root).exits:
                return True
    return False
