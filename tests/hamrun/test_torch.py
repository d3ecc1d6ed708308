"""The user's own torch module as a learner's values."""

import json
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv

import hamrun
from hamrun.playing.player import open_player
from runtime import limits
from runtime.setup import Budget
from tests.optional import need_torch
from tests.own_problems import FLAT, FLAT_TEAM, Scripted, program

torch = need_torch()

NETS = """
import torch
from torch import nn

class Conv(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(shape[2], 8, 2, stride=2), nn.ReLU(), nn.Flatten())

    def forward(self, images):
        return self.layers(images.permute(0, 3, 1, 2))

def Dense(shape):
    return nn.Sequential(nn.Flatten(), nn.LazyLinear(16), nn.ReLU())

def Noisy(shape):
    return nn.Sequential(Dense(shape), nn.BatchNorm1d(16), nn.Dropout(0.2))
"""
CATCH = """
import gymnasium
import numpy as np

class Catch(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 255, (8, 8, 3), np.uint8)
    action_space = gymnasium.spaces.Discrete(3)

    def see(self):
        image = np.zeros((4, 4, 3), np.uint8)
        image[self.row, self.ball, 0] = image[3, self.paddle, 2] = 255
        return image.repeat(2, 0).repeat(2, 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row, (self.ball, self.paddle) = 0, self.np_random.integers(4, size=2)
        return self.see(), {}

    def step(self, action):
        self.row, self.paddle = self.row + 1, min(max(self.paddle + action - 1, 0), 3)
        return self.see(), float(self.row == 3 and self.ball == self.paddle), self.row == 3, False, {}

gymnasium.register("Catch-v0", Catch)
"""
DIAL = """
import numpy as np
import hamrun

class Dial(hamrun.Domain):
    def __init__(self, size: int = 2):
        self.size = size

    def reset(self, rng):
        self.side = int(rng.integers(2))

    @hamrun.sensor
    def Obs(self):
        return np.eye(self.size)[self.side]

    @hamrun.action
    def Pay(self, amount: float):
        return amount, False

    @hamrun.action
    def Turn(self, to: float):
        return -abs(to - self.side), True
"""
CATCHING, DIALLING = 'gymnasium(id="catch:Catch-v0")', '"dial.py"()'


@pytest.fixture(autouse=True)
def files(workspace):
    for name, text in {"net.py": NETS, "catch.py": CATCH, "dial.py": DIAL}.items():
        Path(name).write_text(text)


def with_module(name, body=FLAT, domain=CATCHING, learner="decomposed", options=""):
    return program(".", body, f'{domain}\nlearner {learner}(values="net.py:{name}"{options})')


def weights(run):
    return {name: array.tobytes() for name, array in run.snapshot.learned.arrays.items()}


def test_a_conv_net_learns_from_pixels_and_every_command_plays_it_without_the_files(cli, tmp_path):
    Path("home").mkdir()
    for file in (with_module("Conv", options=', device="cpu"'), "net.py", "catch.py"):
        shutil.move(file, "home")
    report = json.loads(cli("train home/main.ham --steps 2500 --out run --no-select --json").stdout)
    assert (report["values"], report["before"]["mean_return"] < 0.6) == ("torch", True)
    shutil.rmtree("home")
    assert json.loads(cli("eval run --episodes 100 --json").stdout)["mean_return"] > 0.9
    assert "Act(" in cli("explain run --steps 2").stdout
    cli("watch run --out page.html")
    cli("train run --resume --steps 2510")

    namespace = {}
    exec(CATCH.partition("gymnasium.register")[0], namespace)
    env, controller, caught = namespace["Catch"](), hamrun.load("run").controller(), 0
    for seed in range(20):
        observation, over = env.reset(seed=seed)[0], False
        controller.reset()
        while not over:
            observation, reward, over, *_ = env.step(controller.act(observation))
        caught += reward
    assert caught >= 18


@pytest.mark.parametrize("learner", ["hamq", "hamq-int"])
def test_a_chain_of_choices_with_a_default_and_a_real_is_learned(learner):
    body = "Pay(Choose(Choose(0, 1), -1, name='pay'))\nTurn(Choose(low=0, high=1, default=0.5))".replace("'", '"')
    run = hamrun.train(with_module("Dense", body, DIALLING, learner), steps=1500, select=False)
    assert run.evaluate(20).mean_return > 0.85  # The default earns 0.5, as does any choice that is blind.


class Signs(ParallelEnv):
    """Each agent is paid for naming the sign that only it sees. Its third action is masked."""

    metadata, possible_agents = {"name": "signs"}, ("a", "b")

    def observation_space(self, agent):
        return spaces.Box(-1, 1, (1,))

    def action_space(self, agent):
        return spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        self.signs = dict(zip(self.agents, np.random.default_rng(seed).choice([-1.0, 1.0], (2, 1)), strict=True))
        return self.signs, {agent: {"action_mask": np.array([1, 1, 0])} for agent in self.agents}

    def step(self, actions):
        assert 2 not in actions.values()
        rewards, self.agents = (
            {name: float(action == (self.signs[name][0] > 0)) for name, action in actions.items()},
            [],
        )
        return self.signs, rewards, dict.fromkeys(actions, True), dict.fromkeys(actions, False), {}


@pytest.mark.parametrize("learner", ["decomposed", "hamq-int"])
def test_each_member_of_a_team_acts_on_its_own_observation(learner):
    path = with_module("Dense", FLAT_TEAM, "pettingzoo()", learner)
    hamrun.train(path, env=Signs, steps=600, select=False, out="run")
    Path("net.py").unlink()
    assert hamrun.load("run", env=Signs).evaluate(30).mean_return == 2


def test_the_module_gets_each_part_in_its_own_shape_and_pixels_from_0_to_1():
    Path("net.py").write_text(
        "import torch\n"
        "class Net(torch.nn.Module):\n"
        "    def __init__(self, shape):\n"
        "        super().__init__()\n"
        "        assert shape == {'image': (2, 3), 'pair': {0: (), 1: (2,)}}, shape\n"
        "    def forward(self, batch):\n"
        "        parts = batch['image'].flatten(1), batch['pair'][0][:, None], batch['pair'][1]\n"
        "        row = torch.cat(parts, 1)\n"
        "        assert not row.any() or (row == torch.tensor([0, 0.2, 0.4, 0.6, 0.8, 1, 4, 7, 9])).all(), row\n"
        "        return row\n"
    )
    pair = spaces.Tuple([spaces.Discrete(5), spaces.Box(0, 9, (2,), np.uint8)])
    space = spaces.Dict(image=spaces.Box(0, 255, (2, 3), np.uint8), pair=pair, action_mask=spaces.MultiBinary(3))
    seen = {"image": np.arange(0, 256, 51, np.uint8).reshape(2, 3), "pair": (4, [7, 9]), "action_mask": [0, 1, 0]}
    env, path = Scripted(space, [seen] * 3), with_module("Net", 'given Obs(), Obs("image")\n' + FLAT, "gymnasium()")
    run = hamrun.train(path, env=env, steps=250, select=False)
    assert set(env.received) == {1}
    assert len(run.snapshot.learned.arrays["units"]) < 6  # No pixel has an input of its own.


def test_a_seed_gives_one_run_which_resumes_bit_for_bit_and_leaves_torch_as_it_was(monkeypatch):
    monkeypatch.setattr(limits, "MODULE_REPLAY_BYTES", 20_000)
    path, threads = with_module("Noisy"), torch.get_num_threads()
    whole = hamrun.train(path, episodes=120, select=False)
    assert weights(hamrun.train(path, episodes=120, select=False, seed=1)) != weights(whole)
    torch.set_num_threads(3)
    try:
        before = torch.manual_seed(5).get_state()
        hamrun.train(path, episodes=1, select=False, out="run")
        for episodes in (95, 120):
            with torch.no_grad():
                pieces = hamrun.train("run", episodes=episodes, resume=True)
        pieces.evaluate(1)
        assert (torch.get_num_threads(), torch.equal(torch.get_rng_state(), before)) == (3, True)
    finally:
        torch.set_num_threads(threads)
    assert weights(pieces) == weights(whole)
    assert whole.snapshot.learned.arrays["torch.module.1.num_batches_tracked"] > 10


def test_the_replay_keeps_the_latest_observations_compressed_and_within_its_limit(monkeypatch):
    monkeypatch.setattr(limits, "MODULE_REPLAY_BYTES", 10_000)
    images = [np.full((40, 40, 3), shade, np.uint8) for shade in range(151)]
    env = Scripted(spaces.Box(0, 255, (40, 40, 3), np.uint8), images)
    run = hamrun.train(with_module("Dense", domain="gymnasium()"), env=env, episodes=1, select=False)
    with open_player(run.set_up(), 0, None, frozen=False) as player:
        list(player.slices(Budget(episodes=1)))
        replay = player.session.policy.pending.learner.replay
    assert 20 < replay.count < 100 and replay.observation_bytes < 10_000
    packed = np.split(replay.observations, replay.choices.observations_end[: replay.count])[:-1]
    assert [zlib.decompress(each) for each in packed] == [each.tobytes() for each in images[-1 - replay.count : -1]]


@pytest.fixture
def dialled():
    return hamrun.train(with_module("Dense", "Turn(Choose(0, 1))", DIALLING), steps=220, select=False, out="run")


def test_a_run_from_another_device_plays_on_the_cpu_but_does_not_resume_there(dialled):
    elsewhere = replace(dialled.settings, overrides={"learner.device": "cuda:99"})
    moved = replace(dialled, settings=elsewhere).save("moved")
    assert moved.evaluate(10).mean_return == dialled.evaluate(10).mean_return
    with pytest.raises(hamrun.HamError, match="""'device' is "cuda:99", which torch cannot use here"""):
        hamrun.train("moved", resume=True, steps=300)


def test_weights_that_do_not_fit_are_refused(dialled):
    with pytest.raises(hamrun.HamError, match=r"the observation's shapes was \[\[2\]\] and is now \[\[3\]\]"):
        dialled.evaluate(1, overrides={"domain.size": 3})
    run = hamrun.load("run")
    run.snapshot.learned.arrays["torch.module.1.weight"] = np.zeros(3, np.float32)
    with pytest.raises(hamrun.HamError, match=r"tables.npz: its 'torch.module.1.weight' does not fit"):
        run.evaluate(1)


def test_an_edited_module_is_not_resumed(dialled):
    Path("net.py").write_text(NETS.replace("16", "17"))
    with pytest.raises(hamrun.HamError, match=r"net\.py has changed"):
        hamrun.train("main.ham", out="run", resume=True, steps=300)


def test_a_diagnosis_does_not_say_that_the_observation_is_hidden():
    Path("dial.py").write_text(DIAL.replace("np.eye(self.size)[self.side]", "self.side"))
    Path("net.py").write_text(module_with("  def forward(self, x):\n    return 0 * x[:, None]"))
    run = hamrun.train(with_module("Net", "Turn(Choose(0, 1))", DIALLING), steps=1000, select=False)
    run = replace(run, steps=20_000)  # A longer run gets a longer probe.
    assert run.diagnose() is None


def test_a_study_trains_a_module(cli):
    with_module("Dense", "Turn(Choose(0, 1))", DIALLING)
    Path("study.toml").write_text('seeds = 1\nsteps = 220\n[[arm]]\nname = "module"\nprogram = "main.ham"\n')
    assert "module" in cli("compare study.toml --jobs 1").stdout
    Path("net.py").write_text(NETS.replace("nn.Flatten(), nn.Lazy", "nn.Flatten(9), nn.Lazy"))
    assert "Dense.forward raised" in cli("compare study.toml --jobs 1", 1).stderr


def module_with(line):
    return f"import torch\nclass Net(torch.nn.Module):\n  def __init__(self, shape):\n    super().__init__()\n{line}\n"


def forward(line):
    return module_with(f"  def forward(self, x):\n    x = x.flatten(1)\n    {line}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read net.py: No such file"),
        ("class Nett: pass", "net.py has no class 'Net'.*did you mean 'Nett'"),
        ("class Net(", r"net.py is not valid Python[\s\S]*net.py:1:10"),
        ("\nimport absent", r"net.py raised ModuleNotFoundError[\s\S]*net.py:2:1"),
        ("def Net(shape): return []", r"Net\(shape\) must be a torch.nn.Module, but it is a list"),
        ("class Net: pass", r"Net\(\(8, 8, 3\)\) raised TypeError"),
        (module_with("    1 / 0"), r"raised ZeroDivisionError[\s\S]*net.py:5:5"),
        (forward("return x @ x"), r"Net.forward raised RuntimeError[\s\S]*net.py:7:12"),
        (forward("return x.sum(1)"), r"must return the shape \(2, features\) for a batch of 2, not \(2,\)"),
        (forward("return x, x"), "must return a tensor of reals, not a tuple"),
    ],
    ids=lambda value: "" if value is None or "\n" in value else value[:20],
)
def test_check_locates_a_fault_in_the_module(text, message):
    Path("net.py").write_text(text) if text else Path("net.py").unlink()
    with pytest.raises(hamrun.HamError, match=f"main.ham:2:20: .*{message}"):
        hamrun.check(with_module("Net"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("return x.squeeze()", r"must return the shape \(1, 192\) for a batch of 1, not \(192,\)"),
        ("return x / 0", "Net gives features that are not finite"),
        ("return x[999] if self.training else x", r"Net.forward raised IndexError[\s\S]*net.py:7:12"),
        ("return x / 0 if self.training else x", "the gradient of Net is not finite"),
    ],
)
def test_a_fault_in_training_stops_the_run(line, message):
    Path("net.py").write_text(forward(line))
    with pytest.raises(hamrun.HamError, match=message):
        hamrun.train(with_module("Net"), steps=1000)


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "meta"])
def test_a_device_that_is_not_there_is_refused_before_a_run_is_made(device):
    with pytest.raises(hamrun.HamError, match=f"""main.ham:2:43: 'device' is "{device}", which torch cannot use"""):
        hamrun.train(with_module("Dense", options=f', device="{device}"'), steps=1, out="run")
    assert not Path("run").exists()


def test_a_domain_must_have_one_kind_of_observation():
    Path("dial.py").write_text(DIAL.replace("Obs", "Look"))
    for body, domain, message in (
        ("Move(Choose(North, South))", "taxi()", "needs a domain with observations"),
        ("Turn(Choose(0, 1))", DIALLING, r"reads the sensor Obs\(\), and Dial has none"),
        (FLAT_TEAM, 'pettingzoo(env="mpe2.simple_adversary_v3")', "adversary_0 and agent_0 differ in form"),
    ):
        with pytest.raises(hamrun.HamError, match=f"main.ham:2:20: .*{message}"):
            hamrun.check(with_module("Dense", body, domain))


def test_an_observation_with_no_numbers_is_refused():
    with pytest.raises(hamrun.HamError, match=r"main.ham:2:\d+: a torch module is shown only an observation's numbers"):
        hamrun.train(with_module("Dense", domain="gymnasium()"), env=Scripted(spaces.Text(5), "ab"), steps=1)


def test_the_controller_finds_what_a_module_imports_as_it_is_built():
    Path("late.py").write_text("def Late(shape):\n    import net\n    return net.Dense(shape)")
    path = program(".", FLAT, f'{CATCHING}\nlearner decomposed(values="late.py:Late")')
    hamrun.train(path, steps=5, select=False, out="run")
    Path("net.py").unlink()
    assert hamrun.load("run").controller().act(np.zeros((8, 8, 3), np.uint8)) in range(3)
