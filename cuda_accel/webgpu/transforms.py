"""FFTs of power-of-two lengths, from the plans that the FFT front end prepares.

Each axis takes a few passes of Stockham's algorithm, in which a thread does one small transform.
Real data goes through the same passes: only the first load and the last store differ.
"""

from __future__ import annotations

import cmath
import functools
import math
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.layout import Shape
from ..libs.fft import FftCallback
from ..libs.fft.actor.kernels import Launch
from ..libs.fft.actor.spec import KINDS, Spec
from . import maps, scalars, storage, walks
from .gpu import THREADS, Gpu, Operand, unsupported
from .maps import Map
from .walks import Axes

_RADIX_BITS = 4
_SCALE = Map((8, 8), 1, "x0 = bitcast<vec2u>(bitcast<vec2f>(x1) * bitcast<f32>(p.factor_0));")

# How a line is stored: whole, as its real parts, or as the first half of a Hermitian one.
_WHOLE, _REAL, _HALF = "whole", "real", "half"
_SIZES = {_WHOLE: 8, _REAL: 4, _HALF: 8}


class _Pass(NamedTuple):
    axis: int
    length: int
    radix: int
    #: The length of the transforms that earlier passes have finished.
    done: int
    source: str
    target: str


class _Array(NamedTuple):
    ptr: int
    strides: Shape


def check(spec: Spec) -> None:
    kind = KINDS[spec.kind]
    scalars.scalar(kind.source.name)
    if any(n & (n - 1) for n in spec.lengths):
        advice = "lengths must be powers of two, so pad with n= or s="
        raise unsupported(f"a transform of shape {spec.lengths}", advice)


def prepare(
    gpu: Gpu, spec: Spec, load: FftCallback | None, store: FftCallback | None
) -> tuple[Spec, int]:
    if load or store:
        raise unsupported("an FFT callback")
    check(spec)
    passes = len(list(_passes(spec)))
    return spec, min(passes - 1, 2) * 8 * spec.batch * math.prod(spec.lengths)


def transform(gpu: Gpu, dst: int, src: int, spec: Spec, direction: int, repeats: Axes = ()) -> None:
    """`repeats` are more batch axes, with their strides in `dst` and `src`."""
    check(spec)
    kind = KINDS[spec.kind]
    target, source = (
        _Array(ptr, (*(steps[i] for _, steps in repeats), *(s * size for s in side.strides())))
        for i, (ptr, side, size) in enumerate(
            ((dst, spec.target, kind.target.itemsize), (src, spec.source, kind.source.itemsize))
        )
    )
    batch = (*(n for n, _ in repeats), spec.batch)
    spectrum = [*batch, *kind.shapes(spec.lengths)[kind.from_real]]
    order = sorted(range(len(spectrum)), key=lambda axis: abs(target.strides[axis]))
    passes = list(_passes(spec))
    nbytes = 8 * math.prod((*batch, *spec.lengths))
    scratch = [gpu.pool.allocate(nbytes) for _ in passes[1:3]]
    for number, each in enumerate(passes):
        each = each._replace(axis=len(batch) + each.axis)
        shape = list(spectrum)
        shape[each.axis] = _stored(each.length, each.target)
        into = target
        if number < len(passes) - 1:
            strides = (
                8 * math.prod(shape[a] for a in order[: order.index(i)]) for i in range(len(shape))
            )
            into = _Array(scratch[number % 2].ptr, tuple(strides))
        _launch(gpu, each, direction, shape, into, source)
        source = into


def scale(gpu: Gpu, dst: int, src: int, launch: Launch) -> None:
    """Half spectra need no mending, since the inverse keeps only the real part of its result."""
    factor = storage.words("factor", struct.pack("<f", launch.factor))
    maps.apply(gpu, _SCALE, (dst, src), [(launch.size, (8, 8))], factor)


def _passes(spec: Spec) -> Iterator[_Pass]:
    kind, last = KINDS[spec.kind], len(spec.lengths) - 1
    ends = (_REAL, _HALF) if kind.from_real else (_HALF, _REAL) if kind.to_real else (_WHOLE,) * 2
    for axis in range(last + 1) if kind.to_real else range(last, -1, -1):
        length, done = spec.lengths[axis], 1
        bits = length.bit_length() - 1
        count = max(-(-bits // _RADIX_BITS), 1)
        for number in range(count):
            radix = 1 << (bits + number) // count
            source = ends[0] if axis == last and number == 0 else _WHOLE
            target = ends[1] if axis == last and number == count - 1 else _WHOLE
            yield _Pass(axis, length, radix, done, source, target)
            done *= radix


def _stored(length: int, form: str) -> int:
    return length // 2 + 1 if form == _HALF else length


def _launch(
    gpu: Gpu, step: _Pass, direction: int, shape: Sequence[int], dst: _Array, src: _Array
) -> None:
    axis, length, radix, done, source, target = step
    sides = (dst, target), (src, source)
    lines = [
        (0, (_stored(length, form) - 1) * array.strides[axis] + _SIZES[form])
        for array, form in sides
    ]
    # A third column numbers the threads of one line.
    axes = [
        (length // radix, (0, 0, 1))
        if a == axis
        else (shape[a], (dst.strides[a], src.strides[a], 0))
        for a in sorted(range(len(shape)), key=lambda a: -abs(dst.strides[a]))
        if a == axis or shape[a] > 1
    ]
    values = {"length": length, "done": done, "turn": direction * (1 << 32) // (done * radix)}
    values |= {"step0": dst.strides[axis], "step1": src.strides[axis]}
    for ptrs, piece, reaches in walks.pieces((dst.ptr, src.ptr, 0), axes, lines, gpu.span):
        operands = [
            Operand(ptrs[i], *reaches[i], storage.element(_SIZES[form]), not i)
            for i, (_, form) in enumerate(sides)
        ]
        walk = {**values, **walks.values("walk", piece), "at2": ptrs[2]}
        code = _code(radix, direction, source, target, len(piece))
        gpu.launch(code, operands, walk, -(-walk["walk"] // THREADS))


@functools.lru_cache(maxsize=256)
def _code(radix: int, direction: int, source: str, target: str, rank: int) -> str:
    get = {
        _WHOLE: "return bitcast<vec2f>(b1[(line + i * p.step1) / 8u]);",
        _REAL: "return c64(bitcast<f32>(b1[(line + i * p.step1) / 4u]), 0.0);",
        _HALF: """
            let value = bitcast<vec2f>(b1[(line + min(i, p.length - i) * p.step1) / 8u]);
            return select(value, conjugate_c64(value), 2u * i > p.length);
        """,
    }[source]
    whole = "b0[(line + i * p.step0) / 8u] = bitcast<vec2u>(value);"
    put = {
        _WHOLE: whole,
        _REAL: "b0[(line + i * p.step0) / 4u] = bitcast<u32>(value.x);",
        _HALF: f"if 2u * i <= p.length {{ {whole} }}",
    }[target]
    lines = ["let v0 = fetch(o1, o2);"]
    for r in range(1, radix):
        value = f"fetch(o1, o2 + {r}u * (p.length / {radix}u))"
        lines.append(f"let v{r} = multiply_c64({value}, twiddle({r}u * k * p.turn));")
    results = _butterflies([f"v{r}" for r in range(radix)], direction, lines)
    lines += (f"put(o0, first + {r}u * p.done, {name});" for r, name in enumerate(results))
    code = f"""
        fn fetch(line: u32, i: u32) -> c64 {{ {get} }}
        fn put(line: u32, i: u32, value: c64) {{ {put} }}

        fn run(group: u32, lane: u32) {{
            let point = group * {THREADS}u + lane;
            if point >= p.walk {{ return; }}
            {walks.start(3)}
            {walks.advance("walk", rank, 3, "point")}
            let k = o2 & (p.done - 1u);
            let first = (o2 - k) * {radix}u + k;
            {" ".join(lines)}
        }}
    """
    return scalars.definitions(code) + code


def _butterflies(names: list[str], direction: int, lines: list[str]) -> list[str]:
    """Adds the statements that transform these values to `lines`, and names the results."""
    if len(names) == 1:
        return names
    evens, odds = (_butterflies(names[i::2], direction, lines) for i in (0, 1))
    sums, differences = [], []
    for k, (even, odd) in enumerate(zip(evens, odds, strict=True)):
        if 4 * k == len(names):
            odd = f"c64({-direction}.0, {direction}.0) * {odd}.yx"
        elif k:
            root = cmath.rect(1, direction * math.tau * k / len(names))
            odd = f"multiply_c64({odd}, c64({root.real}, {root.imag}))"
        name = f"w{len(lines)}"
        lines.append(
            f"let {name} = {odd}; let {name}a = {even} + {name}; let {name}b = {even} - {name};"
        )
        sums.append(f"{name}a")
        differences.append(f"{name}b")
    return sums + differences
