"""A built module, which maps observations to features."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from hamlang.errors import HamError
from runtime.domains.contract import ArrayForm
from runtime.domains.foreign import blaming
from runtime.domains.global_generators import fixed_chance
from runtime.modules.blueprint import Blueprint
from runtime.modules.isolation import one_thread, own_chance


def record_of(forms: Sequence[ArrayForm]) -> np.dtype[np.void]:
    """An observation as one record, with each array in its own type."""
    return np.dtype([("", form.dtype, form.shape) for form in forms])


class Encoder:
    def __init__(self, blueprint: Blueprint, seed: int, device: torch.device) -> None:
        self.name, self._forms, self._device = blueprint.name, blueprint.forms, device
        self.width = 0  # The first call shows it.
        shape = _nested((form.path, form.shape) for form in self._forms)
        with one_thread(), own_chance(seed, device), fixed_chance(seed % 2**32), torch.no_grad():
            with blaming(f"{self.name}({shape})"):
                module = blueprint.build(shape)
            if not isinstance(module, torch.nn.Module):
                raise HamError(f"{self.name}(shape) must be a torch.nn.Module, but it is a {type(module).__name__}")
            with blaming(f"moving {self.name} to {device}"):
                self.module = module.float().to(device).eval()
            self.width = self(np.zeros(2, record_of(self._forms))).shape[1]  # This also builds any lazy layers.

    def __call__(self, observations: NDArray[np.void]) -> torch.Tensor:
        """[observation, feature]"""
        fields = zip(self._forms, observations.dtype.names or (), strict=True)
        batch = _nested((form.path, self._tensor(observations[name], form)) for form, name in fields)
        with blaming(f"{self.name}.forward"):
            features = self.module(batch)
        count, shape = len(observations), tuple(getattr(features, "shape", ()))
        if not (isinstance(features, torch.Tensor) and features.is_floating_point()):
            kind = f"one of {features.dtype}" if isinstance(features, torch.Tensor) else f"a {type(features).__name__}"
            raise HamError(f"{self.name}.forward must return a tensor of reals, not {kind}")
        if len(shape) != 2 or 0 in shape or shape != (count, self.width or shape[1]):
            wanted = f"({count}, {self.width or 'features'}) for a batch of {count}"
            raise HamError(f"{self.name}.forward must return the shape {wanted}, not {shape}")
        return features.float()

    def _tensor(self, array: NDArray[Any], form: ArrayForm) -> torch.Tensor:
        if form.pixels:  # They travel to the device as bytes.
            return torch.from_numpy(array.copy()).to(self._device).float().div_(255)
        return torch.from_numpy(array.astype(np.float32)).to(self._device)


def _nested(parts: Iterable[tuple[tuple[int | str, ...], Any]]) -> Any:
    """Each part at the end of its path, in dicts."""
    top: dict[Any, Any] = {}
    for path, part in parts:
        *above, last = (None, *path)
        inner = top
        for key in above:
            inner = inner.setdefault(key, {})
        inner[last] = part
    return top[None]
