"""The functions of the device's runtime that can be written in PTX, for code that links them."""

from collections.abc import Sequence

#: Numba's grid groups. The barrier is the second word of the launch's workspace. Block 0 adds so
#: much that its top bit turns over with the last arrival.
_GRID_GROUPS = """
.version 7.0
.target sm_70
.address_size 64

.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
    .reg .b32 %high, %low;
    .reg .b64 %workspace;
    mov.u32 %high, %envreg1;
    mov.u32 %low, %envreg2;
    mov.b64 %workspace, {%low, %high};
    st.param.b64 [handle], %workspace;
    ret;
}

.weak .func (.param .b32 status) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
    .reg .pred %p;
    .reg .b32 %x, %y, %z, %step, %before;
    .reg .b64 %workspace;
    ld.param.b64 %workspace, [handle];
    setp.eq.b64 %p, %workspace, 0;
    @%p trap;
    barrier.sync 0;
    mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z;
    or.b32 %x, %x, %y; or.b32 %x, %x, %z;
    setp.ne.b32 %p, %x, 0;
    @%p bra arrived;
    mov.u32 %x, %nctaid.x; mov.u32 %y, %nctaid.y; mov.u32 %z, %nctaid.z;
    mul.lo.u32 %x, %x, %y; mul.lo.u32 %x, %x, %z;
    sub.u32 %step, 0x80000001, %x;
    mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; mov.u32 %z, %ctaid.z;
    or.b32 %x, %x, %y; or.b32 %x, %x, %z;
    setp.eq.b32 %p, %x, 0;
    selp.b32 %step, %step, 1, %p;
    atom.add.release.gpu.u32 %before, [%workspace + 4], %step;
waiting:
    ld.acquire.gpu.u32 %x, [%workspace + 4];
    xor.b32 %x, %x, %before;
    setp.ge.s32 %p, %x, 0;
    @%p bra waiting;
arrived:
    barrier.sync 0;
    st.param.b32 [status], 0;
    ret;
}
"""

_HEADER = """
.version 7.0
.target sm_70
.address_size 64
.extern .func (.param .b64 room) __cudaCDP2GetParameterBufferV2(
    .param .b64 kernel, .param .align 4 .b8 grid[12], .param .align 4 .b8 block[12],
    .param .b32 shared);
.extern .func (.param .b32 status) __cudaCDP2LaunchDeviceV2(.param .b64 room, .param .b64 stream);
"""
# A thread for each byte. `from` is an address or a value.
_BYTE_KERNEL = """
.weak .entry %(kernel)s(.param .b64 to, .param .b64 from, .param .b64 count) {
    .reg .pred p;
    .reg .b32 block, thread;
    .reg .b64 at, target, source, size;
    ld.param.b64 target, [to]; ld.param.b64 source, [from]; ld.param.b64 size, [count];
    mov.u32 block, %%ctaid.x; mov.u32 thread, %%tid.x;
    cvt.u64.u32 at, thread;
    mad.wide.u32 at, block, 256, at;
    setp.ge.u64 p, at, size;
    @p ret;
    %(fetch)s
    add.u64 target, target, at;
    st.u8 [target], source;
    ret;
}
"""
_QUEUE = """
.weak .func (.param .b32 status) %(name)s(
    .param .b64 to, .param .b%(bits)d from, .param .b64 count, %(kind)s .param .b64 stream) {
    .reg .pred p;
    .reg .b32 blocks;
    .reg .b64 room, word, size;
    .param .b64 kernel, given, on;
    .param .align 4 .b8 grid[12], block[12];
    .param .b32 shared, ignored;
    ld.param.b64 size, [count];
    setp.eq.u64 p, size, 0;
    @p bra done;
    add.u64 word, size, 255; shr.u64 word, word, 8; cvt.u32.u64 blocks, word;
    mov.u64 word, %(kernel)s;
    st.param.b64 [kernel], word;
    st.param.b32 [grid], blocks; st.param.b32 [grid + 4], 1; st.param.b32 [grid + 8], 1;
    st.param.b32 [block], 256; st.param.b32 [block + 4], 1; st.param.b32 [block + 8], 1;
    st.param.b32 [shared], 0;
    call (given), __cudaCDP2GetParameterBufferV2, (kernel, grid, block, shared);
    ld.param.b64 room, [given];
    ld.param.b64 word, [to]; st.b64 [room], word;
    ld.param.u%(bits)d word, [from]; st.b64 [room + 8], word;
    st.b64 [room + 16], size;
    ld.param.b64 word, [stream];
    setp.eq.u64 p, word, 0;
    selp.b64 word, %(default)d, word, p;
    st.param.b64 [on], word; st.param.b64 [given], room;
    call (ignored), __cudaCDP2LaunchDeviceV2, (given, on);
done:
    st.param.b32 [status], 0;
    ret;
}
"""


def _as_a_child(verb: str, bits: int, kind: str, fetch: str) -> str:
    """As in NVIDIA's runtime, a kernel's copy or fill is a launch of another kernel."""
    fields = {"kernel": f"cuda{verb}Async", "bits": bits, "kind": kind, "fetch": fetch}
    queues = (
        _QUEUE % (fields | {"name": f"__cudaCDP2{verb}Async{suffix}", "default": stream})
        for suffix, stream in (("", 0), ("_ptsz", 2))
    )
    return "".join([_HEADER, _BYTE_KERNEL % fields, *queues])


# In CUDA 13.0 to 13.5, at least, the runtime never reads the value.
_NOT_ZERO = b"value == 0, since a kernel's cudaMemsetAsync writes zeros whatever it is given\0"
_ASSERT = f"""
.extern .func __assertfail(
    .param .b64 text, .param .b64 file, .param .b32 line, .param .b64 function, .param .b64 size);
.const .b8 $str_not_zero[] = {{{", ".join(map(str, _NOT_ZERO))}}};
"""
_ONLY_ZERO = f"""
    and.b64 source, source, 255;
    setp.ne.u64 p, source, 0;
    .param .b64 text, none, one;
    .param .b32 line;
    cvta.const.u64 size, $str_not_zero;
    st.param.b64 [text], size;
    add.u64 size, size, {len(_NOT_ZERO) - 1};
    st.param.b64 [none], size; st.param.b32 [line], 0; st.param.b64 [one], 1;
    @p call __assertfail, (text, none, line, none, one);
"""
_LOAD = "add.u64 source, source, at; ld.u8 source, [source];"
_UNITS = {
    ("cudaCGGetIntrinsicHandle", "cudaCGSynchronize"): _GRID_GROUPS,
    ("__cudaCDP2MemcpyAsync",): _as_a_child("Memcpy", 64, ".param .b32 kind,", _LOAD),
    ("__cudaCDP2MemsetAsync",): _as_a_child("Memset", 32, "", _ONLY_ZERO) + _ASSERT,
}


def needed_by(units: Sequence[str]) -> list[str]:
    return [
        text
        for names, text in _UNITS.items()
        if any(name in unit for name in names for unit in units)
    ]
