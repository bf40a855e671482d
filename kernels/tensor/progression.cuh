// numpy.arange, from its first two elements. It needs Item, THREADS and UNROLL.

struct Progression {
    Item* out;
    u64 count;
    u64 first[2], second[2];
};

extern "C" __global__ void __launch_bounds__(THREADS) progression(const Progression p) {
    const Item first = from_bits<Item>(p.first[0], p.first[1]);
    const Item second = from_bits<Item>(p.second[0], p.second[1]);
    using Wide = decltype(widen(first));
    const Wide step = op::subtract(widen(second), widen(first));
#pragma unroll
    for (int k = 0; k < UNROLL; ++k) {
        const u64 i = ((u64)blockIdx.x * UNROLL + k) * THREADS + threadIdx.x;
        const Wide value = op::add(widen(first), op::multiply(convert<Wide>(i), step));
        if (i < p.count) p.out[i] = i == 0 ? first : i == 1 ? second : convert<Item>(value);
    }
}
