"""Joining, lost ranks, mismatched calls and Ctrl-C, on mock ranks."""

import contextlib
import gc
import os
import queue
import signal
import threading
import time
import types

import numpy as np
import pytest
from nccl_support import mock_ranks, on_threads
from support import ctrl_c_in, output_of

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.libs.nccl.actor.operations import ranks_of

TIMED_OUT = "aborted on rank 0 of 2: all_reduce timed out after 0.2 s"


@contextlib.contextmanager
def joined(count=2, connected=True, **options):
    """Ranks that each stand for a process of their own."""
    with contextlib.ExitStack() as stack:
        devices = [
            stack.enter_context(ca.open_device(mock=True, standby=False, **options))
            for _ in range(count)
        ]
        unique_id = devices[0].nccl.unique_id()
        joining = [d.submit(d.nccl.join, unique_id, i, count) for i, d in enumerate(devices)]
        comms = [future.result(30) for future in joining]
        if connected:
            on_threads(lambda comm: comm.all_reduce(comm.device.zeros(4)).numpy(), comms)
        yield comms


@pytest.fixture
def survivor():
    """A rank whose only partner has gone silent."""
    with joined() as (comm, _):
        comm.timeout = 0.2
        yield comm


def ctrl_c_soon():
    # Python discards an interrupt that arrives in a finalizer, such as those of earlier tests.
    gc.collect()
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()


@pytest.mark.parametrize("options", [{}, {"isolate": True}, {"streams": "single"}], ids=str)
@pytest.mark.slow
def test_a_lost_rank_fails_the_results_and_what_came_of_them(options):
    with joined(**options) as (comm, _):
        dev = comm.device
        older, x, out = dev.full(2, 5.0), dev.full(4, 1.0), dev.zeros(4)
        comm.timeout = 1
        total = comm.all_reduce(x)
        comm.all_reduce(dev.zeros(4), out=out)
        product = total.reshape(2, 2) @ total.reshape(2, 2)
        further = product.copy()
        for spoilt in (further, product, total, out):
            with pytest.raises(ca.AskTimeout, match="all_reduce timed out after 1 s"):
                spoilt.numpy()
        assert comm.aborted
        with pytest.raises(ca.AskTimeout, match="all_reduce timed out"):
            dev.synchronize(timeout=30)
        dev.synchronize()
        with pytest.raises(ca.AskTimeout, match="aborted"):
            comm.all_reduce(older, out=older)
        out.fill(3)
        assert (older.numpy().tolist(), out.numpy().tolist()) == ([5, 5], [3] * 4)
        assert dev.health() == "ready"


def test_work_that_is_queued_during_the_abort_fails_too(survivor):
    results = [survivor.all_reduce(survivor.device.zeros(4))]
    with pytest.raises(ca.AskTimeout, match=TIMED_OUT):
        for _ in range(100_000):
            results.append(results[-1].copy())
    with pytest.raises(ca.AskTimeout, match=TIMED_OUT):
        results[-1].numpy()


def test_a_repeated_call_is_watched_too():
    with joined() as comms:
        xs = [comm.device.full(4, 1.0) for comm in comms]
        for _ in range(3):
            seen = [comm.all_reduce(x, out=x) for comm, x in zip(comms, xs, strict=True)]
        comms[0].timeout = 0.2
        comms[0].all_reduce(xs[0], out=xs[0])
        with pytest.raises(ca.AskTimeout, match=TIMED_OUT):
            xs[0].numpy()
        assert seen[1].numpy().tolist() == [8] * 4


def test_a_repeated_call_that_fails_spoils_its_result():
    with joined(1) as (comm,):
        x = comm.device.zeros(4)
        comm.all_reduce(x, out=x)
        with testing.fail(comm.device, "ncclAllReduce", "ncclSystemError"):
            for use in (lambda: comm.all_reduce(x, out=x), x.numpy):
                with pytest.raises(ca.LibraryError, match=r"aborted.*ncclSystemError"):
                    use()


def test_a_stuck_communicator_leaves_an_idle_one_alone(survivor):
    dev = survivor.device
    with dev.nccl.join(dev.nccl.unique_id(), 0, 1) as other:
        x, y = dev.full(4, 1.0), dev.zeros(4)
        for _ in range(3):
            other.all_reduce(x, out=x)
        other.timeout, survivor.timeout = 0.1, 0.4
        with pytest.raises(ca.AskTimeout):
            survivor.all_reduce(y).numpy()
        assert other.all_reduce(x).numpy().tolist() == [1] * 4


def test_inputs_and_finished_results_survive():
    with joined() as comms:
        xs = [comm.device.full(4, 1.0) for comm in comms]
        finished = [comm.all_reduce(x) for comm, x in zip(comms, xs, strict=True)]
        # Calls within a millisecond of each other are watched as one, and fail as one.
        time.sleep(0.002)
        comms[0].timeout = 0.2
        with pytest.raises(ca.AskTimeout):
            comms[0].all_reduce(xs[0]).numpy()
        assert (xs[0].numpy().tolist(), finished[0].numpy().tolist()) == ([1] * 4, [2] * 4)


@pytest.mark.parametrize(
    "wait",
    [
        lambda comm, total: comm.device.synchronize(),
        lambda comm, total: comm.close(),
        lambda comm, total: comm.device.submit(total.numpy).result(),
        lambda comm, total: comm.device.submit(comm.all_reduce, comm.device.zeros(4)).result(),
        lambda comm, total: [comm.all_reduce(total) for _ in range(1000)],
    ],
    ids=["synchronize", "close", "download's future", "collective's future", "running ahead"],
)
def test_every_wait_ends_with_the_timeout(survivor, wait):
    total = survivor.all_reduce(survivor.device.zeros(4))
    with pytest.raises(ca.AskTimeout, match=TIMED_OUT):
        wait(survivor, total)
    survivor.close()
    survivor.device.synchronize()


def test_closing_the_device_ends_and_logs_it(survivor, caplog):
    survivor.all_reduce(survivor.device.zeros(4))
    survivor.device.close()
    assert TIMED_OUT in caplog.text
    survivor.close()


def test_a_rank_lost_before_the_first_call():
    with joined(connected=False) as (comm, _):
        comm.timeout, out = 0.2, comm.device.zeros(4)
        with pytest.raises(ca.AskTimeout, match=TIMED_OUT):
            comm.all_reduce(comm.device.zeros(4), out=out)
        with pytest.raises(ca.AskTimeout, match=TIMED_OUT):
            out.numpy()


@pytest.mark.parametrize("lose", ["close", "restart"])
def test_a_system_loses_a_device_and_goes_on_without_it(lose):
    with ca.System.open() as system:
        devices = [
            system.spawn_device(i, mock=True, isolate=i == 2, standby=False) for i in range(3)
        ]
        comms = system.communicators()
        getattr(devices[2], lose)()
        with pytest.raises(ca.GpuRefStale, match="this communicator"):
            comms[2].aborted  # noqa: B018
        xs = [dev.full(2, 1) for dev in devices[:2]]
        for comm in comms[:2]:
            comm.timeout = 0.3
        for total in [comm.all_reduce(x) for comm, x in zip(comms, xs, strict=False)]:
            with pytest.raises(ca.AskTimeout, match="timed out"):
                total.numpy()
        comms = system.communicators(devices[:2])
        sums = [comm.all_reduce(x) for comm, x in zip(comms, xs, strict=True)]
        assert sums[1].numpy().tolist() == [2, 2]


@pytest.mark.parametrize("destination", ["host", "device"])
def test_garbage_does_not_leave_its_device(destination):
    with ca.System.open() as system:
        devices = [system.spawn_device(i, mock=True) for i in range(2)]
        comms = system.communicators()
        on_threads(lambda comm: comm.all_reduce(comm.device.zeros(4)).numpy(), comms)
        comms[0].timeout = 0.2
        comms[1].abort()
        # The collective is still in its mailbox when the copy is asked for.
        with testing.stall(devices[0], "ncclAllReduce", where="host") as stall:
            total = comms[0].all_reduce(devices[0].zeros(4))
            threading.Timer(0.05, stall.release).start()
            with pytest.raises(ca.AskTimeout, match=TIMED_OUT):
                total.numpy() if destination == "host" else system.copy(total, devices[1])


def test_another_thread_can_abort(survivor):
    survivor.timeout = None
    total = survivor.all_reduce(survivor.device.zeros(4))
    threading.Timer(0.05, survivor.abort).start()
    with pytest.raises(ca.GpuRuntimeError, match=r"abort\(\) was called"):
        total.numpy()


def test_a_with_block_that_raises_does_not_wait(survivor):
    survivor.timeout = None
    with pytest.raises(KeyError), survivor:
        total = survivor.all_reduce(survivor.device.zeros(4))
        raise KeyError
    with pytest.raises(ca.GpuRuntimeError, match="raised KeyError"):
        total.numpy()


def test_a_slow_rank_is_not_a_lost_one():
    with joined() as comms:
        total = comms[0].all_reduce(comms[0].device.full(4, 1.0))
        with pytest.raises(ca.AskTimeout, match="goes on"):
            comms[0].device.synchronize(timeout=0.1)
        comms[1].all_reduce(comms[1].device.full(4, 2.0))
        assert total.numpy().tolist() == [3] * 4


@pytest.mark.parametrize(
    "wait",
    [
        lambda comm, x: comm.all_reduce(x).numpy(),
        lambda comm, x: comm.all_gather(x),
        lambda comm, x: (comm.all_reduce(x), comm.close()),
        lambda comm, x: [comm.all_reduce(x) for _ in range(1000)],
        lambda comm, x: x.device.nccl.join(x.device.nccl.unique_id(), 0, 2, timeout=None),
    ],
    ids=["numpy", "connecting", "close", "running ahead", "join"],
)
def test_ctrl_c_ends_any_wait(survivor, wait, monkeypatch):
    # So that running ahead has begun to wait by then, and is no longer dropping buffers.
    monkeypatch.setattr("cuda_accel.libs.nccl.actor.rank._MOST_QUEUED", 3)
    survivor.timeout, x = None, survivor.device.full(4, 1.0)
    with pytest.raises(KeyboardInterrupt):
        ctrl_c_soon()
        wait(survivor, x)
    survivor.abort()
    survivor.device.synchronize(timeout=30)
    assert x.numpy().tolist() == [1] * 4


@pytest.mark.parametrize(
    ("function", "event"),
    [
        ("may_send", "call"),
        ("_send", "call"),
        ("may_finish", "call"),
        ("_seal_and_retire", "c_return"),
    ],
)
def test_ctrl_c_inside_a_call_leaves_nothing_stuck(survivor, monkeypatch, function, event):
    monkeypatch.setattr("cuda_accel.libs.nccl.actor.rank._MOST_QUEUED", 3)
    survivor.timeout, x = 30, survivor.device.full(4, 1.0)
    (watched,) = ranks_of(survivor._port.backend).values()
    with ctrl_c_in(function, event):
        for _ in range(10):
            survivor.all_reduce(x)
    survivor.abort()
    watched.wait_ended()
    assert watched._ended
    assert x.numpy().tolist() == [1] * 4


@pytest.mark.slow
def test_exit_with_a_stuck_collective():
    source = """
        system = ca.System.open()
        devices = [system.spawn_device(i, mock=True) for i in range(2)]
        comms = system.communicators(timeout=None)
        comms[0].all_reduce(devices[0].zeros(3))
        print("leaving")
    """
    assert output_of(source, timeout=60) == "leaving\n"


def test_a_failed_call_aborts(survivor):
    with testing.fail(survivor.device, "ncclAllReduce", "ncclSystemError"):  # noqa: SIM117
        with pytest.raises(ca.LibraryError, match=r"aborted.*ncclSystemError"):
            survivor.all_reduce(survivor.device.zeros(4))
    assert survivor.aborted


def test_a_communicator_outlives_its_actor():
    with joined() as comms:
        dev = comms[0].device
        with testing.fail(dev, "cuLaunchKernelEx", RuntimeError("bug")):  # noqa: SIM117
            with pytest.raises(ca.GpuRuntimeError, match="nccl actor died"):
                comms[0].all_reduce(dev.zeros(8)[::2])
        sums = [comm.all_reduce(comm.device.full(4, 1.0)) for comm in comms]
        assert sums[0].numpy().tolist() == [2] * 4


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        (lambda c, x: c.all_reduce(x), lambda c, x: c.all_gather(x), "kind.*all_gather"),
        (lambda c, x: c.all_reduce(x), lambda c, x: c.all_reduce(x[:3]), "in count.*count=3"),
        (lambda c, x: c.all_gather(x), lambda c, x: c.all_gather(x.view("i4")), "in dtype.*int32"),
        (lambda c, x: c.all_reduce(x), lambda c, x: c.all_reduce(x, "max"), "in op.*op=max"),
        (lambda c, x: c.broadcast(x, 0), lambda c, x: c.broadcast(x, 1), "in root.*root=1"),
        (lambda c, x: c.send(x, 1), lambda c, x: c.recv(0, out=x[1:]), "in count.*recv"),
        (lambda c, x: c.send(x, 1), lambda c, x: c.send(x, 0), "in order.*in a group"),
        (lambda c, x: c.send(x, 1), lambda c, x: c.all_reduce(x), "in order.*all_reduce"),
        (
            lambda c, x: (c.all_reduce(x), c.broadcast(x)),
            lambda c, x: (c.broadcast(x), c.all_reduce(x)),
            "kind or order: for collective number 1",
        ),
    ],
)
def test_mismatches_are_named(first, second, words):
    def rank(comm):
        with pytest.raises(ca.LibraryError, match=f"mismatched calls.*{words}"):
            (first, second)[comm.rank](comm, comm.device.zeros(4, np.float32))
            comm.device.synchronize()
        assert comm.aborted

    with mock_ranks(2) as comms:
        on_threads(rank, comms)


def test_a_mismatch_after_connecting_fails_the_result():
    with joined() as comms:
        total = comms[0].all_reduce(comms[0].device.zeros(4))
        differing = comms[1].device.submit(comms[1].all_reduce, comms[1].device.zeros(4), "min")
        for wait in (total.numpy, differing.result):
            with pytest.raises(ca.LibraryError, match="differ in op: for collective number 2"):
                wait()


class TestJoining:
    def test_a_missing_rank_times_out(self):
        with ca.open_device(mock=True) as dev:
            with pytest.raises(ca.AskTimeout, match=r"had not all joined after 0\.1 s"):
                dev.nccl.join(dev.nccl.unique_id(), 1, 2, timeout=0.1)
            dev.synchronize()

    @pytest.mark.parametrize(
        ("second", "words"),
        [((1, 1, 3), "world size of"), ((0, 1, 2), "same GPU"), ((1, 0, 2), "already joined")],
    )
    def test_disagreements_are_named(self, second, words):
        with ca.System.open() as system:
            unique_id, futures = None, []
            for device_id, rank, size in ((0, 0, 2), second):
                dev = system.spawn_device(device_id, mock=True)
                unique_id = unique_id or dev.nccl.unique_id()
                futures.append(dev.submit(dev.nccl.join, unique_id, rank, size, timeout=1))
            assert any(words in str(error) for error in [each.exception() for each in futures])

    @pytest.mark.parametrize(
        ("args", "error", "words"),
        [
            (("id", 0, 1), TypeError, "bytes"),
            ((b"id", 0, 1), ValueError, "128 bytes"),
            ((bytes(128), 2, 2), ValueError, "from 0 to 1"),
            ((bytes(128), 0, 0), ValueError, "world_size"),
            ((bytes(128), 0, 2**31), OverflowError, "32 bits"),
            ((bytes(128), 0, 1), ca.LibraryError, "not from the mock"),
        ],
    )
    def test_bad_arguments(self, args, error, words):
        with ca.open_device(mock=True) as dev, pytest.raises(error, match=words):
            dev.nccl.join(*args)

    def test_a_systems_ranks_need_a_gpu_each(self):
        with ca.System.open() as system, ca.open_device(mock=True) as stranger:
            with pytest.raises(ValueError, match="at least one"):
                system.communicators()
            with pytest.raises(ValueError, match="not a device of"):
                system.communicators([stranger])
            for _ in range(2):
                system.spawn_device(mock=True)
            with pytest.raises(ValueError, match="ranks 0 and 1 are both on GPU 0"):
                system.communicators()


class ThreadComm:
    """As much of an mpi4py communicator as `from_mpi` uses, between threads."""

    def __init__(self, rank, inboxes):
        self.Get_rank, self.Get_size, self._inboxes = lambda: rank, inboxes.__len__, inboxes

    def Ibcast(self, buffer, root):
        for inbox in self._inboxes if self.Get_rank() == root else ():
            inbox.put(bytes(buffer))

        def arrived():
            if ready := not self._inboxes[self.Get_rank()].empty():
                buffer[:] = self._inboxes[self.Get_rank()].get()
            return ready

        return types.SimpleNamespace(Test=arrived)


class TestFromMpi:
    @pytest.fixture
    def world(self):
        inboxes = [queue.SimpleQueue() for _ in range(3)]
        return [ThreadComm(rank, inboxes) for rank in range(3)]

    def test_ranks_keep_their_numbers(self, world):
        def rank(mpi):
            with ca.open_device(mock=True) as dev, dev.nccl.from_mpi(mpi) as comm:
                return comm.all_gather(dev.full((), mpi.Get_rank())).numpy().tolist()

        assert on_threads(rank, world) == [[0, 1, 2]] * 3

    def test_a_missing_rank_0_times_out(self, world):
        with ca.open_device(mock=True) as dev, pytest.raises(ca.AskTimeout, match="MPI"):
            dev.nccl.from_mpi(world[1], timeout=0.05)

    def test_the_others_hear_of_rank_0s_failure(self, world):
        with ca.open_device(mock=True) as dev:
            with (
                testing.fail(dev, "ncclGetUniqueId", "ncclSystemError"),
                pytest.raises(ca.LibraryError),
            ):
                dev.nccl.from_mpi(world[0])
            with pytest.raises(ca.GpuRuntimeError, match="rank 0 could not"):
                dev.nccl.from_mpi(world[1])

    def test_anything_else_is_refused(self):
        with ca.open_device(mock=True) as dev, pytest.raises(TypeError, match="mpi4py"):
            dev.nccl.from_mpi(2)
