// `ufunc.at`: the updates of each element, one after another in the order of the indices.
//
// The places are sorted, and `order` says which update each was. The thread at the first of a run
// of equal places applies them all. If the ufunc is associative, `fold` has first combined each
// whole CHUNK of a run into one update. The walk covers the axes that are not indexed.
// Generated before this: the types of the Target and of an Update, and `applied`.

struct Apply {
    char* target;
    const char* updates;
    const i64 *places, *order;
    Update* folded;  // By chunk, or null.
    u64 token;
    u64 count;
    i64 target_step, update_step;
    Walk<RANK> walk;
};

constexpr int BATCH = 4;

INLINE Update update_of(const Apply& p, u64 i, const Offsets& at) {
    return p.updates ? *(const Update*)(p.updates + p.order[i] * p.update_step + at.of[1]) : Update();
}

INLINE bool fills_chunk(const Apply& p, u64 first, i64 place) {
    return first + CHUNK <= p.count && p.places[first + CHUNK - 1] == place;
}

// Applies the updates from `i` on that are at `place`, up to `stop`. It gives where it ended.
INLINE u64 run(const Apply& p, Target& value, u64 i, u64 stop, i64 place, const Offsets& at) {
    for (;;) {
        bool belongs[BATCH];
        Update update[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; ++k) {
            const u64 next = min(i + k, stop - 1);
            belongs[k] = p.places[next] == place && next == i + k;
            update[k] = update_of(p, next, at);
        }
#pragma unroll
        for (int k = 0; k < BATCH; ++k) {
            if (!belongs[k]) return i;
            value = applied(value, update[k], p), ++i;
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) fold(const Apply p) {
    if constexpr (ASSOCIATIVE) {
        const u64 thread = (u64)blockIdx.x * THREADS + threadIdx.x, chunk = thread / p.walk.count;
        const u64 first = chunk * CHUNK;
        if (first >= p.count || !fills_chunk(p, first, p.places[first])) return;
        const Offsets at = p.walk.locate(thread - chunk * p.walk.count);
        Target value = convert<Target>(update_of(p, first, at));
        run(p, value, first + 1, first + CHUNK, p.places[first], at);
        p.folded[thread] = convert<Update>(value);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) apply(const Apply p) {
    const u64 thread = (u64)blockIdx.x * THREADS + threadIdx.x;
    u64 i = thread / p.walk.count;
    if (i >= p.count) return;
    const i64 place = p.places[i];
    if (place < 0 || (i && p.places[i - 1] == place)) return;
    const u64 within = thread - i * p.walk.count;
    const Offsets at = p.walk.locate(within);
    Target* const target = (Target*)(p.target + place * p.target_step + at.of[0]);
    Target value = *target;
    while (i < p.count) {
        if (ASSOCIATIVE && i % CHUNK == 0 && fills_chunk(p, i, place)) {
            value = applied(value, p.folded[i / CHUNK * p.walk.count + within], p), i += CHUNK;
            continue;
        }
        const u64 stop = min(i / CHUNK * CHUNK + CHUNK, p.count);
        if ((i = run(p, value, i, stop, place, at)) < stop) break;
    }
    *target = value;
}
