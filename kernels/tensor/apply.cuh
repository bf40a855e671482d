// `ufunc.at`: the updates of each element, one after another in the order of the indices.
//
// The places are sorted, and `order` says which update each was. The thread at the first of a run
// of equal places applies them all. The walk covers the axes that are not indexed.
// Generated before this: the types of the Target and of an Update, and `applied`.

struct Apply {
    char* target;
    const char* updates;
    const i64 *places, *order;
    u64 token;
    u64 count;
    i64 target_step, update_step;
    Walk<RANK> walk;
};

extern "C" __global__ void __launch_bounds__(THREADS) apply(const Apply p) {
    constexpr int BATCH = 4;
    const u64 thread = (u64)blockIdx.x * THREADS + threadIdx.x;
    u64 i = thread / p.walk.count;
    if (i >= p.count) return;
    const i64 place = p.places[i];
    if (place < 0 || (i && p.places[i - 1] == place)) return;
    const Offsets at = p.walk.locate(thread - i * p.walk.count);
    Target* const target = (Target*)(p.target + place * p.target_step + at.of[0]);
    Target value = *target;
    for (bool more = true; more; i += BATCH) {
        bool same_place[BATCH];
        Update update[BATCH] = {};
#pragma unroll
        for (int k = 0; k < BATCH; ++k) {
            const u64 next = min(i + k, p.count - 1);
            same_place[k] = p.places[next] == place && next == i + k;
            if (p.updates) update[k] = *(const Update*)(p.updates + p.order[next] * p.update_step + at.of[1]);
        }
#pragma unroll
        for (int k = 0; k < BATCH; ++k)
            if (same_place[k]) value = applied(value, update[k], p);
        more = same_place[BATCH - 1];
    }
    *target = value;
}
