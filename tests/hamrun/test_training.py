import csv
import json
import re
from pathlib import Path

import pytest

import hamrun

THREE_MOVES = "domain taxi()\nmachine Top():\n    for _ in range(3):\n        Move(Choose(North, South))\n"


def test_the_log_and_the_totals_of_a_known_program(cli):
    Path("three.ham").write_text(THREE_MOVES)
    report = json.loads(cli("three.ham --steps 7 --json").stdout)
    assert (report["run"], report["episodes"], report["steps"]) == (str(Path("runs/three-1")), 2, 7)
    assert report["train_seconds"] > 0
    log = Path("runs/three-1/episodes.csv").read_text()
    assert log == "episode,steps,return,ending\n1,3,-3,returned\n2,3,-3,returned\n"


def test_the_summary_says_what_happened_and_what_to_type(cli):
    Path("three.ham").write_text(THREE_MOVES)
    summary = cli("--episodes 5 three.ham --out 'my run é'").stdout
    assert re.search(r"return before  -3 \(\d+ frozen episodes, all alike\)\n  return after   -3 ", summary)
    assert "Top returned   5 of 5 episodes" in summary
    for command in summary.partition("Next:\n")[2].splitlines():
        cli(command.strip().removeprefix("hamrun "))
    assert "truncated      4 of 4 episodes" in cli("three.ham --episodes 4 --set domain.max_steps=2").stdout


def test_the_programs_own_budget_is_the_default():
    Path("three.ham").write_text("train(episodes=9)\n" + THREE_MOVES)
    assert hamrun.train("three.ham").episodes == 9
    assert sorted(path.name for path in Path().iterdir()) == ["taxi.ham", "three.ham"]


def test_keepaways_returns_read_as_tenths(cli):
    cli("programs --copy . keepaway")
    cli("keepaway.ham --learner random --episodes 20 --out run --json")
    with Path("run/episodes.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 20
    assert all(float(row["return"]) == int(row["steps"]) / 10 for row in rows)


def test_each_run_gets_a_new_folder_and_the_seed_decides_its_log(cli):
    for seed in (1, 1, 2):
        cli(f"taxi.ham --episodes 30 --seed {seed} --json")
    first, second, third = (Path(f"runs/taxi-{number}/episodes.csv").read_bytes() for number in (1, 2, 3))
    assert first == second != third


def test_resume_takes_the_latest_run_with_its_own_settings(cli):
    for number in range(1, 10):
        Path(f"runs/taxi-{number}").mkdir(parents=True)
    cli("taxi.ham --episodes 10 --seed 4 --set domain.size=6 --learner hamq --json")
    assert json.loads(cli("taxi.ham --episodes 20 --resume --json").stdout)["run"] == str(Path("runs/taxi-10"))
    cli("taxi.ham --episodes 30 --seed 4 --set domain.size=6 --learner hamq --json --out whole")
    Path("taxi.ham").unlink()
    cli("train runs/taxi-10 --episodes 30 --resume --json")
    assert Path("runs/taxi-10/episodes.csv").read_bytes() == Path("whole/episodes.csv").read_bytes()


def test_resuming_a_run_that_has_its_total_learns_no_more(cli, folder, trained):
    result = cli("taxi.ham --out run --resume --episodes 10 --json")
    assert "has reached that total already" in result.stderr
    report = json.loads(result.stdout)
    assert (report["episodes"], report["steps"]) == (300, trained.steps)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--seed 2", "the seed was 1 and is now 2"),
        ("--set domain.size=6", "domain.size was 5 and is now 6"),
        ("--set learner.alpha=0.5", "learner.alpha was None and is now 0.5"),
        ("--learner hamq", "the learner was 'decomposed' and is now 'hamq'"),
    ],
)
def test_resume_says_which_setting_changed(cli, folder, contents, flags, message):
    before = contents(folder)
    assert message in cli(f"taxi.ham --out run --resume {flags}", 1).stderr
    assert contents(folder) == before


def test_resume_says_which_line_changed_and_overlooks_line_endings(cli, folder):
    text = Path("taxi.ham").read_text()
    Path("taxi.ham").write_text(text, newline="\r\n", encoding="utf-8-sig")
    cli("taxi.ham --out run --resume --json")
    Path("taxi.ham").write_text(text.replace("Putdown()", "Pickup()"))
    message = cli("taxi.ham --out run --resume", 1).stderr
    assert message.startswith(f"taxi.ham:{text.splitlines().index('    Putdown()') + 1}:1: cannot resume")
    assert "here it had `Putdown()`" in message


def test_a_run_time_fault_keeps_what_was_learned(cli):
    Path("src").mkdir()
    Path("src/late.ham").write_text(THREE_MOVES + "    Move(1 // (TaxiX() - 4) % 4)\n")
    message = cli("src/late.ham --out run", 1).stderr
    assert message.startswith(f"{Path('src/late.ham')}:5:")
    assert "saved in run" in message
    run = hamrun.load("run")
    assert run.steps == 4 * run.episodes + 3


def test_a_fault_before_the_first_step_leaves_no_folder(cli):
    Path("early.ham").write_text("domain taxi()\nmachine Top():\n    Move(Choose(1, 2) // (TaxiX() - TaxiX()))\n")
    assert cli("early.ham", 1).stderr.startswith("early.ham:3:")
    assert not Path("runs").exists()


def test_a_budget_of_steps_that_never_come_is_an_error(cli):
    Path("idle.ham").write_text("domain taxi()\nmachine Top():\n    if TaxiX() < 0:\n        Move(Choose(0, 1))\n")
    assert "cannot be reached" in cli("idle.ham --steps 10", 1).stderr


def test_a_run_with_imports_stands_alone(cli):
    for name, text in {
        "a/main.ham": 'domain taxi()\nimport "../b/main.ham"\nmachine Top():\n    Go()\n',
        "b/main.ham": "machine Go():\n    Move(Choose(0, 1) + Choose(0, 2))\n",
    }.items():
        Path(name).parent.mkdir()
        Path(name).write_text(text)
    cli("a/main.ham --episodes 3 --out deep/run")
    for name in ("a", "b"):
        Path(name).rename(f"{name}-gone")
    assert list(Path("deep").iterdir()) == [Path("deep/run")]
    assert hamrun.evaluate("deep/run", 2).mean_return == -1
    assert "| Move(Choose(0, 1) + Choose(0, 2))" in cli("rules deep/run").stdout


def test_the_method_is_settled_printed_and_recorded(cli):
    assert "with decomposed (sweeping):" in cli("taxi.ham --episodes 5 --out swept").stdout
    assert "with decomposed:" in cli("taxi.ham --episodes 5 --set learner.alpha=0.5 --out stepped").stdout
    assert [hamrun.load(run).settings.options["learner.method"] for run in ("swept", "stepped")] == ["sweeping", "q"]
    assert "has no effect on frozen play" in cli("eval swept --set learner.alpha=0.5").stdout


def test_another_learner_passes_over_a_method_that_it_lacks():
    with open("taxi.ham", "a") as program:
        program.write('\nlearner decomposed(method="sweeping", epsilon=0.5)\n')
    options = hamrun.train("taxi.ham", learner="hamq", steps=5).settings.options
    assert (options["learner.method"], options["learner.epsilon"]) == ("q", 0.5)
