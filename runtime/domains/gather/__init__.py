"""A team that must coordinate: workers carry ore from mines to a depot, across a yard where they can collide."""

from __future__ import annotations

from typing import TYPE_CHECKING

from runtime.domains.contract import Environment, StateSpace
from runtime.domains.gather.names import VOCABULARY
from runtime.options import require_range

if TYPE_CHECKING:
    from runtime.domains.drawing import Artist
    from runtime.domains.gather.exact import GatherTransitions
    from runtime.domains.gather.yard import Yard
    from runtime.domains.kernel import Kernel, Port
    from runtime.domains.narration import Narrator


class Gather(Environment):
    shares_reward = True
    vocabulary = VOCABULARY

    def __init__(
        self,
        workers: int = 4,
        size: int = 3,
        width: int | None = None,
        loads: int = 1,
        luck: float = 0.5,
        crash: float = 20.0,
        max_steps: int = 100,
    ) -> None:
        require_range("workers", workers, 1, 1_000)
        require_range("size", size, 2, 1_000)
        width = max(workers, 2) if width is None else width
        require_range("width", width, max(workers, 2), 2_000)
        require_range("loads", loads, 1, 1_000_000)
        require_range("luck", luck, 0, 1)
        require_range("crash", crash, 0, 1_000_000)
        self.effectors, self.size, self.width, self.max_steps = workers, size, width, max_steps
        self.loads, self.luck, self.crash = loads, luck, crash
        self.state_space = StateSpace(keys=workers)

    def open(self) -> Kernel:
        from runtime.domains.gather.dynamics import observe, reset, step
        from runtime.domains.gather.sensors import sense
        from runtime.domains.gather.yard import Yard
        from runtime.domains.kernel import Kernel

        yard = Yard(self.effectors, self.size, self.width, self.loads, self.luck, self.crash)
        return Kernel(yard, reset, step, observe, sense)

    def artist(self) -> Artist:
        from runtime.domains.gather.drawing import artist

        return artist(self.width, self.size)

    def narrator(self, yard: Yard, port: Port) -> Narrator:
        from runtime.domains.gather.narration import GatherNarrator

        return GatherNarrator(yard)

    def transitions(self) -> GatherTransitions:
        from runtime.domains.gather.exact import GatherTransitions

        return GatherTransitions(self)
