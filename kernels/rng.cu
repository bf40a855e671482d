// Turns a generator's words into values of a distribution. These ship as PTX, so that they work
// without NVRTC: run kernels/generate.py after a change. Launch them on a 1-D grid of any size,
// in blocks of THREADS.
//
// Every value takes one Word, as wide as itself, and depends on no other. So a result does not
// depend on the grid, nor on how a draw is split into calls.

typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

constexpr int THREADS = 256;

#include "tensor/report.cuh"

struct Draw {
    char* out;
    u64 seed;
    u64 first;  // The first value's place in the generator's sequence, counted in Words.
    u64 count;
    u64 scalars[2];  // Each parameter, in the low bytes.
    // Or, unless null, one for each value. The scalar is then a token for `report`.
    const char* arrays[2];
    u64 law;
    const char* source;  // cuRAND's output. If null, Philox's words are computed here.
    u32 source_width;  // In bytes.
    u32 dimensions;  // Of a quasi-random source, or else 0.
    const u64* origin;  // In a graph, the present launch's seed and first. Only `singly` looks.
};

// Written in C, this often becomes two multiplications, and the multiplier bounds Philox's speed.
__device__ __forceinline__ uint2 wide_product(u32 a, u32 b) {
    uint2 halves;
    asm("{ .reg .u64 p; mul.wide.u32 p, %2, %3; mov.b64 {%0, %1}, p; }"
        : "=r"(halves.x), "=r"(halves.y) : "r"(a), "r"(b));
    return halves;
}

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).
__device__ __forceinline__ uint4 philox(u64 key, u64 low, u64 high) {
    uint4 c = make_uint4(low, low >> 32, high, high >> 32);
    u32 k0 = key, k1 = key >> 32;
#pragma unroll
    for (int round = 0; round < 10; ++round, k0 += 0x9e3779b9, k1 += 0xbb67ae85) {
        const uint2 p0 = wide_product(c.x, 0xd2511f53), p1 = wide_product(c.z, 0xcd9e8d57);
        c = make_uint4(p1.y ^ c.y ^ k0, p1.x, p0.y ^ c.w ^ k1, p0.x);
    }
    return c;
}

__device__ __noinline__ ulonglong2 philox_pair(u64 key, u64 low, u64 high) {
    const uint4 c = philox(key, low, high);
    return make_ulonglong2((u64)c.y << 32 | c.x, (u64)c.w << 32 | c.z);
}

// As many more bits as a rejection method asks for, private to one value.
struct Spare {
    u64 word, place, used;
    bool quasi;  // Rejection would spoil the word's even spread, so do without it if possible.
    // The top bit keeps these counters apart from the generator's own.
    __device__ ulonglong2 next() { return philox_pair(word, ++used | 1ULL << 63, place); }
};

// In [0, 1), and exact.
__device__ __forceinline__ float unit(u32 word) { return (word >> 8) * 0x1p-24f; }
__device__ __forceinline__ double unit(u64 word) { return (word >> 11) * 0x1p-53; }

// In (0, 1], with all of the word's bits near 0.
__device__ __forceinline__ float positive(u32 word) { return fmaf(word, 0x1p-32f, 0x1p-33f); }
__device__ __forceinline__ double positive(u64 word) { return fma((double)word, 0x1p-64, 0x1p-65); }

template <class Word>
__device__ __forceinline__ bool upper_half(Word word) { return word >> (8 * sizeof(Word) - 1); }

// The probability of the nearer tail, so that both tails are equally fine.
template <class Word>
__device__ __forceinline__ auto tail(Word word) { return positive(upper_half(word) ? ~word : word); }

// Chebyshev fits, highest power first, from mpmath's chebyfit. The first is 2 atanh(s) / s in s^2,
// up to 0.02945. The second is sqrt(2) erfinv(q) / q in w - 3.125, where w = -log(1 - q^2) is up to
// 6.25, as in Giles's "Approximating the erfinv function" (2011). Its error is below 1e-14.
__constant__ double LOG_FIT[] = {
    0.1683832517550956, 0.18121880601878923, 0.22223436167305083, 0.2857141599887074,
    0.4000000006187787, 0.6666666666655262, 2.0000000000000004,
};
__constant__ double GAUSSIAN_FIT[] = {
    1.5454626448752532e-18, 3.535493215238542e-18, -1.822974541472764e-16, 2.9934336912741234e-16,
    9.306424556212116e-15, -6.066557313526343e-14, -1.1463928571362794e-13, 3.749492493767794e-12,
    -1.835294109783545e-11, -7.670562594520385e-11, 1.4866496933450912e-09, -5.8157828698644744e-09,
    -4.1111734315631163e-08, 5.988887831763691e-07, -1.9310650340308037e-06,
    -1.9632852176897087e-05, 0.0002640820495433806, -0.0010475115697944517, -0.008532899177267704,
    0.33963495870117993, 2.338620710026593,
};

template <class Real, int N>
__device__ __forceinline__ Real polynomial(const Real (&fit)[N], Real x) {
    Real sum = fit[0];
#pragma unroll
    for (int i = 1; i < N; ++i) sum = fma(sum, x, fit[i]);
    return sum;
}

// Inversion, unlike Box and Muller's pairs, keeps quasi-random points evenly spread. A fit serves
// for all but one value in a thousand. The rest need normcdfinv, whose branches cost much time.
template <class Real, class Word>
struct Fitted {
    Word word;
    Real z;
    bool in_tail;
};

__device__ __forceinline__ Fitted<float, u32> fit_gaussian(u32 word) {
    // As GAUSSIAN_FIT, in log2(1 - q^2) from -9 to 0. Its error is below 2e-8.
    const float fit[] = {
        2.5315992e-11f, 1.381865e-09f, 3.0980264e-08f, 3.3834067e-07f, 1.2702136e-06f,
        -7.9859055e-06f, -3.7439087e-05f, 0.0011041928f, 0.0078497315f, -0.22743277f, 1.2533141f,
    };
    const float p = fmaf(upper_half(word) ? ~word : word, 0x1p-31f, 0x1p-32f), q = 1 - p;
    float x;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(fmaf(p, q, p)));
    const u32 sign = ~word & 1u << 31;
    return {word, __uint_as_float(__float_as_uint(q * polynomial(fit, x)) ^ sign), x < -9};
}

__device__ __forceinline__ Fitted<double, u64> fit_gaussian(u64 word) {
    const double q = (i64)(word ^ 1ULL << 63) * 0x1p-63, t = fma(-q, q, 1.0);
    const int high = __double2hiint(t), exponent = (high - 0x3fe6a09e) >> 20;
    // t = m 2^exponent, with m from sqrt(1/2) to sqrt(2).
    const double m = __hiloint2double(high - exponent * (1 << 20), __double2loint(t));
    double inverse;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(m + 1));
    const double error = fma(-inverse, m + 1, 1.0), rough = (m - 1) * inverse;
    const double s = fma(rough, fma(error, error, error), rough);
    const double x = fma(-s, polynomial(LOG_FIT, s * s), fma(-0.6931471805599453, (double)exponent, -3.125));
    return {word, q * polynomial(GAUSSIAN_FIT, x), t < 0x1p-9};
}

template <class Word>
__device__ __noinline__ auto gaussian_tail(Word word) {
    const auto z = normcdfinv(tail(word));
    return upper_half(word) ? -z : z;
}

template <class Real, class Word>
__device__ __forceinline__ Real gaussian(Fitted<Real, Word> fitted) {
    return fitted.in_tail ? gaussian_tail(fitted.word) : fitted.z;
}

template <class Word>
__device__ __forceinline__ auto gaussian(Word word) { return gaussian(fit_gaussian(word)); }

// One copy of each, because the driver compiles this file when a process first needs it.
__device__ __noinline__ double ln(double x) { return log(x); }
__device__ __noinline__ double power_of_e(double x) { return exp(x); }
__device__ __forceinline__ float ln(float x) { return logf(x); }
__device__ __forceinline__ float power_of_e(float x) { return expf(x); }

template <class Real>
__device__ __noinline__ Real cot_pi(Real x) {
    Real sine, cosine;
    sincospi(x, &sine, &cosine);
    return cosine / sine;
}

__device__ __forceinline__ float just_below(float x) {
    return __int_as_float(x == 0 ? 0x80000001 : __float_as_int(x) + (x > 0 ? -1 : 1));
}

__device__ __forceinline__ double just_below(double x) {
    return __longlong_as_double(x == 0 ? 1ULL << 63 | 1 : __double_as_longlong(x) + (x > 0 ? -1 : 1));
}

// What a bad parameter on the device gives, besides its report.
__device__ __forceinline__ double invalid() { return __longlong_as_double(0x7ff8ULL << 48); }
__device__ __forceinline__ bool within(double x, double least, double most) {
    return x >= least && x <= most;
}
constexpr double LARGEST = 0x1.fffffffffffffp1023, SMALLEST = 0x1p-1074, MOST_POISSON = 1e15;

// A gamma variate is `factor * exp(log_boost / shape)`. Below a shape of 1 that can underflow, so
// beta takes the parts. The method is Marsaglia and Tsang's (2000).
template <class Real>
struct GammaParts {
    Real factor, log_boost;
};

template <class Real, class Word>
__device__ __forceinline__ bool try_gamma(Real shape, Word first, Word second, Real& factor) {
    const Real d = shape + (shape < 1 ? Real(2.0 / 3) : Real(-1.0 / 3));
    const Real z = gaussian(first), u = positive(second), root = 1 + rsqrt(d) * Real(1.0 / 3) * z;
    const Real v = root * root * root, square = z * z;
    factor = d * v;
    if (root <= 0) return false;
    return u < 1 - Real(0.0331) * square * square || ln(u) < square / 2 + d * (1 - v + ln(v));
}

__device__ __noinline__ GammaParts<double> gamma_parts(double shape, Spare spare) {
    GammaParts<double> parts = {0, shape < 1 ? ln(positive(spare.next().x)) : 0};
    for (;;) {
        const ulonglong2 words = spare.next();
        if (try_gamma(shape, words.x, words.y, parts.factor)) return parts;
    }
}

__device__ __forceinline__ GammaParts<float> gamma_parts(float shape, Spare spare) {
    for (float factor;;) {
        const ulonglong2 words = spare.next();
        if (try_gamma(shape, (u32)words.x, (u32)(words.x >> 32), factor)) {
            return {factor, shape < 1 ? ln(positive((u32)words.y)) : 0};
        }
    }
}

template <class Real>
__device__ __forceinline__ Real gamma_in(Real shape, Real scale, Spare spare) {
    const GammaParts<Real> g = gamma_parts(shape, spare);
    return scale * g.factor * (shape < 1 ? power_of_e(g.log_boost / shape) : 1);
}

template <class Real>
__device__ __forceinline__ Real gamma_variate(double shape, double scale, Spare spare) {
    // Beyond these bounds float would underflow too soon, or blur the test for acceptance.
    if (sizeof(Real) == 4 && within(shape, 0.25, 64) && within(scale, 0x1p-64, 0x1p64)) {
        return gamma_in<float>(shape, scale, spare);
    }
    if (!within(shape, 0, LARGEST) || scale < 0) return invalid();
    return shape == 0 ? 0 : gamma_in(shape, scale, spare);
}

__device__ __noinline__ double beta_variate(double a, double b, Spare spare) {
    if (!within(a, SMALLEST, LARGEST) || !within(b, SMALLEST, LARGEST)) return invalid();
    const auto x = gamma_parts(a, spare);
    spare.used = 1ULL << 32;
    const auto y = gamma_parts(b, spare);
    const double least = min(a, b);
    const double boost = (y.log_boost * (least / b) - x.log_boost * (least / a)) / least;
    return x.factor / (x.factor + y.factor * (least < 1 ? power_of_e(boost) : 1));
}

// Arranged so that terms of the size of `mean` never cancel.
__device__ __forceinline__ double log_poisson_mass(double k, double mean) {
    if (k < 16) {
        double ratio = 1;
#pragma unroll 1
        for (double n = 1; n <= k; ++n) ratio *= mean / n;
        return ln(ratio) - mean;
    }
    const double r = 1 / (k * k), excess = k - mean;
    const double stirling = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r / 1680))) / k;
    return excess - k * log1p(excess / mean) - ln(6.283185307179586 * k) / 2 - stirling;
}

// Inversion for a small mean, and otherwise Hormann's transformed rejection (1993).
__device__ __noinline__ i64 poisson_variate(double mean, Spare spare) {
    if (!within(mean, 0, MOST_POISSON)) return -1;
    if (mean < 10) {
        double left = unit(spare.word), mass = power_of_e(-mean);
        i64 k = 0;
#pragma unroll 1
        for (; left >= mass && mass > 0x1p-60; mass *= mean / ++k) left -= mass;
        return k;
    }
    const double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
    const double hat = 1.1239 + 1.1328 / (b - 3.4), squeeze = 0.9277 - 3.6224 / (b - 2);
    const double whole = floor(mean);
    for (;;) {
        const ulonglong2 words = spare.next();
        const double u = unit(words.x) - 0.5, v = positive(words.y), edge = 0.5 - fabs(u);
        const double k = whole + floor((2 * a / edge + b) * u + (mean - whole) + 0.43);
        if (edge >= 0.07 && v <= squeeze) return k;
        if (k < 0 || (edge < 0.013 && v > edge)) continue;
        if (ln(v * hat / (a / (edge * edge) + b)) <= log_poisson_mass(k, mean)) return k;
    }
}

__device__ __forceinline__ u32 high_product(u32 a, u32 b) { return __umulhi(a, b); }
__device__ __forceinline__ u64 high_product(u64 a, u64 b) { return __umul64hi(a, b); }

// Lemire's rejection (2019), for the few words that might favour some results.
template <class Word>
__device__ __noinline__ Word unbiased(Word word, Word span, Spare spare) {
    const Word surplus = (0 - span) % span;
    while (word * span < surplus) word = spare.next().x;
    return word;
}

// The place of the first of `count` rising bounds that is above `u`. The last bound is 1.
__device__ __forceinline__ i64 search(const double* bounds, u64 count, double u) {
    u64 low = 0, high = count - 1;
    while (low < high) {
        const u64 middle = (low + high) / 2;
        if (bounds[middle] > u) high = middle; else low = middle + 1;
    }
    return low;
}

// cuRAND writes each dimension's numbers together, and we each point's. Its scrambling takes no
// seed, so a seed other than 0 flips the same bits throughout a dimension.
__device__ __forceinline__ u64 fetch(const Draw& d, u64 i) {
    u64 flips = 0;
    if (d.dimensions) {
        const u64 point = i / d.dimensions, dimension = i - point * d.dimensions;
        i = dimension * (d.count / d.dimensions) + point;
        if (d.seed) flips = philox_pair(d.seed, dimension, ~0ULL).x;
    }
    if (d.source_width == 8) return flips ^ ((const u64*)d.source)[i];
    return flips ^ (u64)((const u32*)d.source)[i] << 32;
}

template <class To, class From>
__device__ __forceinline__ To bit_cast(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class Word>
struct __align__(16) Block {
    static constexpr int SIZE = 16 / sizeof(Word);
    Word items[SIZE];
};

// In cuRAND's order, which takes a block from each of 65,536 subsequences in turn.
template <class Word>
__device__ __forceinline__ Block<Word> philox_block(u64 seed, u64 index) {
    return bit_cast<Block<Word>>(philox(seed, index >> 16, index & 0xffff));
}

#define FOR_EACH(i, count)                                                    \
    _Pragma("unroll 1") for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; \
                             i < (count); i += (u64)gridDim.x * blockDim.x)

// One value for each thread, from any source and with any parameters.
template <class Word, class Parameter, class Law>
__device__ __forceinline__ void singly(const Draw& d, Law law) {
    constexpr int SIZE = Block<Word>::SIZE;
    const u64 seed = d.origin ? d.origin[0] : d.seed, first = d.origin ? d.origin[1] : d.first;
    FOR_EACH(i, d.count) {
        const u64 place = first + i;
        u64 bits;
        if (d.source) {
            bits = fetch(d, i);
        } else {
            const u64 index = place / SIZE, byte = place % SIZE * sizeof(Word);
            const ulonglong2 pair = philox_pair(seed, index >> 16, index & 0xffff);
            bits = (byte < 8 ? pair.x : pair.y) << (8 - sizeof(Word) - byte % 8) * 8;
        }
        const Word word = bits >> (8 - sizeof(Word)) * 8;
        const Parameter *as = (const Parameter*)d.arrays[0], *bs = (const Parameter*)d.arrays[1];
        const Parameter a = as ? as[i] : bit_cast<Parameter>(d.scalars[0]);
        const Parameter b = bs ? bs[i] : bit_cast<Parameter>(d.scalars[1]);
        ((Word*)d.out)[i] = law(word, a, b, Spare{word, place, 0, d.dimensions != 0});
    }
}

struct Unchanged {
    template <class Word>
    __device__ __forceinline__ Word operator()(Word word) { return word; }
};

struct Fit {
    template <class Word>
    __device__ __forceinline__ auto operator()(Word word) { return fit_gaussian(word); }
};

// The same values, a block of Philox's for each thread, and with scalar parameters only. All of a
// block's words `begin` before any meets the law's branches, so that they share loads of constants.
template <class Value, class Word, class Parameter = Value, class Law, class Begin = Unchanged>
__device__ __forceinline__ void in_blocks(const Draw& d, Law law, Begin begin = {}) {
    constexpr int SIZE = Block<Word>::SIZE;
    const u64 skipped = d.first % SIZE, end = skipped + d.count;
    const Parameter a = bit_cast<Parameter>(d.scalars[0]), b = bit_cast<Parameter>(d.scalars[1]);
    Value* const base = (Value*)d.out - skipped;
    const u32 lane = threadIdx.x % 32, warp_start = threadIdx.x - lane;
    // Whole warps go round together. Between these two bounds, all their values are wanted.
    const u64 inner_start = skipped ? 32 : 0, inner_end = end / (32 * SIZE) * 32;
    __shared__ Block<Value> staged[THREADS];
    const Value* const neighbours = (Value*)&staged[warp_start] + lane;
    FOR_EACH(n, (end + 32 * SIZE - 1) / (32 * SIZE) * 32) {
        const u64 index = d.first / SIZE + n;
        const Block<Word> words = philox_block<Word>(d.seed, index);
        decltype(begin(Word())) begun[SIZE];
#pragma unroll
        for (int j = 0; j < SIZE; ++j) begun[j] = begin(words.items[j]);
        Block<Value> values;
#pragma unroll
        for (int j = 0; j < SIZE; ++j) {
            values.items[j] = law(begun[j], a, b, Spare{words.items[j], index * SIZE + j});
        }
        const bool inner = n >= inner_start && n < inner_end;
        if (inner && (u64)base % 16 == 0) {
            ((Block<Value>*)base)[n] = values;
            continue;
        }
        // Single stores are quick only if neighbouring threads write neighbouring values.
        staged[threadIdx.x] = values;
        __syncwarp();
        const u64 start = (n - lane) * SIZE + lane;
        if (inner) {
#pragma unroll
            for (int i = 0; i < 32 * SIZE; i += 32) base[start + i] = neighbours[i];
        } else {
#pragma unroll 1
            for (int i = 0; i < 32 * SIZE; i += 32) {
                if (start + i - skipped < d.count) base[start + i] = neighbours[i];
            }
        }
        __syncwarp();
    }
}

// A law is a function of a value's `word`, its two parameters, and its `spare` bits.
#define LAW(name, ...)                                                                 \
    struct name {                                                                      \
        template <class Word, class T>                                                 \
        __device__ __forceinline__ auto operator()(Word word, T a, T b, Spare spare) { \
            __VA_ARGS__                                                                \
        }                                                                              \
    };

template <class Real>
__device__ __forceinline__ Real scale(Real x) { return x < 0 ? (Real)invalid() : x; }

template <class Real>
__device__ __forceinline__ Real highest(Real a, Real b) {
    return a < b ? just_below(b) : a == b ? a : (Real)invalid();
}

template <class Real, class Word>
__device__ __forceinline__ Real between(Word word, Real a, Real b, Real most) {
    const Real x = fma(unit(word), b - a, a);
    return x <= most ? x : most;
}

// The compiler would not lift `highest` out of the loop.
template <class Real, class Word>
__device__ __forceinline__ void uniforms(const Draw& d) {
    const Real most = highest(bit_cast<Real>(d.scalars[0]), bit_cast<Real>(d.scalars[1]));
    in_blocks<Real, Word>(d, [=](Word word, Real a, Real b, Spare) { return between(word, a, b, most); });
}

LAW(Uniform, return between(word, a, b, highest(a, b));)
LAW(Normal, return fma(gaussian(word), scale(b), a);)
LAW(Lognormal, return power_of_e(fma(gaussian(word), scale(b), a));)
LAW(Exponential, return fabs(ln(positive((Word)~word))) * scale(a);)
LAW(Cauchy,
    const T x = cot_pi(tail(word));
    return fma(upper_half(word) ? x : -x, scale(b), a);)
// One of `b` integers from `a` on, where 0 stands for all.
LAW(Integers,
    if (word * b < b && !spare.quasi) word = unbiased(word, b, spare);
    return a + (b ? high_product(word, b) : word);)

template <class Real>
__device__ __noinline__ Real called_gamma(double shape, double scale, u64 word, u64 place) {
    return gamma_variate<Real>(shape, scale, Spare{word, place});
}

template <class Real>
struct Gamma {
    template <class Word>
    __device__ __forceinline__ Real operator()(Word word, double a, double b, Spare spare) {
        return called_gamma<Real>(a, b, word, spare.place);
    }
};

// In the order of `DISTRIBUTIONS` in cuda_accel/libs/rng/actor.py.
enum { UNIFORM, NORMAL, LOGNORMAL, EXPONENTIAL, CAUCHY, INTEGERS, GAMMA, BETA, POISSON, DISCRETE };

// The host has checked all but the arrays. The rules are those of rng/prepare/distributions.py.
template <class Real>
__device__ __forceinline__ void check(const Draw& d, Real a, Real b) {
    if (!d.arrays[0] && !d.arrays[1]) return;
    const Real largest = sizeof(Real) == 4 ? 0x1.fffffep127 : LARGEST;
    const auto finite = [=](Real x, Real least) { return x >= least && x <= largest; };
    bool good;
    switch (d.law) {
        case UNIFORM: good = finite(b - a, 0); break;
        case EXPONENTIAL: good = finite(a, 0); break;
        case GAMMA: good = finite(a, 0) && finite(b, 0); break;
        case BETA: good = finite(a, SMALLEST) && finite(b, SMALLEST); break;
        case POISSON: good = a >= 0 && a <= b; break;  // `b` is the most that the dtype allows.
        default: good = finite(a, -largest) && finite(b, 0);
    }
    if (good) return;
    const u64 token = d.arrays[0] ? d.scalars[0] : d.scalars[1];
    report(token, __double_as_longlong(a), __double_as_longlong(b));
}

// The laws share kernels, since each kernel adds to the time that the driver takes to compile.
template <class Real, class Word>
__device__ __forceinline__ void direct(const Draw& d) {
    singly<Word, Word>(d, [&](Word word, Word first, Word second, Spare spare) {
        const Real a = bit_cast<Real>(first), b = bit_cast<Real>(second);
        check(d, a, b);
        switch (d.law) {
            case UNIFORM: return bit_cast<Word>(Uniform()(word, a, b, spare));
            case NORMAL: return bit_cast<Word>(Normal()(word, a, b, spare));
            case LOGNORMAL: return bit_cast<Word>(Lognormal()(word, a, b, spare));
            case EXPONENTIAL: return bit_cast<Word>(Exponential()(word, a, b, spare));
            case CAUCHY: return bit_cast<Word>(Cauchy()(word, a, b, spare));
            default: return Integers()(word, first, second, spare);
        }
    });
}

template <class Real, class Word>
__device__ __forceinline__ void searching(const Draw& d) {
    singly<Word, double>(d, [&](Word word, double a, double b, Spare spare) -> Word {
        check(d, a, b);
        if (sizeof(Word) == 8 && d.law == POISSON) return poisson_variate(a, spare);
        if (sizeof(Word) == 8 && d.law == DISCRETE) {
            return search((const double*)d.scalars[0], d.scalars[1], unit(word));
        }
        if (d.law == GAMMA) return bit_cast<Word>(Gamma<Real>()(word, a, b, spare));
        return bit_cast<Word>((Real)beta_variate(a, b, spare));
    });
}

#define KERNEL(name, ...) extern "C" __global__ void name(const Draw d) { __VA_ARGS__; }
#define KERNELS(bits, Real, Word)                                        \
    KERNEL(direct##bits, direct<Real, Word>(d))                          \
    KERNEL(searching##bits, searching<Real, Word>(d))                    \
    KERNEL(uniform##bits, uniforms<Real, Word>(d))                       \
    KERNEL(normal##bits, in_blocks<Real, Word>(d, Normal(), Fit()))      \
    KERNEL(lognormal##bits, in_blocks<Real, Word>(d, Lognormal(), Fit()))\
    KERNEL(exponential##bits, in_blocks<Real, Word>(d, Exponential()))   \
    KERNEL(gamma##bits, in_blocks<Real, Word, double>(d, Gamma<Real>())) \
    KERNEL(integers##bits, in_blocks<Word, Word>(d, Integers()))

KERNELS(32, float, u32)
KERNELS(64, double, u64)

// out[i, j, :] = items[i, picks[j], :], where the last axis has `run` units of `unit` bytes.
extern "C" __global__ void take(
    char* out, const char* items, const i64* picks, u64 count, u64 picked, u64 choices, u64 run,
    u64 unit
) {
    FOR_EACH(n, count) {
        const u64 row = n / run, i = row / picked;
        const u64 from = (i * choices + picks[row - i * picked]) * run + n - row * run;
        if (unit == 4) ((u32*)out)[n] = ((const u32*)items)[from]; else out[n] = items[from];
    }
}
