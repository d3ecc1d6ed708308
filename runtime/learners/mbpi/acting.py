"""Choosing epsilon-greedily, and recording what comes of it."""

from __future__ import annotations

import numpy as np

from runtime import limits
from runtime.decisions import decision as moments
from runtime.decisions.decision import DONE, TABLE_FULL, TOO_MANY_ALTERNATIVES, Decision
from runtime.learners.mbpi.memory import Experience, Mind
from runtime.learners.mbpi.model import END, STRANDED
from runtime.learners.mbpi.sites import keep, reals_in, set_stage
from runtime.learners.picking import adjust, epsilon_greedy, highest, set_picks
from runtime.native import call, entry, inlined, reserve
from runtime.native.interner import begin, intern, push
from runtime.values.joint import encode, prepare, read_all
from runtime.values.table import is_full, make_slab


@entry
def decide(mind: Mind, decision: Decision) -> int:
    experience, at_choice = mind.memory.experience, decision.moment <= moments.LAST_CHOICE
    site = END if decision.moment == moments.ENDED else STRANDED
    if at_choice:
        site = keep(experience.sites, decision)
    _note_visit(mind, decision, site)
    if experience.waiting and not decision.first:
        transition = experience.transitions[experience.count]
        transition.reward, transition.elapsed = decision.reward, decision.elapsed
        experience.count += 1
    experience.waiting = False
    # A leaf gets its column when it is first weighed, which must be the same moment in a run that is resumed.
    if at_choice and call(mind.weigh, mind, site, 1) != DONE:
        return TOO_MANY_ALTERNATIVES
    if decision.moment == moments.CHOOSE:
        stage = experience.sites.stage
        stage.random.state = decision.random.state
        pick = epsilon_greedy(mind.values, stage, highest(mind.values), 0.0 if decision.frozen else mind.epsilon)
        decision.random.state = stage.random.state
        call(mind.take, mind, decision, pick)
    return TABLE_FULL if is_full(mind.memory.table) or _is_full(experience) else DONE


@inlined
def _is_full(experience: Experience) -> bool:
    return 8 * (len(experience.reals) + experience.snapshots.size + 9 * experience.count) > limits.TABLE_BYTES


@inlined
def _note_visit(mind: Mind, decision: Decision, site: int) -> None:
    experience = mind.memory.experience
    number, count = experience.visit_count, experience.sites.real_count if site >= 0 else 0
    first = experience.visits[number - 1].reals_end if number else 0
    reserve(experience, "visits", number + 1)
    reserve(experience, "snapshots", number + 1)
    reserve(experience, "reals", first + count + 1)
    visit = experience.visits[number]
    visit.site, visit.reals, visit.reals_end = site, first, first + count
    for at in range(count):
        experience.reals[first + at] = experience.sites.stage.reals[at] = decision.reals[at]
    if mind.capture:
        call(mind.capture, mind.domain, mind.slate)
        for at in range(len(mind.slate.numbers)):
            experience.snapshots[number, at] = mind.slate.numbers[at]
    experience.widest, mind.visit = max(experience.widest, count), number
    experience.visit_count += not decision.frozen


@entry
def weigh(mind: Mind, site: int, with_values: int) -> int:
    """Sets a site up on the stage, whose reals are in place, and lays out its leaves."""
    sites, values = mind.memory.experience.sites, mind.values
    set_stage(sites, site)
    if not prepare(values, sites.stage, 0, 0, sites.stage.runner_count):
        return TOO_MANY_ALTERNATIVES
    if with_values:
        read_all(values, sites.stage)
        adjust(values, sites.stage)
    return DONE


@entry
def examine(mind: Mind, pick: int) -> int:
    """Codes the stage as a joint leaf sees it, and notes that leaf's number, slab and reals in the mind."""
    values, experience = mind.values, mind.memory.experience
    stage, code = experience.sites.stage, values.code
    cell = values.cells[values.plans[values.plan].cells + pick]
    block = values.groups[cell.group].block
    encode(values, stage, pick)
    mind.slab, mind.seen_count = make_slab(mind.memory.table, code, stage, block), 0
    for at in range(code.part_count):
        first, count = stage.parts[code.parts[at]].reals, reals_in(stage, code.parts[at])
        reserve(mind, "seen", mind.seen_count + count)
        for offset in range(count):
            mind.seen[mind.seen_count + offset] = stage.reals[first + offset]
        mind.seen_count += count
    begin(experience.leaves)
    for word in (block, cell.column, mind.seen_count):
        push(experience.leaves, word)
    mind.leaf = intern(experience.leaves)
    return DONE


@entry
def take(mind: Mind, decision: Decision, pick: int) -> int:
    """Answers with this joint leaf of the stage, and begins its transition."""
    values, table, experience = mind.values, mind.memory.table, mind.memory.experience
    set_picks(values, decision, pick)
    set_picks(values, experience.sites.stage, pick)
    if decision.frozen:
        return DONE
    cell = values.cells[values.plans[values.plan].cells + pick]
    call(mind.examine, mind, pick)
    entry = table.slab_rows[mind.slab] + cell.column
    if cell.departures and not table.visits[entry]:  # It starts from what it was taken to be worth.
        table.values[entry] = values.q[pick]
    table.visits[entry] += table.visits[entry] < np.iinfo(np.int32).max
    reserve(experience, "transitions", experience.count + 1)
    transition = experience.transitions[experience.count]
    transition.start, transition.pick, transition.leaf, transition.slab = mind.visit, pick, mind.leaf, mind.slab
    experience.waiting = True
    return DONE
