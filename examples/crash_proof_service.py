"""An asyncio service that keeps its weights and goes on answering after a kernel crashes.

Runs on a GPU or on the mock, and needs NVRTC:

    python examples/crash_proof_service.py
"""

import asyncio

import numpy as np

import cuda_accel as ca

# The bug: it trusts the token ids.
SOURCE = """
extern "C" __global__ void embed(
    const float* table, const long long* tokens, int count, float* mean
) {
    float sum = 0;
    for (int i = 0; i < count; ++i) sum += table[tokens[i] * blockDim.x + threadIdx.x];
    mean[threadIdx.x] = sum / count;
}
"""


class Embedder:
    def __init__(self, dev, table):
        self._dev = dev
        self._table = dev.keep(dev.upload(table))  # Outlives every restart.
        self._embed = dev.compile(SOURCE)["embed"]  # Reloads itself.
        # A fault ends all work in flight. With one request at a time, only the culprit fails.
        self._turn = asyncio.Lock()

    async def embed(self, tokens):
        dev, width = self._dev, self._table.shape[1]
        async with self._turn:
            ids = await dev.ask(dev.upload, tokens, np.int64)
            mean = await dev.ask(dev.empty, width, np.float32)
            await dev.ask(self._embed, self._table, ids, len(tokens), mean, grid=1, block=width)
            return await dev.ask(mean.numpy)


async def main():
    table = np.random.default_rng(0).standard_normal((1000, 64), np.float32)
    requests = [[1, 2, 3], [999], [4, 1 << 36], [5, 6], [7, 8, 9]]
    with ca.open_device(isolate=True) as dev:
        service = Embedder(dev, table)

        async def handle(number, tokens):
            try:
                mean = await service.embed(tokens)
            except ca.KernelFault as fault:
                print(f"request {number}: crashed with {fault.name}")
            else:
                np.testing.assert_allclose(mean, table[tokens].mean(axis=0), atol=1e-6)
                print(f"request {number}: ok from generation {dev.generation}")

        await asyncio.gather(*(handle(*request) for request in enumerate(requests)))
        print(f"the device is {dev.health()}, and kept {dev.stats().kept_bytes:,} bytes")


if __name__ == "__main__":
    asyncio.run(main())
