from pathlib import Path

import pytest

from hamlang.errors import HamError
from hamrun.studies.experiment import read_experiment
from runtime.setup import Budget

ARM = '[[arm]]\nname = "a"\nprogram = "taxi.ham"\n'


def read(text):
    Path("e.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_experiment(Path("e.toml"))


def test_lists_sweep_and_arms_inherit_from_the_top():
    experiment = read(
        'seeds = [7, 3]\nepisodes = 9\nset = { "learner.epsilon" = 0.5 }\n'
        + ARM
        + 'learner = ["hamq", "hamq-int"]\nset = { learner.alpha = [0.1, 0.2], "domain.size" = [6] }\n'
        + ARM.replace('"a"', '"b"')
        + "steps = 5\n"
    )
    assert experiment.seeds == (7, 3)
    assert [arm.label for arm in experiment.arms] == [
        *(f"a, learner={name}, alpha={alpha}" for name in ("hamq", "hamq-int") for alpha in (0.1, 0.2)),
        "b",
    ]
    first, *_, last = (arm.recipe for arm in experiment.arms)
    assert first.settings.overrides == {"learner.epsilon": 0.5, "learner.alpha": 0.1, "domain.size": 6}
    assert (first.budget, last.budget) == (Budget(episodes=9), Budget(steps=5))


def test_a_file_from_notepad_reads_the_same():
    assert read(b"\xef\xbb\xbf" + ARM.replace("\n", "\r\n").encode()) == read(ARM)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no [[arm]]"),
        ("seeds = \n", "line 1"),
        (b"\xff\xfe", "not UTF-8"),
        ("seed = 3\n" + ARM, "did you mean 'seeds'?"),
        (ARM + "seeds = 3", "belongs above the first table"),
        ("seeds = true\n" + ARM, "'seeds' must be a count or a list"),
        ("seeds = [1, 1]\n" + ARM, "all different"),
        ("seeds = 10_000_000_000\n" + ARM, "from 1 to 100,000"),
        ("threshold = nan\n" + ARM, "must be a number"),
        ("episodes = 0\n" + ARM, "episodes"),
        ('x = "hours"\n' + ARM, "no length in time"),
        ('x = "step"\n' + ARM, "did you mean 'steps'?"),
        ("arm = [1]", "arm 1: must be a table"),
        ('[[arm]]\nname = "a"', "arm 1: needs 'program'"),
        (ARM + ARM, "2 curves are named 'a'"),
        (ARM.replace('"a"', '"a\\nb"'), "one line of text"),
        (ARM.replace("taxi", "taxy"), "taxy.ham"),
        (ARM + "learner = [1]", "must hold strings"),
        (ARM + "set = { learner.alpha = [] }", "sweeps over nothing"),
        (ARM + "set = { learner.alpha = 2024-01-01 }", "must be a number"),
        (ARM + f"set = {{ learner.alpha = {[0.1] * 99}, learner.gamma = {[1] * 99} }}", "limited to 1,000 curves"),
        (ARM + '[[panel]]\narms = ["b"]', "panel 1: there is no arm 'b'"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(HamError) as caught:
        read(text)
    assert message in str(caught.value)


def test_every_fault_shows_at_once_and_before_any_work(cli):
    Path("bad.ham").write_text("domain taxi()\nmachine Top():\n    Pickap()\n")
    arms = [ARM + "set = { learner.alpha = [0.1, 7] }\n", ARM.replace("taxi", "bad"), ARM + 'learner = "hamk"\n']
    Path("e.toml").write_text("".join(arm.replace('"a"', f'"{number}"') for number, arm in enumerate(arms)))
    faults = cli("compare e.toml", 1).stderr
    assert all(part in faults for part in ("e.toml: arm 1: ", "bad.ham:3:5: ", "e.toml: arm 3: "))
    assert not Path("studies").exists()


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[3].glob("programs/*.toml")), ids=lambda path: path.name)
def test_the_shipped_studies_are_sound(path):
    assert len(read_experiment(path).seeds) >= 10
