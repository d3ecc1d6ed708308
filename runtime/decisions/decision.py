"""What the engine hands a learner at a joint choice: what has been earned, each thread's menu, and the state."""

from __future__ import annotations

from runtime.native import Ints, Reals, Rows, Struct, compiled, inlined
from runtime.native.random import Stream

# Why the learner is called.
CHOOSE = 0  # It sets each runner's `pick`.
LAST_CHOICE = 1  # The episode was truncated at this choice: it has a value, but nothing is picked.
STRANDED = 2  # The episode was truncated, and the next choice is an action away.
ENDED = 3  # Nothing more will be earned.

# What it answers.
DONE, PAUSE, DIVERGED, TOO_MANY_ALTERNATIVES, TABLE_FULL = 0, 1, -2, -3, -4

WHOLE_STATE = 0
"""The part, and the view, that is the domain's own state."""


TOP_LEVEL = 1 << 10
"""Above every level that a stack can have. Levels are `hamlang.machine.interpreter.level`'s."""


class Item:
    """A node of a menu's tree: an alternative, or the root. Its descendants follow it, up to `end`."""

    option: int  # (m, alternative), under a number that is saved with the run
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


class Part:
    """The values of one `given` line, or the domain's state."""

    key: int
    tilings: int  # a range of `tilings`, which take their reals in order
    tilings_end: int
    reals: int
    neighbours: int  # a range of `neighbours`
    neighbours_end: int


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


class Decision(Struct):
    moment: int
    random: Stream  # the learner's only source of chance
    frozen: bool
    episode: int
    first: bool  # in its episode
    gamma: float  # the discount for each step from here on

    # Since the learner was last called:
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


@inlined
def leaf_item(decision: Decision, runner: int, leaf: int) -> Item:
    return decision.items[decision.leaves[decision.menus[decision.runners[runner].menu].leaves + leaf]]


@inlined
def leaf_count(decision: Decision, runner: int) -> int:
    return decision.menus[decision.runners[runner].menu].leaf_count


@inlined
def ancestor(decision: Decision, runner: int, leaf: int, depth: int) -> int:
    """The item at this depth on the way to a leaf, or the leaf's own if it is not that deep."""
    item = decision.leaves[decision.menus[decision.runners[runner].menu].leaves + leaf]
    while decision.items[item].depth > depth:
        item = decision.items[item].parent
    return item


@inlined
def view_of(decision: Decision, runner: int, item: Item) -> int:
    return WHOLE_STATE if item.view_number < 0 else decision.runners[runner].first_view + item.view_number


@compiled
def may_exit(decision: Decision, runner: int) -> bool:
    """For runners that pick one after the other: false if this one is its group's last chance to do something."""
    group = decision.runners[runner].group
    if group < 0:
        return True
    for other in range(decision.runner_count):
        if other != runner and decision.runners[other].group == group:
            root = decision.items[decision.menus[decision.runners[other].menu].root]
            if not (leaf_item(decision, other, decision.runners[other].pick) if other < runner else root).exits:
                return True
    return False
