// What dev.bench runs around the work that it times.

__device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// Holds back its stream until the host has counted up to `ticket`, or for `patience` nanoseconds.
extern "C" __global__ void hold(const volatile unsigned long long* released,
                                unsigned long long ticket, unsigned long long patience) {
    const unsigned long long start = nanoseconds();
    while (*released < ticket && nanoseconds() - start < patience) {}
}

// Fills the caches with zeros that it only reads, so that nothing is left to be written back.
extern "C" __global__ void evict(uint4* zeros, unsigned long long count) {
    unsigned any = 0;
    const unsigned long long step = (unsigned long long)gridDim.x * blockDim.x;
    for (auto i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) {
        const uint4 four = zeros[i];
        any |= four.x | four.y | four.z | four.w;
    }
    if (any) zeros->x = 0;
}
