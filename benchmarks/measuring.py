"""`dev.bench` beside Nsight Compute, and `ca.tune` beside Kernel Tuner and under failures."""

import contextlib
import csv
import io
import itertools
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import time

import numpy as np

import cuda_accel as ca

from . import harness, timed_calls
from .harness import OURS, Skip, duration, group, note, row

GEMM = pathlib.Path(__file__).with_name("tunable_gemm.cu")
SIDE = 2048
TILES = {
    "BM": [32, 64, 128], "BN": [64, 128], "BK": [8, 16, 32], "TM": [4, 8], "TN": [2, 4, 8],
    "PAD": [0, 4],
}  # fmt: skip
FAILING = """
extern "C" __global__ void twice(const float* x, float* y, long long far) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    if (KIND == 2) {
        // It ends by itself, long after its deadline.
        do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
        while (now - start < SECONDS * 1000000000ULL);
    }
    y[i + far * (KIND == 1)] = 2 * x[i] + 0 * COPY;
}
"""


@contextlib.contextmanager
def gpu():
    if not ca.gpu_available():
        raise Skip("there is no GPU")
    with ca.open_device(backend="cuda") as dev:
        harness.facts["GPU"] = dev.properties.name
        harness.facts["driver for CUDA"] = ".".join(map(str, dev.properties.driver_version))
        yield dev


def by_ncu(cold):
    """The median duration of each call's kernels, in the order of `timed_calls`."""
    command = ["ncu", "--clock-control", "none", "--cache-control", "all" if cold else "none"]
    command += ["--metrics", "gpu__time_duration.sum", "--print-units", "base", "--csv"]
    command += [sys.executable, "-m", timed_calls.__name__]
    text = subprocess.run(command, capture_output=True, text=True).stdout
    if '"ID"' not in text:
        raise Skip(f"ncu cannot read this GPU's counters: {text.strip()[-200:]}")
    sums = []
    for kernel in csv.DictReader(io.StringIO(text[text.index('"ID"') :])):
        if kernel["Kernel Name"] == "marker":
            sums.append(0.0)
        elif sums:
            sums[-1] += float(kernel["Metric Value"].replace(",", "")) / 1e9
    step = 1 + timed_calls.REPEATS
    return [statistics.median(sums[at + 1 : at + step]) for at in range(0, len(sums), step)]


@group(setup=gpu, cases=[(True,), (False,)], limit=90)
def bench(dev, cold):
    if not shutil.which("ncu"):
        raise Skip("ncu is not installed")
    theirs, (calls, _) = by_ncu(cold), timed_calls.calls(dev)
    for (work, call), profiled in zip(calls.items(), theirs, strict=True):
        ours = dev.bench(call, cold=cold).median
        text = f"{duration(ours)}, and {duration(profiled)} in ncu; target within 5% or 0.5 µs"
        met = abs(ours - profiled) <= max(0.05 * profiled, 0.5e-6)
        yield note(f"{work}, {'cold' if cold else 'warm'}", text, met)


def threads(BM, BN, TM, TN):
    return BN // TN, BM // TM


def by_kernel_tuner(kernel_tuner, a, b, expected):
    space = TILES | {"block_size_x": [8, 16, 32, 64], "block_size_y": [4, 8, 16, 32]}
    fitting = ["block_size_x * TN == BN", "block_size_y * TM == BM"]
    results, _ = kernel_tuner.tune_kernel(
        "gemm", GEMM.read_text(), (SIDE, SIDE), [a, b, np.zeros_like(a), np.int32(SIDE)], space,
        grid_div_x=["BN"], grid_div_y=["BM"], answer=[None, None, expected, None], atol=0.01,
        restrictions=[*fitting, "block_size_x * block_size_y <= 1024"], lang="nvcuda", quiet=True,
    )  # fmt: skip
    timed = [each for each in results if isinstance(each.get("time"), float)]
    best = min(timed, key=lambda each: each["time"])
    return len(results), {name: best[name] for name in TILES}


@group(setup=gpu, limit=400, long=True)
def search(dev):
    """Both compile afresh, check every answer and time every variant, with their own defaults."""
    try:
        import kernel_tuner
    except ImportError:
        raise Skip("kernel_tuner is not installed") from None
    a, b = np.random.default_rng(0).standard_normal((2, SIDE, SIDE), np.float32)
    expected, start = a @ b, time.perf_counter()
    result = ca.tune(
        GEMM, "gemm", space=TILES, args=[a, b, np.zeros_like(a), SIDE],
        expect=[None, None, expected, None], grid=lambda BM, BN: (SIDE // BN, SIDE // BM),
        block=threads, constraints=lambda p: p["BM"] * p["BN"] <= 1024 * p["TM"] * p["TN"],
        backend="cuda", cache=False, progress=False,
    )  # fmt: skip
    times, start = {OURS: time.perf_counter() - start}, time.perf_counter()
    assert {trial.status for trial in result.trials} == {"ok"}, result
    count, their_best = by_kernel_tuner(kernel_tuner, a, b, expected)
    times["Kernel Tuner"] = time.perf_counter() - start
    assert count == len(result.trials), (count, len(result.trials))
    work = f"{count} variants of sgemm {SIDE}³, on {len(os.sched_getaffinity(0))} cores"
    yield row(work, times, ("Kernel Tuner", 0.333))

    x, y, out = dev.upload(a), dev.upload(b), dev.empty(a.shape, np.float32)

    def winner(p):
        kernel = dev.compile(GEMM, options=[f"-D{name}={p[name]}" for name in p])["gemm"]
        grid, block = (
            (SIDE // p["BN"], SIDE // p["BM"]),
            threads(p["BM"], p["BN"], p["TM"], p["TN"]),
        )
        return lambda: kernel(x, y, out, SIDE, grid=grid, block=block)

    winners = {OURS: winner(result.best.params), "Kernel Tuner": winner(their_best)}
    yield row("the winner", harness.compare(winners, dev.synchronize), ("Kernel Tuner", 1.03))


def costs(kinds, timeout, backend, seconds=3):
    """The seconds that each variant took beyond its deadline, by status. The first is right."""
    x, ends = np.random.default_rng(0).standard_normal(256, np.float32), []
    space = {"COPY": range(len(kinds)), "KIND": range(3), "SECONDS": [seconds]}
    result = ca.tune(
        FAILING, "twice", space=space, constraints=lambda p: p["KIND"] == kinds[p["COPY"]],
        args=[x, np.zeros_like(x), 1 << 38], expect=[None, 2 * x, None], grid=2, block=128,
        timeout=timeout, backend=backend, cache=False,
        progress=lambda trial: ends.append(time.perf_counter()),
    )  # fmt: skip
    assert [t.status for t in result.trials] == [("ok", "fault", "timeout")[k] for k in kinds], (
        result
    )
    found = {"ok": [], "fault": [], "timeout": []}
    for trial, (start, end) in zip(result.trials[1:], itertools.pairwise(ends), strict=True):
        found[trial.status].append(end - start - timeout * (trial.status == "timeout"))
    return found


@group(setup=gpu, limit=60)
def failures(dev):
    found = costs([0, 1, 1, 1, 2, 2, 1, 2, 0], 0.25, "cuda")
    for status, work in {"fault": "faults", "timeout": "overruns its deadline"}.items():
        worst = {OURS: max(found[status])}
        yield row(f"a variant that {work}: the worst of {len(found[status])}", worst, within=0.5)


@group(limit=900, long=True)
def many_failures(_):
    """On the mock, with nothing between them."""
    before = len(os.listdir("/proc/self/fd"))
    # The mock's clock runs ahead of the host's.
    found = costs([0, *[1, 2] * 500, 0], 0.1, "mock", seconds=300)
    assert len(os.listdir("/proc/self/fd")) <= before
    cores, spent = len(os.sched_getaffinity(0)), found["fault"] + found["timeout"]
    work = f"1,000 faults and overruns on the mock, on {cores} cores"
    yield row(f"{work}: the mean", {OURS: statistics.mean(spent)}, within=0.5)
    yield row(f"{work}: the worst", {OURS: max(spent)}, within=0.5)
