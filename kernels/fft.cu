// What NumPy's transforms need beside cuFFT. These ship as PTX, so that they work without NVRTC:
// run kernels/generate.py after a change. Launch them on a 1-D grid of any size.

typedef unsigned long long u64;

#define FOR_EACH(i, count)                                                   \
    _Pragma("unroll 1") for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; \
                             i < (count); i += (u64)gridDim.x * blockDim.x)

template <class Real, int N>
struct alignas(N * sizeof(Real)) Pack {
    Real part[N];
};

template <class Real, int N>
__device__ __forceinline__ Pack<Real, N> times(Pack<Real, N> value, Real factor) {
#pragma unroll
    for (int k = 0; k < N; ++k) value.part[k] *= factor;
    return value;
}

// Multiplies `count` packs in place.
#define SCALE(name, Real, N)                                                         \
    extern "C" __global__ void name(Pack<Real, N>* data, u64 count, double factor) { \
        FOR_EACH(i, count) data[i] = times(data[i], (Real)factor);                   \
    }

SCALE(scale_f32_16, float, 4)
SCALE(scale_f32_8, float, 2)
SCALE(scale_f64_16, double, 2)

// Half spectra that fill `count` elements with no gaps, their axes in any order. Strides count
// elements. Axis 0 is the halved one, and an axis that is not there has length 1.
struct Spectra {
    u64 count;
    u64 nyquist;  // Its index along axis 0, or 0 for an odd length.
    u64 length[3];
    u64 stride[3];
};

__device__ __forceinline__ u64 index_along(const Spectra& s, int axis, u64 i) {
    return (s.stride[axis] == 1 ? i : i / s.stride[axis]) % s.length[axis];
}

// Copies and scales. On the way it replaces the planes of frequency zero and of the Nyquist
// frequency by their Hermitian parts: NumPy uses no more of them, and cuFFT's result is undefined
// if there is more. One thread writes both of a mirrored pair, so `dst` may be `src`.
template <class Real>
__device__ __forceinline__ void hermitian(
    Pack<Real, 2>* dst, const Pack<Real, 2>* src, const Spectra& s, Real factor
) {
    FOR_EACH(i, s.count) {
        const u64 frequency = index_along(s, 0, i);
        if (frequency != 0 && frequency != s.nyquist) {
            dst[i] = times(src[i], factor);
            continue;
        }
        u64 mirror = i;
#pragma unroll
        for (int axis = 1; axis < 3; ++axis) {
            const u64 index = index_along(s, axis, i);
            if (index) mirror += (s.length[axis] - 2 * index) * s.stride[axis];
        }
        if (mirror == i) {
            dst[i] = {src[i].part[0] * factor, 0};
        } else if (mirror > i) {
            const Pack<Real, 2> a = times(src[i], factor / 2), b = times(src[mirror], factor / 2);
            dst[i] = {a.part[0] + b.part[0], a.part[1] - b.part[1]};
            dst[mirror] = {a.part[0] + b.part[0], b.part[1] - a.part[1]};
        }
    }
}

#define HERMITIAN(name, Real)                                                   \
    extern "C" __global__ void name(                                            \
        Pack<Real, 2>* dst, const Pack<Real, 2>* src, Spectra s, double factor  \
    ) {                                                                         \
        hermitian(dst, src, s, (Real)factor);                                   \
    }

HERMITIAN(hermitian_f32, float)
HERMITIAN(hermitian_f64, double)
