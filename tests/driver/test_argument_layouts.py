"""Arguments against all that the compiler knows: structs' fields, and the widths of pointees."""

import array
import ctypes

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import needs_nvrtc

import cuda_accel as ca

pytestmark = needs_nvrtc

SOURCE = """
#include <cuda_fp16.h>
struct P { int n; float s; };
struct V { float x, y, z; };
struct __align__(16) Padded { float x, y, z; };
struct Ray { char tag; double length; int hops; };
struct Body { V pos, vel; };
struct Base { short id; };
enum Mode { OFF, ON };
struct Mixed : Base {
    bool live; Mode mode; union { int i; float f; }; unsigned low : 3, high : 7;
    __half h; float* data; float2 uv; char name[5]; P pairs[2][3];
};
typedef struct Cast_ { double a; int b; } Cast;
struct Hidden;
struct Eight { __half h[8]; };
struct Rgba { unsigned char r, g, b, a; };
struct Huge { P items[1 << 24]; };
namespace own { struct float4 { int a, b, c, d; }; }
struct Scene { const Ray* rays; };
#pragma pack(push, 1)
struct Packed { char c; int i; };
#pragma pack(pop)

__constant__ P settings;
__device__ unsigned counts[4];

#define TAKES(name, ...) extern "C" __global__ void name(__VA_ARGS__, double* out)
TAKES(p, P a) { *out = a.n + a.s; }
TAKES(ray, Ray a) { *out = a.tag + a.length + a.hops; }
TAKES(v, V a) { *out = a.x + 10 * a.y + 100 * a.z; }
TAKES(box, int4 a) { *out = a.w; }
TAKES(mixed, Mixed a) {
    out[0] = a.id; out[1] = a.live; out[2] = a.mode; out[3] = a.f; out[4] = a.high;
    out[5] = __half2float(a.h); out[6] = a.data[1]; out[7] = a.uv.y; out[8] = a.name[4];
    out[9] = a.pairs[1][2].s;
}
TAKES(ps, const P* a) { *out = a[1].s; }
TAKES(vs, const V* a) { *out = a[1].y; }
TAKES(padded, const Padded* a) { *out = a[1].y; }
TAKES(bodies, const Body* a) { *out = a[1].vel.x; }
TAKES(packed, const Packed* a) { *out = a[1].i; }
TAKES(cast, const Cast* a) { *out = *(const double*)a; }
TAKES(hidden, const Hidden* a) { *out = a != 0; }
TAKES(eights, const Eight* a) { *out = __half2float(a->h[1]); }
TAKES(pixels, const Rgba* a) { *out = a[1].g; }
TAKES(huge, const Huge* a) { *out = a ? a->items[1].s : 0; }
TAKES(own4, const own::float4* a) { *out = a->b; }
TAKES(scene, Scene a) { *out = a.rays->hops; }
TAKES(text, const char* a) { *out = a[1]; }
TAKES(modes, const Mode* a) { *out = a[1]; }
TAKES(table, float* const* a) { *out = a[1] == 0; }
TAKES(rows, const float (*a)[4]) { *out = a[1][1]; }
TAKES(words, const char (*a)[8]) { *out = a[1][1]; }
TAKES(points, const float3* a) { *out = a[1].y; }
TAKES(quads, const float4* a) { *out = a[1].y; }
"""
ONE = {"grid": 1, "block": 1}
P = np.dtype([("n", "i4"), ("s", "f4")])
V = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4")])
RAY = [("tag", "i1"), ("length", "f8"), ("hops", "i4")]


@pytest.fixture(params=["source", "its PTX"])
def module(dev, request):
    module = dev.compile(SOURCE)
    return module if request.param == "source" else dev.load_module(module.ptx)


def run(dev, kernel, argument):
    """The kernel's result, which the first call and the later, direct ones must agree on."""
    out, results = dev.zeros(1), set()
    for _ in range(3):
        kernel(argument, out, **ONE)
        results.add(out.item())
    assert len(results) == 1
    return results.pop()


def record(values, dtype, **keywords):
    return np.array(values, np.dtype(dtype, **keywords))[()]


def structure(*fields, base=ctypes.Structure):
    return type("Struct", (base,), {"_fields_": fields})


def ramp(shape, dtype):
    return np.arange(np.prod(shape)).astype(dtype).reshape(shape)


def test_structs_by_value(dev, module):
    spaced = [("tag", "u1"), ("pad", "V7"), ("length", "f8"), ("hops", "i4"), ("more", "f4")]
    for name, value, expected in [
        ("p", record((3, 0.5), P), 3.5),
        ("p", record((3, 0.5), [("count", ">i4"), ("scale", ">f4")]), 3.5),
        ("p", np.array([(3, 0.5)], P), 3.5),
        ("p", record((3, 0.5), P).tobytes(), 3.5),
        ("p", np.array([(3, 0.5)], P).view(np.uint8), 3.5),
        ("p", structure(("n", ctypes.c_int), ("s", ctypes.c_float))(3, 0.5), 3.5),
        ("ray", record((1, 0.5, 2), RAY, align=True), 3.5),
        ("ray", record((1, b"", 0.5, 2, 9), spaced), 3.5),
        ("v", np.float32([1, 2, 3]), 321),
        ("v", array.array("f", [1, 2, 3]), 321),
        ("box", record((1, 2, 3, 4), [(name, "i4") for name in "xywh"]), 4),
    ]:
        assert run(dev, module[name], value) == expected


def test_wrong_structs_by_value(dev, module):
    floats = ctypes.c_float
    big = structure(("n", ctypes.c_int), ("s", floats), base=ctypes.BigEndianStructure)
    for name, value, words in [
        ("p", record((0.5, 3), [("s", "f4"), ("n", "i4")]), "P has n at byte 0, not at byte 4"),
        ("p", record((0.5, 3), "f4,i4"), "n is int32 at byte 0, but float32"),
        ("p", record((3, 0.5), "u4,f4"), "but uint32"),
        ("p", record((3, 0, 0.5), "i2,i2,f4"), "but int16"),
        ("p", record((3, b""), "i4,V4"), "s is float32 at byte 4"),
        ("p", np.float64(2), "n is int32"),
        ("p", 2, "structured NumPy scalar"),
        ("p", structure(("a", floats), ("b", ctypes.c_int))(), "n is int32"),
        ("p", big(3, 0.5), ">i4"),
        ("v", record((1, 2, 3), [("y", "f4"), ("x", "f4"), ("z", "f4")]), "x at byte 0, not"),
        ("v", array.array("i", [1, 2, 3]), "x is float32"),
        ("box", record((1, 2, 3, 4), "f4,f4,f4,f4"), "x is int32"),
        ("box", record((1, 2, 3, 4), [(name, "i4") for name in "wxyz"]), "x at byte 0"),
    ]:
        with pytest.raises(TypeError, match=words):
            module[name](value, dev.zeros(1), **ONE)


def test_the_error_shows_both_layouts_and_advises_alignment_only_where_it_helps(dev, module):
    def message(dtype):
        with pytest.raises((TypeError, ValueError)) as raised:
            module["ray"](np.zeros((), dtype)[()], dev.zeros(1), **ONE)
        return str(raised.value)

    assert "align=True" in message(RAY)
    assert "24 bytes: char tag at 0, float64 length at 8, int32 hops at 16" in message(RAY)
    assert "13 bytes: int8 tag at 0, float64 length at 1, int32 hops at 9" in message(RAY)
    for dtype in (np.dtype(RAY[:2], align=True), np.dtype(RAY[::-1], align=True), RAY[::-1]):
        assert "align=True" not in message(dtype)
        assert "module.dtype('Ray')" in message(dtype)


def test_the_modules_dtype_has_the_compilers_offsets(dev, module):
    data, out = dev.upload(np.float32([0, 7])), dev.zeros(10)
    value = np.zeros((), module.dtype("Mixed"))
    value["id"], value["live"], value["mode"], value["f"] = -2, True, 1, 1.5
    value["bits_low_high"], value["h"], value["data"] = 100 << 3, 2.5, data.ptr
    value["uv"], value["name"][4], value["pairs"]["s"][1, 2] = (3, 4), 65, 9
    module["mixed"](value[()], out, uses=[data], **ONE)
    assert_array_equal(out.numpy(), [-2, 1, 1, 1.5, 100, 2.5, 7, 4, 65, 9])
    assert module.dtype("struct P") == P
    assert module.dtype("Ray") == np.dtype(RAY, align=True)
    assert module.dtype("Packed") == np.dtype([("c", "i1"), ("i", "i4")])
    assert module.dtype("Padded").itemsize == 16
    assert module.dtype("Cast") == module.dtype("Cast_")
    with pytest.raises(KeyError, match=r"no struct 'Hidden'; it has .*Body"):
        module.dtype("Hidden")


def test_a_dtype_written_by_hand_for_unions_bit_fields_and_text(dev, module):
    fields = {
        "id": "i2", "live": "?", "mode": "i4", "i": "i4", "flags": "u2", "h": "f2", "data": "i8",
        "uv": "c8", "name": "S5", "pairs": (np.dtype(P.descr, align=True), 6),
    }  # fmt: skip
    data, out = dev.zeros(2, np.float32), dev.zeros(10)

    def launch(**changes):
        value = np.zeros((), np.dtype(list((fields | changes).items()), align=True))
        value["data"], value["name"] = data.ptr, b"abcde"
        module["mixed"](value, out, uses=[data], **ONE)

    launch()
    launch(i="f4", mode="u4", pairs=("i4,f4", 6), name="S8")
    launch(pairs="V48", name="S8")
    assert out.numpy()[8] == ord("e")
    for change in [
        {"flags": "f2"},
        {"i": "u4"},
        {"data": "f8"},
        {"pairs": ("f4,i4", 6), "name": "S8"},
    ]:
        with pytest.raises(TypeError, match="is given there"):
            launch(**change)


def test_buffers_behind_pointers(dev, module):
    pairs = np.array([(1, 2), (3, 4)], P)
    for name, host, expected in [
        ("ps", pairs, 4),
        ("ps", pairs.view(np.uint8), 4),
        ("ps", pairs.view("V8"), 4),
        ("vs", ramp((5, 3), "f4"), 4),
        ("vs", ramp(15, "f4"), 4),
        ("vs", ramp(15, "f4").view(V), 4),
        ("padded", ramp((5, 4), "f4"), 5),
        ("bodies", ramp((5, 2, 3), "f4"), 9),
        ("bodies", ramp((5, 6), "f4").view(V), 9),
        ("bodies", ramp(12, "f4").view([("pos", "f4", 3), ("vel", "f4", 3)]), 9),
        ("packed", np.array([(1, 2), (3, 4)], "i1,i4"), 4),
        ("cast", np.array([(1.5, 2)], module.dtype("Cast")), 1.5),
        ("hidden", ramp(3, "f8"), 1),
        ("eights", ramp((5, 7), "f2"), 1),
        ("pixels", ramp((2, 3, 4), "u1"), 5),
        ("own4", ramp(4, "i4"), 1),
        ("text", np.array([b"abc"]), ord("b")),
        ("text", ramp(3, "i1"), 1),
        ("text", ramp(3, "u1"), 1),
        ("text", np.zeros(3, ml_dtypes.float8_e5m2), 0),
        ("words", np.array([b"ab", b"cd"], "S8"), ord("d")),
        ("modes", ramp(2, "i4"), 1),
        ("modes", ramp(2, "u4"), 1),
        ("table", np.zeros(2, "i8"), 1),
        ("rows", ramp((3, 4), "f4"), 5),
        ("points", ramp((5, 3), "f4"), 4),
        ("quads", ramp((5, 3), "f4"), 5),
        ("quads", ramp(8, "f4").view("c8"), 5),
    ]:
        assert run(dev, module[name], dev.upload(host)) == expected, name


def test_wrong_buffers_are_refused_by_first_and_later_calls(dev, module):
    out = dev.zeros(1)
    for name, shape, dtype, error in [
        ("ps", 4, [("s", "f4"), ("n", "i4")], TypeError),
        ("ps", 4, "i8,f8", TypeError),
        ("ps", 4, "f4", TypeError),
        ("ps", 16, "i1", TypeError),
        ("vs", (4, 3), "f8", TypeError),
        ("vs", (4, 3), "i4", TypeError),
        ("vs", (3, 4), "f4", ValueError),
        ("padded", (4, 3), "f4", ValueError),
        ("padded", 12, "f4", ValueError),
        ("padded", 4, V, TypeError),
        ("bodies", 4, [("vel", V), ("pos", V)], TypeError),
        ("bodies", 4, V, TypeError),
        ("packed", 4, np.dtype("i1,i4", align=True), TypeError),
        ("cast", 4, "f4,f4,i8", TypeError),
        ("eights", 8, ml_dtypes.bfloat16, TypeError),
        ("pixels", (4, 4, 3), "u1", ValueError),
        ("huge", 4, "f4", TypeError),
        ("own4", 4, "f4", TypeError),
        ("text", 3, "i8", TypeError),
        ("text", 3, "U1", TypeError),
        ("text", 3, P, TypeError),
        ("words", 3, "S5", TypeError),
        ("modes", 3, "i8", TypeError),
        ("modes", 3, "f4", TypeError),
        ("table", 4, "u4", TypeError),
        ("table", 4, "f8", TypeError),
        ("rows", (4, 3), "f4", ValueError),
        ("points", (3, 4), "f4", ValueError),
        ("quads", 4, "c16", TypeError),
    ]:
        kernel, wrong = module[name], dev.upload(np.zeros(shape, dtype))
        # The direct path takes only a buffer that the kernel stream has used.
        with pytest.raises(error, match="argument 1"):
            kernel(wrong, out, **ONE)
        module["hidden"](wrong, out, **ONE)
        roomy = dev.zeros(256, np.uint8)
        kernel(ca.Pointer(roomy.ptr), out, uses=[roomy], **ONE)
        with pytest.raises(error, match="argument 1"):
            kernel(wrong, out, **ONE)


def test_variables_are_checked_too(module):
    module.get_global("settings", P).copy_from(np.array([(3, 0.5)], P))
    assert module.get_global("settings", np.uint8).numpy().view(P).tolist() == [(3, 0.5)]
    assert module.get_global("counts", np.int32).shape == (4,)
    for name, dtype in [("settings", "f4,i4"), ("counts", np.float32), ("counts", np.uint64)]:
        with pytest.raises(TypeError, match=f"variable {name}"):
            module.get_global(name, dtype)


def test_a_declared_struct_is_checked(dev, module):
    kernel = module["p"].with_signature(P, "double*")
    assert run(dev, kernel, record((3, 0.5), P)) == 3.5
    with pytest.raises(TypeError, match="n is int32"):
        kernel(record((0.5, 3), "f4,i4"), dev.zeros(1), **ONE)


def test_unused_structs_of_overloads_and_templates(dev):
    module = dev.compile(
        """
        namespace a { struct S { int i; }; }
        namespace b { struct S { float f; }; template <class T> struct W { T t; }; }
        __global__ void k(a::S*) {}
        __global__ void k(b::S*, int (*)(int)) {}
        template <class T> __global__ void t(b::W<T>*) {}
        namespace c { struct U { int i; }; extern "C" __global__ void unnameable(U*) {} }
        """,
        names=["t<short>"],
    )
    wrong = dev.zeros(2, np.uint32)
    for name, more in [("_Z1kPN1a1SE", ()), ("_Z1kPN1b1SEPFiiE", (None,)), ("t<short>", ())]:
        with pytest.raises(TypeError, match="argument 1"):
            module[name](wrong, *more, **ONE)
    assert module.dtype("b::W< short >") == np.dtype([("t", "i2")])
    assert module.dtype("a::S") == np.dtype([("i", "i4")])
    with pytest.raises(KeyError, match="2 different structs"):
        module.dtype("S")


def test_large_and_deep_structs(dev):
    levels = "".join(f"union L{i + 1} {{ L{i} a, b; }};" for i in range(18))
    module = dev.compile(f"""
        struct L0 {{ int i; }}; {levels}
        struct Pair {{ int n; float s; }};
        struct Many {{ Pair pairs[1 << 26]; }};
        __global__ void k(L18* deep, Many* many) {{ if (deep) deep[0] = deep[1]; }}
    """)
    assert len(module.ptx) < 10**7
    module["k"](None, dev.empty(0, module.dtype("Many")), **ONE)
    with pytest.raises(TypeError, match=r"pairs\[67108863\].n is int32"):
        module["k"](None, dev.empty(0, [("a", P, (1 << 26) - 1), ("b", "f8")]), **ONE)
