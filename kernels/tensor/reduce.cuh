// A reduction, in an order that depends on nothing but its operands' layout. There are no atomics:
// where several blocks share a result, they leave partial totals for finish.cuh.
//
// Generated before this: the Walks Kept and Reduced, the Operands, an Item as for map.cuh, the
// Totals that it adds to, and ACROSS, which says that memory runs along a kept axis. Neighbouring
// threads, and the elements of a pack, then belong to different results.

constexpr int RESULTS = ACROSS ? WIDTH : 1;  // Of one thread.

struct Arguments {
    Operands operands;
    Totals* partial;  // By result and then by split; the other way round if ACROSS.
    f64 terms;        // Of one result.
    u32 splits;       // How many blocks share a result.
    u32 lane_bits;    // How many of a block's threads share it, as a power of two.
    u32 backwards;
    Kept kept;
    Reduced reduced;
};

struct Team {
    u32 lanes, lane;
    u32 spacing;  // Between the threads of neighbouring lanes.
    u64 task;

    INLINE Team(const Arguments& a) {
        const u32 team_bits = THREAD_BITS - a.lane_bits, thread = threadIdx.x;
        lanes = 1 << a.lane_bits;
        spacing = ACROSS ? 1 << team_bits : 1;
        lane = ACROSS ? thread >> team_bits : thread & (lanes - 1);
        task = (u64)block_number(a.backwards) << team_bits;
        task += ACROSS ? thread & (spacing - 1) : thread >> a.lane_bits;
    }

    // Leaves the whole team's total in lane 0. All of a block's threads must call it.
    INLINE void combine(Totals& mine) const {
        __shared__ Totals board[THREADS];
#pragma unroll 1
        for (u32 half = lanes / 2; half; half /= 2) {
            if (lane >= half && lane < 2 * half) board[threadIdx.x] = mine;
            __syncthreads();
            if (lane < half) mine.merge(board[threadIdx.x + half * spacing]);
        }
    }
};

INLINE Totals& partial(const Arguments& a, u64 result, u32 split) {
    return a.partial[ACROSS ? split * a.kept.count * RESULTS + result : result * a.splits + split];
}

INLINE void store(const Arguments& a, u64 result, const Totals& totals) {
    Offsets at = a.kept.locate(result / RESULTS);
#pragma unroll
    for (int n = 0; n < OPERANDS; ++n) {
        at.of[n] += (i64)(result % RESULTS) * (a.kept.axes[0].stride[n] / RESULTS);
    }
    totals.store(a.operands, at, a.terms);
}

// A thread's share of one batch. Only where it is known to be whole does the assembler leave all
// the loads ahead of the arithmetic, to be in flight together.
template <bool Whole>
INLINE void take(const Arguments& a, const Offsets& origin, Index first, u32 lanes, Index count,
                 Totals* totals) {
    const i64 next = ACROSS ? 0 : a.reduced.axes[0].stride[OPERANDS - 1] / WIDTH;
    Item items[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; ++u) {
        const Index i = first + u * lanes;
        if (Whole || i < count) items[u].load(a.operands, a.reduced.locate(i, origin));
    }
#pragma unroll
    for (int u = 0; u < UNROLL; ++u) {
        if (Whole || first + u * lanes < count) items[u].compute(a.operands, totals, next);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) reduce(const Arguments a) {
    const Team team(a);
    const bool wanted = team.task < a.kept.count;
    Totals totals[RESULTS];
#pragma unroll
    for (int r = 0; r < RESULTS; ++r) totals[r].start();

    const Offsets origin = a.kept.locate(team.task);
    const Index count = wanted ? a.reduced.count : 0;
    const Index batch = team.lanes * UNROLL;
    Index first = blockIdx.y * batch + team.lane;
#pragma unroll 1
    for (; first + batch - team.lanes < count; first += a.splits * batch) {
        take<true>(a, origin, first, team.lanes, count, totals);
    }
    if (UNROLL > 1 && first < count) take<false>(a, origin, first, team.lanes, count, totals);

#pragma unroll
    for (int r = 0; r < RESULTS; ++r) {
        if (r) __syncthreads();
        team.combine(totals[r]);
        if (!wanted || team.lane) continue;
        if (a.splits > 1) partial(a, team.task * RESULTS + r, blockIdx.y) = totals[r];
        else store(a, team.task * RESULTS + r, totals[r]);
    }
}
