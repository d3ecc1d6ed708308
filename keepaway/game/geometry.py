"""Points and vectors are complex numbers, in metres. A direction is one of length 1; an angle is in degrees."""

from __future__ import annotations

import math

from runtime.native import compiled


@compiled
def length(vector: complex) -> float:
    """Several times as fast as `abs`, which guards against overflow."""
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@compiled
def angle_of(vector: complex) -> float:
    return math.degrees(math.atan2(vector.imag, vector.real))


@compiled
def direction(angle: float) -> complex:
    return complex(math.cos(math.radians(angle)), math.sin(math.radians(angle)))


@compiled
def resized(vector: complex, size: float) -> complex:
    """A vector with no direction points along x."""
    present = length(vector)
    return vector * (size / present) if present > 0 else complex(size, 0)


@compiled
def seen_along(vector: complex, axis: complex) -> complex:
    """The vector in a frame whose x is the direction `axis`: how far along it, and how far across."""
    return vector * axis.conjugate()


@compiled
def clipped(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


@compiled
def inside(point: complex, half_side: float) -> bool:
    return abs(point.real) < half_side and abs(point.imag) < half_side
