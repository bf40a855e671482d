"""Edge and random operands that are the same on every platform and NumPy version."""

import functools
import hashlib
import itertools

import numpy as np

from cuda_accel.mock.ptx.alu import DTYPES

# Exponent and fraction bits.
FLOAT_FIELDS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
# Precision and exponent range of the formats that a float may be converted to.
_TARGETS = (
    (24, -126, 127),
    (11, -126, 127),
    (8, -126, 127),
    (11, -14, 15),
    (4, -6, 8),
    (3, -14, 15),
)


def random_bits(seed, count):
    return np.frombuffer(hashlib.shake_128(seed.encode()).digest(8 * count), "<u8")


def _pick(options, seed, count):
    return np.array(options, np.uint64)[random_bits(seed, count) % np.uint64(len(options))]


def _integer_edges(bits):
    """Bit patterns, the most telling first."""
    top = 1 << bits - 1
    edges = [0, 1, -1, top, top - 1, 2, 31, 32, 33, 8, 64, 256 + 5, 63, -2, top + 1, 3, 7, 15, 16]
    edges += [17, 24, 65, -3, -7, -32]
    for power in (7, 8, 15, 16, 23, 24, 31, 32, 11, 25, 53, 54):
        edges += [(1 << power) - 1, 1 << power, -(1 << power), -(1 << power) - 1, (1 << power) + 1]
    edges += [65504, 65519, 65520, (1 << 62) + (1 << 38) + 1, (1 << 30) + (1 << 22) + 1]
    return list(dict.fromkeys(edge % (1 << bits) for edge in edges))


def _float_edges(type_name):
    exponent_bits, fraction_bits = FLOAT_FIELDS[type_name]
    sign, unit = 1 << exponent_bits + fraction_bits, 1 << fraction_bits
    one, infinity, half = (sign >> 1) - unit, sign - unit, unit >> 1
    quiet, signalling = infinity + half + 5, infinity + 3
    edges = [0, sign, one, sign + one, infinity, sign + infinity, quiet, sign + signalling, 1]
    edges += [infinity - 1, unit, one - 1, sign + unit - 1]
    positive = [unit + 1, one - 2, one + 1, one - unit, one + half, one + unit + (half >> 1)]
    positive += [unit - 1, half, 1, unit, infinity - 1, infinity - unit, sign - 1, signalling]
    positive += [one + unit, one + unit + half, one - (fraction_bits + 1) * unit, 2 * unit - 1]
    for precision, lowest, highest in _TARGETS:
        step = unit >> precision  # half of the target's last place
        for power in (0, lowest, lowest - precision, lowest - precision + 1, highest + 1):
            for near in (0, step, 3 * step, -step, -2 * step, -4 * step, -6 * step):
                positive += [one + power * unit + near + nudge for nudge in (0, -1, 1)]
    for power in (7, 8, 15, 16, 31, 32, 63, 64):
        positive += [one + power * unit + nudge for nudge in (0, -1, 1)]
    edges += [edge + s for edge in positive if 0 <= edge < sign for s in (0, sign)]
    return list(dict.fromkeys(edges))


@functools.cache
def _edges(type_name):
    if type_name == "pred":
        return [0, 1]
    if type_name in FLOAT_FIELDS:
        return _float_edges(type_name)
    if type_name in ("e4m3x2", "e5m2x2"):
        return [code | (255 - code) << 8 for code in range(256)]
    if type_name.endswith("x2"):
        halves = _edges(type_name.removesuffix("x2"))
        return [low | high << 16 for low, high in itertools.pairwise([*halves, halves[0]])]
    return _integer_edges(DTYPES[type_name].itemsize * 8)


def _random(type_name, seed, count):
    """A blend of edges, arbitrary bits, and values of ordinary size."""
    bits, size = random_bits(seed, count), random_bits(f"{seed} size", count) >> 8
    if type_name == "pred":
        return bits & 1
    if type_name.endswith("16x2"):
        low, high = (_random(type_name[:-2], f"{seed} {half}", count) for half in "lh")
        return low & 0xFFFF | high << 16
    if type_name in FLOAT_FIELDS:
        exponent_bits, fraction_bits = FLOAT_FIELDS[type_name]
        bias, fraction = (1 << exponent_bits - 1) - 1, bits >> 64 - fraction_bits
        sign = (bits & 1) << exponent_bits + fraction_bits
        ordinary = sign | (bias - 6 + size % 14) << fraction_bits | fraction
        # Short fractions make ties.
        dropped = (size >> 8) % fraction_bits
        spread = min(bias, 40)
        other = sign | (bias - spread + size % (2 * spread)) << fraction_bits | fraction
        other = other >> dropped << dropped
    else:
        ordinary, other = bits % 72, (bits.view(np.int64) >> (size % 64).view(np.int64)).view("u8")
    kinds = [_pick(_edges(type_name), f"{seed} edge", count), bits, ordinary, other]
    return np.choose(random_bits(f"{seed} kind", count).astype(np.uint8) % 4, kinds)


def _add_cancellations(columns, type_name):
    """Make the last lanes' final operand all but cancel the product of the others."""
    tail = slice(-len(columns[0]) // 16, None)
    *factors, last = (column[tail] for column in columns)
    near = factors[0]
    if len(factors) == 2 and type_name in ("f32", "f64"):
        with np.errstate(all="ignore"):
            product = factors[0].view(DTYPES[type_name]) * factors[1].view(DTYPES[type_name])
        near = np.where(np.isnan(product), 0, product).view(last.dtype)
    last[:] = (near ^ (1 << 8 * last.itemsize - 1)) ^ (last & 3)


@functools.cache
def operands(types, lanes):
    """An array for each type: every combination of the leading edges, then random values."""
    columns = [
        _random(t, f"{t} {i}", lanes).astype(f"u{DTYPES[t].itemsize}") for i, t in enumerate(types)
    ]
    room, depth = lanes * 9 // 16, 1
    edges = [_edges(t) for t in types]
    while depth < room and np.prod([min(depth + 1, len(e)) for e in edges]) <= room:
        depth += 1
    combinations = zip(*itertools.product(*(e[:depth] for e in edges)), strict=True)
    for column, values in zip(columns, combinations, strict=True):
        column[: len(values)] = np.array(values, column.dtype)
    if len(types) > 1 and len(set(types)) == 1 and types[0] in FLOAT_FIELDS:
        _add_cancellations(columns, types[0])
    return tuple(column.view(DTYPES[t]) for column, t in zip(columns, types, strict=True))
