"""cuRAND at the C level: what the actor relies on, and the quirks that the mock must share."""

import contextlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats
from support import needs_in_process

import cuda_accel as ca

pytestmark = needs_in_process

PSEUDO = [f"PSEUDO_{name}" for name in ("XORWOW", "PHILOX4_32_10", "MRG32K3A", "MTGP32", "MT19937")]
QUASI = [f"QUASI_{prefix}SOBOL{bits}" for prefix in ("", "SCRAMBLED_") for bits in (32, 64)]
DTYPES = {"": "u4", "LongLong": "u8", "Poisson": "u4"}


class Generator:
    """One of cuRAND's, on the host or the device."""

    def __init__(self, dev, kind, on_host):
        self.dev, self.lib, self.on_host = dev, dev.raw("curand"), on_host
        self.bits = "LongLong" if kind.endswith("64") else ""
        out = self.lib.ffi.new("curandGenerator_t*")
        create = self.lib.curandCreateGeneratorHost if on_host else self.lib.curandCreateGenerator
        with dev.external() as stream:
            create(out, getattr(self.lib, f"CURAND_RNG_{kind}"))
            self.handle = out[0]
            if not on_host:
                self.lib.curandSetStream(self.handle, stream.handle)

    def call(self, name, *args, writes=()):
        with self.dev.external(writes=writes):
            getattr(self.lib, f"curand{name}")(self.handle, *args)

    def draw(self, count, name=None, *args):
        name = self.bits if name is None else name
        values = np.zeros(count, DTYPES.get(name, "f8" if "Double" in name else "f4"))
        if self.on_host:
            self.call(f"Generate{name}", values.ctypes.data, count, *args)
            return values
        buffer = self.dev.upload(values)
        self.call(f"Generate{name}", buffer.ptr, count, *args, writes=[buffer])
        return buffer.numpy()


@pytest.fixture(params=["host", "device"])
def make(dev, request):
    with contextlib.ExitStack() as stack:

        def generator(kind, seed=None, offset=None):
            made = Generator(dev, kind, request.param == "host")
            stack.callback(made.call, "DestroyGenerator")
            if seed is not None:
                made.call("SetPseudoRandomGeneratorSeed", seed)
            if offset is not None:
                made.call("SetGeneratorOffset", offset)
            return made

        yield generator


def refused(status):
    return pytest.raises(ca.LibraryError, match=status)


# Recorded from cuRAND 10.4: kind, seed, offset, and the words there.
RECORDED = [
    ("PSEUDO_PHILOX4_32_10", 0, 0, [1713891541, 3781805453, 3159862348]),
    ("PSEUDO_PHILOX4_32_10", 1, 4095, [3917223594, 3379837800, 1999602317]),
    ("PSEUDO_PHILOX4_32_10", 2**63 + 12345, 2**50 + 262143, [1172580169, 4001496019, 2793358456]),
    ("PSEUDO_XORWOW", 0, 0, [3179217846, 3955638199, 167591721]),
    ("PSEUDO_XORWOW", 1, 4095, [49967164, 3111669439, 1882240862]),
    ("PSEUDO_XORWOW", 2**63 + 12345, 2**50 + 262143, [1363874375, 1595853888, 2072703544]),
]


@pytest.mark.parametrize(("kind", "seed", "offset", "words"), RECORDED)
def test_the_bits_and_uniforms_are_curands(make, kind, seed, offset, words):
    assert make(kind, seed, offset).draw(3).tolist() == words
    expected = np.float32(words) * np.float32(2**-32) + np.float32(2**-33)
    assert_array_equal(make(kind, seed, offset).draw(3, "Uniform"), expected)


@pytest.mark.parametrize("kind", PSEUDO + QUASI)
def test_calls_continue_one_sequence_which_offsets_count(make, kind):
    counts = (1, 3, 0, 5, 4097, 70_001, 2, 300_000)
    whole, generator = make(kind).draw(sum(counts)), make(kind)
    assert_array_equal(np.concatenate([generator.draw(count) for count in counts]), whole)
    if "_MT" in kind:
        with refused("TYPE_ERROR"):
            generator.call("SetGeneratorOffset", 1)
        return
    for offset in (270_001, 0, 5):
        generator.call("SetGeneratorOffset", offset)
        assert_array_equal(generator.draw(5000), whole[offset : offset + 5000])


@pytest.mark.parametrize("kind", [*PSEUDO, "QUASI_SCRAMBLED_SOBOL32", "QUASI_SCRAMBLED_SOBOL64"])
def test_the_distributions(make, kind):
    generator = make(kind)
    for suffix in ("", "Double"):
        for name, args, law in (
            ("Uniform", (), stats.uniform()),
            ("Normal", (2, 3), stats.norm(2, 3)),
            ("LogNormal", (1, 0.5), stats.lognorm(0.5, scale=np.e)),
        ):
            assert stats.kstest(generator.draw(2000, name + suffix, *args), law.cdf).pvalue > 1e-4
    assert generator.draw(2000, "Poisson", 30).mean() == pytest.approx(30, abs=0.6)


@pytest.mark.parametrize("kind", PSEUDO)
def test_only_some_kinds_make_an_odd_number_of_normals(make, kind):
    in_pairs = kind in ("PSEUDO_XORWOW", "PSEUDO_MRG32K3A")
    with refused("LENGTH_NOT_MULTIPLE") if in_pairs else contextlib.nullcontext():
        assert make(kind).draw(3, "Normal", 0, 1).all()


def test_sobols_points_come_one_dimension_after_another(make):
    generator = make("QUASI_SOBOL32")
    generator.call("SetQuasiRandomGeneratorDimensions", 2)
    assert (generator.draw(8) / 2**32).tolist() == [0, 0.5, 0.75, 0.25, 0, 0.5, 0.25, 0.75]
    with refused("LENGTH_NOT_MULTIPLE"):
        generator.draw(3)


def test_what_a_kind_refuses(make):
    pseudo, quasi = make("PSEUDO_DEFAULT"), make("QUASI_SOBOL64")
    for status, generator, call in (
        ("TYPE_ERROR", pseudo, ("SetQuasiRandomGeneratorDimensions", 1)),
        ("TYPE_ERROR", quasi, ("SetPseudoRandomGeneratorSeed", 1)),
        ("OUT_OF_RANGE", quasi, ("SetQuasiRandomGeneratorDimensions", 20_001)),
        ("OUT_OF_RANGE", quasi, ("SetGeneratorOrdering", quasi.lib.CURAND_ORDERING_PSEUDO_BEST)),
    ):
        with refused(status):
            generator.call(*call)
    for generator, name in ((pseudo, "LongLong"), (quasi, "")):
        with refused("TYPE_ERROR"):
            generator.draw(2, name)
    with refused("OUT_OF_RANGE"):
        pseudo.draw(2, "Poisson", 0)
