// An elementwise kernel.
//
// Generated before this: the Operands, the Walk of their Elements, and an Item, which loads one pack
// of each input and then computes and stores one of each output.

struct Arguments {
    Operands operands;
    u32 backwards;
    Elements walk;
};

extern "C" __global__ void __launch_bounds__(THREADS) map(const Arguments a) {
    const Index first = (Index)block_number(a.backwards) * (THREADS * UNROLL) + threadIdx.x;
    const Index count = a.walk.count;
    Item items[UNROLL];
    // All the loads come first, to be in flight together: an output may be an input, so the
    // compiler cannot move one past a store.
#pragma unroll
    for (int u = 0; u < UNROLL; ++u) {
        const Index i = first + u * THREADS;
        if (i < count) items[u].load(a.operands, a.walk.locate(i));
    }
#pragma unroll
    for (int u = 0; u < UNROLL; ++u) {
        if (first + u * THREADS < count) items[u].compute(a.operands);
    }
}
