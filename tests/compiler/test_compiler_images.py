"""read_image: PTX, cubins and fatbins."""

import contextlib
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda_accel import raw
from cuda_accel.compiler import compile_source, cuda_version_for_ptx, read_image

PTX = """\
// .version 1.0 .entry commented(.param .u32 x)
.version 8.0
.target sm_75
.address_size 64
.file 1 "/a//b/*.cu"
.visible .const .align 4 .b8 table[16];
.global .attribute(.managed) .u32 _ZN2ns5countE;
.visible .entry mixed(
    .param .u64 mixed_param_0, /* a comma, and (brackets) */
    .param .s32 n,
    .param .b32 raw,
    .param .f64 scale,
    .param .u64 .ptr .global .align 16 data,
    .param .align 8 .b8 mixed_param_5[24]
) .maxntid 64, 1, 1 { ret; }
.entry _ZN2ns4bareEv { ret; }
"""


@pytest.fixture(scope="module")
def cubin():
    source = "namespace ns { __device__ int v; __global__ void k() { __shared__ int s[9000]; "
    source += "s[v] = 1; v = s[threadIdx.x]; } }"
    nvrtc = raw.load("nvrtc", backend="cuda")
    return compile_source(source, arch="sm_80", nvrtc=nvrtc, cache=False).image


def fatbin_of(payload):
    entry = struct.pack("<HHIQ", 2, 0x101, 64, len(payload)).ljust(64, b"\0") + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry


def test_ptx():
    image = read_image(PTX)
    assert (image.data, image.ptx, image.ptx_version) == (PTX.encode() + b"\0", PTX, (8, 0))
    assert [(p.kind, p.size, p.dtype, p.name) for p in image.kernels["mixed"]] == [
        ("bits", 8, "uint64", None),
        ("bits", 4, "int32", "n"),
        ("bits", 4, None, "raw"),
        ("scalar", 8, "float64", "scale"),
        ("pointer", 8, None, "data"),
        ("struct", 24, None, None),
    ]
    assert list(image.kernels) == ["mixed", "_ZN2ns4bareEv"]
    assert image.kernels[image.symbols["bare"]] == ()
    assert "data" not in image.symbols
    assert (image.symbols["table"], image.symbols["ns::count"]) == ("table", "_ZN2ns5countE")


def test_ways_to_give_ptx(tmp_path):
    text = PTX.replace("a comma", "größe")
    path = tmp_path / "k.ptx"
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() + b"\0")
    for given_as in (path, str(path), path.read_bytes(), bytearray(text.encode()), text + "\0"):
        image = read_image(given_as)
        assert image.kernels == read_image(PTX).kernels
        assert image.data == PTX.replace("a comma", "gr??e").encode() + b"\0"
    assert read_image(path).name == str(path)


@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (PTX.encode("utf-16"), ValueError, "UTF-16"),
        (PTX.replace("ret", "\0"), ValueError, "NUL character on line 15"),
        (b"", ValueError, "empty"),
        ("__global__ void k() {}", ValueError, r"CUDA C\+\+"),
        ("absent.ptx", FileNotFoundError, "absent.ptx"),
        (7, TypeError, "not int"),
        (b"\x7fELF" + bytes(100), ValueError, "NVIDIA GPU"),
    ],
)
def test_refusals(image, error, message):
    with pytest.raises(error, match=message):
        read_image(image)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(80, len(PTX)), st.integers(0, 40), st.text('.,()[]/*" 09bentry', max_size=6))
def test_malformed_ptx_is_left_to_the_driver(start, length, junk):
    text = PTX[:start] + junk + PTX[start + length :]
    assert read_image(text).ptx == text


def test_binaries(cubin):
    image = read_image(cubin)
    assert (image.data, image.ptx, image.kernels) == (cubin, None, {})
    assert (image.symbols["ns::k"], image.symbols["v"]) == ("_ZN2ns1kEv", "_ZN2ns1vE")
    assert read_image(fatbin_of(cubin)).data == fatbin_of(cubin)


def test_every_truncation_is_refused(cubin):
    for whole in (cubin, fatbin_of(cubin)):
        for length in (*range(4, len(whole), 37), len(whole) - 1):
            with pytest.raises(ValueError, match="not a whole cubin or fatbin"):
                read_image(whole[:length])


def test_damage_raises_nothing_but_value_error(cubin):
    for position in range(4, len(cubin), 3):
        damaged = cubin[:position] + b"\xff" + cubin[position + 1 :]
        with contextlib.suppress(ValueError):
            assert read_image(damaged).data == damaged


@pytest.mark.parametrize(
    ("ptx", "cuda"),
    [((7, 8), "11.8"), ((8, 4), "12.4"), ((8, 7), "12.8"), ((9, 0), "13.0"), ((9, 2), "13.2")],
)
def test_cuda_version_for_ptx(ptx, cuda):
    assert cuda_version_for_ptx(ptx) == cuda
