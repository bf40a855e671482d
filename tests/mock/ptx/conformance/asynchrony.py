"""Snippets for asynchronous copies, and for barriers that live in shared memory."""

import itertools

from .data_path import FEW, slot_in
from .snippets import Snippet

_PAIR = ("b64", "b64")
_WAITS = {
    "wait_all": "cp.async.wait_all;",
    "wait_group": "cp.async.commit_group; cp.async.wait_group 0;",
}
#: The optional last operand of a copy, and how it is made from the random %s0.
_LIMITS = {
    "": ("", ""),
    " with a size": (
        ", %n",
        ".reg .b32 %n; cvt.u32.u64 %n, %s0; rem.u32 %n, %n, {size} + 1;",
    ),
    " with a predicate": (", %skip", ".reg .pred %skip; setp.lt.s64 %skip, %s0, 0;"),
}


def _copies():
    slots = (
        ".reg .b64 %from, %to; mov.u64 %from, global_slots; mad.wide.u32 %from, %lane, 16, %from;"
        " mov.u64 %to, shared_slots; mad.wide.u32 %to, %thread, 16, %to;"
        " st.global.v2.b64 [%from], {%s0, %s1}; st.shared.v2.b64 [%to], {%s1, %s0}; membar.gl;"
    )
    forms = [("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)]
    spaces = ("shared.global", "shared::cta.global.L2::128B")
    for (cache, size), space, limit, wait in itertools.product(forms, spaces, _LIMITS, _WAITS):
        name, (operand, code) = f"cp.async.{cache}.{space}", _LIMITS[limit]
        body = (
            f"{slots} {code.format(size=size)} {name} [%to], [%from], {size}{operand};"
            f" {_WAITS[wait]} ld.shared.v2.b64 {{%d0, %d1}}, [%to];"
        )
        yield Snippet("cp", f"{name} {size}{limit}, {wait}", _PAIR, _PAIR, body, FEW)


def _mbarriers():
    """Each thread has a barrier of its own, which expects 3 to 10 arrivals."""
    for space in ("shared", "generic shared"):
        slot, at = slot_in(space)
        for label, steps in _barrier_steps(at):
            body = (
                f"{slot} .reg .b32 %n, %k; .reg .b64 %state; .reg .pred %p; mov.u32 %d0, 0;"
                f" and.b32 %n, %s0, 7; add.u32 %n, %n, 3; mbarrier.init{at}.b64 [%slot], %n;"
                f" {steps} mbarrier.inval{at}.b64 [%slot];"
            )
            yield Snippet("mbarrier", f"mbarrier.{label} {space}", ("u32",), ("b32",), body, FEW)


def _barrier_steps(at):
    def arrive(action="arrive", count=""):
        return f"mbarrier.{action}{at}.b64 %state, [%slot]{count};"

    def look(wait="test_wait", phase="%state"):
        """Shifts the answer into %d0."""
        test = f"mbarrier.{wait}{at}.b64 %p, [%slot], {phase};"
        return f"{test} shl.b32 %d0, %d0, 1; @%p or.b32 %d0, %d0, 1;"

    # The phase ends after this if bit 3 of %s0 is set, and otherwise lacks one arrival.
    rest = "bfe.u32 %k, %s0, 3, 1; add.u32 %k, %k, %n; sub.u32 %k, %k, 2;"
    pending = "mbarrier.pending_count.b64 %k, %state; mad.lo.u32 %d0, %d0, 16, %k;"
    for action in ("arrive", "arrive_drop", "arrive.release.cta", "arrive.relaxed.cluster"):
        yield action, f"{arrive(action)} {look()} {rest} {arrive(count=', %k')} {look()}"
    renewed = f"{arrive('arrive_drop')} sub.u32 %k, %n, 1; {arrive(count=', %k')}"
    yield "arrive_drop, next phase", f"{renewed} {arrive('arrive.noComplete', ', 1')} {pending}"
    for action in ("arrive.noComplete", "arrive_drop.noComplete"):
        yield action, f"{arrive(action, ', 1')} {pending} {arrive(action, ', 1')} {pending}"
    first = f"{arrive()} {rest} {arrive(count=', %k')}"
    for wait in ("test_wait.acquire.cta", "try_wait", "try_wait.relaxed.cluster"):
        yield wait, f"{first} {look(wait)}"
    yield "try_wait with a limit", f"{first} {look('try_wait', '%state, 100')}"
    for wait in ("test_wait.parity", "try_wait.parity"):
        yield wait, f"{first} {look(wait, '0')} {look(wait, '1')}"


def snippets():
    yield from _copies()
    yield from _mbarriers()
