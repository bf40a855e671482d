"""The line that shows how far a search has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

from ..core.info import spelled_seconds
from .results import Trial, tally

# Seconds between updates: of one line on a terminal, and of new lines in a log.
_ON_A_TERMINAL, _IN_A_LOG = 0.1, 10.0


class Progress:
    def __init__(self, choice: bool | Callable[[Trial], object], total: int | None) -> None:
        self._hear = choice if callable(choice) else None
        self._shows = bool(choice) and not self._hear and sys.stderr is not None
        # A notebook's output honours carriage returns too.
        self._in_place = self._shows and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._of = "" if total is None else f" of {total:,}"
        self._shown_at, self._width = time.monotonic(), 0

    def update(self, trials: list[Trial]) -> None:
        if self._hear:
            self._hear(trials[-1])
        if time.monotonic() - self._shown_at > (_ON_A_TERMINAL if self._in_place else _IN_A_LOG):
            self._show(trials, "", "" if self._in_place else "\n")

    def finish(self, trials: list[Trial], interrupted: bool) -> None:
        self._show(trials, "; interrupted" * interrupted, "\n")

    def _show(self, trials: list[Trial], note: str, end: str) -> None:
        if self._shows:
            line = f"tune: {len(trials):,}{self._of} variants: {tally(trials)}"
            if times := [trial.seconds for trial in trials if trial.seconds is not None]:
                line += f"; best {spelled_seconds(min(times))}"
            line = (line + note).ljust(self._width * self._in_place)
            print("\r" * self._in_place + line, end=end, file=sys.stderr, flush=True)
            self._shown_at, self._width = time.monotonic(), len(line)
