"""Record Nsight Compute's counts for the cases that are new or have changed.

    python tests/mock/ptx/nsight/record.py OUTDIR             # on an sm_90 GPU, with ncu
    python tests/mock/ptx/nsight/record.py OUTDIR --condense  # OUTDIR's results into recorded.json

OUTDIR gets ncu's report, and the cubins, whose tables say which line each instruction belongs to.
With --seconds it stops early, and another run goes on from there. Condensing needs ncu and
nvdisasm, but no GPU.
"""

import argparse
import importlib
import json
import lzma
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[4]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import cuda_accel as ca
from nsight import recording


def launch_all(part, cases, deadline):
    """This is the process that ncu watches."""
    with ca.open_device() as dev, ThreadPoolExecutor(8) as pool:
        sources = {case.source: case for case in cases.values()}
        built = pool.map(lambda case: case.compile(dev), sources.values())
        modules, blocks = dict(zip(sources, built, strict=True)), {}
        for name, case in cases.items():
            if time.time() > deadline:
                break
            module = modules[case.source]
            case.launch(dev, module)
            blocks[name] = module[case.kernel].occupancy(case.block, case.shared)
            (part / "blocks.json").write_text(json.dumps(blocks))
            if not (path := recording.cubin_path(part, case)).exists():
                path.write_bytes(lzma.compress(module.cubin, preset=0))


def record(folder, cases, seconds):
    part = Path(tempfile.mkdtemp(prefix="part", dir=folder))
    report, metrics = part / "counts.ncu-rep", f"--metrics={','.join(recording.METRICS)}"
    options = ["--clock-control=none", "--cache-control=none", "--apply-rules=no", "-o", report]
    program = [sys.executable, __file__, part, f"--cases={cases}"]
    deadline = f"--launch-until={time.time() + seconds}"
    subprocess.run(["ncu", *options, metrics, *program, deadline], check=True)
    (part / recording.REPORT).write_bytes(lzma.compress(report.read_bytes(), preset=0))
    report.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--condense", action="store_true")
    parser.add_argument("--seconds", type=float, default=3600)
    parser.add_argument("--cases", default="nsight.cases", help="a module with CASES and RECORDED")
    parser.add_argument("--launch-until", type=float, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    folder, module = arguments.folder, importlib.import_module(arguments.cases)
    cases, known = module.CASES, recording.current(module.RECORDED, module.CASES)
    if arguments.condense:
        for part in recording.parts_in(folder):
            known |= recording.condense(part, cases)
        recording.write(module.RECORDED, {name: known[name] for name in cases if name in known})
    elif arguments.launch_until:
        done = {
            name for part in recording.parts_in(folder.parent) for name in recording.blocks(part)
        }
        left = {name: case for name, case in cases.items() if name not in {*known, *done}}
        launch_all(folder, left, arguments.launch_until)
    else:
        folder.mkdir(exist_ok=True)
        record(folder, arguments.cases, arguments.seconds)


if __name__ == "__main__":
    main()
