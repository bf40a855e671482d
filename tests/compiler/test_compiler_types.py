"""Kernels' signatures: from the debugging records, from the decltype probe, and as declared."""

from dataclasses import replace

import numpy as np
import pytest

from cuda_accel.compiler import compile_source, parse_signature, translate

HEADERS = """
#include <stdint.h>
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuComplex.h>
"""

# C type: kind, size, dtype, const, lanes, align.
DECLARABLE = {
    "bool": ("scalar", 1, "bool", False, 1, 1),
    "char": ("scalar", 1, "int8", False, 1, 1),
    "unsigned char": ("scalar", 1, "uint8", False, 1, 1),
    "short int": ("scalar", 2, "int16", False, 1, 1),
    "const int": ("scalar", 4, "int32", False, 1, 1),
    "unsigned": ("scalar", 4, "uint32", False, 1, 1),
    "long long": ("scalar", 8, "int64", False, 1, 1),
    "size_t": ("scalar", 8, "uint64", False, 1, 1),
    "uint16_t": ("scalar", 2, "uint16", False, 1, 1),
    "float": ("scalar", 4, "float32", False, 1, 1),
    "double": ("scalar", 8, "float64", False, 1, 1),
    "half": ("scalar", 2, "float16", False, 1, 1),
    "__nv_bfloat16": ("scalar", 2, "bfloat16", False, 1, 1),
    "__nv_fp8_e5m2": ("scalar", 1, "float8_e5m2", False, 1, 1),
    "float4": ("struct", 16, "float32", False, 4, 1),
    "dim3": ("struct", 12, "uint32", False, 3, 1),
    "cuFloatComplex": ("struct", 8, "float32", False, 2, 1),
    "const float* __restrict__": ("pointer", 8, "float32", True, 1, 4),
    "double const*": ("pointer", 8, "float64", True, 1, 8),
    "int* const": ("pointer", 8, "int32", False, 1, 4),
    "const volatile int*": ("pointer", 8, "int32", True, 1, 4),
    "bool*": ("pointer", 8, "bool", False, 1, 1),
    "void*": ("pointer", 8, None, False, 1, 1),
    "const uint8_t*": ("pointer", 8, None, True, 1, 1),
    "const float**": ("pointer", 8, None, False, 1, 8),
    "float* const*": ("pointer", 8, None, True, 1, 8),
    "float4*": ("pointer", 8, "float32", False, 4, 16),
    "float3*": ("pointer", 8, "float32", False, 3, 4),
    "uchar4*": ("pointer", 8, "uint8", False, 4, 4),
    "const __half2*": ("pointer", 8, "float16", True, 2, 4),
    "__nv_fp8_e4m3*": ("pointer", 8, "float8_e4m3fn", False, 1, 1),
}

DEFINITIONS = """
namespace lib {
    struct Pair { char c; double d; };
    template <class T> struct complex { T re, im; };
}
struct Opaque;
enum Sign { MINUS = -1 };
enum class Small : unsigned char { BIG = 200 };
typedef const float Row[3];
#define REAL double
"""

DEFINED = {
    "lib::Pair": ("struct", 16, None, False, 1, 1),
    "const lib::Pair*": ("pointer", 8, None, True, 1, 1),
    "Opaque*": ("pointer", 8, None, False, 1, 1),
    "lib::complex<float>": ("scalar", 8, "complex64", False, 1, 1),
    "lib::complex<double>*": ("pointer", 8, "complex128", False, 1, 16),
    "Sign": ("scalar", 4, "int32", False, 1, 1),
    "Small": ("scalar", 1, "uint8", False, 1, 1),
    "Row*": ("pointer", 8, "float32", True, 1, 4),
    "REAL": ("scalar", 8, "float64", False, 1, 1),
    "long double": ("scalar", 8, "float64", False, 1, 1),
}


def facts(p):
    return p.kind, p.size, p.dtype, p.const, p.lanes, p.align


def signatures(source, **keywords):
    compiled = compile_source(source, arch="compute_80", cache=False, **keywords)
    return {n: compiled.kernels[s] for n, s in compiled.symbols.items() if s in compiled.kernels}


@pytest.fixture(params=["records", "probe"])
def route(request, monkeypatch):
    monkeypatch.setattr(translate, "_can_debug", lambda *_: request.param == "records")
    return request.param


def test_c_types(route):
    expected = DECLARABLE | DEFINED
    parameters = ", ".join(f"{ctype} p{i}" for i, ctype in enumerate(expected))
    found = signatures(f"{HEADERS}{DEFINITIONS}__global__ void k({parameters}) {{}}")["k"]
    assert dict(zip(expected, map(facts, found), strict=True)) == expected
    if route == "records":
        assert [p.name for p in found] == [f"p{i}" for i in range(len(expected))]


def test_templates_and_launch_bounds(route):
    source = """template <class T, class... U> __global__ void __launch_bounds__(64)
        k(const T* x, U... rest) {}"""
    found = signatures(source, names=["k<short, float, int>"])["k<short, float, int>"]
    assert [p.ctype for p in found] == ["const short*", "float", "int"]


def test_awkward_kernels_do_not_cost_the_others_their_types(route):
    found = signatures("""
        namespace n { extern "C" __global__ void in_namespace(short* x) {} }
        __global__ void twice(int* x) {}
        __global__ void twice(float* x) {}
        static __global__ void plain(double* x) {}
    """)
    assert found["plain"][0].dtype == "float64"
    awkward = [found[name][0] for name in ("in_namespace", "_Z5twicePi", "_Z5twicePf")]
    if route == "records":
        assert [p.dtype for p in awkward] == ["int16", "int32", "float32"]
    else:
        assert (awkward[0].kind, awkward[0].size) == ("bits", 8)
        assert [p.dtype for p in awkward[1:]] == ["int32", "float32"]


@pytest.mark.parametrize(("options", "dtype"), [([], "float32"), (["-G"], "int32")])
def test_types_are_those_of_the_real_build(options, dtype):
    source = """
        #ifdef __CUDACC_DEBUG__
        __global__ void k(int x) {}
        #else
        __global__ void k(float x) {}
        #endif"""
    assert signatures(source, options=options)["k"][0].dtype == dtype


@pytest.mark.parametrize("option", ["-lineinfo", "--use_fast_math", "-std=c++11", "-dopt=on"])
def test_names_survive_options(option):
    assert signatures("__global__ void k(float* out) {}", options=[option])["k"][0].name == "out"


def test_declared_types_agree_with_the_compilers():
    text = ", ".join(f"{ctype} p{i}" for i, ctype in enumerate(DECLARABLE))
    named = parse_signature(text)
    assert list(map(facts, named)) == list(DECLARABLE.values())
    assert [p.name for p in named] == [f"p{i}" for i in range(len(DECLARABLE))]
    assert parse_signature(*DECLARABLE) == tuple(replace(p, name=None) for p in named)


def test_declared_dtypes():
    pair = np.dtype([("c", "i1"), ("d", "f8")], align=True)
    found = parse_signature(np.float32, "float*", np.dtype("complex64"), pair)
    assert [facts(p)[:3] for p in found] == [
        ("scalar", 4, "float32"),
        ("pointer", 8, "float32"),
        ("scalar", 8, "complex64"),
        ("struct", 16, None),
    ]
    assert parse_signature() == parse_signature("") == parse_signature("void") == ()


@pytest.mark.parametrize(
    "text",
    ["Thing* x", "float a,", "void x", "int& x", "float x[3]", "short long", "long double", "*"],
)
def test_unreadable_declarations(text):
    with pytest.raises(ValueError, match="cannot read"):
        parse_signature(text)


@pytest.mark.parametrize("item", [int, float, None, object, np.dtype(">f4"), np.dtype("U3")])
def test_dtypes_that_name_no_c_type(item):
    with pytest.raises(TypeError):
        parse_signature(item)
