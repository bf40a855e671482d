// NumPy's order of real numbers, as that of unsigned keys: -0 equals 0, and NaNs come last.
//
// Generated before this: the unsigned Bits of an element, and INF, which is the bits of infinity
// for a float and otherwise 0. A kernel's `flip` has the bits to invert first. By it, one kernel
// serves signed and unsigned integers, and both directions.

template <bool Long> struct Widest { using Type = u32; };
template <> struct Widest<true> { using Type = u64; };
using Key = Widest<sizeof(Bits) == 8>::Type;

constexpr int KEY_BITS = 8 * sizeof(Bits);
constexpr Key SIGN = (Key)1 << (KEY_BITS - 1), LAST_KEY = (Bits)~(Key)0;

INLINE Key key_of(Key bits, Key flip) {
    if constexpr (!INF) return bits ^ flip;
    const Key size = bits & (SIGN - 1);
    const Key key = (bits ^ flip) & SIGN ? SIGN - size : SIGN + size;
    return size > INF ? LAST_KEY : key;
}

// An element with the last key.
INLINE Key last_bits(Key flip) { return INF ? LAST_KEY : LAST_KEY ^ flip; }
