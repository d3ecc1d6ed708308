"""The engine's state, and what it can ask of Python."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum, auto

from runtime.cache.cells import Cell, Heap
from runtime.cache.graph import Graph
from runtime.decisions.decision import Decision
from runtime.domains.kernel import Port
from runtime.engine.discount import Discount
from runtime.native import Ints, Rows, Sheet, Struct, inlined
from runtime.native.interner import Interner

FAULT = -1
"""What any function returns once Python holds an exception. `fatal` tells whether looking ahead may pass it by."""
NOBODY = -1


class Phase(IntEnum):
    """Where `advance` goes on from."""

    BETWEEN_EPISODES = 0
    BEFORE_STEP = 1
    BEFORE_COMMIT = 2


class Request(IntEnum):
    """Each is a method of `Host`, which takes a thread and one number."""

    EXPLORE = auto()
    EVALUATE = auto()
    TRACE_FAULT = auto()
    OUTPUT = auto()
    MEET = auto()
    MEET_REAL = auto()
    SHOW_ALTERNATIVES = auto()
    PASS_ACTION = auto()
    FORK_PROSPECT = auto()
    JOIN_PROSPECT = auto()
    COLLECT = auto()
    FAIL = auto()
    ENDLESS_LOOP = auto()
    EMPTY_CHOICE = auto()
    STUCK_CHOICE = auto()
    BAD_FORK = auto()
    BAD_GIVEN = auto()
    UNTILED_STATE = auto()
    ENDLESS_CHOICES = auto()
    TOO_MANY_ALTERNATIVES = auto()
    TOO_MANY_THREADS = auto()
    NOT_FINITE = auto()
    LEARNER_FAILED = auto()


class Thread:
    in_use: bool
    parent: int
    children: int
    exiting: int  # how many of them could end at this choice
    effector: int  # the first that it owns
    alone: bool  # it owns no other
    node: int  # where it stands
    edge: int  # where it goes on, or NOBODY
    runner: int  # in the decision
    turns: int
    culprit: int  # the loop to blame, once it has turned for too long
    situation: int  # at a choice
    reals: int  # a hash of the sensed reals, which the situation leaves out
    alternative: int  # the alternative that it is following from that situation, or NOBODY


class Situation:
    """A node with the values of its registers."""

    m: int
    whole: int  # like m, but with the variables that only the choice itself reads
    menu: int  # its menu, if that depends on no sensor; else NOBODY
    discoveries: int  # how many rules had been seen when that was listed
    by_position: bool  # the reals of its list count by position, even those that have an alternative by value
    position_m: int  # the m of those that count by position, or NOBODY until there is one


class Visit:
    """A choice that an effector's thread has stood at since the last step, or would on the path being looked along."""

    situation: int
    reals: int
    previous: int


class Undo:
    register: int
    tag: int
    bits: int


class Memo:
    """The last evaluation of a `given` line that reads no register."""

    decision: int
    thread: int
    part: int


class Hop:
    """An internal transition that tests and fills nothing, so that it need not be walked again."""

    situation: int
    case: int


class Episode:
    steps: int
    reward: float
    ending: int


class Numbering(Struct):
    """The numbers that learned values are kept under. With Python's tables of m and of symbols, they are saved."""

    alternatives: Interner  # m, and an alternative's position or value
    keys: Interner  # the values of a `given` line
    states: Interner  # the domain's key, if that has several words
    discovered: Interner  # an alternative, and the m that it has been seen to lead to with no action


class Progress(Struct):
    phase: int
    episodes: int
    steps: int
    truncations: int  # of episodes that would have gone on
    episode_steps: int
    episode_reward: float


class Engine(Struct, forward=True):
    graph: Graph
    heap: Heap
    port: Port
    decision: Decision
    numbering: Numbering
    progress: Progress
    discount: Discount

    host: Callable[[int, int, int], int]
    call_helper: Callable[[int], int]
    domain: Struct
    reset: Callable[[Struct, Port], int]
    step: Callable[[Struct, Port], int]
    observe: Callable[[Struct, Port], int]
    sense: Callable[[Struct, Port, int], int]
    learner: Struct
    learn: Callable[[Struct, Decision], int]
    act: Callable[[Struct, Decision], int]
    record: Callable[[Struct, Decision], int]

    # Its own larger functions are called by address too, or numba would compile them once for each caller.
    evaluate: Callable[[Engine, int, int], int]
    walk: Callable[[Engine, int, int], int]
    locate: Callable[[Engine, int, int], int]
    expand: Callable[[Engine, int, int, int, int], int]
    offer: Callable[[Engine], int]
    settle: Callable[[Engine], int]

    max_steps: int
    untiled: bool
    short_circuit: int
    needs_state: bool
    observes: bool  # whether the whole state is read at each decision
    needs_numbers: bool
    bootstraps: bool
    needs_levels: bool
    learns: bool
    records: bool
    on_policy: bool
    acts_at_truncation: bool
    alternatives_shown: int  # to a learner that wants to meet them
    most_turns: int
    heap_limit: int
    fatal: bool
    instants: int  # resets and steps so far: the domain's state stays the same while this does
    helped_at: int  # the instant of the last call of a helper
    helper_elements: Ints  # the bits of a short list that one has returned

    threads: Rows[Thread]
    registers: Sheet[Cell]
    order: Ints  # the threads in use, oldest first
    thread_count: int
    free: Ints  # and the others
    free_count: int
    owners: Ints  # [effector]: its thread

    stack: Rows[Cell]
    stack_top: int  # as Python sees it during a request
    flattening: Ints
    fractions: int  # reals that are not whole, among the values flattened
    outcomes: Ints  # of the tests on a real walk
    outcome_count: int
    floor: int  # the lowest level on the last walk

    # Looking ahead
    looking: bool
    sensed: bool  # the menu being listed depends on more than its situation
    trail: Rows[Undo]
    trail_top: int
    visits: Rows[Visit]
    visit_count: int
    last_visits: Ints  # [effector]
    default: Rows[Cell]  # the one that the last view reported
    has_default: bool
    item_count: int
    leaf_count: int
    view_count: int
    first_view: int  # of the thread whose menu is being listed
    part_count: int
    real_count: int
    neighbour_count: int
    state_reals: int  # how many of them are the domain's features
    memos: Rows[Memo]
    listed: Interner  # the elements of the list in hand
    stamps: Ints  # [alternative]: the listing that last had it
    listings: int
    first_listing: int  # of the menu that is being listed
    decisions: int
    decisions_this_step: int

    situation_numbers: Interner
    situations: Rows[Situation]
    menu_numbers: Interner
    case_numbers: Interner  # a situation, an alternative, its edge, the next situation, and the outcomes between
    case_hits: Ints
    uncounted_hits: int
    hop_numbers: Interner  # a situation and an edge
    hops: Rows[Hop]

    log: Rows[Episode]
    logged: int


@inlined
def ask(engine: Engine, request: Request, thread: int, number: int) -> int:
    return engine.host(request.value, thread, number)
