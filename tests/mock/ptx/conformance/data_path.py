"""Snippets for the instructions that move data: between registers, memory and threads."""

import itertools

from .snippets import Snippet

FEW = 512  # lanes, where the values matter little
_SPACES = ("global", "shared", "local", "generic global", "generic shared", "generic local")
_SCALARS = [f"{kind}{bits}" for kind in "bus" for bits in (8, 16, 32, 64)] + ["f32", "f64"]

_ATOMICS = {
    "and|or|xor|exch": "b32 b64",
    "cas": "b16 b32 b64",
    "add": "u32 s32 u64 f32 f64",
    "add.noftz": "f16 f16x2 bf16 bf16x2",
    "inc|dec": "u32",
    "min|max": "u32 s32 u64 s64",
}
_LOAD_QUALIFIERS = [
    *("weak.global", "volatile.global", "relaxed.gpu.global", "acquire.sys.global"),
    *(f"global.{hint}" for hint in ("ca", "cg", "cs", "lu", "cv", "L1::evict_last", "L2::128B")),
]
_STORE_QUALIFIERS = [
    *("weak.global", "volatile.global", "relaxed.cta.global", "release.gpu.global"),
    *(f"global.{hint}" for hint in ("wb", "cg", "cs", "wt", "L1::no_allocate")),
]
_IMMEDIATES = {
    "s32": ("-7", "0x80000000", "017", "0b1011", "5U", "WARP_SZ"),
    "u64": ("0xfedcba9876543210", "-1", "18446744073709551615"),
    "u16": ("65535", "-2"),
    "f32": ("0f7F800000", "0f80000001", "1.1", "-2.5e-3", "0d3FB999999999999A"),
    "f64": ("0dFFEFFFFFFFFFFFFF", "0.1", "1e300"),
}


def _bits(type_name):
    return 32 if type_name.endswith("x2") else int(type_name.lstrip("busf"))


def _vector(prefix, count):
    return "{" + ", ".join(f"%{prefix}{i}" for i in range(count)) + "}"


def slot_in(space):
    """PTX that points %slot at the thread's 16 bytes, and the modifier that reaches them."""
    home = space.split()[-1]
    index = {"global": "%lane", "shared": "%thread", "local": "0"}[home]
    code = f".reg .b64 %slot; mov.u64 %slot, {home}_slots; mad.wide.u32 %slot, {index}, 16, %slot;"
    if space == home:
        return code, f".{space}"
    return f"{code} cvta.{home}.u64 %slot, %slot;", ""


def _moves():
    for t in ("pred", *(t for t in _SCALARS if _bits(t) > 8)):
        yield Snippet("mov", f"mov.{t}", (t,), (t,), f"mov.{t} %d0, %s0;", FEW)
    for whole, part in ((32, 16), (64, 32), (64, 16)):
        count, mov = whole // part, f"mov.b{whole}"
        wholes, parts = (f"b{whole}",), (f"b{part}",) * count
        pack, unpack = f"{mov} %d0, {_vector('s', count)};", f"{mov} {_vector('d', count)}, %s0;"
        yield Snippet("mov", f"{mov} from {count} parts", wholes, parts, pack, FEW)
        yield Snippet("mov", f"{mov} to {count} parts", parts, wholes, unpack, FEW)
    yield Snippet("mov", "mov.b64 to a sink", ("b32",), ("b64",), "mov.b64 {_, %d0}, %s0;", FEW)
    swap = ".reg .b8 %b<4>; mov.b32 {%b0, %b1, %b2, %b3}, %s0; mov.b32 %d0, {%b2, %b0, %b3, %b1};"
    yield Snippet("mov.bytes", "mov.b32 through bytes", ("b32",), ("b32",), swap, FEW)
    for t, texts in _IMMEDIATES.items():
        for text in texts:
            yield Snippet(
                "mov.literal", f"mov.{t} {text}", (t,), (t,), f"mov.{t} %d0, {text};", FEW
            )
    for name in ("laneid", *(f"lanemask_{test}" for test in ("eq", "lt", "le", "gt", "ge"))):
        body = f"mov.u32 %d0, %{name};"
        yield Snippet("mov.special", f"mov.u32 %{name}", ("u32",), ("u32",), body, FEW)


def _operand_rules():
    """What the executor adds to the scalar instructions."""
    for name in ("s8.s32", "u8.s32", "s16.u32", "sat.s8.s32", "s32.s8", "u32.s16", "s16.s8"):
        body = f"cvt.{name} %d0, %s0;"
        yield Snippet("cvt.wide", f"cvt.{name} in wide registers", ("b64",), ("b64",), body, FEW)
    for name in ("rzi.s8.f32", "rni.u8.f32", "rmi.s16.f32"):
        body = f"cvt.{name} %d0, %s0;"
        yield Snippet("cvt.wide", f"cvt.{name} in wide registers", ("b32",), ("f32",), body, FEW)
    for label, body in {
        "setp.lt.and.s32 !p": ".reg .pred %p; setp.lt.and.s32 %p, %s0, %s1, !%s2;",
        "setp.lt.s32 to a sink": ".reg .pred %p; setp.lt.s32 _|%p, %s0, %s1;",
        "setp.lt.s32 guarded": ".reg .pred %p; mov.pred %p, 1; @!%s2 setp.lt.s32 %p, %s0, %s1;",
    }.items():
        body += " selp.u32 %d0, 5, 9, %p;"
        yield Snippet("setp.operands", label, ("u32",), ("s32", "s32", "pred"), body, FEW)
    body = (
        "targets: .branchtargets two, zero, one, two; and.b32 %d0, %s0, 3; brx.idx %d0, targets;"
        " zero: add.u32 %d0, %d0, 10; one: mul.lo.u32 %d0, %d0, 7; two:"
    )
    yield Snippet("brx", "brx.idx", ("u32",), ("u32",), body, FEW)
    for op in ("add", "sub"):
        body = f"{op}.cc.u32 %d0, %s0, %s2; {op}c.cc.u32 %d1, %s1, %s3; {op}c.u32 %d2, 0, 0;"
        yield Snippet("carry", f"{op}c.u32 chained", ("u32",) * 3, ("u32",) * 4, body)


def _loads_and_stores():
    pair = ("b64", "b64")
    for space in _SPACES:
        slot, at = slot_in(space)
        fill = f"{slot} st{at}.v2.b64 [%slot], {{%s0, %s1}};"
        dump = f"ld{at}.v2.b64 {{%d0, %d1}}, [%slot];"
        for t, count in itertools.product(_SCALARS, (1, 2, 4)):
            size = _bits(t) // 8 * count
            if size > 16:
                continue
            name = f"{at}{f'.v{count}' if count > 1 else ''}.{t}"
            where, address = "" if at else f" {space}", f"[%slot+{16 - size}]"
            for bits in (16, 32, 64):
                if bits < _bits(t) or (
                    bits > _bits(t) and (t[0] == "f" or count > 1) and bits > 16
                ):
                    continue
                registers = (f"b{bits}",) * count
                body = f"{fill} ld{name} {_vector('d', count) if count > 1 else '%d0'}, {address};"
                yield Snippet("ld", f"ld{name} to b{bits}{where}", registers, pair, body, FEW)
                values = "".join(
                    f"cvt.u{bits}.u64 %v{i}, %s{i % 2}; xor.b{bits} %v{i}, %v{i}, {37 * i + 90};"
                    for i in range(count)
                )
                store = f"st{name} {address}, {_vector('v', count) if count > 1 else '%v0'};"
                body = f"{fill} .reg .b{bits} %v<4>; {values} {store} {dump}"
                yield Snippet("st", f"st{name} from b{bits}{where}", pair, pair, body, FEW)
        for asked in ("global", "shared", "local") if not at else ():
            body = f"{slot} isspacep.{asked} %d0, %slot;"
            yield Snippet("isspacep", f"isspacep.{asked} {space}", ("pred",), pair, body, FEW)


def _qualified_accesses():
    slot, word = slot_in("global")[0], ("b32",)
    for load, store in zip(_LOAD_QUALIFIERS, itertools.cycle(_STORE_QUALIFIERS)):
        body = f"{slot} st.{store}.b32 [%slot], %s0; ld.{load}.b32 %d0, [%slot];"
        yield Snippet("ld.qualified", f"ld.{load}.b32 after st.{store}", word, word, body, FEW)
    for name, address in (("ld.global.nc.b32", "%in4"), ("ldu.global.b32", "%input+8")):
        yield Snippet("ld.constant", name, word, word, f"{name} %d0, [{address}];", FEW)
    for t in ("u8", "s8", "u16", "s16", "u32", "s32", "u64"):
        body = (
            ".reg .b32 %i; .reg .b64 %at; and.b32 %i, %s0, 7; mov.u64 %at, constants;"
            f" mad.wide.u32 %at, %i, 8, %at; ld.const.{t} %d0, [%at];"
        )
        yield Snippet("ld.constant", f"ld.const.{t}", ("b64",), word, body, FEW)


def _atomics():
    """Each thread has its own word: the whole kernels test contention."""
    for space, (ops, types) in itertools.product(_SPACES, _ATOMICS.items()):
        if "local" in space:
            continue
        slot, at = slot_in(space)
        where = "" if at else f" {space}"
        for op, t in itertools.product(ops.split("|"), types.split()):
            word, sources = f"{at}.b{_bits(t)}", (t,) * (3 if op == "cas" else 2)
            before, after = f"{slot} st{word} [%slot], %s0;", f"ld{word} %d0, [%slot];"
            name, values = f"{at}.{op}.{t}", "%s1, %s2" if op == "cas" else "%s1"
            body = f"{before} atom{name} %d1, [%slot], {values}; {after}"
            yield Snippet("atom", f"atom{name}{where}", (t, t), sources, body, 1024)
            if op not in ("cas", "exch"):
                body = f"{before} red{name} [%slot], {values}; {after}"
                yield Snippet("red", f"red{name}{where}", (t,), sources, body, 1024)


def _vector_atomics():
    slot = slot_in("global")[0]
    halves = itertools.product(("add", "min", "max"), ("f16", "bf16", "f16x2", "bf16x2"))
    for op, t in (("add", "f32"), *((f"{op}.noftz", t) for op, t in halves)):
        name, word = f"global.{op}.v2.{t}", f"global.v2.b{_bits(t)}"
        before, after = (
            f"{slot} st.{word} [%slot], {{%s0, %s1}};",
            f"ld.{word} {{%d0, %d1}}, [%slot];",
        )
        body = f"{before} atom.{name} {{%d2, %d3}}, [%slot], {{%s1, %s0}}; {after}"
        yield Snippet("atom.vector", f"atom.{name}", (t,) * 4, (t, t), body, 1024)
        body = f"{before} red.{name} [%slot], {{%s1, %s0}}; {after}"
        yield Snippet("red.vector", f"red.{name}", (t, t), (t, t), body, 1024)


def _collectives():
    for mode in ("up", "down", "bfly", "idx"):
        name = f"shfl.sync.{mode}.b32"
        body = f"{name} %d0|%d1, %lane, %s0, %s1, -1;"
        yield Snippet("shfl", name, ("b32", "pred"), ("b32", "b32"), body)
        for width in (32, 8):
            control = (32 - width) << 8 | (0 if mode == "up" else 31)
            body = f"{name} %d0, %s0, 3, {control}, -1;"
            yield Snippet("shfl", f"{name} width {width}", ("b32",), ("b32", "b32"), body)

    # Each block keeps more of the operand's bits, so that agreement goes from certain to rare.
    thinned = (
        ".reg .b32 %x, %members; .reg .b64 %y; .reg .pred %p; bfe.u32 %x, %s0, 5, %block;"
        " setp.eq.u32 %p, %x, 0; mov.b64 %y, {%block, %x};"
    )
    half_warp = ".reg .b32 %h; and.b32 %h, %thread, 16; shl.b32 %members, 0xffff, %h;"
    warp_wide = {
        **{f"vote.sync.{mode}.pred": (("pred",), "%d0, %p") for mode in ("all", "any", "uni")},
        "vote.sync.any.pred !p": (("pred",), "%d0, !%p"),
        "vote.sync.ballot.b32": (("b32",), "%d0, %p"),
        "match.any.sync.b32": (("b32",), "%d0, %x"),
        "match.any.sync.b64": (("b32",), "%d0, %y"),
        "match.all.sync.b32": (("b32", "pred"), "%d0|%d1, %x"),
        "match.all.sync.b64": (("b32", "pred"), "%d0|%d1, %y"),
        **{
            f"redux.sync.{op}.{t}": (("b32",), "%d0, %s0")
            for op, t in itertools.product(("add", "min", "max"), ("u32", "s32"))
        },
        **{f"redux.sync.{op}.b32": (("b32",), "%d0, %s0") for op in ("and", "or", "xor")},
    }
    for label, (results, written) in warp_wide.items():
        for suffix, members in (("", "mov.b32 %members, -1;"), (" by halves", half_warp)):
            body = f"{thinned} {members} {label.split()[0]} {written}, %members;"
            yield Snippet(label.partition(".")[0], label + suffix, results, ("b32",), body)
    reductions = (("popc", "u32"), ("and", "pred"), ("or", "pred"))
    for opcode, (op, t), p in itertools.product(("bar", "barrier"), reductions, ("%p", "!%p")):
        name = f"{opcode}.red.{op}.{t}"
        yield Snippet(opcode, f"{name} {p}", (t,), ("b32",), f"{thinned} {name} %d0, 1, {p};")
    yield Snippet("activemask", "activemask.b32", ("b32",), ("b32",), "activemask.b32 %d0;", FEW)
    yield Snippet("elect", "elect.sync", ("b32", "pred"), ("b32",), "elect.sync %d0|%d1, -1;", FEW)


def _video():
    operations = ("vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax")
    for op, count, mode in itertools.product(operations, (2, 4), ("", ".sat", ".add")):
        for types in itertools.product(("u32", "s32"), repeat=3):
            name = f"{op}{count}.{'.'.join(types)}{mode}"
            yield Snippet("video", name, ("b32",), ("b32",) * 3, f"{name} %d0, %s0, %s1, %s2;")


def snippets():
    yield from _video()
    yield from _moves()
    yield from _operand_rules()
    yield from _loads_and_stores()
    yield from _qualified_accesses()
    yield from _atomics()
    yield from _vector_atomics()
    yield from _collectives()
