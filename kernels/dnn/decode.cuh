// Attention for one query of each head, whose block it has. A few lanes of a warp share a key, and
// keep a running softmax over the keys that fall to them. The block then merges those.
//
// Generated before this: the stored type T; the THREADS in a block; and the LANES that share a key,
// each with WIDTH of its elements.

constexpr int GROUPS = THREADS / LANES, AT_ONCE = 4;

struct alignas(16) Items { T at[WIDTH]; };

// In bytes.
struct Strides { i64 batch, head, key; };

struct Sizes {
    Strides q, k, v;
    i64 keys;
    u32 heads, heads_per_key, head_size, value_size;
    f64 scale;
};

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < count; ++i)

// What to subtract from scores, so that -inf gives a weight of zero even where all are -inf.
INLINE f32 base_of(f32 peak) { return peak == -infinity<f32>() ? 0 : peak; }

extern "C" __global__ void __launch_bounds__(THREADS)
layer(const char* q, const char* k, const char* v, T* out, const Sizes s) {
    const u32 group = threadIdx.x / LANES, first = threadIdx.x % LANES * WIDTH;
    const i64 batch = blockIdx.x / s.heads, head = blockIdx.x % s.heads;
    const i64 key_head = head / s.heads_per_key;
    q += batch * s.q.batch + head * s.q.head + first * sizeof(T);
    k += batch * s.k.batch + key_head * s.k.head + first * sizeof(T);
    v += batch * s.v.batch + key_head * s.v.head + first * sizeof(T);

    const Items query = first < s.head_size ? *(const Items*)q : Items{};
    f32 peak = -infinity<f32>(), total = 0, sums[WIDTH] = {};
    for (i64 start = 0; start < s.keys; start += GROUPS * AT_ONCE) {
        Items keys[AT_ONCE] = {}, values[AT_ONCE] = {};
        EACH(j, AT_ONCE) {
            const i64 key = start + j * GROUPS + group;
            if (key < s.keys && first < s.head_size) keys[j] = *(const Items*)(k + key * s.k.key);
            if (key < s.keys && first < s.value_size) values[j] = *(const Items*)(v + key * s.v.key);
        }
        f32 scores[AT_ONCE], highest = peak;
        EACH(j, AT_ONCE) {
            f32 dot = 0;
            EACH(i, WIDTH) dot += widen(query.at[i]) * widen(keys[j].at[i]);
#pragma unroll
            for (int apart = LANES / 2; apart; apart /= 2) {
                dot += __shfl_xor_sync(0xffffffff, dot, apart);
            }
            const bool exists = start + j * GROUPS + group < s.keys;
            scores[j] = exists ? dot * (f32)s.scale : -infinity<f32>();
            highest = fmaxf(highest, scores[j]);
        }
        const f32 base = base_of(highest), shrink = expf(peak - base);
        peak = highest;
        total *= shrink;
        EACH(i, WIDTH) sums[i] *= shrink;
        EACH(j, AT_ONCE) {
            const f32 weight = expf(scores[j] - base);
            total += weight;
            EACH(i, WIDTH) sums[i] += weight * widen(values[j].at[i]);
        }
    }

    __shared__ f32 peaks[GROUPS], totals[GROUPS], parts[GROUPS][LANES * WIDTH];
    if (!first) peaks[group] = peak;
    __syncthreads();
    f32 highest = peak;
    for (int other = 0; other < GROUPS; ++other) highest = fmaxf(highest, peaks[other]);
    const f32 shrink = expf(peak - base_of(highest));
    if (!first) totals[group] = total * shrink;
    EACH(i, WIDTH) parts[group][first + i] = sums[i] * shrink;
    __syncthreads();
    for (u32 column = threadIdx.x; column < s.value_size; column += THREADS) {
        f32 sum = 0, weights = 0;
        for (int other = 0; other < GROUPS; ++other) {
            sum += parts[other][column];
            weights += totals[other];
        }
        out[(i64)blockIdx.x * s.value_size + column] = convert<T>(weights == 0 ? sum : sum / weights);
    }
}
