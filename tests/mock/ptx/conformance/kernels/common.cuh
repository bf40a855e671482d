#pragma once

#define KERNEL extern "C" __global__ void

typedef unsigned char u8;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

constexpr u32 FULL_WARP = 0xffffffff;

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
