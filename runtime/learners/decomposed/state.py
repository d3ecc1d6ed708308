"""The decomposed learner's state."""

from __future__ import annotations

from typing import TYPE_CHECKING

from runtime.learners.decomposed.coordination import Graph
from runtime.learners.decomposed.planning.model import Model, Planner
from runtime.learners.rates import Rates
from runtime.native import Ints, Reals, Rows, Struct
from runtime.values.averages import Averages
from runtime.values.joint import Columns, JointValues
from runtime.values.table import Table
from runtime.values.traces import Traces

if TYPE_CHECKING:
    from runtime.native.audit import Audit

NAMED, ALL, NONE = range(3)


class Component:
    """Qj of one runner at this decision. It is also the factor, and the runner the variable, of the same number."""

    first: int  # the runner and its neighbours, as a range of copies that follow the decision's own runners
    end: int
    agent: int
    slots: int
    values: int  # in the graph's numbers: a table for each slot
    effectors: int  # how many it owns


class Amount:
    """Reward, or value, that belongs to one level."""

    level: int
    value: float


class Memory(Struct):
    """An agent here is a thread that is waiting for the outcome of its choice, known by its first effector."""

    table: Table
    columns: Columns
    traces: Traces
    averages: Averages
    model: Model
    agents: Ints  # [effector]: the agent that answers for it; -1 if it was idle, when all of them do
    agent_count: int
    firsts: Ints  # [agent]: where the touches of its last choice start
    initials: Reals  # [agent]: its share of the initial value

    def audit(self, audit: Audit) -> None:
        audit.same_lengths("agents", "firsts", "initials")
        audit.within("agents", audit.effectors, -1)
        audit.count("agent_count", "agents")
        audit.within("firsts", self.traces.touches.shape[0] + 1)


class State(Struct):
    rates: Rates
    memory: Memory
    values: JointValues
    graph: Graph
    planner: Planner
    share: bool
    neighbours: int
    # Addresses, as the engine calls its larger functions.
    weigh: int
    maximise: int
    learn: int
    await_outcome: int
    plan: int  # or 0 if the options, or a team, rule planning out

    components: Rows[Component]
    amounts: Rows[Amount]
    amount_count: int
    next_effectors: Ints  # links the effectors of each agent
