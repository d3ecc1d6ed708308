"""Writes the sample runs of the present format: `python tests/hamrun/formats/write.py`.

Between them they hold every struct that a built-in learner or domain saves, and each stops in mid-episode.
The folders of a released format, and the record of how they played, are never written again.
"""

import json
import shutil
import tempfile
from pathlib import Path

import hamrun
from hamrun.playing.evaluation import play_frozen
from hamrun.storage.manifest import FORMAT, LOCK
from runtime.setup import Budget

TAXI = """domain taxi(size=3, slip=0)

machine Top():
    Navigate(Passenger())
    Pickup()

machine Navigate(target):
    given TaxiX(), TaxiY()
    while not At(target):
        Move(Choose(Choose(North, South, name="along"), Choose(East, West, name="across"), name="axis"))
"""
TILES = "tiles(TaxiX(), low=0, high=3, bins=1), tiles(TaxiX(), TaxiY(), low=0, high=3, bins=3, tilings=2)"
TILED = TAXI.replace("given TaxiX(), TaxiY()", f"given {TILES}")
SHIPPED = {name: path.read_text("utf-8") for name, path in hamrun.shipped_programs().items()}

SAMPLES = {
    "table": (TAXI, "hamq-int", 6003, {"learner.alpha": 0.5}),
    "tiles": (TILED, "hamq-int", 6003, {"learner.alpha": 0.5, "learner.lambda": 0.5}),
    "planning": (TAXI, "decomposed", 503, {}),
    "maxq": (TAXI, "maxq-q", 6003, {"learner.alpha": 0.5}),
    "decomposed": (SHIPPED["gather"], "decomposed", 3003, {"domain.workers": 2, "domain.size": 3}),
    "mbpi": (TAXI, "mbpi", 2003, {"learner.batch": 10, "learner.alpha": 0.5, "domain.max_steps": 20}),
    "keepaway": (SHIPPED["keepaway-mbpi"], "mbpi", 203, {"learner.batch": 2, "learner.updates": 2000}),
    "network": (TAXI, "decomposed", 1503, {"learner.hidden": [16, 16]}),
}


def played(run):
    log, _ = play_frozen(run.set_up(), run.snapshot, 0, Budget(20), progress=False)
    return {
        "rules": [rule.general.hits for rule in run.rules],
        "trained": [run.episodes, int(run.log["steps"].sum())],
        "steps": log["steps"].tolist(),
        "returns": log["reward"].tolist(),
    }


def write(folder):
    shutil.rmtree(folder, ignore_errors=True)
    for name, (text, learner, steps, overrides) in SAMPLES.items():
        with tempfile.TemporaryDirectory() as scratch:
            program = Path(scratch, f"{name}.ham")
            program.write_text(text, "utf-8")
            run = hamrun.train(program, learner=learner, steps=steps, seed=1, overrides=overrides, out=folder / name)
        assert run.snapshot.checkpoint.index["episode"], f"{name} stopped between two episodes: give it another total"
        (folder / name / LOCK).unlink(missing_ok=True)


if __name__ == "__main__":
    write(home := Path(__file__).parent / str(FORMAT))
    lines = (f' "{name}": {json.dumps(played(hamrun.load(home / name)))}' for name in SAMPLES)
    home.with_name(f"played-by-{FORMAT}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
