"""A profile as a heat map of its source. Every text goes through `_text`."""

from __future__ import annotations

import html
from collections.abc import Iterator, Sequence

from ..core.counts import Counted, Counts, LineCounts, Listing, summed
from . import profile_text
from .profile_text import COLUMNS, KERNEL_TITLES

_WORST = 10
#: How many lines without code are shown around one that has some.
_CONTEXT = 3
# Colours are translucent, so that they suit a light notebook and a dark one.
_STYLE = """<style>
.cuda-accel-profile table { border-collapse: collapse; margin: 0 0 1em; font: 12px monospace }
.cuda-accel-profile table tr { background: none }
.cuda-accel-profile th, .cuda-accel-profile td { padding: 1px 8px; text-align: right }
.cuda-accel-profile th { border-bottom: 1px solid #888 }
.cuda-accel-profile table .text { text-align: left; white-space: pre }
.cuda-accel-profile .idle { opacity: 0.5 }
</style>"""


def _text(text: str) -> str:
    # A notebook would take what lies between dollar signs for mathematics.
    return html.escape(profile_text.printable(text)).replace("$", "<span>$</span>")


def _row(tag: str, numbers: Sequence[str], *texts: str) -> str:
    cells = [f"<{tag}>{_text(each)}</{tag}>" for each in numbers]
    cells += (f'<{tag} class="text">{_text(each)}</{tag}>' for each in texts)
    return f"<tr>{''.join(cells)}</tr>"


def _heat(share: float, colour: str) -> str:
    return f' style="background: rgba({colour}, {0.1 + 0.6 * share:.2f})"' if share else ""


class _Map:
    """Red shows waste against the worst line's, and blue instructions against the busiest's."""

    def __init__(self, lines: Sequence[LineCounts]) -> None:
        self._worst = max((row.waste for row in lines), default=0) or 1
        self._busiest = max((row.executed for row in lines), default=0) or 1

    def row(self, counts: Counts, label: str, text: str) -> str:
        red, blue = "230, 60, 30", "40, 120, 220"
        heats = [_heat(counts.executed / self._busiest, blue)]
        heats += (_heat(column.waste(counts) / self._worst, red) for column in COLUMNS[1:])
        values = (f"{value:,}" if (value := column.value(counts)) else "" for column in COLUMNS)
        cells = "".join(f"<td{heat}>{v}</td>" for heat, v in zip(heats, values, strict=True))
        idle = "" if counts.executed else ' class="idle"'
        source = f'<td class="text"{_heat(counts.waste / self._worst, red)}>{_text(text)}</td>'
        return f"<tr{idle}>{cells}<td>{_text(label)}</td>{source}</tr>"

    def listing(self, listing: Listing, rows: dict[int, LineCounts]) -> Iterator[str]:
        texts, last = dict(listing.lines), None
        near = {line + step for line in rows for step in range(-_CONTEXT, _CONTEXT + 1)}
        for line in sorted((near & texts.keys()) | rows.keys()):
            if last is not None and line > last + 1:
                yield self.row(Counts(), "...", "")
            yield self.row(rows.get(line, Counts()), str(line), texts.get(line, ""))
            last = line


def _parts(result: Counted, lines: Sequence[LineCounts]) -> Iterator[str]:
    yield f"<p>{_text(profile_text.heading(result))}</p>"
    if not result.kernels:
        return
    yield f"<table>{_row('th', KERNEL_TITLES, 'kernel')}"
    yield from (_row("td", profile_text.kernel_cells(each), each.name) for each in result.kernels)
    heat, names = _Map(lines), profile_text.labels(result)
    titles, totals = [*(column.title for column in COLUMNS), "line"], Counts(**summed(lines))
    yield f"</table><table>{_row('th', titles, 'the worst lines')}"
    for row in profile_text.worst_first(lines)[:_WORST]:
        yield heat.row(row, f"{names[row._listing]}:{row.line}", row.text)
    yield _row("td", [*(f"{column.value(totals):,}" for column in COLUMNS), "total"], "")
    yield "</table>"
    for title, hint in profile_text.hints(totals):
        yield f"<p><b>{title}</b>: {_text(hint)}</p>"
    by_listing: dict[int, dict[int, LineCounts]] = {}
    for row in lines:
        by_listing.setdefault(row._listing, {})[row.line] = row
    for number, rows in by_listing.items():
        listing = result.listings[number]
        title = names[number] if listing.name.startswith("<") else listing.name
        yield f"<table>{_row('th', titles, title)}"
        yield from heat.listing(listing, rows)
        yield "</table>"


def fragment(result: Counted, lines: Sequence[LineCounts]) -> str:
    body = "\n".join(_parts(result, lines))
    return f'<div class="cuda-accel-profile">{_STYLE}\n{body}\n</div>'


def page(result: Counted, lines: Sequence[LineCounts]) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>Profile</title></head>'
        f'\n<body style="font-family: sans-serif">\n{fragment(result, lines)}\n</body></html>\n'
    )
