"""ncu's tables, condensed to the counts of each line, and the same counts from a profile."""

import csv
import functools
import hashlib
import json
import lzma
import re
import subprocess
import tempfile
from pathlib import Path

from cuda_accel.mock.ptx.sanitizer.notes import is_vendors
from cuda_accel.raw import programs

RECORDED = Path(__file__).with_name("recorded.json")
#: Our name of each count, and the title of its column in ncu's source page.
COLUMNS = {
    "sectors": "L2 Theoretical Sectors Global",
    "ideal_sectors": "L2 Theoretical Sectors Global Ideal",
    "shared_passes": "L1 Wavefronts Shared",
    "bank_conflicts": "L1 Wavefronts Shared Excessive",
    "local_sectors": "L2 Theoretical Sectors Local",
    "divergent": "Divergent Branches",
}
_LIMITS = {
    "threads": "warps",
    "blocks": "blocks",
    "registers": "registers",
    "shared memory": "shared_mem",
    "barriers": "barriers",
}
_SASS = re.compile(
    r'^\.text\.(?P<function>\S+):|//## File "(?P<file>[^"]*)", line (?P<line>\d+)|/\*\w{4,}\*/ ',
    re.M,
)


def cubin_path(folder, case):
    source = case.source.name if isinstance(case.source, Path) else case.kernel
    return folder / f"{source}.cubin.xz"


def stamp(case):
    """It changes with the kernel's source and its launch."""
    text = case.source.read_text() if isinstance(case.source, Path) else case.source
    launch = case.kernel, case.grid, case.block, case.shared
    return hashlib.sha256(repr((text, launch)).encode()).hexdigest()[:12]


def _rows(path):
    return csv.reader(lzma.decompress(path.read_bytes()).decode().splitlines())


def instructions(folder):
    """For each launch, a row for each machine instruction."""
    launches = []
    for row in _rows(folder / "source.csv.xz"):
        if row[:1] == ["Address"]:
            titles = row
            launches.append([])
        elif row and row[0].startswith("0x"):
            launches[-1].append(dict(zip(titles, row, strict=False)))
    return launches


@functools.cache
def lines_of(path):
    """By function, each instruction's innermost line that is in no header of NVIDIA's."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(lzma.decompress(path.read_bytes()))
        command = [programs.program("nvdisasm"), "-c", "-gi", file.name]
        listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    functions, line, settled = {}, 0, False
    for match in _SASS.finditer(listing):
        if match["function"]:
            lines = functions[match["function"]] = []
        elif not match["file"]:
            lines.append(line)
            settled = False
        elif not settled and not is_vendors(match["file"]):
            line, settled = int(match["line"]), True
    return functions


def _number(text):
    return int(float(text.replace(",", ""))) if text[:1].isdigit() else 0


def condense(folder, cases):
    driver = json.loads((folder / "driver.json").read_text())
    titles, _, *raw = _rows(folder / "raw.csv.xz")
    found = {}
    for (name, case), rows, values in zip(cases.items(), instructions(folder), raw, strict=True):
        metrics = dict(zip(titles, values, strict=True))
        counts = {count: {} for count in COLUMNS}
        lines = lines_of(cubin_path(folder, case))[metrics["Kernel Name"]]
        for row, line in zip(rows, lines, strict=True):
            for count, title in COLUMNS.items():
                if value := _number(row.get(title, "")):
                    counts[count][str(line)] = counts[count].get(str(line), 0) + value
        limits = {k: _number(metrics[f"launch__occupancy_limit_{v}"]) for k, v in _LIMITS.items()}
        found[name] = {
            "stamp": stamp(case),
            "registers": _number(metrics["launch__registers_per_thread"]),
            "blocks": driver["blocks"][name],
            "limits": limits,
            **counts,
        }
    return found


def counts_of(profile):
    """As they are recorded."""
    return {
        count: {str(row.line): value for row in profile.lines if (value := getattr(row, count))}
        for count in COLUMNS
    }
