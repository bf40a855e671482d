"""What a search has found."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..core.info import spelled_seconds

Status = Literal["ok", "wrong", "fault", "timeout", "refused"]
Params = dict[str, Any]

STATUSES: tuple[Status, ...] = ("ok", "wrong", "fault", "timeout", "refused")
_MOST_ROWS = 10
_REASON_WIDTH = 100


@dataclass(frozen=True)
class Trial:
    """The outcome of one variant.

    `status` is "ok", "wrong", "fault", "timeout" or "refused", and `reason` explains a failure.
    A "refused" variant did not compile or launch, and a finding on the mock is a "fault".
    `seconds` is None unless the variant was timed.
    """

    params: Params
    status: Status
    seconds: float | None = None
    reason: str = ""
    #: For each poisoned output's position, how many elements it left as they were.
    _unwritten: dict[int, int] = field(default_factory=dict, repr=False, compare=False)


def judged_together(trials: Iterable[Trial]) -> list[Trial]:
    """An element that starts with its right value need not be written, unless others write it."""
    judged, fewest = list(trials), dict[int, int]()
    for trial in judged:
        for index, count in trial._unwritten.items():
            fewest[index] = min(count, fewest.get(index, count))
    for position, trial in enumerate(judged):
        for index, count in trial._unwritten.items():
            if more := count - fewest[index]:
                reason = f"args[{index}]: it leaves {more:,} elements unwritten that others write"
                judged[position] = replace(trial, status="wrong", seconds=None, reason=reason)
    return judged


@dataclass(frozen=True, repr=False)
class Tuning:
    """The result of `tune`. It prints as a table."""

    #: In the order of the search.
    trials: Sequence[Trial]
    #: The GPU's name.
    device: str
    #: Whether any answer was compared with `expect`.
    checked: bool
    #: What ended the search early, or None.
    stopped: Literal["budget", "interrupt"] | None = None

    @property
    def best(self) -> Trial | None:
        """The fastest right variant. None if there is none, and on the mock, which has no times."""
        timed = (trial for trial in self.trials if trial.seconds is not None)
        return min(timed, key=lambda trial: trial.seconds or 0.0, default=None)

    def table(self, rows: int | None = _MOST_ROWS) -> str:
        """A table of the `rows` fastest variants and `rows` of each kind of failure, or of all."""
        names = list(self.trials[0].params) if self.trials else []
        cells: list[list[str] | str] = [[*names, "status", "time", ""]]
        for status in STATUSES:
            alike = [trial for trial in self.trials if trial.status == status]
            alike.sort(key=lambda trial: trial.seconds or 0.0)
            cells += map(_cells, alike[:rows])
            if rows is not None and len(alike) > rows:
                cells.append(f"... and {len(alike) - rows:,} more {status}")
        full = [row for row in cells if isinstance(row, list)]
        widths = [max(map(len, column)) for column in zip(*full, strict=True)][:-1]
        lines = [
            row if isinstance(row, str) else "  ".join([*map(str.rjust, row, widths), row[-1]])
            for row in cells
        ]
        return "\n".join([self._heading(), *map(str.rstrip, lines)])

    def _heading(self) -> str:
        notes = [f"{len(self.trials):,} variants on {self.device}: {tally(self.trials)}."]
        if not self.checked:
            notes.append("No answer was checked: pass expect=.")
        if self.stopped:
            cause = "Ctrl-C" if self.stopped == "interrupt" else "max_seconds"
            notes.append(f"Ended early by {cause}.")
        return " ".join(notes)

    def __repr__(self) -> str:
        return self.table()


def tally(trials: Iterable[Trial]) -> str:
    counts = Counter(trial.status for trial in trials)
    return ", ".join(f"{counts[each]:,} {each}" for each in STATUSES if counts[each]) or "none"


def _cells(trial: Trial) -> list[str]:
    lines = trial.reason.splitlines() or [""]
    # A compiler's log begins with a heading, and may go on with warnings.
    reason = next((line for line in lines if " error" in line and ":" in line), lines[0])
    reason = re.sub(r"a kernel faulted with \w+ \(\d+\): ", "", reason)
    reason = reason if len(reason) <= _REASON_WIDTH else f"{reason[: _REASON_WIDTH - 3]}..."
    seconds = "" if trial.seconds is None else spelled_seconds(trial.seconds)
    return [*map(str, trial.params.values()), trial.status, seconds, reason]
