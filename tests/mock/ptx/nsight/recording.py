"""ncu's tables, condensed to the counts of each line, and the same counts from a profile."""

import csv
import functools
import hashlib
import json
import lzma
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from cuda_accel.mock.ptx.sanitizer.notes import is_vendors
from cuda_accel.raw import programs

REPORT = "counts.ncu-rep.xz"
#: Our name of each count, and ncu's. Conflicts are the passes beyond the ideal.
COLUMNS = {
    "sectors": "memory_l2_theoretical_sectors_global",
    "ideal_sectors": "memory_l2_theoretical_sectors_global_ideal",
    "shared_passes": "memory_l1_wavefronts_shared",
    "bank_conflicts": "memory_l1_wavefronts_shared_ideal",
    "local_sectors": "memory_l2_theoretical_sectors_local",
    "divergent": "smsp__branch_targets_threads_divergent",
}
_LIMITS = {
    "threads": "warps",
    "blocks": "blocks",
    "registers": "registers",
    "shared memory": "shared_mem",
    "barriers": "barriers",
}
METRICS = [
    *COLUMNS.values(),
    "inst_executed",
    "launch__registers_per_thread",
    *(f"launch__occupancy_limit_{name}" for name in _LIMITS.values()),
]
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
    return hashlib.sha256(f"{text}{case!r}".encode()).hexdigest()[:12]


def current(path, cases):
    """What has been recorded, for the cases that have not changed since."""
    known = json.loads(path.read_text()) if path.exists() else {}
    return {k: v for k, v in known.items() if k in cases and v["stamp"] == stamp(cases[k])}


def write(path, found):
    rows = (f'"{name}":{json.dumps(x, separators=(",", ":"))}' for name, x in found.items())
    path.write_text("{\n" + ",\n".join(rows) + "\n}\n")


def parts_in(folder):
    """The folder of each run that came to its end."""
    return [path.parent for path in folder.glob(f"*/{REPORT}")]


def blocks(part):
    """The cases that it launched, and the driver's occupancy for each."""
    return json.loads((part / "blocks.json").read_text())


def _launches(part):
    """The metrics of each, as in "48 (0x7eb0c0: 24; 0x7eb220: 24)": a sum, and its instructions."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "counts.ncu-rep")
        report.write_bytes(lzma.decompress((part / REPORT).read_bytes()))
        form = ["--csv", "--page=raw", "--print-units=base", "--print-metric-instances=details"]
        command = ["ncu", "-i", report, *form, "--print-kernel-base=mangled"]
        table = subprocess.check_output(command, text=True)
    csv.field_size_limit(len(table))
    _units, *launches = csv.DictReader(table.splitlines())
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


def _total(metric):
    return int(metric.split()[0])


def _by_line(metrics, name, lines):
    start, counts = int(re.findall(r"\d+", metrics["launch__function_pcs"])[-1]), Counter()
    for address, count in re.findall(r"(0x\w+): (\d+)", metrics[name]):
        counts[lines[(int(address, 16) - start) // 16]] += int(count)
    assert counts.total() == _total(metrics[name])
    return counts


def condense(part, cases):
    fitting, found = blocks(part), {}
    for name, metrics in zip(fitting, _launches(part), strict=True):
        if name not in cases:
            continue
        lines = lines_of(cubin_path(part, cases[name]))[metrics["Kernel Name"]]
        counts = {count: _by_line(metrics, metric, lines) for count, metric in COLUMNS.items()}
        counts["bank_conflicts"] = counts["shared_passes"] - counts["bank_conflicts"]
        limits = {k: _total(metrics[f"launch__occupancy_limit_{v}"]) for k, v in _LIMITS.items()}
        found[name] = {
            "stamp": stamp(cases[name]),
            "registers": _total(metrics["launch__registers_per_thread"]),
            "blocks": fitting[name],
            "limits": limits,
            **{k: {str(line): n for line, n in sorted(v.items()) if n} for k, v in counts.items()},
        }
    return found


def counts_of(profile):
    """As they are recorded."""
    return {
        count: {str(row.line): value for row in profile.lines if (value := getattr(row, count))}
        for count in COLUMNS
    }
