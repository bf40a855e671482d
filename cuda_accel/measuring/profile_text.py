"""A profile as text, and the columns and words that its heat map shares."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.counts import Counted, Counts, KernelCounts, LineCounts, summed

_LONGEST_TEXT = 100


class Column(NamedTuple):
    title: str
    value: Callable[[Counts], int]
    #: The part of the value that better code would save, and what to do about that.
    waste: Callable[[Counts], int] = lambda counts: 0
    hint: str = ""


COLUMNS = (
    Column("executed", lambda counts: counts.executed),
    Column(
        "sectors",
        lambda counts: counts.sectors,
        lambda counts: counts.excess_sectors,
        "32-byte pieces of global memory. For the ideal, let neighbouring threads use neighbouring "
        "addresses.",
    ),
    Column("ideal", lambda counts: counts.ideal_sectors),
    Column(
        "conflicts",
        lambda counts: counts.bank_conflicts,
        lambda counts: counts.bank_conflicts,
        "extra passes of shared memory, where a warp's threads meet in a bank. Pad or swizzle the "
        "rows.",
    ),
    Column(
        "divergent",
        lambda counts: counts.divergent,
        lambda counts: counts.divergent,
        "branches that split a warp, which then runs both ways in turn. Short ones cost little.",
    ),
    Column(
        "local",
        lambda counts: counts.local_sectors,
        lambda counts: counts.local_sectors,
        "sectors of local memory, for spilled registers and for arrays with a varying index.",
    ),
)
KERNEL_TITLES = ("launches", "block", "registers", "shared", "local", "occupancy", "limited by")


def printable(text: str) -> str:
    """A user's text, with an escape for whatever a terminal or a page would not just show."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text.expandtabs(4))


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def heading(result: Counted) -> str:
    launches = sum(kernel.launches for kernel in result.kernels)
    return f"{counted(launches, 'launch')} on the mock, posing as {result.gpu}"


def kernel_cells(kernel: KernelCounts) -> list[str]:
    return [
        f"{kernel.launches:,}",
        str(kernel.block),
        "?" if kernel.registers is None else str(kernel.registers),
        f"{kernel.shared_bytes:,} B",
        f"{kernel.local_bytes:,} B",
        f"{kernel.occupancy:.0%}",
        ", ".join(kernel.limited_by),
    ]


def hints(totals: Counts) -> list[tuple[str, str]]:
    """For the columns that show waste."""
    return [(column.title, column.hint) for column in COLUMNS if column.waste(totals)]


def worst_first(lines: Sequence[LineCounts]) -> list[LineCounts]:
    ran = (row for row in lines if row.executed)
    return sorted(
        ran, key=lambda row: (-row.waste, -row.sectors - row.shared_passes, -row.executed)
    )


def labels(result: Counted) -> list[str]:
    """A short name for each listing. Those that would share one get a number."""
    given = (listing.name for listing in result.listings)
    names = [name if name.startswith("<") else os.path.basename(name) for name in given]
    seen, total = Counter[str](), Counter(names)
    found = []
    for name in names:
        seen[name] += 1
        found.append(printable(name if total[name] == 1 else f"{name}#{seen[name]}"))
    return found


def _table(rows: list[list[str]], numbers: range) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = (
        (c.rjust(widths[i]) if i in numbers else c.ljust(widths[i]) for i, c in enumerate(row))
        for row in rows
    )
    return ["  ".join(cells).rstrip() for cells in aligned]


def _cells(counts: Counts) -> list[str]:
    return [f"{value:,}" if (value := column.value(counts)) else "." for column in COLUMNS]


def _cut(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "...")


def report(result: Counted, lines: Sequence[LineCounts], limit: int | None) -> str:
    if not result.kernels:
        return heading(result)
    kernels = [["kernel", *KERNEL_TITLES]]
    kernels += ([_cut(kernel.name), *kernel_cells(kernel)] for kernel in result.kernels)
    ranked, names, totals = worst_first(lines), labels(result), Counts(**summed(lines))
    shown = ranked[:limit]
    rows = [[*(column.title for column in COLUMNS), "line", ""]]
    rows += ([*_cells(row), f"{names[row._listing]}:{row.line}", _cut(row.text)] for row in shown)
    left = len(ranked) - len(shown)
    rest = f"with {counted(left, 'more line')}: see text(limit=None)" if left else ""
    rows.append([*_cells(totals), "total", rest])
    advice = [f"{title}: {hint}" for title, hint in hints(totals)]
    parts = (
        [heading(result)],
        _table(kernels, range(1, len(KERNEL_TITLES))),
        _table(rows, range(len(COLUMNS))),
        ["executed: PTX instructions, once for each warp.", *advice],
    )
    return "\n\n".join("\n".join(part) for part in parts)
