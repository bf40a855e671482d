"""Line coverage of kernels, from what mocks have noted to an LCOV file."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..core.files import replacing
from .literals import literals_in, locate

#: By file and line, whether it has run.
Covered = dict[str, dict[int, bool]]


@dataclass
class _Source:
    name: str = ""
    text: dict[int, str] = field(default_factory=dict)
    code: set[int] = field(default_factory=set)
    run: set[int] = field(default_factory=set)


def _read(notes: Path) -> dict[str, _Source]:
    """See `mock.coverage.Coverage`."""
    sources: dict[str, _Source] = defaultdict(_Source)
    for path in notes.glob("*.jsonl"):
        # A process that was killed may have left a part of a line.
        for record in map(json.loads, path.read_text().split("\n")[:-1]):
            source = sources[record["source"]]
            if "name" in record:
                source.name, source.text = record["name"], dict(record["text"])
            source.code.update(record.get("code", ()))
            source.run.update(record.get("run", ()))
    return sources


def covered(notes: Path, python_files: Iterable[str], texts: Path) -> Covered:
    """A source that has no file counts in the Python literals that it came from.

    If they are not found, it is written to a file of its own in the folder `texts`.
    """
    sources, files = _read(notes), defaultdict[str, dict[int, bool]](dict)
    on_disk = {key for key, source in sources.items() if os.path.isfile(source.name)}
    searched = python_files if sources.keys() - on_disk else ()
    literals = [literal for path in searched for literal in literals_in(path)]
    for key, source in sorted(sources.items()):
        if key in on_disk:
            places = {line: (os.path.abspath(source.name), line) for line in source.code}
        elif not source.code <= (places := locate(source.text, literals)).keys():
            if not source.text:
                continue
            path = _write_text(texts, key, source)
            places = {line: (path, line) for line in source.code}
        for line in source.code:
            path, number = places[line]
            files[path][number] = files[path].get(number, False) or line in source.run
    return dict(files)


def _write_text(folder: Path, key: str, source: _Source) -> str:
    folder.mkdir(exist_ok=True)
    path = folder / f"{key}{'.ptx' if source.name == '<ptx>' else '.cu'}"
    lines = (source.text.get(line, "") for line in range(1, max(source.text) + 1))
    path.write_text("\n".join(lines) + "\n", "utf-8", "surrogateescape")
    return str(path)


def write_lcov(path: Path, files: Covered) -> None:
    with replacing(path) as out:
        for name, lines in sorted(files.items()):
            # The format has no way to write a line break in a name.
            if name.splitlines() == [name]:
                records = [f"DA:{line},{int(ran)}" for line, ran in sorted(lines.items())]
                totals = f"LF:{len(lines)}", f"LH:{sum(lines.values())}"
                out.write(
                    os.fsencode("\n".join([f"SF:{name}", *records, *totals, "end_of_record\n"]))
                )
