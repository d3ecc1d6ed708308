"""The torch model behind the Q-function contract. `runtime.learners.neural.torch` trains it."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from hamlang.errors import HamError
from runtime.decisions.decision import Decision
from runtime.modules.blueprint import Blueprint
from runtime.modules.encoder import record_of
from runtime.modules.isolation import own_chance
from runtime.native import entry
from runtime.native.tables import SavedTables, Tables
from runtime.values.network.encoding import encode
from runtime.values.network.function import Network
from runtime.values.queries import Queries
from runtime.values.table import read_entries
from runtime.values.torch.batches import input_sums, output_sums
from runtime.values.torch.model import WIDTH, Model, States, arrays_of, assign


class ModuleNetwork(Network):
    """Of the built-in network it keeps the units, the counts and the scale. Its actor must be run through `guarded`."""

    def __init__(self, blueprint: Blueprint, seats: int, seed: int, frozen: bool, device: torch.device) -> None:
        super().__init__([WIDTH], seed, frozen)
        self.units.weight_count = 0  # Its weights are then the units' rows alone.
        self.record, self.seats = record_of(blueprint.forms), seats
        self.steady = Model(blueprint, seats, seed, device).eval()
        self.picking = self.steady if frozen else Model(blueprint, seats, seed, device).eval()
        self.picking.load_state_dict(self.steady.state_dict())
        self.evaluate = self.callback(self._evaluate, None, *[ctypes.c_int64] * 4)
        self._faults: list[BaseException] = []

    def connect(self, queries: Queries, observation: Callable[[int], Sequence[NDArray[Any]]]) -> None:
        self._queries, self._observation = queries, observation

    def callback(self, function: Callable[..., Any], result: Any, *parameters: Any) -> Any:
        """For compiled code to call. No exception can pass through that, so one waits here for `guarded`."""

        def catching(*arguments: Any) -> Any:
            try:
                return np.nan if self._faults else function(*arguments)
            except BaseException as fault:
                self._faults.append(fault)
                return np.nan

        return ctypes.PYFUNCTYPE(result, *parameters)(catching)

    def guarded(self, function: Callable[[Any, Decision], int]) -> Callable[[Any, Decision], int]:
        def call(state: Any, decision: Decision) -> int:
            self._decision = decision
            status = function(state, decision)
            if self._faults:
                raise self._faults.pop()
            return status

        return call

    def observed(self, effector: int) -> NDArray[np.void]:
        """By seat: this effector's observation or, for a team that chooses jointly, everyone's."""
        records = np.empty(self.seats, self.record)
        for seat, each in enumerate(range(self.seats) if self.seats > 1 else [effector]):
            for name, array in zip(self.record.names or (), self._observation(each), strict=True):
                own = records[name][seat, ...]
                if array.shape not in (own.shape, (own.size,)):
                    raise HamError(f"the observation's shape has changed from {own.shape} to {array.shape}")
                own[...] = array.reshape(own.shape)
        return records

    def _evaluate(self, _network: int, _queries: int, number: int, _decision: int) -> None:
        queries, decision, encoding = self._queries, self._decision, self.encoding
        _encode(self, queries, number, decision)
        self._add_rows()
        query, encoded = np.asarray(queries.rows)[number], np.asarray(encoding.queries)[number : number + 1]
        runners = np.asarray(decision.runners)[query["first"] : query["end"]]
        if not runners["choosing"].any():
            return
        cells = slice(query["start"], query["start"] + query["count"])
        inputs = input_sums(self.units, encoding.inputs, encoded["inputs"], encoded["inputs_end"])
        states = States(self.observed(int(runners["effector"][0])), inputs)
        with own_chance(decision.random.state, self.picking.device), torch.no_grad():
            outputs = self.picking(states, output_sums(np.asarray(encoding.outputs)[None, cells], encoded["state"]))
        values = self.values_of(outputs[0])
        if not np.isfinite(values).all():
            raise HamError(f"{self.picking.encoder.name} gives features that are not finite")
        queries.values[cells] = values

    def values_of(self, outputs: torch.Tensor) -> NDArray[np.float64]:
        return self.centre + self.spread * outputs.cpu().numpy().astype(np.float64)

    def _add_rows(self) -> None:
        """A new unit has its first weights from `Units`. They are trained in the models alone."""
        rows = self.units.weights[WIDTH * len(self.steady.rows) : self.units.weight_count].reshape(-1, WIDTH)
        for model in {self.steady, self.picking} if len(rows) else ():
            model.add_rows(rows)
        self.size += rows.nbytes

    def _own_tensors(self) -> dict[str, torch.Tensor]:
        return {f"torch.{name}": tensor for name, tensor in self.steady.tensors().items() if name != "rows"}

    def export(self) -> Tables:
        rows = arrays_of({"network_weights": self.steady.rows.detach().flatten()})
        return super().export() | rows | arrays_of(self._own_tensors())

    def load(self, saved: SavedTables) -> None:
        super().load(saved)
        self._add_rows()
        assign(self._own_tensors(), saved.tables)
        self.picking.load_state_dict(self.steady.state_dict())


@entry
def _encode(network: Network, queries: Queries, number: int, decision: Decision) -> None:
    read_entries(network, queries, queries.rows[number], decision)
    encode(network.encoding, queries, number, decision)
