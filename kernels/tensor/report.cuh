// Tells the host of a problem in the data, which its next wait raises: see actors/reports.py.

struct Report {
    volatile unsigned char* flag;
    unsigned long long kind;  // 0 while the record is empty.
    long long first, second;  // For the message.
};

// The token is a record's address in the host's memory, with the kind in its low bits.
static __device__ __noinline__ void report(unsigned long long token, long long first,
                                           long long second) {
    volatile Report* record = (volatile Report*)(token & ~63ULL);
    if (record->kind) return;
    record->first = first;
    record->second = second;
    __threadfence_system();
    record->kind = token & 63;
    __threadfence_system();
    *record->flag = 1;
}
