"""Kernels of one warp, each of whose lines makes one access with another pattern of addresses."""

import numpy as np

_LANES = np.arange(32)
#: Patterns count elements, and stay below this.
ELEMENTS = 1024


def _patterns():
    """A row for each. A lane with -1 makes no access."""
    t, random = _LANES, np.random.RandomState(20)
    whole = [t * step % ELEMENTS for step in (0, 1, 2, 3, 4, 8, 16, 32, 33)]
    whole += [t + 1, t + 4, 31 - t, t ^ 1, t // 2, t // 4, t // 8, t // 16, t % 2, t % 4, t % 8]
    whole += [t % 16, t // 2 * 2, t // 2 * 8, t // 2 * 32, t // 4 * 2, t // 4 * 8, t // 8 * 32]
    whole += [t // 16 * 32, t % 2 * 32, t % 4 * 8, t % 8 * 2, t % 16 * 2, t % 16 * 8 + t // 16]
    pairs = t // 4 * 2 + t % 2
    whole += [pairs, pairs * 4, np.where(t < 16, t // 2, pairs), np.where(t < 16, t // 2, t)]
    whole += [(t + 1) // 2, t // 8 * 4 + t % 4, t % 8 * 4 + t // 8, t // 4 * 16 + t % 4, t // 3]
    whole += [t // 8 * 64 + t % 8, t // 2 * 16 + t % 2, np.where(t == 31, 99, t // 2)]
    whole += [random.randint(top, size=32) for top in (2, 4, 8, 16, 32, 64, 256, 1024, 1024)]
    whole += [random.randint(64, size=32)[same] for same in (t // 2, pairs, t // 4, t % 16)]
    whole += [random.permutation(32), random.permutation(32)]
    masks = [t == 0, t < 8, t < 16, t < 20, t >= 24, t % 2 == 0, t % 4 == 0, t % 8 == 0]
    masks += [t % 16 == 0, t % 16 < 4, t % 4 < 2, random.rand(32) < 0.5, random.rand(32) < 0.2]
    bases = (t, t * 0, t * 8, t // 2, random.randint(64, size=32))
    return np.array(whole + [np.where(m, base, -1) for m in masks for base in bases], np.int32)


PATTERNS = _patterns()

_TYPES = {1: "u8", 2: "u16", 4: "u32", 8: "v2.u32", 16: "v4.u32"}
_VALUES = {1: "%0", 2: "%0", 4: "%0", 8: "{%0, %1}", 16: "{%0, %1, %2, %3}"}
_MATRICES = {1: "{%0}", 2: _VALUES[8], 4: _VALUES[16]}
# The pattern's address in each space, and the lane's own in shared and in global memory.
_ADDRESSES = {"shared": "[%5]", "global": "[%6]", "local": "[%7]"}
_OWN_SHARED, _OWN_GLOBAL = "[%8]", "[%9]"


def _accesses():
    """Each kernel's name, its instruction, and the bytes of an element."""
    for space, address in _ADDRESSES.items():
        strong = "" if space == "local" else ".volatile"
        for size, type_ in _TYPES.items():
            values = _VALUES[size]
            yield f"ld_{space}_{size}", f"ld{strong}.{space}.{type_} {values}, {address}", size
            if size >= 4 and space != "local":
                yield f"st_{space}_{size}", f"st{strong}.{space}.{type_} {address}, {values}", size
        if space != "local":
            yield f"atom_{space}_add", f"atom.{space}.add.u32 %0, {address}, %1", 4
            yield (
                f"atom_{space}_exch",
                f"atom.{space}.exch.b64 w, {address}, 5; cvt.u32.u64 %0, w",
                8,
            )
    yield "atom_shared_count", "red.shared.add.u32 [%5], 1", 4
    for cache, size in (("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)):
        copy = f"cp.async.{cache}.shared.global"
        yield f"cp_{cache}_{size}_to", f"{copy} [%5], {_OWN_GLOBAL}, {size}", size
        yield f"cp_{cache}_{size}_from", f"{copy} {_OWN_SHARED}, [%6], {size}", size
    for count, values in _MATRICES.items():
        shape = f"sync.aligned.m8n8.x{count}.shared.b16"
        yield f"ldmatrix_{count}", f"ldmatrix.{shape} {values}, [%5]", 16
    yield "stmatrix_4", f"stmatrix.{shape} [%5], {values}", 16


ACCESSES = {name: (instruction, size) for name, instruction, size in _accesses()}

_HEAD = """\
#define ACCESS(k) j = at[32 * k + threadIdx.x]; asm volatile( \\
    "{{ .reg .pred p; .reg .b64 w; setp.ge.s32 p, %4, 0; @p {instruction}; }}" \\
    : "+r"(a), "+r"(b), "+r"(c), "+r"(d) \\
    : "r"(j), "r"(s + j * {size}), "l"((char*)x + j * {size}), "l"(l + j * {size}), \\
      "r"(s + threadIdx.x * {size}), "l"((char*)x + threadIdx.x * {size}) : "memory"); \\
    sum += a ^ b ^ c ^ d;
extern "C" __global__ void {name}(float* x, float* y, const int* at, int n) {{
    __shared__ int4 tile[{elements}];
    int4 own[{own}];
    own[n] = tile[n];
    unsigned s = __cvta_generic_to_shared(tile), a = n, b = n, c = n, d = n, sum = 0;
    size_t l = {local};
    int j;
"""


def rows_for(name):
    """A matrix needs all its lanes."""
    return int((PATTERNS.min(axis=1) >= 0).sum()) if "matrix" in name else len(PATTERNS)


def source(name):
    instruction, size = ACCESSES[name]
    local = "local" in name
    head = _HEAD.format(
        name=name,
        instruction=instruction,
        size=size,
        elements=ELEMENTS,
        own=ELEMENTS * size // 16 if local else 1,
        local="__cvta_generic_to_local(own)" if local else "0",
    )
    lines = "".join(f"    ACCESS({k})\n" for k in range(rows_for(name)))
    return f'{head}{lines}    asm volatile("cp.async.wait_all;");\n    y[threadIdx.x] = sum;\n}}\n'
