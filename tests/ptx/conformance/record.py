"""Record what a GPU computes for every conformance case.

    python tests/ptx/conformance/record.py --compile          # after a change in kernels/
    python tests/ptx/conformance/record.py OUTDIR             # on an sm_90 GPU
    python tests/ptx/conformance/record.py OUTDIR --condense  # OUTDIR's results into recorded/

OUTDIR gets every output in full, which shows the lanes behind a digest that disagrees.
"""

import argparse
import lzma
import multiprocessing
import os
import sys
import time
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from conformance import programs, recording
from conformance.cases import Runner

_ARCHIVES = 3
_SECONDS = 90


def compile_kernels():
    from cuda_accel.compiler import compile_source

    for module in programs.PROGRAMS:
        source = programs.SOURCES / f"{module}.cu"
        ptx = compile_source(source, arch="sm_90", output="ptx", options="--device-int128").ptx
        stamped = programs.source_stamp(module) + ptx
        programs.ptx_path(module).write_bytes(lzma.compress(stamped.encode()))


def _work(backend, indices):
    """Run cases until one fails: a fault ruins the process. Also gives the indices left over."""
    runner, files = Runner(backend), {}
    device = runner.describe()
    for position, index in enumerate(indices):
        case = recording.all_cases()[index]
        try:
            files[case.name] = lzma.compress(runner.run(case), preset=1)
        except Exception as error:
            print(f"FAILED {case.name}: {error!r}", flush=True)
            return device, files, indices[position + 1 :]
    return device, files, []


def record(folder, backend):
    count, deadline = len(recording.all_cases()), time.monotonic() + _SECONDS
    workers = min(os.cpu_count(), 8)
    shares = [range(first, count, workers) for first in range(workers)]
    device, files = "", {}
    with multiprocessing.Pool(workers, maxtasksperchild=1) as pool:
        jobs = [pool.apply_async(_work, (backend, share)) for share in shares]
        while jobs and time.monotonic() < deadline:
            jobs[0].wait(0.1)
            for job in [job for job in jobs if job.ready()]:
                jobs.remove(job)
                device, finished, rest = job.get()
                files.update(finished)
                if rest:
                    jobs.append(pool.apply_async(_work, (backend, rest)))

    folder.mkdir(parents=True, exist_ok=True)
    for part in range(_ARCHIVES):
        with zipfile.ZipFile(folder / f"outputs{part}.zip", "w") as archive:
            archive.comment = device.encode()
            for name in sorted(files)[part::_ARCHIVES]:
                archive.writestr(name, files[name])
    print(f"recorded {len(files)} of {count} cases on {device}")
    return len(files) == count


def read_outputs(folder):
    outputs = {}
    for part in range(_ARCHIVES):
        with zipfile.ZipFile(folder / f"outputs{part}.zip") as archive:
            device = archive.comment.decode()
            outputs |= {name: lzma.decompress(archive.read(name)) for name in archive.namelist()}
    return device, outputs


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("outdir", type=Path, nargs="?")
    parser.add_argument("--backend", choices=("cuda", "mock"), default="cuda")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--condense", action="store_true")
    args = parser.parse_args()
    if args.compile:
        compile_kernels()
    elif args.outdir is None:
        parser.error("give OUTDIR or --compile")
    elif args.condense:
        recording.write(*read_outputs(args.outdir))
    elif not record(args.outdir, args.backend):
        sys.exit(1)


if __name__ == "__main__":
    main()
