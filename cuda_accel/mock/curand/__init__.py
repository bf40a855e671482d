"""The mock of cuRAND, with generators on the device and on the host.

`curandGenerate` and `curandGenerateUniform` give cuRAND's numbers for Philox and XORWOW. The other
forms have the right distribution, and take one number for each value. An ordering is checked and
then ignored.
"""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..lib import Declared, Ptr, Status
from ..machine import Machine
from ..toolkit import ELEMENTS, Element, Handle, ToolkitLib, vector
from . import sobol, streams
from .streams import Words

F32, F64 = ELEMENTS["CUDA_R_32F"], ELEMENTS["CUDA_R_64F"]
U32, U64 = (Element(name, np.dtype(name), np.dtype(name)) for name in ("uint32", "uint64"))

_VERSION = {"MAJOR_VERSION": 10, "MINOR_VERSION": 4, "PATCH_LEVEL": 0}
_MOST_DIMENSIONS = 20_000
_MOST_POISSON = 400_000
_TYPE_ERROR = "CURAND_STATUS_TYPE_ERROR"
_NOT_MULTIPLE = "CURAND_STATUS_LENGTH_NOT_MULTIPLE"
_ORDERINGS = ("PSEUDO_BEST", "PSEUDO_DEFAULT", "PSEUDO_LEGACY")


class Kind(NamedTuple):
    #: None for Sobol's.
    words: Callable[[int, int, int], Words] | None = None
    orderings: tuple[str, ...] = ("QUASI_DEFAULT",)
    width: int = 4
    scrambled: bool = False
    jumps: bool = True
    #: Whether it makes normals in pairs, and so refuses an odd count.
    pairs: bool = False


_XORWOW = Kind(streams.xorwow, (*_ORDERINGS, "PSEUDO_SEEDED"), pairs=True)
_KINDS = {
    "PSEUDO_DEFAULT": _XORWOW,
    "PSEUDO_XORWOW": _XORWOW,
    "PSEUDO_PHILOX4_32_10": Kind(streams.philox, _ORDERINGS),
    "PSEUDO_MRG32K3A": Kind(streams.stand_in(0), _ORDERINGS, pairs=True),
    "PSEUDO_MTGP32": Kind(streams.stand_in(1), _ORDERINGS, jumps=False),
    "PSEUDO_MT19937": Kind(streams.stand_in(2), _ORDERINGS[1:], jumps=False),
    "QUASI_DEFAULT": Kind(),
    "QUASI_SOBOL32": Kind(),
    "QUASI_SCRAMBLED_SOBOL32": Kind(scrambled=True),
    "QUASI_SOBOL64": Kind(width=8),
    "QUASI_SCRAMBLED_SOBOL64": Kind(width=8, scrambled=True),
}


@dataclass(eq=False)
class Generator:
    kind: Kind
    #: None on the host.
    device: Handle | None
    seed: int = 0
    offset: int = 0
    dimensions: int = 1


class MockCurand(ToolkitLib):
    library = "curand"
    not_initialized = "CURAND_STATUS_NOT_INITIALIZED"
    invalid_value = "CURAND_STATUS_OUT_OF_RANGE"
    not_supported = _TYPE_ERROR
    execution_failed = "CURAND_STATUS_LAUNCH_FAILURE"

    def __init__(self, machine: Machine, declared: Declared) -> None:
        super().__init__(machine, declared)
        self.curandGenerate = partial(self._bits, U32)
        self.curandGenerateLongLong = partial(self._bits, U64)
        for element, suffix in ((F32, ""), (F64, "Double")):
            for name, routine in (
                ("Uniform", partial(self._uniform, element)),
                ("Normal", partial(self._normal, element, np.positive)),
                ("LogNormal", partial(self._normal, element, np.exp)),
            ):
                setattr(self, f"curandGenerate{name}{suffix}", routine)

    def curandCreateGenerator(self, out: Ptr, rng_type: int) -> None:
        if self.machine.engine.fault or not self.machine.thread.contexts:
            raise Status("CURAND_STATUS_INITIALIZATION_FAILED", "there is no working context")
        out[0] = self.machine.add(Generator(self._kind(rng_type), Handle(self.machine.context())))

    def curandCreateGeneratorHost(self, out: Ptr, rng_type: int) -> None:
        out[0] = self.machine.add(Generator(self._kind(rng_type), None))

    def curandDestroyGenerator(self, handle: int) -> None:
        self._generator(handle)
        del self.machine.objects[handle]

    def curandGetVersion(self, out: Ptr) -> None:
        major, minor, patch = _VERSION.values()
        out[0] = major * 1000 + minor * 100 + patch

    def curandGetProperty(self, which: int, out: Ptr) -> None:
        out[0] = _VERSION[self.enum("libraryPropertyType", which)]

    def curandSetStream(self, handle: int, stream: int) -> None:
        if device := self._generator(handle).device:
            device.stream = stream

    def curandSetPseudoRandomGeneratorSeed(self, handle: int, seed: int) -> None:
        """As in cuRAND, this does not go back to the start."""
        generator = self._generator(handle)
        _has(generator.kind.words, "a quasi-random generator has no seed")
        generator.seed = seed

    def curandSetGeneratorOffset(self, handle: int, offset: int) -> None:
        generator = self._generator(handle)
        _has(generator.kind.jumps, "the Mersenne twisters have no offset")
        generator.offset = offset

    def curandSetGeneratorOrdering(self, handle: int, ordering: int) -> None:
        name = self.enum("curandOrdering_t", ordering).removeprefix("CURAND_ORDERING_")
        self.require(name in self._generator(handle).kind.orderings, f"it has no order {name}")

    def curandSetQuasiRandomGeneratorDimensions(self, handle: int, dimensions: int) -> None:
        generator = self._generator(handle)
        _has(not generator.kind.words, "a pseudo-random generator has no dimensions")
        self.require(1 <= dimensions <= _MOST_DIMENSIONS, f"{dimensions} dimensions")
        generator.dimensions = dimensions

    def curandGenerateSeeds(self, handle: int) -> None:
        self._generator(handle)

    def curandGeneratePoisson(self, handle: int, out: int, count: int, mean: float) -> None:
        self.require(0 < mean <= _MOST_POISSON, f"lambda is {mean}")
        self._fill(handle, out, count, U32, lambda words: _poisson(_uniform(words, F64), mean))

    def _bits(self, element: Element, handle: int, out: int, count: int) -> None:
        width = self._generator(handle).kind.width
        _has(not count or width == element.stored.itemsize, f"its numbers have {8 * width} bits")
        self._fill(handle, out, count, element, np.asarray)

    def _uniform(self, element: Element, handle: int, out: int, count: int) -> None:
        self._fill(handle, out, count, element, lambda words: _uniform(words, element))

    def _normal(
        self, element: Element, finish: np.ufunc, handle: int, out: int, count: int, mean: float,
        deviation: float,
    ) -> None:  # fmt: skip
        if self._generator(handle).kind.pairs and count % 2:
            raise Status(_NOT_MULTIPLE, "it makes normals in pairs")
        self._fill(handle, out, count, element, lambda w: finish(mean + deviation * _gaussian(w)))

    def _fill(
        self, handle: int, out: int, count: int, element: Element, shape: Callable[[Words], Words]
    ) -> None:
        generator = self._generator(handle)
        kind, start, dimensions = generator.kind, generator.offset, generator.dimensions
        if count % dimensions:
            raise Status(_NOT_MULTIPLE, f"{count} is no multiple of {dimensions} dimensions")
        if not count:
            return
        self.require(not count >> 32, f"given {count} numbers, cuRAND would stop short unnoticed")
        if kind.words:
            words = partial(kind.words, generator.seed, start, count)
        else:
            points = count // dimensions
            words = partial(sobol.points, kind.width, kind.scrambled, dimensions, start, points)
        if generator.device:
            array = vector("outputPtr", out, element, count)
            self.launch(generator.device, lambda memory: memory.store(array, shape(words())))
        else:
            with np.errstate(over="ignore"):
                self.host_array("outputPtr", out, element, count)[:] = shape(words())
        generator.offset = (start + count // dimensions) % (1 << 64)

    def _kind(self, rng_type: int) -> Kind:
        name = self.ffi.typeof("curandRngType_t").elements.get(rng_type, str(rng_type))
        name = name.removeprefix("CURAND_RNG_")
        _has(name in _KINDS, f"the mock has no generator {name}")
        return _KINDS[name]

    def _generator(self, handle: int) -> Generator:
        return self.machine.get(handle, Generator, self.not_initialized)


def _has(condition: object, why: str) -> None:
    if not condition:
        raise Status(_TYPE_ERROR, why)


def _uniform(words: Words, element: Element) -> Words:
    """In (0, 1], as cuRAND's are."""
    if element == F32:
        top = (words >> 8 * words.itemsize - 32).astype(np.float32)
        return top * np.float32(2**-32) + np.float32(2**-33)
    return (words + 1.0) * 2**-32 if words.itemsize == 4 else ((words >> 11) + 0.5) * 2**-53


def _gaussian(words: Words) -> Words:
    bits = min(8 * words.itemsize, 52)
    inside = ((words >> 8 * words.itemsize - bits) + 0.5) * 2.0**-bits
    return np.fromiter(map(statistics.NormalDist().inv_cdf, inside.tolist()), float, len(words))


def _poisson(uniform: Words, mean: float) -> Words:
    reach = 10 * math.sqrt(mean) + 20
    counts = np.arange(max(int(mean - reach), 0), int(mean + reach))
    sums = np.cumsum([math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in counts])
    return counts[np.searchsorted(sums / sums[-1], uniform)]
