"""The user's module under a head of one hidden layer, which also takes what the program knows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from runtime.modules.blueprint import Blueprint
from runtime.modules.encoder import Encoder
from runtime.modules.isolation import CPU, own_chance
from runtime.native.audit import Unsound

WIDTH = 128


class Sums(NamedTuple):
    """Weighted sums of units, along the last axis. A factor of 0 pads the shorter ones."""

    units: NDArray[np.int64]
    factors: NDArray[np.float32]


class States(NamedTuple):
    observations: NDArray[np.void]  # [state and seat]
    inputs: Sums  # [state, input]


class Model(torch.nn.Module):  # type: ignore[misc]
    """It sees the observations of so many `seats`. Every unit, input or output, has a row of weights."""

    def __init__(self, blueprint: Blueprint, seats: int, seed: int, device: torch.device) -> None:
        super().__init__()
        self.encoder, self.device = Encoder(blueprint, seed, device), device
        self.module = self.encoder.module
        with own_chance(seed + 1, CPU):
            linear = torch.nn.Linear(seats * self.encoder.width, WIDTH, device=CPU, dtype=torch.float32)
        self.head = torch.nn.Sequential(linear, torch.nn.LayerNorm(WIDTH, dtype=torch.float32)).to(device)
        self.bias = torch.nn.Parameter(self.tensor(np.zeros(1, np.float32)))
        self.rows = torch.nn.Parameter(self.tensor(np.zeros((0, WIDTH), np.float32)))

    def forward(self, states: States, cells: Sums) -> torch.Tensor:
        """[state, cell], in units of the values' spread."""
        features = self.encoder(states.observations).reshape(len(cells.units), -1)
        units, factors = self.tensor(states.inputs.units), self.tensor(states.inputs.factors)
        hidden = torch.relu(self.head(features) + (self.rows[units] * factors[..., None]).sum(1))
        used, places = np.unique(cells.units, return_inverse=True)
        outputs = (hidden @ self.rows[self.tensor(used)].T).gather(1, self.tensor(places.reshape(len(hidden), -1)))
        return self.bias + (outputs.view(cells.units.shape) * self.tensor(cells.factors)).sum(-1)

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    def add_rows(self, rows: NDArray[np.float32]) -> None:
        self.rows.data = torch.cat([self.rows.data, self.tensor(rows)])

    def tensors(self) -> dict[str, torch.Tensor]:
        """Its weights and buffers themselves, outside the graph."""
        return {name: each for name, each in self.state_dict().items() if isinstance(each, torch.Tensor)}


def arrays_of(tensors: Mapping[str, torch.Tensor]) -> dict[str, NDArray[Any]]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def assign(tensors: Mapping[str, torch.Tensor], arrays: Mapping[str, NDArray[Any]]) -> None:
    """Undoes `arrays_of`, from arrays that may have been rewritten."""
    for name, like in arrays_of(tensors).items():
        array = arrays.get(name)
        if array is None or (array.shape, array.dtype) != (like.shape, like.dtype):
            raise Unsound(name)
        tensors[name].copy_(torch.from_numpy(array.copy()))
