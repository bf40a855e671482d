#include "common.cuh"

KERNEL collatz(const u8* in, int* out) {
  int steps = 0;
  for (u64 n = in[thread_index()] + 1; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
  out[thread_index()] = steps;
}

KERNEL binary_search(const u32* in, int* out) {
  u32 target = in[thread_index()], low = 0, high = 65536;
  while (high - low > 1) {
    u32 middle = (low + high) / 2;
    if (middle * middle == target) {
      low = middle;
      break;
    }
    (middle * middle < target ? low : high) = middle;
  }
  out[thread_index()] = low;
}

KERNEL mandelbrot(const double* in, int* out) {
  double cx = in[2 * thread_index()], cy = in[2 * thread_index() + 1], x = 0, y = 0;
  int n = 0;
  for (; n < 40 && fma(x, x, __dmul_rn(y, y)) < 4; n++) {
    double next = fma(x, x, fma(-y, y, cx));
    y = fma(x + x, y, cy);
    x = next;
  }
  out[thread_index()] = n;
}

KERNEL switch_machine(const u8* in, u32* out) {
  u32 x = thread_index();
  for (int pc = 0; pc < 8; pc++) {
    switch (in[8 * thread_index() + pc] % 13) {
      case 0: x += 17; break;
      case 1: x *= 31; break;
      case 2: x ^= x >> 3; break;
      case 3: x = ~x; break;
      case 4: x <<= 2;  // falls through
      case 5: x -= 5; break;
      case 6: x /= 3; break;
      case 7: pc++; break;
      case 8: x |= 0x101; break;
      case 9: x *= x; break;
      case 10: x %= 1009; break;
      case 11: out[thread_index()] = x; return;
      default: x++;
    }
  }
  out[thread_index()] = x;
}

__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

KERNEL recursion(const u8* in, int* out) { out[thread_index()] = fibonacci(in[thread_index()] % 9); }

// Each level reads its caller's local array.
__device__ __noinline__ int pascal(const int* above, int level, int depth, int column) {
  int row[6];
  for (int i = 0; i < 6; i++) row[i] = above[i] + (i ? above[i - 1] : 0);
  return (level == depth ? 0 : pascal(row, level + 1, depth, column)) + row[column];
}

KERNEL recursive_frames(const u8* in, int* out) {
  int x = in[thread_index()], top[6] = {1};
  out[thread_index()] = pascal(top, 0, x % 5, x % 6);
}

__device__ __noinline__ u32 plus(u32 a, u32 b) { return a + b; }
__device__ __noinline__ u32 times(u32 a, u32 b) { return a * b; }
__device__ __noinline__ u32 larger(u32 a, u32 b) { return max(a, b); }
__device__ u32 (*operations[])(u32, u32) = {plus, times, larger};

KERNEL function_pointers(const u32* in, u32* out) {
  int i = thread_index();
  out[i] = operations[in[i] % 3](in[i], i);
}

struct Shape {
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  int side;
  __device__ int area() const override { return side * side; }
};
struct Strip : Shape {
  int length;
  __device__ int area() const override { return 3 * length; }
};

__device__ __noinline__ int area_of(const Shape* shape) { return shape->area(); }

KERNEL virtual_calls(const u8* in, int* out) {
  Square square;
  Strip strip;
  square.side = strip.length = in[thread_index()];
  out[thread_index()] = area_of(square.side & 1 ? (Shape*)&square : &strip);
}

struct Record {
  signed char tag;
  i64 total;
  short parts[3];
};

__device__ __noinline__ Record rotated(Record r, int extra) {
  return {static_cast<signed char>(-r.tag), r.total + extra, {r.parts[1], r.parts[2], r.parts[0]}};
}

KERNEL struct_calls(const short* in, i64* out) {
  const short* x = in + 3 * thread_index();
  Record r = rotated({static_cast<signed char>(x[0] >> 9), x[1], {x[0], x[1], x[2]}}, x[2]);
  out[thread_index()] = r.tag * r.total + r.parts[0] - 2 * r.parts[2];
}

__device__ __noinline__ void add_to(int* anywhere, int value) { *anywhere += value; }

KERNEL generic_pointers(const u8* in, int* out) {
  __shared__ int slots[64];
  int i = thread_index(), own = 0;
  slots[threadIdx.x] = 0;
  add_to(in[i] % 3 == 0 ? &own : in[i] % 3 == 1 ? slots + threadIdx.x : out + i, in[i]);
  out[i] += 2 * own + 3 * slots[threadIdx.x];
}
