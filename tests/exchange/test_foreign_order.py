"""Order with, and the lifetime of, another library's arrays. A second device stands for it."""

import gc
import sys
import types
import weakref

import numpy as np
import pytest
from foreign_support import Array, N
from numpy.testing import assert_array_equal

import cuda_accel as ca
from cuda_accel.driver.session import loans
from kernels import held, saxpy_of


@pytest.mark.parametrize("how", ["plain", "submitted", "behind a backlog"])
@pytest.mark.parametrize("imported", [False, True], ids=["argument", "import"])
@pytest.mark.parametrize("stream", ["legacy", "per thread", "its own"])
def test_both_ways_on_the_stream_that_is_current_now(ours, library, rng, stream, imported, how):
    host, kernel = rng.random(N, np.float32), saxpy_of(ours).kernel
    array, own = library.array(host), library.dev.stream()
    total, spare = ours.zeros(N, np.float32), ours.zeros(N, np.float32)
    x = ours.from_cuda_array_interface(array) if imported else array
    launch = {"grid": 2, "block": 256}
    ours.submit(kernel, 0.0, spare, spare, N, **launch).result()
    library.stream = {"legacy": 1, "per thread": 2, "its own": int(own)}[stream]
    with held(ours, total):
        library.double(array)
        for _ in range(20 if how == "behind a backlog" else 0):
            ours.submit(kernel, 0.0, spare, spare, N, **launch)
        if how == "plain":
            kernel(1.0, x, total, N, **launch)
        else:
            ours.submit(kernel, 1.0, x, total, N, **launch)
        library.double(array)
    assert_array_equal(total.numpy(), 2 * host)
    assert_array_equal(library.read(array), 4 * host)


def test_a_submitted_download_of_an_import_comes_before_the_next_write(ours, library, rng):
    host = rng.random(N, np.float32)
    array, own = library.array(host), library.dev.stream()
    x = ours.from_cuda_array_interface(array)
    library.stream = int(own)
    x.copy()
    with held(ours, x):
        future = ours.submit(x.numpy)
        library.double(array)
    assert_array_equal(future.result(), host)
    assert_array_equal(x.numpy(), 2 * host)


def test_a_graph_joins_the_stream_that_is_current_at_its_launch(ours, library, rng):
    host = rng.random(N, np.float32)
    array, own = library.array(host), library.dev.stream()
    x = ours.from_cuda_array_interface(array)
    with ours.capture() as graph:
        y = x.copy()
    library.stream = int(own)
    with held(library.dev, stream=own):
        library.double(array)
        graph.launch()
    assert_array_equal(y.numpy(), 2 * host)


def test_a_stream_lives_until_its_submitted_work_is_done(ours, library):
    class Stream:
        def __init__(self):
            self.own = library.dev.stream()

        def __cuda_stream__(self):
            return 0, int(self.own)

    x, kernel, stream = ours.ones(N, np.float32), saxpy_of(ours).kernel, Stream()
    alive = weakref.ref(stream)
    with held(ours, x):
        ours.submit(kernel, 1.0, x, x, N, grid=2, block=256, stream=stream)
        del stream
        gc.collect()
        assert alive()
    ours.synchronize()
    assert alive() is None and (x.numpy() == 2).all()


def test_an_arguments_capsule_is_held_until_the_work_is_done(ours, library, rng):
    class Capsule:
        pass

    array, capsules = library.array(rng.random(N, np.float32)), weakref.WeakSet()

    def export(stream):
        capsules.add(capsule := Capsule())
        return capsule

    interface = array.__cuda_array_interface__ | {"stream": None}
    immutable = types.SimpleNamespace(__cuda_array_interface__=interface, __dlpack__=export)
    total, saxpy = ours.zeros(N, np.float32), saxpy_of(ours)
    with held(ours, total):
        for _ in range(3):
            saxpy(1.0, immutable, total)
        assert len(capsules) == 3
    total.numpy()
    assert not capsules


@pytest.mark.parametrize("imported", [False, True], ids=["argument", "import"])
def test_temporaries_hold_bounded_memory_on_a_busy_device(ours, library, imported, monkeypatch):
    monkeypatch.setattr(loans, "_MOST_BYTES", 4 * N * 4)
    arrays = [library.array(np.ones(N, np.float32)) for _ in range(60)]
    total, saxpy, alive, most = ours.zeros(N, np.float32), saxpy_of(ours), weakref.WeakSet(), 0

    class Temporary:
        def __init__(self, array):
            self.__cuda_array_interface__ = array.__cuda_array_interface__
            alive.add(self)

    take = ours.from_cuda_array_interface if imported else lambda array: array
    for array in arrays:
        saxpy(1.0, take(Temporary(array)), total)
        most = max(most, len(alive))
    assert most <= 10 and (total.numpy() == 60).all()


def test_one_large_array_passed_again_and_again_never_waits(ours, library, monkeypatch):
    monkeypatch.setattr(loans, "_MOST_BYTES", 4 * N * 4)
    array, total = library.array(np.ones(N, np.float32)), ours.zeros(N, np.float32)
    saxpy = saxpy_of(ours)
    with held(ours, total):
        for _ in range(20):
            saxpy(1.0, array, total)
    assert (total.numpy() == 20).all()


def test_an_export_into_a_capture_is_refused_and_leaves_it_whole(ours, library):
    x, stream, cu = ours.zeros(4), library.dev.stream(), library.cu
    graph = cu.ffi.new("CUgraph*")
    cu.cuStreamBeginCapture_v2(stream, cu.CU_STREAM_CAPTURE_MODE_GLOBAL)
    try:
        with pytest.raises(ca.CaptureError, match="another library is capturing"):
            x.__dlpack__(stream=int(stream))
    finally:
        cu.cuStreamEndCapture(stream, graph)
    assert graph[0]
    cu.cuGraphDestroy(graph[0])


@pytest.mark.parametrize("flag", ["is_conj", "is_neg"])
def test_a_lazy_tensor_is_refused_on_every_way_in(ours, library, monkeypatch, flag):
    class Tensor(Array):
        is_conj = is_neg = staticmethod(lambda: False)

        def __dlpack_device__(self):
            return self.buffer.__dlpack_device__()

        def __dlpack__(self, **options):
            return self.buffer.__dlpack__(**options)

    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(Tensor=Tensor))
    tensor, saxpy = Tensor(library, np.ones(N, np.float32)), saxpy_of(ours)
    setattr(tensor, flag, lambda: True)
    total = ours.zeros(N, np.float32)
    for way in (ours.from_dlpack, ours.from_cuda_array_interface, lambda x: saxpy(1.0, x, total)):
        with pytest.raises(ValueError, match="resolve_conj"):
            way(tensor)
