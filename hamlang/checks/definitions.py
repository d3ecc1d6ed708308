"""The top level: the names of machines, `Top`, and the options of the domain, the learner and the budget."""

from __future__ import annotations

from hamlang import syntax
from hamlang.checks.context import RESERVED, Context
from hamlang.errors import HamError, Place, suggestion
from hamlang.values import show
from hamlang.vocabulary import Helper

_BUDGETS = ("episodes", "steps")
_TRAIN_OPTIONS = (*_BUDGETS, "select")


def check_definitions(context: Context) -> None:
    program = context.program
    for machine in program.machines:
        if machine.name in context.constant_names:
            context.fault(f"a machine cannot be named '{machine.name}': that is a constant", machine)
        elif machine.name not in context.machines:
            context.fault(f"a machine cannot be named '{machine.name}': that is {context.role(machine.name)}", machine)
    for helper in context.helpers:
        _check_helper(context, helper)
    _check_top(context)
    for declaration in filter(None, (program.domain, program.learner)):
        for option in declaration.options:
            context.required(option.value)
    if program.budget:
        _check_budget(context, program.budget)


def _check_helper(context: Context, helper: Helper) -> None:
    first = context.signatures[helper.name][0]
    if isinstance(first, Helper) and (first.function, first.observer) != (helper.function, helper.observer):
        message = f"there are two helpers named '{helper.name}'; the first is imported at {first.place}"
    elif helper.name in RESERVED or not isinstance(first, Helper):
        role = "a built-in" if helper.name in RESERVED else context.role(helper.name)
        message = f"a helper cannot be named '{helper.name}': that is {role}; rename it, or begin its name with '_'"
    else:
        return
    context.faults.append(HamError(message, helper.place))


def _check_top(context: Context) -> None:
    if top := context.machines.get("Top"):
        if top.parameters:
            context.fault("Top takes no parameters: the run starts there", top.parameters[0])
        return
    near = (machine.place for name, machine in context.machines.items() if suggestion(name, ["Top"]))
    place = next(near, Place(context.program.domain.place.source, 1, 1))
    context.faults.append(HamError("the program has no 'machine Top():', where the run starts", place))


def _check_budget(context: Context, budget: syntax.Declaration) -> None:
    if not budget.options or sum(option.name in _BUDGETS for option in budget.options) > 1:
        context.fault("train takes one option for its length: train(episodes=N) or train(steps=N)", budget)
    for option in budget.options:
        if option.name not in _TRAIN_OPTIONS:
            context.fault(f"train has no option '{option.name}'{suggestion(option.name, _TRAIN_OPTIONS)}", option)
        elif option.name == "select":
            if (select := context.required(option.value)) and type(select.value) is not bool:
                context.fault(f"'select' must be True or False, but it is {show(select.value)}", select)
        elif (count := context.required(option.value)) and not (type(count.value) is int and count.value > 0):
            context.fault(f"'{option.name}' must be a positive integer, but it is {show(count.value)}", count)
