"""Record Nsight Compute's counts for every case.

    python tests/mock/ptx/nsight/record.py OUTDIR             # on an sm_90 GPU, with ncu
    python tests/mock/ptx/nsight/record.py OUTDIR --condense  # OUTDIR's results into recorded.json

OUTDIR gets the counts of each machine instruction, and the cubins, whose line tables say which
line that belongs to.
"""

import argparse
import importlib
import json
import lzma
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[4]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import cuda_accel as ca
from nsight.recording import RECORDED, condense, cubin_path


def launch_all(folder, cases):
    """This is the process that ncu watches."""
    with ca.open_device() as dev, ThreadPoolExecutor(8) as pool:
        sources = {case.source: case for case in cases.values()}
        built = pool.map(lambda case: case.compile(dev), sources.values())
        modules, blocks = dict(zip(sources, built, strict=True)), {}
        for name, case in cases.items():
            module = modules[case.source]
            blocks[name] = module[case.kernel].occupancy(case.block, case.shared)
            if not (path := cubin_path(folder, case)).exists():
                path.write_bytes(lzma.compress(module.cubin, preset=0))
        (folder / "driver.json").write_text(json.dumps({"gpu": dev.name, "blocks": blocks}))
        for case in cases.values():
            case.launch(dev, modules[case.source])


def record(folder, cases):
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "counts.ncu-rep")
        sections = [f"--section={name}" for name in ("SourceCounters", "Occupancy", "LaunchStats")]
        program = [sys.executable, __file__, folder, f"--cases={cases}", "--launch"]
        options = ["--clock-control=none", "--cache-control=none", "-o", report]
        subprocess.run(["ncu", *options, *sections, *program], check=True)
        for page, more in (("source", ["--print-source=sass"]), ("raw", [])):
            form = ["--csv", "--print-units=base", "--print-kernel-base=mangled"]
            command = ["ncu", "-i", report, *form, f"--page={page}", *more]
            table = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
            (folder / f"{page}.csv.xz").write_bytes(lzma.compress(table, preset=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--launch", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--cases", default="nsight.cases", help="another module that has CASES")
    parser.add_argument("--condense", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    if arguments.launch:
        launch_all(arguments.folder, importlib.import_module(arguments.cases).CASES)
    elif arguments.condense:
        found = condense(arguments.folder, importlib.import_module(arguments.cases).CASES)
        rows = (f'"{name}":{json.dumps(x, separators=(",", ":"))}' for name, x in found.items())
        RECORDED.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    else:
        record(arguments.folder, arguments.cases)
