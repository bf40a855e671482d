// From a thread's number to its place in each operand.
//
// Generated before this: OPERANDS, THREADS, the WIDTH of a pack, how far loops UNROLL, and Index,
// which is u32 if every count is below 2^31.

// A GPU starts blocks in the order of their numbers.
INLINE u32 block_number(bool backwards) { return backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x; }

// In bytes, from each operand's first element.
struct Offsets { i64 of[OPERANDS]; };

struct Axis {
    u64 length;
    u32 magic, shift;  // These divide by the length without a division.
    i64 stride[OPERANDS];

    INLINE u32 quotient(u32 n) const { return (__umulhi(n, magic) + n) >> shift; }
    INLINE u64 quotient(u64 n) const { return n / length; }
};

// The fastest axis is first. One that is walked in packs has their number and stride.
//
// Ties, if there are any, name for each axis and operand the first operand with that stride, or -1
// if it is zero. The compiler then works out each distinct offset once.
template <int Rank, int... Ties> struct Walk {
    u64 count;
    Axis axes[Rank];

    INLINE Offsets locate(Index rest, Offsets at = {}) const {
        constexpr int ties[Rank * OPERANDS] = {Ties...};
#pragma unroll
        for (int k = 0; k < Rank; ++k) {
            const Index outer = k + 1 < Rank ? axes[k].quotient(rest) : 0;
            const Index index = rest - outer * (Index)axes[k].length;
#pragma unroll
            for (int n = 0; n < OPERANDS; ++n) {
                const int like = sizeof...(Ties) ? ties[k * OPERANDS + n] : n;
                if (like >= 0) at.of[n] += (i64)index * axes[k].stride[like];
            }
            rest = outer;
        }
        return at;
    }
};
