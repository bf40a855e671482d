"""Works out, from layouts alone, the steps that one of NumPy's transforms takes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

from ....core.layout import Layout, Shape, memory_order, packed_in, transposed
from ....driver.memory import copies
from ..._shared.arguments import check_out
from ..actor import FftActor, Step, kernels
from ..actor.kernels import clear
from .embedding import describe, plan_axes
from .request import Lengths, Pass, Request, read_request

#: An address's low bits, which are all that its alignment depends on.
LOW_BITS = 15


class Program(NamedTuple):
    """Its steps count addresses from the input, then the output, and then the temporaries."""

    #: The layout of a fresh result.
    result: Layout
    steps: tuple[Step, ...]
    #: The size of each temporary.
    temporaries: tuple[int, ...]


class _Array(NamedTuple):
    place: int
    layout: Layout
    #: The low bits of its address.
    start: int = 0


@functools.lru_cache(maxsize=1024)
def program_for(
    name: str,
    a: Layout,
    a_start: int,
    lengths: Lengths | None,
    axes: Shape | None,
    norm: str | None,
    out: Layout | None,
    out_start: int,
) -> Program:
    """The output either has no memory in common with the input, or is the very same array."""
    request = read_request(name, a, lengths, axes, norm)
    result = request.result
    if out is not None:
        check_out(out, result.shape, result.dtype)
    if not result.size:
        return Program(result, (), ())
    writer = _Writer(request)
    writer.write(_Array(0, a, a_start), _Array(1, out or result, out_start))
    return Program(result, tuple(writer.steps), tuple(writer.temporaries))


class _Writer:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.steps: list[Step] = []
        self.temporaries: list[int] = []

    def write(self, array: _Array, out: _Array) -> None:
        passes = self.request.passes
        if not array.layout.size:
            # Nothing but padding, whose transform is zero.
            array, passes = self._padded(self._temporary(self.request.result), array), []
        elif len(passes) == 1 and _better_split(passes[0], out.layout):
            passes = passes[0].split()
        for transform in passes[:-1]:
            array = self._transform(transform, array, None, 1.0)
        if passes:
            array = self._transform(passes[-1], array, out, self.request.factor)
        if array is not out:
            self._copy(out, array)

    def _transform(self, transform: Pass, src: _Array, out: _Array | None, factor: float) -> _Array:
        """Returns where the result is: in `out` if cuFFT can write there."""
        kind = transform.kind
        shape, result_shape = transform.shapes(src.layout.shape)
        if out and _takes_result(transform, out, shape, factor):
            dst = out
        else:
            dst = self._temporary(_workable(transform, shape, result_shape, src.layout))
        cut = src.layout.with_axes(tuple(map(min, shape, src.layout.shape)), src.layout.strides)
        src = src._replace(layout=cut)
        staged = _like(dst.layout, transform, shape)
        whole = (cut.shape, cut.dtype) == (shape, kind.source) and not src.start % kind.alignment

        if kind.to_real:
            # cuFFT destroys the input, so it gets a copy, which takes the scaling too.
            spectrum = self._temporary(staged)
            if not (whole and _same_strides(cut, staged)):
                src = self._padded(spectrum, src)
            axes = plan_axes(transform, dst.layout)
            launch = kernels.hermitian(staged, axes, transform.lengths[-1], factor)
            self._add(kernels.across, spectrum, src, launch)
            src, factor = spectrum, 1.0
        elif not (whole and describe(transform, cut, dst.layout)):
            in_place = not kind.real and _dense(dst.layout)
            src = self._padded(dst if in_place else self._temporary(staged), src)

        found = describe(transform, src.layout, dst.layout)
        assert found, "the destination was chosen to suit a staged source"
        spec, repeats = found
        if repeats:
            self._add(FftActor.transform_each, dst, src, spec, self.request.direction, repeats)
        else:
            self._add(FftActor.transform, dst, src, spec, self.request.direction)
        if factor != 1:
            self._add(kernels.in_place, dst, dst, kernels.scale(dst.layout, dst.start, factor))
        return dst

    def _padded(self, dst: _Array, src: _Array) -> _Array:
        """Copy `src` to the start of each axis of `dst`, which has no gaps, and zero the rest."""
        if src.layout.shape != dst.layout.shape:
            self._add(clear, dst, dst, dst.layout.nbytes)
        if src.layout.size:
            corner = dst.layout.with_axes(src.layout.shape, dst.layout.strides)
            self._copy(dst._replace(layout=corner), src)
        return dst

    def _copy(self, dst: _Array, src: _Array) -> None:
        to, source = dst.layout, src.layout
        if to.dtype == source.dtype:
            self._add(copies.copy, dst, src, copies.walk(to, source.strides, item_axis=True))
        else:
            axes = copies.walk(to, source.strides)
            self._add(copies.convert, dst, src, axes, to.dtype, source.dtype)

    def _temporary(self, layout: Layout) -> _Array:
        self.temporaries.append(layout.nbytes)
        return _Array(1 + len(self.temporaries), layout)

    def _add(self, run: Callable[..., None], dst: _Array, src: _Array, *args: object) -> None:
        self.steps.append(Step(run, dst.place, src.place, args))


def _better_split(transform: Pass, out: Layout) -> bool:
    """One plan needs the halved axis innermost. Two cost less than a copy into another order."""
    halved, others = transform.axes[-1], transform.axes[:-1]
    inside = (a for a in others if out.shape[a] > 1 and 0 < out.strides[a] < out.strides[halved])
    return transform.kind.from_real and next(inside, None) is not None


def _takes_result(transform: Pass, out: _Array, shape: Shape, factor: float) -> bool:
    kind, layout = transform.kind, out.layout
    return (
        layout.dtype == kind.target
        and not out.start % kind.alignment
        and (factor == 1 or kind.to_real or _dense(layout))
        and describe(transform, _like(layout, transform, shape), layout) is not None
    )


def _workable(transform: Pass, shape: Shape, result_shape: Shape, src: Layout) -> Layout:
    """A layout that cuFFT can write: in the order of `src`, or else with the batch outermost."""
    order = memory_order(src)
    layout = packed_in(order, result_shape, transform.kind.target)
    if describe(transform, _like(layout, transform, shape), layout):
        return layout
    inner = plan_axes(transform, layout)
    order = [*(axis for axis in order if axis not in inner), *inner]
    return packed_in(order, result_shape, transform.kind.target)


def _like(dst: Layout, transform: Pass, shape: Shape) -> Layout:
    """A transform's input, in the order of its output."""
    return packed_in(memory_order(dst), shape, transform.kind.source)


def _dense(layout: Layout) -> bool:
    return transposed(layout, memory_order(layout)).c_contiguous


def _same_strides(a: Layout, b: Layout) -> bool:
    return all(n == 1 or x == y for n, x, y in zip(a.shape, a.strides, b.strides, strict=True))
