// The PTX has a loop over j, which ptxas unrolls. It then joins the loads of several turns.
extern "C" __global__ void unrolled(const float* x, float* y, const int* at, int n) {
    __shared__ float s[2048];
    unsigned t = threadIdx.x;
    float sums[8] = {};
    for (int turn = 0; turn < n; turn++) {
        s[t] = x[t + turn * 128];
        __syncthreads();
        for (unsigned j = 0; j < 8; j++) {
            float b = s[j * 32 + t];
            for (unsigned i = 0; i < 8; i++)
                sums[i] += b * s[(t / 4 * 8 + i) * 8 + j];
        }
        __syncthreads();
    }
    for (int i = 0; i < 8; i++)
        y[128 * i + t] = sums[i];
}
