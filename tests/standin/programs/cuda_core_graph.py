"""It runs on a GPU too."""

import numpy as np
from cuda.core import (
    Device,
    LaunchConfig,
    ManagedMemoryResource,
    PinnedMemoryResource,
    Program,
    launch,
    system,
)

(device := Device()).set_current()
stream, calls = device.create_stream(), []
source = 'extern "C" __global__ void add(int* y) { y[threadIdx.x] += threadIdx.x; }'
kernel = Program(source, "c++").compile("cubin").get_kernel("add")
managed, pinned = (
    pool().allocate(12, stream=stream) for pool in (ManagedMemoryResource, PinnedMemoryResource)
)
managed.fill(0, stream=stream)

builder = device.create_graph_builder().begin_building()
launch(builder, LaunchConfig(grid=1, block=3), kernel, managed)
pinned.copy_from(managed, stream=builder)
builder.callback(lambda: calls.append(1))
graph = builder.end_building().complete()
for _ in range(2):
    graph.launch(stream)
stream.sync()
assert np.from_dlpack(pinned).view(np.int32).tolist() == [0, 2, 4] and calls == [1, 1]
assert system.get_num_devices() >= 1
print("right")
