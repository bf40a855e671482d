"""Launches, allocation, transfers, futures, start-up and memory, beside the peers. Needs a GPU.

python benchmarks/core.py [launch] [submit] [allocate] [transfer] [start] [endurance]
"""

import concurrent.futures
import queue
import resource
import statistics
import struct
import subprocess
import sys
import threading
import time

import cuda.core
import cupy
import numpy as np
import torch
from harness import OURS, compare, device_sync, header, report

import cuda_accel as ca

SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""
N = 1024
FRAMEWORKS = ("CuPy", "PyTorch")
random = np.random.default_rng(0)


def bare_launches(dev, kernel, x, y):
    """cuLaunchKernel and cuLaunchKernelEx through cffi, with every argument made beforehand."""
    cu, stream = dev.raw("cuda"), dev.stream()
    ffi = cu.ffi
    values = ffi.new("char[]", struct.pack("<f4xQQi", 2.0, x.ptr, y.ptr, N))
    table = ffi.new("void*[]", [values + offset for offset in (0, 8, 16, 24)])
    config = ffi.new("CUlaunchConfig*", [4, 1, 1, 256, 1, 1, 0, stream])
    params, configured = (int(ffi.cast("uintptr_t", pointer)) for pointer in (table, config))
    plain, extended = cu.unchecked("cuLaunchKernel"), cu.unchecked("cuLaunchKernelEx")
    function, handle = kernel.handle, stream.handle

    def launch(_keep=(values, table, stream)):
        plain(function, 4, 1, 1, 256, 1, 1, 0, handle, params, 0)

    def launch_ex(_keep=(values, table, config, stream)):
        extended(configured, function, params, 0)

    return {"cuLaunchKernel": launch, "cuLaunchKernelEx": launch_ex}


def launch(dev, sync):
    host = random.integers(1, 8, N).astype(np.float32)
    kernel, x = dev.compile(SOURCE)["saxpy"], dev.upload(host)
    y, bare_y = dev.zeros(N, np.float32), dev.zeros(N, np.float32)
    cupy_kernel, cupy_x = cupy.RawKernel(SOURCE, "saxpy"), cupy.asarray(host)
    cupy_y, core_y = cupy.zeros(N, np.float32), cupy.zeros(N, np.float32)
    core = cuda.core.Device()
    core.set_current()
    core_stream, core_config = core.create_stream(), cuda.core.LaunchConfig(grid=4, block=256)
    options = cuda.core.ProgramOptions(arch=f"sm_{core.arch}")
    core_kernel = cuda.core.Program(SOURCE, "c++", options).compile("cubin").get_kernel("saxpy")
    a, n, x_ptr, y_ptr = np.float32(2), np.int32(N), cupy_x.data.ptr, core_y.data.ptr
    with ca.open_device(backend="cuda", dispatch="worker") as other:
        queued = other.compile(SOURCE)["saxpy"]
        other_x, other_y = other.upload(host), other.zeros(N, np.float32)
        contenders = {
            OURS: lambda: kernel(2.0, x, y, N, grid=4, block=256),
            "CuPy": lambda: cupy_kernel((4,), (256,), (a, cupy_x, cupy_y, n)),
            "cuda.core": lambda: cuda.core.launch(
                core_stream, core_config, core_kernel, a, x_ptr, y_ptr, n
            ),
            **bare_launches(dev, kernel, x, bare_y),
        }
        times = compare(contenders, sync, calls=500)
        for result in (y.numpy(), bare_y.numpy() / 2, cupy_y.get(), core_y.get()):
            np.testing.assert_array_equal(result, 2 * host * 500 * 26)
        bare = ("cuLaunchKernel", "cuLaunchKernelEx")
        report("checked launch, 2 buffers and 2 scalars", times, ("CuPy", 1), (bare, 1.3))
        contenders = {
            OURS: lambda: queued(2.0, other_x, other_y, N, grid=4, block=256),
            "the default": contenders[OURS],
        }
        times = compare(contenders, sync)
        np.testing.assert_array_equal(other_y.numpy(), 2 * host * 200 * 26)
        report('a launch with `dispatch="worker"`', times, ("the default", None))


def submit(dev, sync):
    host = random.integers(1, 8, N).astype(np.float32)
    kernel, x = dev.compile(SOURCE)["saxpy"], dev.upload(host)
    y, bare_y = dev.zeros(N, np.float32), dev.zeros(N, np.float32)
    mailbox = queue.Queue()

    def serve():
        while message := mailbox.get():
            function, future = message
            future.set_result(function())

    def round_trip(function):
        future = concurrent.futures.Future()
        mailbox.put((function, future))
        future.result()

    threading.Thread(target=serve, daemon=True).start()
    bare = bare_launches(dev, kernel, x, bare_y)["cuLaunchKernelEx"]
    empty, loaded = "an empty Queue and Future round trip", "the same with a bare launch"
    contenders = {
        OURS: lambda: dev.submit(kernel, 2.0, x, y, N, grid=4, block=256).result(),
        empty: lambda: round_trip(int),
        loaded: lambda: round_trip(bare),
    }
    times = compare(contenders, sync)
    mailbox.put(None)
    np.testing.assert_array_equal(y.numpy(), 2 * host * 200 * 26)
    report("`submit(kernel, ...).result()`", times, (empty, 2), (loaded, None))


def allocate(dev, sync):
    gpu = torch.device("cuda")
    contenders = {
        OURS: lambda: dev.empty(N, np.float32),
        "CuPy": lambda: cupy.empty(N, np.float32),
        "PyTorch": lambda: torch.empty(N, dtype=torch.float32, device=gpu),
    }
    report("allocate and free", compare(contenders, sync, calls=1000), (FRAMEWORKS, 1.2))


def transfer(dev, sync):
    for label, nbytes in (("4 KB", 4096), ("1 MB", 1 << 20), ("1 GiB", 1 << 30)):
        large = nbytes == 1 << 30
        transfer_one(dev, sync, label, nbytes, (1 / 3, 1 / 4) if large else (1.2, 1.2), large)


def transfer_one(dev, sync, label, nbytes, limits, large):
    host = random.random(nbytes // 4, np.float32)
    uploads = {
        OURS: lambda: dev.upload(host),
        "CuPy": lambda: cupy.asarray(host),
        "PyTorch": lambda: torch.from_numpy(host).cuda(),
    }
    ours, in_cupy, in_torch = (upload() for upload in uploads.values())
    downloads = {OURS: ours.numpy, "CuPy": in_cupy.get, "PyTorch": lambda: in_torch.cpu().numpy()}
    for download in downloads.values():
        assert np.array_equal(download(), host)
    size = {"calls": 1, "rounds": 5} if large else {"calls": 50}
    rate = {"nbytes": nbytes} if large else {}
    report(f"upload {label}", compare(uploads, sync, **size), (FRAMEWORKS, limits[0]), **rate)
    report(f"download {label}", compare(downloads, sync, **size), (FRAMEWORKS, limits[1]), **rate)


PROGRAMS = {
    OURS: """
import cuda_accel as ca
with ca.open_device(backend="cuda") as dev:
    x, y = dev.upload(host), dev.upload(host)
    dev.compile(SOURCE)["saxpy"](2.0, x, y, N, grid=4, block=256)
    result = y.numpy()
""",
    "CuPy": """
import cupy
x, y = cupy.asarray(host), cupy.asarray(host)
cupy.RawKernel(SOURCE, "saxpy")((4,), (256,), (np.float32(2), x, y, np.int32(N)))
result = y.get()
""",
}


def start(dev, sync):
    """From starting the process to its printing the result. Both kernel caches are warm."""
    setup = f"import numpy as np\nSOURCE, N = {SOURCE!r}, {N}\nhost = np.arange(N, dtype='f4')\n"
    check = "print((result == 3 * host).all(), flush=True)"
    samples = {name: [] for name in PROGRAMS}
    for _ in range(6):
        for name, program in PROGRAMS.items():
            begun = time.perf_counter()
            command = [sys.executable, "-c", setup + program + check]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
                assert child.stdout.readline() == "True\n"
                samples[name].append(time.perf_counter() - begun)
    times = {name: statistics.median(seconds[1:]) for name, seconds in samples.items()}
    report("process start to first kernel result", times, ("CuPy", 0.9))


def endurance(dev, sync):
    kernel, host = dev.compile(SOURCE)["saxpy"], random.random(4 * N, np.float32)

    def run(operations):
        for step in range(operations // 10):
            n = N + step % 1000
            x, y = dev.upload(host[:n]), dev.zeros(n, np.float32)
            for _ in range(6):
                kernel(0.5, x, y, n, grid=8, block=256)
            z = dev.submit(y.copy).result() if step % 8 == 0 else y.copy()
            assert np.allclose(z.numpy(), 3 * host[:n])
        stats = dev.stats()
        with open("/proc/self/statm") as file:
            resident = int(file.read().split()[1]) * resource.getpagesize()
        return np.array([resident, stats.cached_bytes - stats.free_bytes, stats.staging_bytes])

    before, after = run(100_000), run(1_000_000)
    host_growth, device_growth, _ = (after - before) / 2**20
    print(
        f"| a million mixed operations | host memory {host_growth:+.1f} MiB, device memory "
        f"{device_growth:+.1f} MiB, staging {after[2] / 2**20:.0f} MiB | | |"
    )


def main():
    parts = (launch, submit, allocate, transfer, start, endurance)
    with ca.open_device(backend="cuda") as dev:
        header(dev)
        sync = device_sync(dev)
        for part in parts:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(dev, sync)


if __name__ == "__main__":
    main()
