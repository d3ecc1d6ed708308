import numpy as np

from runtime.native import Ints, exported
from runtime.native.interner import MISSING, Interner, intern_pair, recall_pair


@exported
def recall_then_intern(table: Interner, firsts: Ints, seconds: Ints, recalled: Ints) -> None:
    for at in range(len(firsts)):
        recalled[at] = recall_pair(table, firsts[at], seconds[at])
        intern_pair(table, firsts[at], seconds[at])


def test_recalled_pairs_agree_with_a_dict_when_they_outnumber_the_recent_ones():
    pairs = np.random.default_rng(0).integers(-100, 100, (2, 200_000))
    pairs[:, :3] = 0  # An empty row of the recent ones must not pass for this pair.
    table, recalled = Interner(), np.zeros(pairs.shape[1], np.int64)
    recall_then_intern(table, *pairs, recalled)

    numbers, expected = {}, []
    for pair in zip(*pairs.tolist(), strict=True):
        expected.append(numbers.get(pair, MISSING))
        numbers.setdefault(pair, len(numbers))
    assert len(numbers) > len(table.recent) > 1
    assert recalled.tolist() == expected


def test_recent_pairs_are_not_saved():
    assert set(Interner().snapshot()) == {"count", "words", "starts", "slots", "end"}
