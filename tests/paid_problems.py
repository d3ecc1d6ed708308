"""Problems of one step whose reward comes from the files around them, so that a return tells which were read."""

from pathlib import Path

PAID_ENVIRONMENT = {
    "paid.py": """
import gymnasium

class Paid(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        import params
        return 0, params.PAY, True, False, {}

gymnasium.register("Paid-v0", Paid, disable_env_checker=True)
""",
    "p.ham": 'domain gymnasium(id="paid:Paid-v0")\nmachine Top():\n    Act(Choose(Actions()))\n',
}


def write_files(folder, files):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def paid_domain(folder, expression, when="import"):
    """`when` the expression is evaluated: at the import, at each reset or at each step."""
    at = {moment: expression if moment == when else "0" for moment in ("import", "reset", "step")}
    python = f"""
import os, sys
from pathlib import Path
import hamrun

PAY = {at["import"]}

class Paid(hamrun.Domain):
    def __init__(self, name: str = "pay.txt") -> None:
        self.name = name

    def reset(self, rng):
        self.pay = {at["reset"]}

    @hamrun.action
    def Work(self, way: int):
        return PAY + self.pay + ({at["step"]}), True
"""
    write_files(folder, {"dom.py": python, "p.ham": 'domain "dom.py"()\nmachine Top():\n    Work(Choose(0, 1))\n'})
    return Path(folder, "p.ham")
