"""Textures and surfaces as arguments: checked, in step with their buffers, and kept alive."""

import copy
import gc

import numpy as np
import pytest
from foreign_support import Library
from numpy.testing import assert_array_equal
from support import BACKEND, needs_in_process, needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from kernels import held, launcher

pytestmark = needs_nvrtc

SOURCE = """
#define KERNEL extern "C" __global__ void
#define X threadIdx.x
#define Y threadIdx.y
#define Z threadIdx.z
#define I ((Z * blockDim.y + Y) * blockDim.x + X)
struct Images { int add; cudaTextureObject_t texture; cudaSurfaceObject_t surface; };
KERNEL read1(cudaTextureObject_t t, float* out) { out[I] = tex1Dfetch<float>(t, X); }
KERNEL read2(cudaTextureObject_t t, float* out) { out[I] = tex2D<float>(t, X, Y); }
KERNEL read3(cudaTextureObject_t t, float* out) { out[I] = tex3D<float>(t, X, Y, Z); }
KERNEL twice1(cudaSurfaceObject_t s) { surf1Dwrite(2 * surf1Dread<float>(s, 4 * X), s, 4 * X); }
KERNEL twice2(cudaSurfaceObject_t s) {
    surf2Dwrite(2 * surf2Dread<float>(s, 4 * X, Y), s, 4 * X, Y);
}
KERNEL twice3(cudaSurfaceObject_t s) {
    surf3Dwrite(2 * surf3Dread<float>(s, 4 * X, Y, Z), s, 4 * X, Y, Z);
}
KERNEL step(cudaTextureObject_t t, cudaSurfaceObject_t s) {
    surf2Dwrite(tex2D<float>(t, X, Y) + 1, s, 4 * X, Y);
}
KERNEL both(cudaSurfaceObject_t s, float* out) { out[I] = surf2Dread<float>(s, 4 * X, Y); }
KERNEL boxed(Images in) {
    surf2Dwrite(tex2D<float>(in.texture, X, Y) + in.add, in.surface, 4 * X, Y);
}
KERNEL table(const cudaTextureObject_t* t, float* out) { out[I] = tex2D<float>(t[X % 2], X, Y); }
KERNEL beside(cudaSurfaceObject_t s, float* const* rows) {
    if (Y) surf2Dwrite(1.f, s, 4 * X, Y);
    else rows[0][X] = 2;
}
KERNEL bytes(unsigned char* x) { x[I] = 0; }
KERNEL increment(float* x) { x[I] += 1; }
template <typename T> __global__ void untyped(T t, float* out) { out[I] = tex2D<float>(t, X, Y); }
"""
#: Only the first two can be sampled where they lie.
SHAPES = [(13,), (5, 8), (5, 7), (3, 5, 7)]
HOW = ["plain", *(pytest.param(how, marks=pytest.mark.slow) for how in ("submitted", "graph"))]


@pytest.fixture
def module(dev):
    return dev.compile(SOURCE, names=["untyped<cudaTextureObject_t>"])


def over(shape):
    return {"grid": 1, "block": shape[::-1]}


def read(dev, module, texture):
    out = dev.empty(texture.shape, np.float32)
    module[f"read{out.ndim}"](texture, out, **over(out.shape))
    return out.numpy()


@pytest.mark.parametrize("how", HOW)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_texture_shows_each_write_to_its_buffer(dev, module, rng, shape, how):
    host = rng.integers(99, size=shape).astype(np.float32)
    x, out, one = dev.upload(host), dev.empty(shape, np.float32), dev.ones(shape, np.float32)
    launch = launcher(dev, how, module[f"read{len(shape)}"], dev.texture(x), out, **over(shape))
    writes = [
        lambda: module["increment"](x, **over(shape)),
        lambda: x.__iadd__(one),
        lambda: x.copy_from(host + 1),
        launcher(dev, "graph", module["increment"], x, **over(shape)),
    ]
    for write in writes:
        for _ in range(3):
            write()
            host += 1
            for _ in range(2):
                launch()
                assert_array_equal(out.numpy(), host)


@pytest.mark.parametrize("how", HOW)
@pytest.mark.parametrize("shape", SHAPES[::2] + SHAPES[3:], ids=str)
def test_a_surface_and_its_buffer_see_each_others_writes(dev, module, rng, shape, how):
    host = rng.integers(99, size=shape).astype(np.float32)
    x = dev.upload(host)
    launch = launcher(dev, how, module[f"twice{len(shape)}"], dev.surface(x), **over(shape))
    for _ in range(3):
        launch(), launch()
        x += 1
        host = 4 * host + 1
    assert_array_equal(x.numpy(), host)


@pytest.mark.parametrize("how", HOW)
@pytest.mark.parametrize("shape", SHAPES[1:3], ids=str)
def test_they_are_in_order_with_other_streams(dev, module, rng, shape, how):
    host = rng.random(shape, np.float32)
    source, a, b = dev.upload(host), dev.zeros(shape, np.float32), dev.zeros(shape, np.float32)
    there, back = (
        launcher(dev, how, module["step"], dev.texture(x), dev.surface(y), **over(shape))
        for x, y in ((a, b), (b, a))
    )
    there(), back(), a.copy()
    stream = dev.stream()
    with held(dev, source, stream=stream):
        a.copy_from(source)
        there(), back()
        result = a.copy()
        a.fill(0)
    assert_array_equal(result.numpy(), host + 1 + 1)


def test_views_with_padded_rows_and_odd_starts(dev, module, rng):
    host = rng.random((6, 9, 16), np.float32)
    x = dev.upload(host)
    for view in np.s_[0, 0, 3:], np.s_[0, :5, :7], np.s_[1, 1::2, 2:9], np.s_[1:6:2, 2:7, 1:8]:
        assert_array_equal(read(dev, module, dev.texture(x[view])), host[view])
        module[f"twice{host[view].ndim}"](dev.surface(x[view]), **over(host[view].shape))
        host[view] *= 2
        assert_array_equal(x.numpy(), host)


@needs_in_process
def test_only_what_the_hardware_cannot_sample_is_copied_and_only_after_a_write(dev, module):
    buffers = [dev.ones(shape, np.float32) for shape in SHAPES]
    textures = [dev.texture(x) for x in buffers]
    assert [texture.copies for texture in textures] == [False, False, True, True]
    if dev.backend == "mock":
        read(dev, module, textures[2])
        with testing.fail(dev, "cuMemcpy3DAsync_v2", "CUDA_ERROR_INVALID_VALUE"):
            for texture in (*textures[:3], textures[2]):
                assert (read(dev, module, texture) == 1).all()
            buffers[2].fill(2)
            with pytest.raises(ca.LibraryError, match="cuMemcpy3DAsync"):
                read(dev, module, textures[2])
        assert (read(dev, module, textures[2]) == 2).all()


@needs_in_process
def test_writes_that_the_device_cannot_see_are_shown_too(dev, module):
    managed, plain = dev.managed_empty((5, 7), np.float32), dev.zeros((5, 7), np.float32)
    textures, cu = [dev.texture(managed), dev.texture(plain)], dev.raw("cuda")
    for _ in range(3):
        read(dev, module, textures[1])
    for value in np.arange(1, 4, dtype=np.float32):
        dev.host_view(managed)[...] = value
        with dev.external(reads=[managed]) as stream:
            cu.cuMemsetD32Async(plain.ptr, int(value.view(np.uint32)), plain.size, stream)
        dev.synchronize()
        for texture in textures:
            assert (read(dev, module, texture) == value).all()


@pytest.mark.parametrize("how", HOW)
@pytest.mark.parametrize("narrowed", [False, True])
@pytest.mark.parametrize("shape", SHAPES[1:3], ids=str)
def test_handles_in_a_struct(dev, module, rng, shape, narrowed, how):
    x, y = dev.zeros(shape, np.float32), dev.zeros(shape, np.float32)
    texture, surface = dev.texture(x), dev.surface(y)
    images = np.array((3, texture.handle, surface.handle), module.dtype("Images"))
    options = over(shape) | ({"uses": [texture, surface]} if narrowed else {})
    launch = launcher(dev, how, module["boxed"], images, **options)
    for host in rng.random((4, *shape), np.float32):
        x.copy_from(host)
        launch()
        assert_array_equal(y.numpy(), host + 3)


@pytest.mark.parametrize("how", HOW)
def test_handles_in_a_table_that_is_filled_later(dev, module, rng, how):
    shape = 5, 7
    table, out = dev.zeros(2, np.uint64), dev.empty(shape, np.float32)
    launch = launcher(dev, how, module["table"], table, out, **over(shape))
    buffers = [dev.zeros(shape, np.float32), dev.zeros((5, 8), np.float32)[:, :7]]
    textures = [dev.texture(x) for x in buffers]
    table.copy_from(np.array([texture.handle for texture in textures], np.uint64))
    for hosts in rng.random((3, 2, *shape), np.float32):
        for x, host in zip(buffers, hosts, strict=True):
            x.copy_from(host)
        launch()
        assert_array_equal(out.numpy(), np.where(np.arange(7) % 2, hosts[1], hosts[0]))


def test_a_later_handle_stops_only_a_graph_that_could_read_it_stale(dev, module):
    x, table, size = dev.ones((5, 7), np.float32), dev.zeros(2, np.uint64), over((5, 7))
    samples = launcher(dev, "graph", module["table"], table, x, **size)
    clears = launcher(dev, "graph", module["bytes"], x.view(np.uint8), **over((5, 28)))
    texture, surface = dev.texture(x), dev.surface(x)
    assert texture.handle and surface.handle
    with pytest.raises(ValueError, match="taken after the capture"):
        samples()
    for clear in (clears, lambda: module["bytes"](x.view(np.uint8), **over((5, 28)))):
        x.fill(1)
        clear()
        assert not read(dev, module, texture).any()


@pytest.mark.parametrize("how", HOW)
def test_a_surface_is_refused_beside_its_buffers_address(dev, module, how):
    x, row, size = dev.zeros((5, 7), np.float32), dev.zeros(7, np.float32), over((5, 7))
    surface, table = dev.surface(x), dev.upload([row.ptr], np.uint64)
    launch = launcher(dev, how, module["beside"], surface, table, **size)
    launch()
    assert (row.numpy() == 2).all() and x.numpy().sum() == 28
    table.fill(x.ptr)
    with pytest.raises(ValueError, match="through that buffer's address"):
        outcome = launch()
        outcome.result()
    with pytest.raises(ValueError, match="through that buffer's address"):
        module["both"](surface, ca.Pointer(x.ptr), **size)
    with pytest.raises(ValueError, match="could write the same memory"):
        module["beside"](surface, table, uses=[x], **size)
    # Neither a launch that finds no address is refused, nor one that names what it finds.
    module["twice2"](surface, **size)
    assert x.numpy().sum() == 56
    table.fill(row.ptr)
    module["beside"](surface, table, uses=[row], **size)
    assert x.numpy().sum() == 28


def test_a_graph_is_refused_a_later_handle_beside_its_buffers_address(dev, module):
    x, table = dev.ones((5, 7), np.float32), dev.zeros(2, np.uint64)
    launch = launcher(dev, "graph", module["table"], table, x.copy(), **over((5, 7)))
    surface = dev.surface(x)
    assert surface.handle and x.ptr
    with pytest.raises(ValueError, match="taken after the capture"):
        launch()


def test_a_textures_handle_is_not_its_buffers_address(dev, module):
    x, y = dev.ones((5, 8), np.float32), dev.zeros((5, 8), np.float32)
    textures, surfaces = map(dev.texture, (x, y)), map(dev.surface, (y, x))
    pairs = list(zip(textures, surfaces, strict=True))
    for texture, surface in pairs * 2:
        images = np.array((3, texture.handle, surface.handle), module.dtype("Images"))
        module["boxed"](images, **over(x.shape))
    assert (x.numpy() == 13).all() and (y.numpy() == 10).all()


@needs_in_process
def test_a_surface_is_refused_beside_another_librarys_view(dev, module):
    array = Library(dev).array(np.ones((5, 7), np.float32))
    with pytest.raises(ValueError, match="could write the same memory"):
        module["both"](dev.surface(array.buffer), array, **over((5, 7)))
    module["both"](dev.surface(dev.zeros((5, 7), np.float32)), array, **over((5, 7)))
    dev.synchronize()
    assert not array.buffer.numpy().any()


@needs_in_process
@pytest.mark.parametrize("way", ["taken before", "taken inside", "named"])
def test_raw_launches_see_and_keep_what_stands_on_a_copy(dev, module, rng, way):
    x, y = dev.empty((5, 7), np.float32), dev.zeros((5, 7), np.float32)
    objects, cu = (dev.texture(x), dev.surface(y)), dev.raw("cuda")
    function, named = module["step"].handle, {"reads": x, "writes": y} if way == "named" else {}
    if way != "taken inside":
        assert all(each.handle for each in objects)
    for host in rng.random((2, 5, 7), np.float32):
        x.copy_from(host)
        with dev.external(**named) as stream:
            cells = [cu.ffi.new("uint64_t*", each.handle) for each in objects]
            parameters = cu.ffi.new("void*[]", cells)
            cu.cuLaunchKernel(function, 1, 1, 1, 7, 5, 1, 0, stream, parameters, None)
            for call in (y.numpy, lambda: x.fill(0)):
                with pytest.raises(ValueError, match="move the call out of the block"):
                    call()
        assert_array_equal(y.numpy(), host + 1)
    with pytest.raises(ValueError, match="that buffer's address"), dev.external(**named):
        assert y.ptr
    with pytest.raises(ValueError, match="that buffer's address"), dev.external(**named):
        pass


@pytest.mark.parametrize("by_handle", [False, True])
@pytest.mark.parametrize("name", ["read2", "untyped<cudaTextureObject_t>"])
def test_a_bare_handle_and_a_parameter_without_the_typedef(dev, module, rng, name, by_handle):
    x, out = dev.empty((5, 7), np.float32), dev.empty((5, 7), np.float32)
    texture = dev.texture(x)
    for host in rng.random((4, 5, 7), np.float32):
        x.copy_from(host)
        module[name](texture.handle if by_handle else texture, out, **over(host.shape))
        assert_array_equal(out.numpy(), host)


def test_wrong_arguments_are_refused_cold_and_warm(dev, module):
    x, out, size = dev.ones((5, 7), np.float32), dev.empty((5, 7), np.float32), over((5, 7))
    texture, surface = dev.texture(x), dev.surface(x)
    for _ in range(2):
        for kernel, args, message in [
            ("read2", (x, out), r"expected a texture, not a GpuBuffer: pass dev.texture\(buffer\)"),
            ("read2", (surface, out), "expected a texture, not a surface"),
            ("read2", (1.0, out), "expected a texture, not the float"),
            ("twice2", (texture,), "expected a surface, not a texture"),
            ("increment", (texture,), "expected a GpuBuffer, not a texture"),
        ]:
            with pytest.raises(TypeError, match=message):
                module[kernel](*args, **size)
        with pytest.raises(ValueError, match="could write the same memory"):
            module["both"](surface, x, **size)
        for _ in range(3):
            read(dev, module, texture)
    with pytest.raises(TypeError, match="cannot be pickled or copied"):
        copy.copy(texture)
    with ca.open_device(backend=BACKEND) as other, pytest.raises(ValueError, match="device"):
        module["read2"](other.texture(other.ones((5, 7), np.float32)), out, **size)


@pytest.mark.parametrize("shape", SHAPES[1:3], ids=str)
def test_it_keeps_its_buffer_until_that_is_freed(dev, module, rng, shape):
    host = rng.random(shape, np.float32)
    texture, out = dev.texture(dev.upload(host)), dev.empty(shape, np.float32)
    dev.zeros(shape, np.float32)
    graph = launcher(dev, "graph", module["read2"], texture, out, **over(shape))
    for _ in range(3):
        assert_array_equal(read(dev, module, texture), host)
    texture.buffer.free()
    assert texture.is_stale()
    with pytest.raises(ca.GpuRefStale, match="freed"):
        read(dev, module, texture)
    del texture
    gc.collect(), dev.trim(), dev.zeros(shape, np.float32)
    graph()
    assert_array_equal(out.numpy(), host)


def test_dropping_them_gives_everything_back(dev, module):
    def use():
        for shape in SHAPES[1:3]:
            x, y = dev.ones(shape, np.float32), dev.ones(shape, np.float32)
            texture, surface = dev.texture(x), dev.surface(y)
            module["step"](texture, surface, **over(shape))
            assert texture.handle and surface.handle and (y.numpy() == 2).all()

    use()
    with testing.leak_check(dev):
        use()


@pytest.mark.parametrize("isolate", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_restart_spares_those_of_kept_buffers(rng, isolate):
    with ca.open_device(backend=BACKEND if isolate else "mock", isolate=isolate) as dev:
        module, hosts = dev.compile(SOURCE), [rng.random(s, np.float32) for s in SHAPES]
        kept = [dev.texture(dev.keep(dev.upload(host))) for host in hosts]
        lost = dev.texture(dev.upload(hosts[1]))
        for _ in range(2):
            for texture, host in zip(2 * kept, 2 * hosts, strict=True):
                assert_array_equal(read(dev, module, texture), host)
            dev.restart()
        with pytest.raises(ca.GpuRefStale):
            read(dev, module, lost)
        with pytest.raises(ValueError, match="read-only"):
            dev.surface(kept[0].buffer)
