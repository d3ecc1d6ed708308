"""Tiny domains for the cases with exact answers, and a way to read a learner's values."""

import hamlang
from hamlang.vocabulary import Action, Parameter, Sensor, Vocabulary
from runtime.decisions.decision import Status, leaf_item
from runtime.domains.contract import Environment, StateSpace
from runtime.domains.kernel import GOES_ON, TERMINATED, Kernel
from runtime.native import Struct
from runtime.session import Session


class Clock(Struct):
    time: int


class Till(Environment):
    """Pays what it is told to: `Pay(r)` goes on, and `End(r)` ends the episode. Its state tells a learner nothing."""

    state_space = StateSpace()
    shares_reward = True
    vocabulary = Vocabulary(
        sensors=(Sensor("Time"), Sensor("X", returns=float), Sensor("Y", returns=float)),
        actions=(Action("Pay", (Parameter("r", float),)), Action("End", (Parameter("r", float),))),
    )

    def __init__(self, effectors=1, max_steps=1000, xs=(0.0,), ys=(0.0,)):
        self.effectors, self.max_steps, self.xs, self.ys = effectors, max_steps, xs, ys

    def open(self):
        return Kernel(Clock(), self.reset, self.step, lambda clock, port: 0, self.sense)

    def reset(self, clock, port):
        clock.time = 0
        return 0

    def step(self, clock, port):
        clock.time += 1
        port.shares[:] = port.action_arguments[:, 0] * (port.actions >= 0)
        port.reward = port.shares.sum()
        return TERMINATED if 1 in port.actions else GOES_ON

    def sense(self, clock, port, sensor):
        readings = [[clock.time], self.xs, self.ys][sensor]
        port.reading = readings[clock.time % len(readings)]
        return 0


def session_of(text, learner, domain=None, seed=0, **keywords):
    domain = domain or Till()
    checked = hamlang.check(hamlang.parse({"case.ham": f"domain till()\n{text}"}), domain.vocabulary)
    return Session(checked, domain, learner, seed, **keywords)


def trained(text, learner, episodes, domain=None, seed=0):
    session = session_of(text, learner, domain, seed)
    session.run(episodes, None)
    return session


def frozen_return(text, learner, session, episodes=1):
    player = session_of(text, learner, session.environment, saved=session.snapshot(), frozen=True)
    player.run(episodes, None)
    return player.take_log().reward.mean()


def first_estimates(text, learner, session, domain=None):
    """What the first thread's leaves are taken to be worth at an episode's first choice, by their chains."""
    player = session_of(text, learner, domain or session.environment, saved=session.snapshot(), frozen=True)
    policy, found = player.policy, {}

    def look(state, decision):
        assert policy.act(state, decision) == Status.DONE
        for leaf, estimate in enumerate(policy.estimates(state, decision, 0)):
            item, chain = leaf_item(decision, 0, leaf), ()
            while item.depth:
                item, chain = decision.items[item.parent], (player.host.alternative(item.alternative)[1], *chain)
            found[chain] = estimate
        return Status.PAUSE

    player.engine.act = player.host.callbacks.wrap(look, policy.state, player.engine.decision)
    player.run(1, None)
    return found


def first_values(*arguments):
    return {chain: estimate.value for chain, estimate in first_estimates(*arguments).items()}
