// Reports a number that is not within bounds, such as a sum that has just been computed.

struct Requirement {
    const f64* value;
    u64 report;
    f64 low, high;
};

extern "C" __global__ void require(const Requirement p) {
    const f64 value = *p.value;
    if (!(p.low <= value && value <= p.high))
        report(p.report, __double_as_longlong(value), __double_as_longlong(p.low));
}
