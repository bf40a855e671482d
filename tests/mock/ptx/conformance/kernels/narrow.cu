#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "common.cuh"

template <typename Half>
__device__ void arithmetic(const float* in, float* out) {
  Half a = in[2 * thread_index()], b = in[2 * thread_index() + 1];
  Half results[] = {__hadd_rn(a, b), __hmul_rn(a, b), __hfma(a, b, a), __hmax(a, b),
                    __habs(a),       hfloor(a),       a < b ? -a : b,  Half(int(b))};
  for (int j = 0; j < 8; j++) out[8 * thread_index() + j] = results[j];
}

KERNEL half_arithmetic(const float* in, float* out) { arithmetic<__half>(in, out); }
KERNEL bfloat_arithmetic(const float* in, float* out) { arithmetic<__nv_bfloat16>(in, out); }

KERNEL half_maths(const float* in, float* out) {
  __half a = in[thread_index()], p = __habs(a);
  __half results[] = {hexp(a), hlog(p), hsqrt(p), hrsqrt(p), hsin(a), hcos(a), hrcp(a), p / a};
  for (int j = 0; j < 8; j++) out[8 * thread_index() + j] = results[j];
}

KERNEL half_pairs(const float2* in, float2* out) {
  __half2 a = __float22half2_rn(in[thread_index()]);
  __half2 b = __lowhigh2highlow(__shfl_xor_sync(FULL_WARP, a, 1));
  out[thread_index()] = __half22float2(__hfma2_relu(a, b, __hgt2(a, b)));
}

KERNEL half_atomics(const u8* in, __half* out) {
  atomicAdd(out + in[thread_index()] % 6, __half(in[thread_index()] % 4));
}

KERNEL fp8_round_trip(const float* in, float2* out) {
  float x = in[thread_index()];
  out[thread_index()] = make_float2(float(__nv_fp8_e4m3(x)), float(__nv_fp8_e5m2(x)));
}
