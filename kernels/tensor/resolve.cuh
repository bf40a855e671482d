// From ARRAYS of indices, which broadcast together, to places along one axis that spans
// all the axes that they index. A place of -1 is not to be written.
//
// Where places repeat and the last must win, each CLAIMs a slot of a table for its number, and the
// highest stays. Then they SETTLE: the losers become -1, and so do all if any index was bad.
// One block runs all the phases. With more, each phase is a launch.
//
// One block that MOVES single Items keeps the places to itself, and writes the winners at once.
// The walk's last operand is then their values.
// What was never written is moved like the rest. cuda_accel: ignore_file[uninitialized]

enum Finding { REPEATS = 1, BAD = 2 };
enum Phase { CLEAR = 1, PLACE = 2, CLAIM = 4, SETTLE = 8 };

struct Indexed {
    i64 length, step;
    i64 bytes;  // Of an index. Negative if it is signed.
};

struct Resolve {
    i64* places;
    Index* table;  // The worst Finding, and then the slots. They start at zero, or by CLEAR.
    char* target;
    const char* indices[ARRAYS];
    const char* values;  // If null, each is the `constant`.
    u64 reports[ARRAYS];
    u64 constant[2];
    i64 target_offset, target_step;
    u64 phases;
    i64 origin;
    // With no `shift`, each place has a slot. Otherwise a hash says where its search starts.
    u64 slots, shift;
    Indexed axes[ARRAYS];
    Walk<RANK> walk;
};

INLINE i64 index_at(const char* at, i64 bytes) {
    if (bytes == 8 || bytes == -8) return *(const i64*)at;
    if (bytes == 4 || bytes == -4) return bytes < 0 ? (i64) * (const i32*)at : *(const u32*)at;
    if (bytes == 2 || bytes == -2) return bytes < 0 ? *(const i16*)at : *(const u16*)at;
    return bytes < 0 ? *(const i8*)at : *(const u8*)at;
}

INLINE u64 home(u64 place, u32 shift) { return shift ? place * 0x9e3779b97f4a7c15 >> shift : place; }

extern "C" __global__ void __launch_bounds__(1024) resolve(const Resolve p) {
    const Index first = (Index)blockIdx.x * blockDim.x + threadIdx.x, step = (Index)gridDim.x * blockDim.x;
    const Index count = p.walk.count;
    __shared__ i64 own_places[MOVES ? MOST_ALONE : 1];
    __shared__ Index own_table[MOVES ? 2 * MOST_ALONE + 1 : 1];
    i64* const places = MOVES ? own_places : p.places;
    Index* const table = MOVES ? own_table : p.table;
    Index* const slots = table + 1;
    if (p.phases & CLEAR) {
        for (Index i = first; i <= p.slots; i += step) table[i] = 0;
        __syncthreads();
    }
    if (p.phases & PLACE) {
        for (Index i = first; i < count; i += step) {
            const Offsets at = p.walk.locate(i);
            i64 place = p.origin;
#pragma unroll
            for (int k = 0; k < ARRAYS; ++k) {
                const Indexed axis = p.axes[k];
                const i64 given = index_at(p.indices[k] + at.of[k], axis.bytes);
                const u64 index = given < 0 && axis.bytes < 0 ? given + axis.length : given;
                if (index < axis.length) {
                    place += index * axis.step;
                } else {
                    atomicMax(table, BAD);
                    report(p.reports[k], given, axis.length);
                }
            }
            places[i] = place;
        }
        __syncthreads();
    }
    if (p.phases & CLAIM) {
        bool repeats = false;
        for (Index i = first; i < count; i += step) {
            const i64 place = places[i];
            u64 slot = home(place, p.shift);
            for (; p.shift; slot = (slot + 1) & (p.slots - 1)) {
                const Index holder = atomicCAS(slots + slot, 0, i + 1);
                if (!holder || places[holder - 1] == place) break;
            }
            const Index rival = atomicMax(slots + slot, i + 1);
            repeats |= rival && rival != i + 1;
        }
        if (__syncthreads_or(repeats) && !threadIdx.x) atomicMax(table, REPEATS);
        __syncthreads();
    }
    if (p.phases & SETTLE) {
        const Index finding = *table;
        for (Index i = first; i < count && (finding || MOVES); i += step) {
            const i64 place = places[i];
            bool wins = !finding;
            if (finding == REPEATS) {
                u64 slot = home(place, p.shift);
                while (p.shift && places[slots[slot] - 1] != place) slot = (slot + 1) & (p.slots - 1);
                wins = slots[slot] == i + 1;
            }
            if (!MOVES && !wins) places[i] = -1;
            if (MOVES && wins) {
                const Item* const value = (const Item*)(p.values + p.walk.locate(i).of[OPERANDS - 1]);
                *(Item*)(p.target + p.target_offset + place * p.target_step) =
                    p.values ? *value : from_bits<Item>(p.constant[0], p.constant[1]);
            }
        }
    }
}
