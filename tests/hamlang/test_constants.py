import pytest

import hamlang
from hamlang.errors import HamError
from hamlang.tiling import Tiling
from tests.hamlang.vocabularies import TOY

PROGRAM = """\
domain toy(size=Area)
const Area = Side * Side
const Side = 3
const Ways = [North, Back]
const Back = South
machine Top():
    given tiles(Obs(0), Obs(1), low=-1, high=[Side, Area])
    given after tiles(Speed(), low=[0], high=1, bins=Side, tilings=4)
"""


@pytest.fixture
def program():
    return hamlang.parse({"main.ham": PROGRAM})


def test_without_a_vocabulary_only_the_consts_that_need_none_have_values(program):
    assert hamlang.constants(program, {}) == {"Area": 9, "Side": 3}


def test_an_override_reaches_the_consts_that_use_it(program):
    values = hamlang.constants(program, {"Side": 4}, TOY)
    assert values == {**TOY.constants, "Area": 16, "Side": 4, "Ways": (0, 2), "Back": 2}
    assert repr(values["Ways"]) == "(North, South)"


@pytest.mark.parametrize(
    ("overrides", "message"), [({"side": 4}, "no const 'side'; did you mean 'Side'"), ({"Side": 2**63}, "overflow")]
)
def test_a_bad_override_is_refused(program, overrides, message):
    with pytest.raises(HamError, match=message):
        hamlang.constants(program, overrides)


def test_tile_options_are_spread_over_the_values(program):
    top = program.machines[0]
    assert hamlang.check(program, TOY, {"Side": 2}).tilings == {
        top.given.terms[0]: Tiling(low=(-1, -1), high=(2, 4), bins=(8, 8), tilings=8),
        top.given_after.terms[0]: Tiling(low=(0,), high=(1,), bins=(2,), tilings=4),
    }
