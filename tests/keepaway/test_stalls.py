import pytest

import hamrun
from benchmarks.keepaway_holding import GAMES, LONGEST_FAIR_SPELL, overrides, watched
from keepaway import Keepaway, names
from keepaway.game.world import MEMORY
from keepaway.skills.charge import is_charging, is_stalled
from tests.keepaway.scenes import TRACES, Driver, recorded, world_of

KEEPERS = """
domain keepaway(max_steps=1000)

machine Top():
    parallel keeper in Effectors():
        while True:
            if FastestToBall():
                Intercept()
            else:
                Hold()
"""


@pytest.fixture
def holders(tmp_path):
    (program := tmp_path / "holders.ham").write_text(KEEPERS, encoding="utf-8")
    return program


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_no_keeper_outlasts_the_takers_by_holding(holders, game):
    """Without the charge, about one such episode in a hundred of the larger games never ends."""
    evaluation, watch = watched(lambda: hamrun.evaluate(holders, 600, overrides=overrides(game)))
    assert not evaluation.truncated
    assert watch.longest_spell * names.CYCLE_SECONDS < LONGEST_FAIR_SPELL


@pytest.mark.parametrize("seed", range(5))
def test_nor_do_two_who_pass_to_and_fro(seed):
    driver = Driver(Keepaway(4, 3, 25), seed)
    driver.reset()
    driver.place([7.8 - 10.1j, 9.5 - 8.1j, -9 + 9j, 9 + 9j], [2.6 - 2.9j, 3.2 - 2.9j, 3.1 - 5.9j], 8.1 - 9.7j)
    driver.world.velocity[4:7] = 0.1
    assert any(driver.step(*[("KickTo", 1, names.FAST)] * 2) for _ in range(100))


@pytest.mark.parametrize("name", TRACES)
def test_no_recorded_taker_pauses_long_enough_to_charge(name):
    kinds = "".join(
        "d" if row["new_episode"] or (row["takers"][taker]["command"] or [""])[0] == "dash" else "-"
        for taker in range(2)
        for row in recorded(name)
    )
    assert max(map(len, kinds.split("d"))) < 25


@pytest.mark.parametrize(
    ("takers_pause", "keepers_pause", "stalled"), [(20, 60, False), (30, 30, True), (40, 2, False), (55, 2, True)]
)
def test_a_taker_waits_longer_on_keepers_who_run(takers_pause, keepers_pause, stalled):
    world = world_of([0j, -8 + 0j, 8 + 0j], [9j, 9 + 9j], 0.5 + 0j)
    world.velocity[3], world.velocity[0] = 0.4 * 0.4**takers_pause, 0.4 * 0.4**keepers_pause
    assert is_stalled(world, 3) == stalled


def test_a_charge_goes_on_to_the_ball_but_ends_with_its_episode():
    driver = Driver(Keepaway())
    driver.reset()
    driver.place([0j, -8 + 0j, 8 + 0j], [0.5 + 9j, 9 + 9j], 0.5 + 0j)
    driver.world.velocity[3], driver.world.heading[3] = 1e-12, -1j
    for _ in range(5):
        driver.step(("KickTo", 1, names.SLOW))
        assert is_charging(driver.world, 3)
    assert abs(driver.world.position[3] - (0.5 + 4.7j)) < 1
    driver.reset()
    assert not is_charging(driver.world, 3)


def test_a_run_that_is_saved_in_mid_charge_resumes_exactly(holders, tmp_path):
    def train(steps, **options):
        return hamrun.train(holders, steps=steps, seed=0, overrides=overrides((4, 3, 25)), **options)

    stop = watched(lambda: train(20_000))[1].charging[0]
    assert train(stop, out=tmp_path / "run").snapshot.checkpoint.arrays["domain.memory"].max() > MEMORY
    resumed = hamrun.train(tmp_path / "run", resume=True, steps=stop + 10).snapshot.checkpoint.arrays
    whole = train(stop + 10).snapshot.checkpoint.arrays
    assert resumed["domain.position"].tolist() == whole["domain.position"].tolist()
