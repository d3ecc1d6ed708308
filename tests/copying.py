"""Python's three ways to copy an object."""

import copy
import pickle

import pytest


def unpickled(original):
    return pickle.loads(pickle.dumps(original))


each_way_to_copy = pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, unpickled])
