"""`ca.tune`, with its processes. Variants that fault are tried on the mock, but for one."""

import os
import signal
import sys
import threading

import numpy as np
import pytest
from support import BACKEND, ROOT, needs_nvrtc, run_script

import cuda_accel as ca
from cuda_accel.actors.waiting import Deadline, poll
from cuda_accel.tuning import runner

pytestmark = [
    pytest.mark.slow,
    needs_nvrtc,
    pytest.mark.skipif(sys.platform != "linux", reason="isolation needs Linux"),
]

TWICE = """
enum { right, thrice, far, slow, skips_zeros, idle, overruns, spoils_input };
extern "C" __global__ void twice(const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n + (KIND == overruns) || KIND == idle) return;
    float value = x[min(i, n - 1)];
    if (KIND == slow) {
        unsigned long long start, now;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
        do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
        while (now - start < SECONDS * 1000000000ULL);
    }
    if (KIND == spoils_input) const_cast<float*>(x)[i] = 7;
    if (KIND != skips_zeros || value != 0)
        y[i + ((long long)(KIND == far) << 38)] = (KIND == thrice ? 3 : 2) * value;
}
""".replace("SECONDS", "3" if BACKEND == "cuda" else "3000")  # The mock's clock runs ahead.
X = np.maximum(np.random.default_rng(0).standard_normal(150, np.float32), 0)
TIMED = BACKEND == "cuda"


def twice(kinds, **more):
    settings = {
        "space": {"KIND": kinds},
        "args": [X, np.zeros_like(X), X.size],
        "expect": [X, 2 * X, None],
        "grid": 3,
        "block": 64,
        "backend": BACKEND,
        "cache": False,
        "progress": False,
    }
    return ca.tune(TWICE, "twice", **settings | more)


def statuses(result):
    return [trial.status for trial in result.trials]


def children():
    with os.scandir("/proc/self/task") as tasks:
        return {pid for task in tasks for pid in open(f"{task.path}/children").read().split()}


def test_each_failure_is_recorded_and_the_search_goes_on(capsys):
    kinds = "far thrice slow oops skips_zeros idle overruns spoils_input right".split()  # noqa: SIM905
    before = children(), len(os.listdir("/proc/self/fd"))
    result = twice(kinds, timeout=0.5, progress=True)
    found = {trial.params["KIND"]: trial for trial in result.trials}
    seen = "wrong" if TIMED else "fault"
    assert statuses(result) == [
        "fault", "wrong", "timeout", "refused", "wrong", "wrong", seen, seen, "ok",
    ]  # fmt: skip
    assert "ILLEGAL_ADDRESS" in found["far"].reason
    assert f"{np.count_nonzero(X)} of 150 are wrong" in found["thrice"].reason
    assert '"oops" is undefined' in found["oops"].reason
    assert f"leaves {np.sum(X == 0)} elements unwritten" in found["skips_zeros"].reason
    assert ("past the end of args[1]" if TIMED else "out-of-bounds") in found["overruns"].reason
    assert [t.seconds is not None for t in result.trials] == [False] * 8 + [TIMED]
    assert result.best == (found["right"] if TIMED else None)
    assert "tune: 9 of 9 variants: 1 ok" in capsys.readouterr().err
    assert all(kind in str(result) for kind in kinds)
    assert children() <= before[0]
    assert len(os.listdir("/proc/self/fd")) <= before[1]


def test_an_element_that_no_variant_writes_may_start_right():
    assert statuses(twice(["skips_zeros"])) == ["ok"]


def test_kernels_that_work_in_place_get_fresh_arguments_each_time(rng):
    source = """
    template <int ITEMS> __global__ void keep(float* x, int n, int* count, int* places) {
        int first = ITEMS * (blockIdx.x * blockDim.x + threadIdx.x);
        for (int i = first; i < min(first + ITEMS, n); i++)
            if (x[i] > 0) places[atomicAdd(count, 1)] = i; else x[i] -= 1;
    }"""
    x = rng.standard_normal((7, 26), np.float32)[:, ::2]
    kept, count = x.copy(), np.count_nonzero(x > 0)
    result = ca.tune(
        source, "keep<EACH>", space={"EACH": [1, 4], "THREADS": np.array([32, 2048])},
        args=[x, x.size, np.zeros(1, np.int32), np.empty(count, np.int32)],
        expect=[np.where(x > 0, x, x - 1), None, count, None], backend=BACKEND, progress=False,
        grid=lambda p: -(-x.size // (p["EACH"] * p["THREADS"])), block=lambda THREADS: THREADS,
    )  # fmt: skip
    assert statuses(result) == ["ok", "refused"] * 2, result
    assert "block 2048" in result.trials[1].reason
    assert np.array_equal(x, kept)


def test_the_mock_finds_a_race_first_on_a_smaller_problem(rng):
    source = """
    extern "C" __global__ void flip(const int* x, int* y) {
        __shared__ int tile[64];
        tile[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];
        if (SYNC) __syncthreads();
        y[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
    }"""
    x = rng.integers(0, 99, (9, 64), np.int32)
    result = ca.tune(
        source, "flip", space={"SYNC": [False, True]}, args=[x, np.empty_like(x)], grid=9, block=64,
        expect=[None, x[:, ::-1]], sanitize={"args": [x[:1], x[:1].copy()], "grid": 1},
        backend=BACKEND, progress=False,
    )  # fmt: skip
    assert statuses(result) == ["fault", "ok"]
    assert result.trials[0].reason.startswith("on the mock: ")
    assert "<source>:6" in result.trials[0].reason


def test_prepare_sets_constants_and_makes_objects(rng):
    source = """
    __constant__ float factor;
    extern "C" __global__ void scale(float* y, cudaTextureObject_t x) {
        y[threadIdx.x] = factor * tex1Dfetch<float>(x, threadIdx.x) / DIVISOR;
    }"""

    def prepare(module, params, args):
        module.get_global("factor", np.float32).fill(params["DIVISOR"])
        return args[1], args[0].device.texture(args[0])

    result = ca.tune(
        source, "scale", space={"DIVISOR": [2, 4]}, args=[X, np.empty_like(X)], expect=[None, X],
        grid=1, block=X.size, prepare=prepare, backend=BACKEND, progress=False,
    )  # fmt: skip
    assert statuses(result) == ["ok", "ok"], result


def test_trials_outlast_ctrl_c_and_are_not_run_again(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_ACCEL_CACHE_DIR", str(tmp_path))
    ran, run, kinds = [], runner.Runner.run, ["thrice", "idle", "slow", "right"]

    def spy(self, variant, *rest):
        ran.append(variant.params["KIND"])
        if ran == kinds[:3]:
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        return run(self, variant, *rest)

    monkeypatch.setattr(runner.Runner, "run", spy)
    first = twice(kinds, cache=True, timeout=9.5)
    assert (statuses(first), first.stopped) == (["wrong", "wrong"], "interrupt")
    assert "Ctrl-C" in str(first)
    second = twice(["thrice", "idle"], cache=True, timeout=9.5)
    assert (second.trials, second.stopped, ran) == (first.trials, None, kinds[:3])
    assert statuses(twice(["thrice"], cache=True, timeout=9.5, expect=[X, 3 * X, None])) == ["ok"]


def test_a_compiler_or_worker_that_dies_costs_one_variant(tmp_path, monkeypatch):
    os.mkfifo(stalls := tmp_path / "stalls")
    source = f'#if N == 1\n#include "{stalls}"\n#endif\nextern "C" __global__ void k() {{}}'
    options = {"args": [], "grid": 1, "block": 1, "mock": True, "progress": False, "cache": False}

    def prepare(module, params, args):
        if params["N"] > 1:
            dev = module._code.port.device
            before = dev.stats()
            os.kill(before.worker_pid, signal.SIGKILL)
            poll(
                lambda: dev.generation > before.generation or dev.health() == "failed", Deadline(30)
            )
        return args

    space = {"N": [1, 2, 3, 4, 5, 0]}
    result = ca.tune(source, "k", space=space, prepare=prepare, compile_timeout=8, **options)
    assert statuses(result)[1:] == ["fault"] * 4 + ["ok"], result
    assert result.trials[0].status in ("timeout", "refused")
    assert "No answer was checked" in str(result)


def test_a_define_that_overrides_the_space_is_pointed_out():
    source = '#define BLOCK 32\nextern "C" __global__ void k() {}'
    options = {"args": [], "grid": 1, "block": 1, "mock": True, "progress": False}
    result = ca.tune(source, "k", space={"BLOCK": [32, 64]}, **options)
    assert statuses(result) == ["ok", "refused"]
    assert "#ifndef BLOCK" in result.trials[1].reason


def test_budgets_take_a_sample_of_a_huge_space():
    space = {"KIND": ["right"], **{f"UNUSED{i}": range(100) for i in range(12)}}
    heard = []
    result = twice(None, space=space, max_trials=3, constraints=lambda UNUSED0: UNUSED0 < 9)
    assert statuses(result) == ["ok"] * 3
    assert all(trial.params["UNUSED0"] < 9 for trial in result.trials)
    result = twice(None, space=space, max_seconds=3, progress=heard.append)
    assert result.stopped == "budget"
    assert [trial.params for trial in heard] == [trial.params for trial in result.trials]


def test_the_example():
    done = run_script((ROOT / "examples/tune_transpose.py").read_text(), timeout=300)
    assert done.returncode == 0, done.stderr
    assert ": 24 ok." in done.stdout
    assert ("times as fast as the naive kernel" in done.stdout) == TIMED
