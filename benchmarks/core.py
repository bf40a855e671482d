"""Launches, futures, allocation, transfers, start-up and memory."""

import concurrent.futures
import importlib.util
import queue
import resource
import statistics
import struct
import subprocess
import sys
import threading
import time

import cupy
import numpy as np
import torch

import cuda_accel as ca

from .harness import OURS, note, row
from .peers import FRAMEWORKS, compare, group, sync

SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""
N = 1024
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


def core_launch(x, y):
    """Through cuda.core, on CuPy's arrays."""
    import cuda.core

    device = cuda.core.Device()
    device.set_current()
    stream, config = device.create_stream(), cuda.core.LaunchConfig(grid=4, block=256)
    options = cuda.core.ProgramOptions(arch=f"sm_{device.arch}")
    kernel = cuda.core.Program(SOURCE, "c++", options).compile("cubin").get_kernel("saxpy")
    a, n, x_ptr, y_ptr = np.float32(2), np.int32(N), x.data.ptr, y.data.ptr
    return lambda: cuda.core.launch(stream, config, kernel, a, x_ptr, y_ptr, n)


def check_launches(name, call, fetch, host):
    """`fetch` gives the y that each call adds 2x to."""
    before = fetch()
    sync()
    for _ in range(100):
        call()
    sync()
    np.testing.assert_array_equal(fetch() - before, 200 * host, err_msg=name)


@group()
def launch(dev):
    host = random.integers(1, 8, N).astype(np.float32)
    kernel, x = dev.compile(SOURCE)["saxpy"], dev.upload(host)
    y, bare_y = dev.zeros(N, np.float32), dev.zeros(N, np.float32)
    cupy_kernel, cupy_x = cupy.RawKernel(SOURCE, "saxpy"), cupy.asarray(host)
    cupy_y, a, n = cupy.zeros(N, np.float32), np.float32(2), np.int32(N)
    contenders = {
        OURS: lambda: kernel(2.0, x, y, N, grid=4, block=256),
        "CuPy": lambda: cupy_kernel((4,), (256,), (a, cupy_x, cupy_y, n)),
    }
    if importlib.util.find_spec("cuda.core"):
        contenders["cuda.core"] = core_launch(cupy_x, cupy_y)
    bare = bare_launches(dev, kernel, x, bare_y)
    contenders |= bare
    for name, call in contenders.items():
        fetch = y.numpy if name == OURS else bare_y.numpy if name in bare else cupy_y.get
        check_launches(name, call, fetch, host)
    times = compare(contenders)
    yield row("checked launch, 2 buffers and 2 scalars", times, ("CuPy", 1), (bare, 1.3))

    with ca.open_device(backend="cuda", dispatch="worker") as other:
        queued = other.compile(SOURCE)["saxpy"]
        other_x, other_y = other.upload(host), other.zeros(N, np.float32)
        contenders = {
            OURS: lambda: queued(2.0, other_x, other_y, N, grid=4, block=256),
            "the default": contenders[OURS],
        }
        check_launches(OURS, contenders[OURS], other_y.numpy, host)
        yield row('a launch with `dispatch="worker"`', compare(contenders), ("the default", None))


@group()
def launch_on_tensors(dev):
    host = random.integers(1, 8, N).astype(np.float32)
    x, y = torch.tensor(host, device="cuda"), torch.zeros(N, device="cuda")
    kernel, cupy_kernel = dev.compile(SOURCE)["saxpy"], cupy.RawKernel(SOURCE, "saxpy")
    our_x, our_y, a, n = dev.from_dlpack(x), dev.from_dlpack(y), np.float32(2), np.int32(N)
    # CuPy's other way in, asarray, does not order the launch after PyTorch's current stream.
    contenders = {
        OURS: lambda: kernel(2.0, x, y, N, grid=4, block=256),
        "CuPy": lambda: cupy_kernel((4,), (256,), (a, cupy.from_dlpack(x), cupy.from_dlpack(y), n)),
        "ours, imported once": lambda: kernel(2.0, our_x, our_y, N, grid=4, block=256),
    }
    for name, call in contenders.items():
        check_launches(name, call, lambda: y.cpu().numpy(), host)
    yield row("a launch on 2 of PyTorch's tensors", compare(contenders), ("CuPy", None))


@group()
def submit(dev):
    host = random.integers(1, 8, N).astype(np.float32)
    kernel, x = dev.compile(SOURCE)["saxpy"], dev.upload(host)
    y, bare_y = dev.zeros(N, np.float32), dev.zeros(N, np.float32)
    mailbox = queue.Queue()

    def serve():
        # This also gives the thread a current context.
        sync()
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
    check_launches(OURS, contenders[OURS], y.numpy, host)
    check_launches(loaded, contenders[loaded], bare_y.numpy, host)
    times = compare(contenders)
    mailbox.put(None)
    yield row("`submit(kernel, ...).result()`", times, (empty, 2), (loaded, None))


@group()
def allocate(dev):
    gpu = torch.device("cuda")
    contenders = {
        OURS: lambda: dev.empty(N, np.float32),
        "CuPy": lambda: cupy.empty(N, np.float32),
        "PyTorch": lambda: torch.empty(N, dtype=torch.float32, device=gpu),
    }
    yield row("allocate and free", compare(contenders), (FRAMEWORKS, 1.2))


@group([("4 KB", 4096, 1.2, 1.2), ("1 MB", 1 << 20, 1.2, 1.2), ("1 GiB", 1 << 30, 1 / 3, 1 / 4)])
def transfer(dev, label, nbytes, up_limit, down_limit):
    host = np.arange(nbytes // 4, dtype=np.int32)
    uploads = {
        OURS: lambda: dev.upload(host),
        "CuPy": lambda: cupy.asarray(host),
        "PyTorch": lambda: torch.from_numpy(host).cuda(),
    }
    ours, in_cupy, in_torch = (upload() for upload in uploads.values())
    downloads = {OURS: ours.numpy, "CuPy": in_cupy.get, "PyTorch": lambda: in_torch.cpu().numpy()}
    for name, download in downloads.items():
        assert np.array_equal(download(), host), name
    span, rate = ({"span": 0}, {"nbytes": nbytes}) if nbytes == 1 << 30 else ({}, {})
    yield row(f"upload {label}", compare(uploads, **span), (FRAMEWORKS, up_limit), **rate)
    yield row(f"download {label}", compare(downloads, **span), (FRAMEWORKS, down_limit), **rate)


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


@group()
def start(dev):
    """From starting the process to its printing the result. Both kernel caches are warm."""
    setup = f"import numpy as np\nSOURCE, N = {SOURCE!r}, {N}\nhost = np.arange(N, dtype='f4')\n"
    check = "print((result == 3 * host).all(), flush=True)"
    samples = {name: [] for name in PROGRAMS}
    for _ in range(4):
        for name, program in PROGRAMS.items():
            begun = time.perf_counter()
            command = [sys.executable, "-c", setup + program + check]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
                assert child.stdout.readline() == "True\n"
                samples[name].append(time.perf_counter() - begun)
    times = {name: statistics.median(seconds[1:]) for name, seconds in samples.items()}
    yield row("process start to first kernel result", times, ("CuPy", 0.9))


@group(limit=300, long=True)
def endurance(dev):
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
    yield note(
        "A million mixed operations",
        f"host memory {host_growth:+.1f} MiB, device memory {device_growth:+.1f} MiB, "
        f"staging {after[2] / 2**20:.0f} MiB",
    )
