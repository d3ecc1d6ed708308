"""`reset(seed=...)` builds a generator, which costs as much as a step or two. Here one is rewound to the same state.

The constants are those of NumPy's `SeedSequence` and `PCG64`, whose streams NumPy promises never to change.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import Env

from runtime.native import Ints, Struct, compiled, entry

_POOL, _WORD = 4, 0xFFFFFFFF
_PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


def seeded_reset(env: Env[Any, Any]) -> Callable[[int], Any]:
    """`env.reset(seed=seed)`, for a seed of 32 bits. Only Gymnasium's own are known to use it for nothing else."""
    if not type(env).__module__.startswith(("gymnasium.envs.classic_control", "gymnasium.envs.toy_text")):
        return lambda seed: env.reset(seed=seed)
    hashes, bits = _Hashes(pool=np.zeros(_POOL), words=np.zeros(_POOL)), np.random.PCG64(0)
    generator, state, words = np.random.Generator(bits), bits.state, hashes.words.view(np.uint64).data
    _hash(hashes, 0)  # Compiles it now, with all else.

    def reset(seed: int) -> Any:
        _hash(hashes, seed)
        start, step = words[0] << 64 | words[1], (words[2] << 65 | words[3] << 1 | 1) % 2**128
        state["state"] = {"state": ((start + step) * _PCG_MULTIPLIER + step) % 2**128, "inc": step}
        bits.state, env._np_random, env._np_random_seed = state, generator, seed
        return env.reset()

    return reset


class _Hashes(Struct):
    pool: Ints
    words: Ints
    key: int


@entry
def _hash(hashes: _Hashes, seed: int) -> int:
    """Fills in `SeedSequence(seed).generate_state(4, uint64)`."""
    pool, hashes.key = hashes.pool, 0x43B0D7E5
    for at in range(_POOL):
        pool[at] = _scrambled(hashes, 0 if at else seed, 0x931E8875)
    for source in range(_POOL):
        for at in range(_POOL):
            if at != source:
                mixed = _times(pool[at], 0xCA01F9DD) - _times(_scrambled(hashes, pool[source], 0x931E8875), 0x4973F715)
                pool[at] = _folded(mixed & _WORD)
    hashes.key = 0x8B51F9DD
    for at in range(_POOL):
        low = _scrambled(hashes, pool[2 * at % _POOL], 0x58F38DED)
        hashes.words[at] = low | _scrambled(hashes, pool[(2 * at + 1) % _POOL], 0x58F38DED) << 32
    return 0


@compiled
def _scrambled(hashes: _Hashes, word: int, multiplier: int) -> int:
    word ^= hashes.key
    hashes.key = _times(hashes.key, multiplier)
    return _folded(_times(word, hashes.key))


@compiled
def _times(a: int, b: int) -> int:
    return int(np.int64(np.uint64(a) * np.uint64(b))) & _WORD


@compiled
def _folded(word: int) -> int:
    return word ^ word >> 16
