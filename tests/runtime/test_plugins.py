from importlib.metadata import EntryPoint

import pytest

from hamlang.errors import HamError
from runtime import plugins
from runtime.domains.taxi import Taxi


def test_a_built_in_is_found_through_its_entry_point():
    assert plugins.find("domain", "taxi") is Taxi


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("domain", "taxy", "there is no domain 'taxy'; did you mean 'taxi'?"),
        ("learner", "hamq_int", "did you mean 'hamq-int'?"),
        ("learner", "zzz", "hamq, hamq-int"),
    ],
)
def test_an_unknown_name_gets_the_nearest_or_the_list(kind, name, message):
    with pytest.raises(HamError) as raised:
        plugins.find(kind, name)
    assert message in str(raised.value)


def test_a_broken_plug_in_is_named(monkeypatch):
    monkeypatch.setitem(plugins.installed("domain"), "shop", EntryPoint("shop", "absent_shop:Shop", "hamrun.domains"))
    with pytest.raises(HamError, match=r"'shop' \(absent_shop:Shop\) cannot be loaded: No module named 'absent_shop'"):
        plugins.find("domain", "shop")
