"""The episode loop, which serves every learner and every domain."""

from __future__ import annotations

import math
from enum import IntEnum

from hamlang import limits
from runtime import episodes
from runtime.cache import graph as g
from runtime.decisions.decision import TOP_LEVEL, Reached, Status, ancestor
from runtime.domains import kernel
from runtime.engine import discount
from runtime.engine.alternatives import bind_element
from runtime.engine.evaluator import evaluate_node
from runtime.engine.levels import forget_earnings, note_earnings, set_floor
from runtime.engine.lookahead import visit
from runtime.engine.state import FAULT, NOBODY, Engine, Phase, Request, ask
from runtime.engine.threads import TOP, after_step, start_top
from runtime.native import entry, inlined, reserve
from runtime.native.interner import MISSING, recall_pair


class Stop(IntEnum):
    """Why `advance` returned, if not for a FAULT."""

    TOTAL_REACHED = 0
    WORK_SPENT = 1
    PAUSED = 2  # by the learner


@entry
def advance(engine: Engine, total_episodes: int, total_steps: int, work: int) -> int:
    """Goes on from wherever it last stopped, for at most `work` steps and starts of episodes."""
    progress = engine.progress
    for _ in range(work):
        if progress.phase == Phase.BETWEEN_EPISODES:
            if progress.episodes >= total_episodes:
                return Stop.TOTAL_REACHED
            if _begin_episode(engine) == FAULT:
                return FAULT
        elif progress.phase == Phase.BEFORE_STEP:
            if progress.steps >= total_steps:
                return Stop.TOTAL_REACHED
            outcome = _step(engine)
            if outcome == FAULT:
                return FAULT
            if outcome != kernel.GOES_ON:
                if _end_episode(engine, episodes.TERMINATED if outcome == kernel.TERMINATED else episodes.TRUNCATED):
                    return FAULT
                continue
        status = _run_to_actions(engine)
        if status != Status.DONE:
            return Stop.PAUSED if status == Status.PAUSE else FAULT
        progress.phase = Phase.BEFORE_STEP
        if engine.graph.nodes[engine.threads[TOP].node].kind == g.END and _end_episode(engine, episodes.RETURNED):
            return FAULT
    return Stop.WORK_SPENT


@inlined
def _begin_episode(engine: Engine) -> int:
    if engine.reset(engine.domain, engine.port) < 0:
        return FAULT
    engine.progress.episode_steps, engine.progress.episode_reward = 0, 0.0
    discount.begin_episode(engine.discount, engine.decision)
    engine.decision.episode, engine.decision.first = engine.progress.episodes, True
    _forget_rewards(engine)
    engine.thread_count = engine.free_count = 0
    if _begin_instant(engine) == FAULT:
        return FAULT
    start_top(engine)
    return 0


@inlined
def _begin_instant(engine: Engine) -> int:
    engine.instants += 1
    engine.visit_count = engine.decisions_this_step = 0
    for effector in range(len(engine.last_visits)):
        engine.last_visits[effector] = NOBODY
    return ask(engine, Request.COLLECT, NOBODY, 0) if engine.heap.top > engine.heap_limit else 0


@inlined
def _step(engine: Engine) -> int:
    port, progress, decision = engine.port, engine.progress, engine.decision
    outcome = engine.step(engine.domain, port)
    if outcome < 0:
        return FAULT
    if not math.isfinite(port.reward):
        return ask(engine, Request.NOT_FINITE, NOBODY, NOBODY)
    progress.steps += 1
    progress.episode_steps += 1
    progress.episode_reward += port.reward
    decision.reward += decision.discount * port.reward
    if decision.shared:
        for effector in range(len(port.shares)):
            decision.shares[effector] += decision.discount * port.shares[effector]
    if engine.needs_levels:
        note_earnings(engine)
    decision.discount *= decision.gamma
    decision.elapsed += 1
    after_step(engine)
    if _begin_instant(engine) == FAULT:
        return FAULT
    return kernel.TRUNCATED if outcome == kernel.GOES_ON and progress.episode_steps >= engine.max_steps else outcome


@inlined
def _run_to_actions(engine: Engine) -> int:
    """Runs the threads, and has the learner decide, until none stands at a choice."""
    choosing = engine.settle(engine) if engine.progress.phase != Phase.BEFORE_COMMIT else 1
    while choosing > 0:
        if engine.progress.phase != Phase.BEFORE_COMMIT:
            engine.decisions_this_step += 1
            if engine.decisions_this_step > limits.LOOP_TURNS:
                return ask(engine, Request.ENDLESS_CHOICES, engine.decision.runners[0].thread, NOBODY)
            if engine.offer(engine) == FAULT:
                return FAULT
            if engine.learns:
                discount.note_choice(engine.discount, engine.decision)
            status = _tell_learner(engine, Reached.CHOICE.value)
            if status != Status.DONE:
                engine.progress.phase = Phase.BEFORE_COMMIT
                return status
        engine.progress.phase = Phase.BEFORE_STEP
        choosing = _commit(engine)
    return FAULT if choosing == FAULT else Status.DONE.value


@inlined
def _commit(engine: Engine) -> int:
    """Makes the chains of choices that were picked, a round at a time. Returns what `settle` does."""
    decision, depth, deeper, choosing = engine.decision, 0, True, 0
    while deeper and choosing != FAULT:
        depth, deeper, walking = depth + 1, False, False
        for index in range(decision.runner_count):
            runner = decision.runners[index]
            at = ancestor(decision, index, runner.pick, depth)
            item = decision.items[at]
            if item.depth < depth:
                continue
            deeper |= item.end > at + 1
            own = engine.threads[runner.thread]
            if depth > 1:
                visit(engine, runner.thread, own.situation)
            node = engine.graph.nodes[own.node]
            edge, own.turns = node.edges + 1 + item.position, 0
            hop = recall_pair(engine.hop_numbers, own.situation, edge) if item.end > at + 1 else MISSING
            if hop != MISSING:
                own.node, own.situation = engine.graph.edges[edge], engine.hops[hop].situation
                engine.case_hits[engine.hops[hop].case] += 1
                continue
            own.edge, own.alternative, walking = edge, item.alternative, True
            if engine.needs_levels:
                set_floor(engine, runner.thread, TOP_LEVEL)
            if node.register:
                if evaluate_node(engine, runner.thread, own.node) == FAULT:
                    return FAULT
                own.edge = node.edges + 1
                if node.ends_menu:
                    own.alternative = NOBODY  # No rule starts here.
                bind_element(engine, runner.thread, own.node, engine.stack[0].bits + 1, item.position, item.alternative)
        if walking:
            choosing = engine.settle(engine)
    return choosing


@inlined
def _tell_learner(engine: Engine, reached: int) -> int:
    """Returns a `Status`, or FAULT."""
    learner, decision, status = engine.learner, engine.decision, Status.DONE.value
    decision.reached = reached
    if (
        engine.alternatives_shown < engine.numbering.alternatives.count
        and ask(engine, Request.SHOW_ALTERNATIVES, NOBODY, 0) == FAULT
    ):
        return FAULT
    acts = reached == Reached.CHOICE or (reached == Reached.TRUNCATED_AT_CHOICE and engine.acts_at_truncation)
    if engine.learns and not engine.on_policy:
        status = engine.learn(learner, decision)
    if acts and status == Status.DONE:
        status = engine.act(learner, decision)
    if engine.learns and engine.on_policy and status == Status.DONE:
        status = engine.learn(learner, decision)
    if engine.records and reached == Reached.CHOICE and status == Status.DONE:
        status = engine.record(learner, decision)
    if status < 0:
        return ask(engine, Request.LEARNER_FAILED, NOBODY, status)
    decision.first = False
    _forget_rewards(engine)
    return status


@inlined
def _forget_rewards(engine: Engine) -> None:
    decision = engine.decision
    decision.elapsed, decision.discount, decision.reward = 0, 1.0, 0.0
    if engine.needs_levels:
        forget_earnings(engine)
    if decision.shared:
        for effector in range(len(decision.shares)):
            decision.shares[effector] = 0.0


@inlined
def _end_episode(engine: Engine, ending: int) -> bool:
    """Returns whether there was a fault."""
    progress, reached, truncated = engine.progress, Reached.TERMINAL.value, ending == episodes.TRUNCATED
    goes_on = engine.bootstraps and not engine.decision.frozen
    if goes_on and discount.is_cut(engine.discount, progress.episode_steps, truncated):
        # After an ending, the domain's state need not make sense.
        reached = _look_past_the_end(engine) if truncated else Reached.TRUNCATED_IN_ACTION.value
    if engine.fatal or _tell_learner(engine, reached) == FAULT:
        return True
    progress.truncations += reached != Reached.TERMINAL
    discount.note_episode(
        engine.discount, engine.decision, progress.episode_steps, progress.episode_reward, engine.port.reward
    )
    reserve(engine, "log", engine.logged + 1)
    episode = engine.log[engine.logged]
    episode.steps, episode.reward, episode.ending = progress.episode_steps, progress.episode_reward, ending
    engine.logged += 1
    progress.episodes += 1
    progress.phase = Phase.BETWEEN_EPISODES
    return False


@inlined
def _look_past_the_end(engine: Engine) -> int:
    """Runs the program on in silence, to see what a truncated episode would have been worth."""
    engine.looking, engine.trail_top = True, 0
    choosing = engine.settle(engine)
    has_choice = choosing > 0 and engine.offer(engine) != FAULT
    engine.looking = False
    if choosing == 0 and engine.graph.nodes[engine.threads[TOP].node].kind == g.END:
        return Reached.TERMINAL.value
    return Reached.TRUNCATED_AT_CHOICE.value if has_choice else Reached.TRUNCATED_IN_ACTION.value
