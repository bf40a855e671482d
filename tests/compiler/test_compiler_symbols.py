"""Types and names read from mangled symbols, against the debugging records and c++filt."""

import random
import re
import shutil
import subprocess

import numpy as np
import pytest

from cuda_accel.compiler import compile_source, parse_signature, ptx, read_image, translate
from cuda_accel.compiler.demangle import demangle, spell

DEFINITIONS = """
#include <cuda_fp16.h>
namespace s {
    template <bool, class T = void> struct when {};
    template <class T> struct when<true, T> { typedef T type; };
    template <class T> struct is { static const bool value = true; };
    struct Pair { int n; float s; };
    template <class T> struct Box { T v; struct In { static const bool value = true; }; };
}
"""
VALUES = ["bool", "char", "short", "unsigned", "long long", "float", "double", "half", "float4"]
POINTEES = [*VALUES, "void", "s::Pair", "s::Box<int>", "s::Box<s::Box<half> >"]
RESULTS = [
    "void",
    "typename s::when<s::is<T>::value>::type",
    "typename s::when<(sizeof(T) > 0) && s::Box<U>::In::value>::type",
]


@pytest.fixture(scope="module")
def compiled():
    """Random signatures, whose repeats make for many substitutions."""
    choose, kernels, names = random.Random(0).choice, [], []
    for i in range(60):
        types = [
            choose([choose([*VALUES, "T", "U"]), *[
                choose(["", "const ", "volatile "]) + choose([*POINTEES, *"TUTU"])
                + choose(["*", "*", "**", "* const*", "* __restrict__"])
            ] * 3])
            for _ in range(choose(range(1, 9)))
        ] + choose([[], ["R... rest"], ["const R*... rest"], ["U (*rows)[N]"]])  # fmt: skip
        kernels.append(
            f"namespace n{i % 3} {{ template <class T, class U, int N, class... R> "
            f"__global__ {choose(RESULTS)} k{i}({', '.join(types)}) {{}} }}"
        )
        arguments = [choose(VALUES), choose(VALUES), str(i + 1), *VALUES[i % 7 : i % 7 + i % 3]]
        names.append(f"n{i % 3}::k{i}<{', '.join(arguments)}>")
    return compile_source(DEFINITIONS + "\n".join(kernels), arch="compute_80", names=names)


def facts(p):
    return p.kind, p.size, p.dtype, p.const, p.lanes, p.align, p.element.items()[1]


def test_symbols_agree_with_the_records(compiled):
    image = read_image(ptx.without_comments(compiled.ptx))
    assert len(image.kernels) == 60
    for symbol, signature in compiled.kernels.items():
        assert list(map(facts, image.kernels[symbol])) == list(map(facts, signature)), symbol


@pytest.mark.skipif(not shutil.which("c++filt"), reason="needs c++filt")
def test_names_agree_with_cxxfilt(compiled):
    symbols = list(compiled.kernels)
    theirs = subprocess.run(["c++filt", "-p", *symbols], capture_output=True, text=True, check=True)
    for symbol, name in zip(symbols, theirs.stdout.splitlines(), strict=True):
        assert spell(demangle(symbol).name) == name.replace(", >", ">")


def test_damaged_symbols_raise_nothing(compiled):
    generator, unread = random.Random(1), 0
    for symbol in list(compiled.kernels) * 20:
        at = generator.randrange(2, len(symbol))
        damaged = symbol[:at] + generator.choice("EINSTPL_0Jp") + symbol[at + 1 :]
        kernels = read_image(f".version 8.0\n.entry {damaged}(.param .u64 a)").kernels
        assert [p.size for p in kernels[damaged]] == [8]
        unread += demangle(damaged) is None
    assert unread > 600


DOUBLING = "".join(f"S_I{f'S{np.base_repr(i, 36)}_' * 2}E" for i in range(60))


@pytest.mark.parametrize(
    ("symbol", "declaration"),
    [
        ("_Z1kf", ".u32"),
        ("_Z1ki", ".f32"),
        ("_Z1kd", ".b32"),
        ("_Z1kii", ".u32"),
        ("_Z1kPS0_", ".u64"),
        ("_Z1kN2my6float2E", ".b64"),
        ("_Z1kPN2my7complexIfEE", ".u64"),
        ("_Z1kI1AEvPNT_6float4E", ".u64"),
        ("_Z1k" + "P" * 100_000 + "f", ".u64"),
        (f"_Z1kIS_IiiE{DOUBLING}EvS1M_", ".u64"),
    ],
    ids=lambda text: text[:24],
)
def test_nothing_is_guessed(symbol, declaration):
    image = read_image(f".version 8.0\n.entry {symbol}(.param {declaration} a)")
    (parameter,) = image.kernels[symbol]
    assert parameter.element.form == "opaque"


def test_structs_are_described_even_where_the_probe_comes_first(monkeypatch):
    monkeypatch.setattr(translate, "_can_debug", lambda *_: False)
    source = """struct A { int i; }; struct B { float f; };
        #define KERNEL(name) extern "C" __global__ void name(A a, const B* b, void* v) {}
        KERNEL(k)"""
    a, b, _ = compile_source(source, arch="compute_80", cache=False).kernels["k"]
    assert [p.element.fields[0].name for p in (a, b)] == ["i", "f"]


def test_which_arguments_could_hold_an_address():
    holds = {
        "void*": True, "const char*": True, "float**": True, "long long*": True, "size_t": True,
        "Hidden*": True, "Link*": True, "Link": True, "Wide": True, "ulonglong2*": True,
        "float*": False, "int": False, "double": False, "double2": False, "bool*": False,
        "Plain": False, "Plain*": False,
    }  # fmt: skip
    source = f"""struct Hidden; struct Plain {{ double d; int i[4]; }};
        struct Link {{ Plain p; struct {{ float* to; }} in[2]; }}; struct Wide {{ long long n; }};
        __global__ void k({", ".join(holds)}) {{}}"""
    (signature,) = compile_source(source, arch="compute_80").kernels.values()
    assert dict(zip(holds, (p.holds_pointers for p in signature), strict=True)) == holds
    raw = ".entry k(.param .u64 a, .param .b64 b, .param .b8 c[16], .param .f64 d, .param .b32 e)"
    assert [p.holds_pointers for p in ptx.kernels_of(raw)["k"]] == [True] * 3 + [False] * 2
    declared = parse_signature(np.dtype("f4,u8"), np.dtype("f4,f8"), np.complex64)
    assert [p.holds_pointers for p in declared] == [True, False, False]


def test_variables_are_found_however_they_are_declared():
    code = ptx.without_comments("""
        .visible .global .align 4 .u32 a = 1;.const.align 8 .b8 b[8];
        .global .attribute(.managed) .align 4 .u32 c; // .global .u32 no;
        .global .align 1 .b8 $str[2] = {1, 0};
        .entry k(.param .u64 .ptr .global .align 4 p) { ld.global.u32 r, [p]; cvta.const.u64 x, b; }
    """)
    assert ptx.variables_of(re.sub(" ", " \n" * 20_000, code, count=12)) == {
        "a": "global", "b": "const", "c": "global",
    }  # fmt: skip
