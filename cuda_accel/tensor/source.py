"""From a program to CUDA C++: the parts that the templates in kernels/tensor/ leave open."""

from __future__ import annotations

import functools
import struct
from typing import NamedTuple

from ..core.overrides import IN_DOUBLE
from .modules import template
from .program import ITEMSIZES, Node, Program, Reduction

THREAD_BITS = 8
THREADS = 1 << THREAD_BITS

#: Each dtype's name in kernels/tensor/types.cuh.
C_TYPES = {
    "bool": "b8", "int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64", "uint8": "u8",
    "uint16": "u16", "uint32": "u32", "uint64": "u64", "float16": "f16", "bfloat16": "bf16",
    "float32": "f32", "float64": "f64", "complex64": "c64", "complex128": "c128",
}  # fmt: skip
#: The reductions that count positions, which are walked as one more operand, the last.
PLACES = ("argmin", "argmax")
#: No reduction's running total has more bytes.
TOTAL_BYTES = 32

_TAKE_STORED = ("nextafter", "spacing")

#: Programs that are just one of these, on one float or on two, share a kernel, which a parameter
#: tells which. They are most of what array code compiles, and memory is their limit anyway.
_SHARED = {
    1: ("negative", "absolute", "square", "sqrt", "exp", "log"),
    2: ("add", "subtract", "multiply", "divide"),
}

_NATURAL = """
template <class T> INLINE T natural(T exponent, u64 token) {
    if (exponent < 0) report(token, exponent, 0);
    return exponent;
}
"""

_ITEM = """
struct Operands {{ char* base[OPERANDS]; {scalars} }};
struct Item {{
    Offsets at;
    {inputs}
    INLINE void load(const Operands& p, const Offsets& place) {{
        at = place;
        {loads}
    }}
    INLINE void compute(const Operands& p{parameters}) const {{
        {outputs}
#pragma unroll
        for (int v = 0; v < WIDTH; ++v) {{
            {body}
        }}
        {stores}
    }}
}};
"""

_TOTALS = """
struct Totals {{
    {members}
    INLINE void start() {{ {starts} }}
    INLINE void merge(const Totals& other) {{ {merges} }}
    template <class Operands>
    INLINE void store(const Operands& p, const Offsets& at, f64 terms) const {{
        {stores}
    }}
}};
static_assert(sizeof(Totals) <= {room}, "the partial totals would not fit");
"""


class Variant(NamedTuple):
    """All that a kernel knows of its operands' layout. No size is part of it."""

    #: What `Walk` is given: for an elementwise kernel's axes, or for the kept and the reduced.
    walks: tuple[tuple[int, ...], ...]
    #: How many neighbouring elements a thread moves at once, and how many such packs.
    width: int
    unroll: int
    #: The inputs that have one value for a whole pack.
    repeated: tuple[int, ...]
    #: Whether counts need 64 bits. Offsets always have them.
    wide: bool
    #: Whether a reduction's memory runs along a kept axis.
    across: bool = False
    #: Whether it has the kernel `finish`.
    finishes: bool = False


def counts_positions(program: Program) -> bool:
    return any(reduction.op in PLACES for reduction in program.reductions)


def slot(dtype: str) -> int:
    """The bytes that a scalar takes among the parameters."""
    return max(ITEMSIZES[dtype], 8)


def choice_of(program: Program, variant: Variant) -> int | None:
    """For a program that shares its kernel, the parameter that follows its scalars."""
    if variant.width == 1 and variant.unroll > 1:
        return None  # Large arrays that cannot be read in packs have no instructions to spare.
    *leaves, last = program.nodes
    names = _SHARED.get(len(last.args), ())
    if len(leaves) != len(last.args) or program.stores != (len(leaves),) or program.reductions:
        return None
    plain = all(leaf.op in ("input", "scalar") and leaf.dtype == last.dtype for leaf in leaves)
    if not (plain and last.op in names and last.dtype in ("float32", "float64")):
        return None
    return len(leaves) * names.index(last.op) + last.args[0]


@functools.lru_cache(maxsize=256)
def generate(program: Program, variant: Variant) -> str:
    """The kernel `map`, or for a program with reductions, `reduce` and perhaps `finish`."""
    if choice_of(program, variant) is not None:
        *leaves, last = program.nodes
        chosen = Node("chosen", last.dtype, tuple(range(len(leaves))))
        program = program._replace(nodes=(*leaves, chosen))
    constants = {
        "OPERANDS": len(program.operand_dtypes()) + counts_positions(program),
        "THREADS": THREADS,
        "THREAD_BITS": THREAD_BITS,
        "WIDTH": variant.width,
        "UNROLL": variant.unroll,
        "ACROSS": int(variant.across),
    }
    parts = [template("tensor/types.cuh"), *functions_for(program)]
    parts += [f"constexpr int {name} = {value};\n" for name, value in constants.items()]
    parts += [f"typedef {'u64' if variant.wide else 'u32'} Index;\n", template("tensor/walk.cuh")]
    names = ("Kept", "Reduced") if program.reductions else ("Elements",)
    for name, walk in zip(names, variant.walks, strict=True):
        parts.append(f"typedef Walk<{', '.join(map(str, walk))}> {name};\n")
    if program.reductions:
        parts += [template("tensor/product.cuh"), template("tensor/totals.cuh"), _totals(program)]
    parts.append(_item(program, variant))
    parts.append(template("tensor/reduce.cuh" if program.reductions else "tensor/map.cuh"))
    if variant.finishes:
        parts.append(template("tensor/finish.cuh"))
    return "".join(parts)


def statements(program: Program, repeated: tuple[int, ...]) -> list[str]:
    """They define `x0`, `x1` and so on for the nodes, from the packs `in0`, `in1` and so on."""
    doubtful = set(program.doubtful_powers())
    return [
        f"const {C_TYPES[node.dtype]} x{n} = {_expression(node, repeated, n in doubtful)};"
        for n, node in enumerate(program.nodes)
    ]


def functions_for(program: Program) -> list[str]:
    """The source of what its statements call, which follows types.cuh."""
    parts = [template("tensor/real.cuh")]
    if program.nodes[-1].op == "chosen":
        parts.append(template("tensor/arithmetic.cuh"))
    if any(node.dtype.startswith("complex") for node in program.nodes):
        parts.append(template("tensor/complex.cuh"))
    if any(node.op in IN_DOUBLE for node in program.nodes):
        parts.append(template("tensor/special.cuh"))
    if program.doubtful_powers():
        parts += [template("tensor/report.cuh"), _NATURAL]
    return parts


def _item(program: Program, variant: Variant) -> str:
    inputs, scalars = program.dtypes_of("input"), program.dtypes_of("scalar")
    doubtful, body = program.doubtful_powers(), statements(program, variant.repeated)
    stores = list(enumerate(program.stores, len(inputs)))
    body += [f"out{k}.item[v] = x{node};" for k, node in stores]
    for r, reduction in enumerate(program.reductions):
        position = ", at.of[OPERANDS - 1] + v * next" if reduction.op in PLACES else ""
        body.append(f"totals[ACROSS ? v : 0].r{r}.take(widen(x{reduction.node}){position});")
    return _ITEM.format(
        scalars=" ".join(f"alignas(8) {C_TYPES[d]} s{k};" for k, d in enumerate(scalars))
        + " u64 token;" * bool(doubtful)
        + " u64 choice;" * (program.nodes[-1].op == "chosen"),
        inputs=" ".join(
            f"Pack<{C_TYPES[d]}, {1 if k in variant.repeated else 'WIDTH'}> in{k};"
            for k, d in enumerate(inputs)
        ),
        loads=" ".join(f"in{k}.load({_address(k)});" for k in range(len(inputs))),
        parameters=", Totals* totals, i64 next" if program.reductions else "",
        outputs=" ".join(
            f"Pack<{C_TYPES[program.nodes[node].dtype]}, WIDTH> out{k};" for k, node in stores
        ),
        body="\n            ".join(body),
        stores=" ".join(f"out{k}.store({_address(k)});" for k, _ in stores),
    )


def _address(operand: int) -> str:
    return f"p.base[{operand}] + at.of[{operand}]"


def _expression(node: Node, repeated: tuple[int, ...], doubtful: bool) -> str:
    ctype = C_TYPES[node.dtype]
    if node.op == "input":
        return f"in{node.value!r}.item[{0 if node.value in repeated else 'v'}]"
    if node.op == "scalar":
        return f"p.s{node.value!r}"
    if isinstance(node.value, bytes):
        low, high = struct.unpack("<2Q", node.value.ljust(16, b"\0"))
        return f"from_bits<{ctype}>({low:#x}ULL, {high:#x}ULL)"
    if node.op == "cast":
        return f"convert<{ctype}>(x{node.args[0]})"
    if node.op == "narrow":
        return f"narrow<{ctype}>(x{node.args[0]})"
    if node.op == "chosen":
        return f"chosen(p.choice, {', '.join(f'x{n}' for n in node.args)})"
    if doubtful:
        return "op::power(x{}, natural(x{}, p.token))".format(*node.args)
    args = (f"x{n}" if node.op in _TAKE_STORED else f"widen(x{n})" for n in node.args)
    return f"convert<{ctype}>(op::{node.op}({', '.join(args)}))"


def _totals(program: Program) -> str:
    first = len(program.operand_dtypes()) - len(program.reductions)
    numbered = list(enumerate(program.reductions))
    return _TOTALS.format(
        members=" ".join(
            f"total::{each.op.title()}<decltype(widen({C_TYPES[program.nodes[each.node].dtype]}()))>"
            f" r{r};"
            for r, each in numbered
        ),
        starts=" ".join(f"r{r}.start();" for r, _ in numbered),
        merges=" ".join(f"r{r}.merge(other.r{r});" for r, _ in numbered),
        stores=" ".join(
            f"*({C_TYPES[each.dtype]}*)({_address(first + r)}) = "
            f"{_stored(f'r{r}.result({_terms(each)})', each)};"
            for r, each in numbered
        ),
        room=TOTAL_BYTES * len(numbered),
    )


def _terms(reduction: Reduction) -> str:
    (bits,) = struct.unpack("<Q", struct.pack("<d", reduction.ddof))
    return f"terms - from_bits<f64>({bits:#x}ULL, 0)" if reduction.ddof else "terms"


def _stored(total: str, reduction: Reduction) -> str:
    for dtype in (*reduction.through, reduction.dtype):
        total = f"convert<{C_TYPES[dtype]}>({total})"
    return total
