"""A snippet for every form of every register-to-register instruction."""

from cuda_accel.mock.ptx import alu

from .bounds import outside_bound
from .snippets import Snippet

# Each row of the truth table alone, and some functions that compilers use.
_LOP3_TABLES = (0, 1, 2, 4, 8, 16, 32, 64, 128, 0x1A, 0x96, 0xCA, 0xE8, 0xFF)


def labels(name, form):
    """The labels under which a form is recorded, each with its truth table, if it takes one."""
    if name.startswith("lop3"):
        return {f"{name} {table:#04x}": table for table in _LOP3_TABLES}
    return {f"{name} p|q" if len(form.results) == 2 else name: None}


def _snippet(label, name, form, table):
    sources = list(form.sources)
    if table is not None:
        del sources[3]
    written = [f"%s{i}" for i in range(len(sources))]
    if table is not None:
        written.insert(3, str(table))
    results = list(form.results)
    body = f"{name} {'|'.join(f'%d{i}' for i in range(len(results)))}, {', '.join(written)};"
    if form.carry_in:
        carry = f"selp.u32 %c, 1, 0, %s{len(sources)}; add.cc.u32 %c, %c, 0xffffffff;"
        body = f".reg .u32 %c; {carry} {body}"
        sources.append("pred")
    if form.carry_out:
        body += " addc.u32 %d1, 0, 0;"
        results.append("u32")
    return Snippet(
        family=name.partition(".")[0],
        label=label,
        results=tuple(results),
        sources=tuple(sources),
        body=body,
        differs=outside_bound(name),
    )


def snippets():
    for name, form in alu.forms():
        for label, table in labels(name, form).items():
            yield _snippet(label, name, form, table)
