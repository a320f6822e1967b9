"""Arithmetic and trigonometry that compile to vector instructions, which calls to the C library do not."""

import math
import sys

import numpy as np

from rotiou.runtime.compiling import scalar

Point = tuple[float, float]

_SMALLEST = sys.float_info.min
# Taylor series after their first term. On the reduced ranges, what is left out is below 1e-16.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 10))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(1, 10))
_ARCTANGENT = tuple((-1) ** n / (2 * n + 1) for n in range(1, 10))
# pi / 2 in two parts. The first has 31 bits, so its product with a count of quarter turns is exact.
_QUARTER_HIGH, _QUARTER_LOW = 1.5707963267341256, 6.077100506506192e-11
LARGEST_PLAIN_ANGLE = 1e5


@scalar
def lesser(p: float, q: float) -> float:
    """Unlike `min`, this is one vector instruction without fastmath."""
    return p if p < q else q


@scalar
def greater(p: float, q: float) -> float:
    return p if p > q else q


@scalar
def clamp(value: float, low: float, high: float) -> float:
    return lesser(greater(value, low), high)


@scalar
def ratio(part: float, whole: float) -> float:
    """part / whole for a whole that is not negative, with 0 / 0 = 0."""
    return part / greater(whole, _SMALLEST)


@scalar
def minus(p: Point, q: Point) -> Point:
    return p[0] - q[0], p[1] - q[1]


@scalar
def cross(p: Point, q: Point) -> float:
    return p[0] * q[1] - p[1] * q[0]


@scalar
def dot(p: Point, q: Point) -> float:
    return p[0] * q[0] + p[1] * q[1]


@scalar
def squared(p: Point) -> float:
    return p[0] * p[0] + p[1] * p[1]


@scalar
def rounded_product(p: float, q: float) -> float:
    """p * q, for where it must cancel exactly. CUDA fuses any other product into the sum that follows it."""
    return p * q


@scalar
def unit_for(size: float) -> float:
    """The power of two that brings `size` into [1, 2). Multiplying by it rounds nothing."""
    exponent = np.float64(size).view(np.int64) & 0x7FF0000000000000
    return np.int64(0x7FE0000000000000 - exponent).view(np.float64)


@scalar
def _halves(value: float) -> Point:
    """Two numbers of about 26 bits that add up to `value`."""
    high = np.int64(np.float64(value).view(np.int64) & -0x8000000).view(np.float64)
    return high, value - high


@scalar
def exact_product(p: float, q: float) -> Point:
    """p * q, and what rounding took from it (Dekker's method)."""
    (p_high, p_low), (q_high, q_low) = _halves(p), _halves(q)
    product = rounded_product(p, q)
    return product, ((p_high * q_high - product) + p_high * q_low + p_low * q_high) + p_low * q_low


@scalar
def _series(c: tuple[float, ...], z: float) -> float:
    """c[0] z + c[1] z^2 + ... + c[8] z^9. Written out, since a loop would keep its caller from vectorising."""
    return z * (
        c[0] + z * (c[1] + z * (c[2] + z * (c[3] + z * (c[4] + z * (c[5] + z * (c[6] + z * (c[7] + z * c[8])))))))
    )


@scalar
def tame_angle(angle: float, degrees: bool) -> float:
    """The same direction, near enough to 0 for `cos_sin`. This branches, so it runs before the vector loop."""
    if abs(angle) <= LARGEST_PLAIN_ANGLE or not abs(angle) < math.inf:
        return angle
    if not degrees:
        return math.atan2(math.sin(angle), math.cos(angle))
    # Long division: exact, where CUDA's own remainder is not.
    rest = abs(angle)
    while rest >= 360.0:
        turns = 360.0 / 256.0 / unit_for(rest)
        rest -= turns if turns <= rest else turns / 2
    return math.copysign(rest, angle)


@scalar
def cos_sin(angle: float, degrees: bool) -> Point:
    """Exact at multiples of 90 degrees, and within a rounding error elsewhere."""
    quarters = _nearest_whole(angle * (1 / 90 if degrees else 2 / math.pi))
    from_degrees = (angle - 90.0 * quarters) * (math.pi / 180)
    rest = from_degrees if degrees else (angle - quarters * _QUARTER_HIGH) - quarters * _QUARTER_LOW
    c, s = 1.0 + _series(_COSINE, rest * rest), rest + rest * _series(_SINE, rest * rest)
    quarter = quarters - 4.0 * _nearest_whole(quarters / 4)
    c, s = (-s * quarter, c * quarter) if abs(quarter) == 1.0 else (c, s)
    return (-c, -s) if abs(quarter) == 2.0 else (c, s)


@scalar
def _nearest_whole(value: float) -> float:
    return (value + 1.5 * 2.0**52) - 1.5 * 2.0**52


@scalar
def aspect_angle(w: float, h: float) -> float:
    """atan(w / h) - pi / 4: zero for a square, and of opposite sign when the sides are swapped."""
    long, short = greater(w, h), lesser(w, h)
    # The tangent of the distance to the nearest multiple of pi / 8 is below 0.2.
    thin, middling = short < 0.1989 * long, short < 0.6682 * long
    known = 0.0 if thin else math.sqrt(2) - 1 if middling else 1.0
    tangent = ratio(known * long - short, long + known * short)
    angle = tangent + tangent * _series(_ARCTANGENT, tangent * tangent)
    angle += math.pi / 4 if thin else math.pi / 8 if middling else 0.0
    return -angle if w < h else angle
