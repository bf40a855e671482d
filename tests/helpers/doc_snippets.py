"""Runs a page's Python blocks in order. Use it in a process of its own, in an empty folder."""

import multiprocessing
import re
import textwrap

import pytest

import cuda_accel as ca

OPENING = "import numpy as np, cuda_accel as ca\ndev = ca.open_device()\n"
#: What a page's fragments take for granted, besides the above.
GIVEN = {
    "blaslt.md": """
        def random(*shape, dtype="float16"):
            return dev.upload(np.random.rand(*shape), dtype)
        x, w1, b1, w2, dy = random(16, 32), random(64, 32), random(64), random(8, 64), random(16, 8)
        x8, w8 = random(16, 32, dtype="float8_e4m3fn"), random(48, 32, dtype="float8_e4m3fn")
        x_scale = w_scale = dev.full((), 0.5, "float32")
    """,
    "compiling.md": """
        from pathlib import Path
        Path("include").mkdir(exist_ok=True)
        Path("scale.cu").write_text(
            "template <class T> __global__ void scale(T* x, T a, int n) "
            "{ if (threadIdx.x < n && !blockIdx.x) x[threadIdx.x] *= a; }"
        )
        x = dev.ones(100, np.float32)
    """,
    "exchange.md": """
        import multiprocessing
        n, buffer = 1000, dev.ones(1000, np.float32)
        kernel = dev.compile("__global__ void k(float a, const float* x, float* y, int n) {}")["k"]
        pipe, far_end = multiprocessing.Pipe()
        create, destroy, workspace = object, id, 1024
    """,
    "fft.md": "frames = dev.ones((100, 256), np.float32)",
    "isolation.md": """
        table = np.arange(64, dtype=np.float32)
        SOURCE = "__global__ void risky(const float* x) { __trap(); }"
    """,
    "multi-gpu.md": """
        system = ca.System.open()
        devices = [system.spawn_device(i, mock=ca.MockOptions(memory=9 << 30)) for i in range(2)]
        parts, grid = [each.ones(3) for each in devices], devices[0].zeros((4, 6))
        (comm,), left, right = system.communicators(devices[:1]), 0, 0
        comms = system.communicators()
    """,
    "observing.md": "import logging; a, weights = np.ones((2, 3)), dev.ones((3, 4))",
    "sparse.md": "import scipy.sparse",
    "testing.md": "dev = ca.open_device(mock=True); x = dev.zeros(8)",
}


def blocks(page):
    found = re.findall(r"(?ms)^ *```py(?:thon)?\n(.*?)^ *```", page.read_text("utf-8"))
    return list(map(textwrap.dedent, found))


def run(page):
    """A block may say in a comment that it `# raises`, or that it runs `# in the other process`."""
    names, opened = {"__name__": "page"}, False
    for number, block in enumerate(blocks(page), 1):
        if not opened:
            exec(OPENING + textwrap.dedent(GIVEN.get(page.name, "")), names)
        # A block that opens a device leaves the name on a closed one.
        opened = not re.search(r"(?m)^with ca\.", block)
        code = compile(block, f"<block {number} of {page.name}>", "exec")
        if "torch." in re.sub("#.*", "", block) and not _with_torch(names):
            continue
        if "# raises" in block:
            with pytest.raises(ca.GpuRuntimeError):
                exec(code, names)
            opened = False
        elif "# in the other process" in block:
            spawn = multiprocessing.get_context("spawn")
            other = spawn.Process(target=_beside, args=(block, names["far_end"]))
            other.start()
            other.join()
            assert other.exitcode == 0
        else:
            exec(code, names)


def _with_torch(names):
    """PyTorch's blocks need it and a GPU."""
    if names["dev"].backend != "cuda":
        return False
    try:
        exec("import torch", names)
    except ModuleNotFoundError:
        return False
    return True


def _beside(block, pipe):
    exec(OPENING + block, {"pipe": pipe})
