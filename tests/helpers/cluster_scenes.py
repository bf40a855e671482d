"""Scenes on a cluster of two worker processes. Run it with their names as its arguments."""

import os
import signal
import sys
import tempfile
import time

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, Event, LocalCluster, wait
from distributed.preloading import Preload

import cuda_accel as ca
from cuda_accel.dask import GpuWorker

MIB = 1 << 20
SOURCE = """
    __constant__ float factor;
    __global__ void scale(const float* x, float* y, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = factor * x[i];
    }
    __global__ void crash(const float* x, float* y, int n) { __trap(); }
"""
HOST = np.random.default_rng(7).random((24, 18), np.float32)


def chunks_of(host=HOST):
    return da.from_array(host, chunks=(8, 9)).to_backend("cuda_accel")


def apply(chunk, kernel):
    x = chunk.copy()
    y = np.empty_like(x)
    kernel(x, y, x.size, grid=-(-x.size // 64), block=64)
    return y


def each_worker(client, function):
    return list(client.run(function).values())


def pids(client):
    return set(each_worker(client, os.getpid))


def check(lazy, expected):
    result = lazy.compute()
    assert result.device is ca.default_device()
    np.testing.assert_allclose(result.numpy(), expected, rtol=1e-4, atol=1e-5)


def wait_for_a_new_worker(client, gone):
    deadline = time.monotonic() + 60
    while True:
        client.wait_for_workers(2, timeout=60)
        now = client.run(os.getpid, on_error="ignore").values()
        if len(now) == 2 and gone not in now:
            return
        assert time.monotonic() < deadline
        time.sleep(0.1)


def arrays(client):
    x = chunks_of()
    check((x @ x.T).rechunk((5, 24)).std(0), (HOST @ HOST.T).std(0))
    check(da.concatenate([x, x * 2]).mean(), HOST.mean() * 1.5)
    # For this many pieces, Dask would choose the way that is only for host memory.
    rows = da.from_array(HOST, chunks=(1, -1)).to_backend("cuda_accel")
    check(rows.rechunk((-1, 1), threshold=1), HOST)
    given = ca.default_device().upload(HOST)
    check(da.from_array(given, chunks=(12, 18)).sum(1), HOST.sum(1))
    assert client.submit(lambda x: x.sum(), client.scatter(given)).result().shape == ()
    with dask.config.set({"array.backend": "cuda_accel"}):
        noise = da.random.default_rng(3).random((40, 6), chunks=(10, 6)) + da.ones((40, 6))
    check(noise, noise.compute(scheduler="sync").numpy())


def kernels(client):
    module = ca.default_device().compile(SOURCE)
    for factor in (2, 3):
        module.get_global("factor", np.float32).fill(factor)
        check(chunks_of().map_blocks(apply, module["scale"]), HOST * factor)


def devices(client):
    count = 2 if os.environ["CUDA_ACCEL_BACKEND"] == "mock" else min(len(ca.devices()), 2)
    ids = each_worker(client, lambda: ca.default_device().device_id)
    assert sorted(ids) == [0, count - 1]
    backends = each_worker(client, lambda: ca.default_device().backend)
    assert backends == [os.environ["CUDA_ACCEL_BACKEND"]] * 2


def spilling(client):
    def held():
        return ca.default_device().stats().allocated_bytes

    def half_of_a_larger_one(value):
        return ca.default_device().full(2 * MIB, value, np.uint8)[:MIB]

    before = each_worker(client, held)
    futures = client.map(half_of_a_larger_one, range(32))
    wait(futures)
    assert set(client.nbytes([each.key for each in futures], summary=False).values()) == {MIB}
    assert sum(each_worker(client, lambda dask_worker: len(dask_worker.data.slow))) >= 24
    for old, new in zip(before, each_worker(client, held), strict=True):
        assert new - old <= 4 * MIB
    for value, future in enumerate(futures):
        assert (future.result().numpy() == value).all()


def killing(client):
    def once_allowed(chunk):
        Event("begun").set()
        Event("go on").wait()
        return chunk + 1

    x = chunks_of().persist()
    wait(x)
    job = client.compute(x.map_blocks(once_allowed, meta=x._meta).sum(0))
    Event("begun").wait()
    victim = next(address for address, keys in client.processing().items() if keys)
    assert client.has_what()[victim]
    os.kill(pid := client.run(os.getpid, workers=[victim])[victim], signal.SIGKILL)
    Event("go on").set()
    np.testing.assert_allclose(job.result().numpy(), (HOST + 1).sum(0), rtol=1e-5)
    wait_for_a_new_worker(client, pid)
    devices(client)


def faulting(client):
    x, before = chunks_of().persist(), pids(client)
    wait(x)
    victim = next(address for address, keys in client.has_what().items() if keys)
    pid = client.run(os.getpid, workers=[victim])[victim]
    crash = ca.default_device().compile(SOURCE)["crash"]
    job = client.submit(apply, ca.default_device().upload(HOST), crash, workers=[victim])
    with pytest.raises(ca.KernelFault):
        job.result()
    # The chunks that went with its context are computed again.
    check(x.sum(0), HOST.sum(0))
    wait_for_a_new_worker(client, pid)
    assert len(before & pids(client)) == 1
    assert each_worker(client, lambda: ca.default_device().health()) == ["ready"] * 2
    check(x * 2, HOST * 2)


def faulting_in_mid_job(client):
    def crash_one(chunk, kernel, block_id=None):
        return apply(chunk, kernel) if block_id == (1, 1) else chunk

    crash, x = ca.default_device().compile(SOURCE)["crash"], chunks_of()
    with pytest.raises(ca.KernelFault):
        x.map_blocks(crash_one, crash, meta=x._meta).sum().compute()
    check(x.sum(0), HOST.sum(0))


def preloading(client):
    async def preload(dask_worker):
        await Preload(dask_worker, "cuda_accel.dask", [], dask_worker.local_directory).start()

    client.unregister_worker_plugin("cuda_accel")
    assert min(each_worker(client, lambda dask_worker: dask_worker.data.n)) > 4 * MIB
    (x := chunks_of().persist()).compute()
    with pytest.raises(ValueError, match="before any work"):
        client.register_plugin(GpuWorker(streams="single"))
    client.unregister_worker_plugin("cuda_accel")
    client.run(preload)
    assert all(each_worker(client, lambda dask_worker: "cuda_accel" in dask_worker.plugins))
    check(x + 1, HOST + 1)


def faulting_before_a_task_arrives(client):
    def crash_and_go_on(chunk, kernel):
        with pytest.raises(ca.KernelFault):
            apply(chunk, kernel).numpy()
        Event("crashed").set()
        time.sleep(60)

    dev, (victim, pid) = ca.default_device(), client.run(os.getpid).popitem()
    crash, x = dev.compile(SOURCE)["crash"], dev.upload(HOST)
    first = client.submit(crash_and_go_on, x, crash, workers=[victim])
    Event("crashed").wait()
    second = client.submit(np.sum, x, workers=[victim], allow_other_workers=True)
    np.testing.assert_allclose(second.result().numpy(), HOST.sum(), rtol=1e-5)
    first.cancel()
    wait_for_a_new_worker(client, pid)


def main(scenes):
    # Or else a worker that is slow to restart is given up.
    dask.config.set({"distributed.deploy.lost-worker-timeout": "1 hour"})
    count = 2 if os.environ["CUDA_ACCEL_BACKEND"] == "mock" else min(len(ca.devices()), 2)
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", local_directory=folder,
            dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            memory_limit="4 GiB",
        ) as cluster,
        Client(cluster) as client,
    ):  # fmt: skip
        client.register_plugin(GpuWorker(range(count), memory_limit="4 MiB"))
        for scene in scenes:
            globals()[scene](client)
            print(scene, "passed", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
