"""A few lines of PTX under test, and the kernels that run many of them side by side."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cuda_accel.mock.ptx.alu import DTYPES

from .cases import Case, Check
from .operands import operands

_BLOCK = 256
_PER_KERNEL = 64
_SIZES = (1, 2, 4, 8)

_KERNEL = """\
.version 9.0
.target sm_90
.address_size 64
.global .align 16 .b8 global_slots[{global_bytes}];
.const .align 16 .b8 constants[64] = {{{constants}}};
.visible .entry run(.param .u64 input, .param .u64 output)
{{
.shared .align 16 .b8 shared_slots[{shared_bytes}];
.local .align 16 .b8 local_slots[16];
.reg .b16 %byte;
.reg .b32 %thread, %block, %lane;
.reg .b64 %input, %output, %in<9>, %out<9>;
mov.u32 %thread, %tid.x;
mov.u32 %block, %ctaid.x;
mad.lo.u32 %lane, %block, {block}, %thread;
ld.param.u64 %input, [input];
ld.param.u64 %output, [output];
cvta.to.global.u64 %input, %input;
cvta.to.global.u64 %output, %output;
{body}
ret;
}}
"""


@dataclass(frozen=True)
class Snippet:
    """PTX that reads the registers %s0, %s1, ... and sets %d0, %d1, ...

    It may use %thread, %block and %lane (the thread's index in the grid), and 16 bytes for each
    thread in `global_slots`, `shared_slots` and `local_slots`. A kernel runs one `family` only.
    `differs` is a `Check`'s, with the operands as further arguments.
    """

    family: str
    label: str
    results: tuple[str, ...]
    sources: tuple[str, ...]
    body: str
    lanes: int = 4096
    differs: Callable | None = None


def _declare(register, type_name):
    bits = 8 * DTYPES[type_name].itemsize
    return f".reg .{'pred' if type_name == 'pred' else f'b{bits}'} {register};"


def _load(register, type_name, offset):
    size = DTYPES[type_name].itemsize
    if type_name == "pred":
        return f"ld.global.u8 %byte, [%in1+{offset}]; setp.ne.u16 {register}, %byte, 0;"
    return f"ld.global.b{8 * size} {register}, [%in{size}+{offset}];"


def _store(register, type_name, offset):
    size = DTYPES[type_name].itemsize
    if type_name == "pred":
        return f"selp.u16 %byte, 1, 0, {register}; st.global.u8 [%out1+{offset}], %byte;"
    return f"st.global.b{8 * size} [%out{size}+{offset}], {register};"


def _check(snippet, start, end, columns):
    def differs(ours, recorded):
        return snippet.differs(ours, recorded, *columns)

    dtype = DTYPES[snippet.results[0]] if snippet.differs else np.dtype(np.uint8)
    return Check(snippet.label, start, end - start, dtype, snippet.differs and differs)


def _case(name, snippets):
    sources, lanes = snippets[0].sources, snippets[0].lanes
    columns = operands(sources, lanes)
    lines = [f"mad.wide.u32 %in{size}, %lane, {size}, %input;" for size in _SIZES]
    lines += [f"mad.wide.u32 %out{size}, %lane, {size}, %output;" for size in _SIZES]
    offset = 0
    for i, source in enumerate(sources):
        lines += [_declare(f"%s{i}", source), _load(f"%s{i}", source, offset)]
        offset += columns[i].nbytes

    checks, offset = [], 0
    for snippet in snippets:
        start = offset
        lines += ["{", *(_declare(f"%d{i}", t) for i, t in enumerate(snippet.results))]
        lines.append(snippet.body)
        for i, result in enumerate(snippet.results):
            lines.append(_store(f"%d{i}", result, offset))
            offset += lanes * DTYPES[result].itemsize
        lines.append("}")
        checks.append(_check(snippet, start, offset, columns))

    ptx = _KERNEL.format(
        global_bytes=16 * lanes,
        shared_bytes=16 * _BLOCK,
        constants=", ".join(str(i * 73 % 256) for i in range(64)),
        block=_BLOCK,
        body="\n".join(lines),
    )
    data = b"".join(column.tobytes() for column in columns)
    return Case(name, ptx, "run", data, tuple(checks), (lanes // _BLOCK, 1, 1), (_BLOCK, 1, 1))


def batch(snippets):
    """Cases that run the snippets. Those of one family and the same operands share a kernel."""
    groups = defaultdict(list)
    for snippet in snippets:
        groups[snippet.family, *snippet.sources].append(snippet)
    return [
        _case("-".join((*key, str(start // _PER_KERNEL))), group[start : start + _PER_KERNEL])
        for key, group in groups.items()
        for start in range(0, len(group), _PER_KERNEL)
    ]
