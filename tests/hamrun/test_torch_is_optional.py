"""What holds whether or not torch is installed."""

import subprocess
import sys

import pytest

import hamrun
from tests.own_problems import FLAT, program

CART = 'gymnasium(id="CartPole-v1")\nlearner '


def test_without_torch_a_module_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(hamrun.HamError, match=r"main.ham:2:14: .*pip install 'hamrun\[torch\]'"):
        hamrun.check(program(".", FLAT, CART + 'hamq(values="net.py:Net")'))


def test_solve_and_a_choice_environment_need_no_module():
    path = program(".", FLAT, 'gymnasium(id="FrozenLake-v1")\nlearner hamq(values="absent.py:Net")')
    assert hamrun.solve(path).unsafe == ()
    env = hamrun.choice_env(path, overrides={"domain.is_slippery": False})
    assert env.reset(seed=0)[0].tolist() != env.step(1)[0].tolist()


def test_no_other_program_imports_torch():
    program(".", FLAT, CART + "decomposed")
    script = "import sys, hamrun; hamrun.train('main.ham', steps=5, select=False); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('hamq(device="cpu")', "2:14: 'device' is only for a torch module"),
        ('hamq-int(values="net.py:Net", hidden=[8])', "2:39: 'hidden' is not for a torch module"),
        ('decomposed(values="net.py:Net", alpha=0.1)', "'alpha' is not for a network"),
        ('hamq(values="net.py")', "or a torch module, as in 'net.py:Net', not 'net.py'"),
        ('hamq(values="netwrok")', "did you mean 'network'"),
        ("hamq(blueprint=1)", "hamq has no option 'blueprint'"),
    ],
)
def test_options_that_do_not_suit_are_refused(line, message):
    with pytest.raises(hamrun.HamError, match=message):
        hamrun.check(program(".", FLAT, CART + line))
