"""What the mock's checks report."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    """A bug that the mock has found. See `Device.findings`.

    `check` is the check's name, "fault" for another crash such as a trap, or "incomplete" if the
    sanitizer reached a limit on its memory. `file` and `line` are in the source. Without line
    information, `file` is "<ptx>" and `line` is in the PTX. Both are None for "streams" and
    "incomplete". For "streams", `kernel` may be the name of a copy or of a library's call.

    A fault has CUDA's status code: 700 for a bad address, 716 for misalignment, 710 for an assert,
    714 for a stack overflow, 702 for an endless kernel, and 719 for the rest.
    """

    check: str
    kernel: str
    file: str | None
    line: int | None
    message: str
    #: Tells apart the sources that have no file, and so share a name.
    _source: int = field(default=0, repr=False, compare=False)

    def __str__(self) -> str:
        return self.message


class Findings:
    """The first finding of each check at each place. Any thread may use it."""

    def __init__(self, collects: bool = False) -> None:
        self._collects = collects
        self._given: set[object] = set()
        self._by_place: dict[object, Finding] = {}

    def add(self, new: Finding) -> bool:
        """Whether it is the first at its place."""
        place = new.check, new.kernel, new.file, new.line, new._source
        first = place not in self._by_place
        self._by_place.setdefault(place, new)
        return first

    def all(self, clear: bool) -> list[Finding]:
        found = self._by_place.copy()
        self._given = set() if clear else set(found)
        for place in found if clear else ():
            self._by_place.pop(place, None)
        return list(found.values())

    def unasked(self) -> list[Finding]:
        """Those that were only collected, and that neither method has given yet."""
        found = self._by_place.copy()
        given, self._given = self._given, set(found)
        return [found[place] for place in found if self._collects and place not in given]
