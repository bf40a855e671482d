// Booleans, complex numbers, and what the other files share.

fn logical_and_bool(a: bool, b: bool) -> bool { return a & b; }
fn logical_or_bool(a: bool, b: bool) -> bool { return a | b; }
fn logical_xor_bool(a: bool, b: bool) -> bool { return a != b; }
fn logical_not_bool(a: bool) -> bool { return !a; }
fn bitwise_and_bool(a: bool, b: bool) -> bool { return a & b; }
fn bitwise_or_bool(a: bool, b: bool) -> bool { return a | b; }
fn bitwise_xor_bool(a: bool, b: bool) -> bool { return a != b; }
fn invert_bool(a: bool) -> bool { return !a; }
fn add_bool(a: bool, b: bool) -> bool { return a | b; }
fn multiply_bool(a: bool, b: bool) -> bool { return a & b; }
fn maximum_bool(a: bool, b: bool) -> bool { return a | b; }
fn minimum_bool(a: bool, b: bool) -> bool { return a & b; }
fn absolute_bool(a: bool) -> bool { return a; }
fn fmax_bool(a: bool, b: bool) -> bool { return a | b; }
fn fmin_bool(a: bool, b: bool) -> bool { return a & b; }
fn floor_bool(a: bool) -> bool { return a; }
fn ceil_bool(a: bool) -> bool { return a; }
fn trunc_bool(a: bool) -> bool { return a; }
fn isnan_bool(a: bool) -> bool { return false; }
fn isinf_bool(a: bool) -> bool { return false; }
fn isfinite_bool(a: bool) -> bool { return true; }
fn equal_bool(a: bool, b: bool) -> bool { return a == b; }
fn not_equal_bool(a: bool, b: bool) -> bool { return a != b; }
fn less_bool(a: bool, b: bool) -> bool { return !a & b; }
fn less_equal_bool(a: bool, b: bool) -> bool { return !a | b; }
fn greater_bool(a: bool, b: bool) -> bool { return a & !b; }
fn greater_equal_bool(a: bool, b: bool) -> bool { return a | !b; }
fn where_bool(condition: bool, a: bool, b: bool) -> bool { return select(b, a, condition); }
fn to_f32_bool(a: bool) -> f32 { return f32(a); }
fn to_bits_bool(a: bool) -> vec2u { return vec2u(u32(a), 0u); }

fn add_c64(a: c64, b: c64) -> c64 { return a + b; }
fn subtract_c64(a: c64, b: c64) -> c64 { return a - b; }
fn multiply_c64(a: c64, b: c64) -> c64 { return c64(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
fn square_c64(a: c64) -> c64 { return multiply_c64(a, a); }
fn positive_c64(a: c64) -> c64 { return a; }
fn negative_c64(a: c64) -> c64 { return c64(negative_f32(a.x), negative_f32(a.y)); }
fn conjugate_c64(a: c64) -> c64 { return c64(a.x, negative_f32(a.y)); }
fn real_c64(a: c64) -> f32 { return a.x; }
fn imag_c64(a: c64) -> f32 { return a.y; }
fn absolute_c64(a: c64) -> f32 { return hypot_f32(a.x, a.y); }
fn reciprocal_c64(a: c64) -> c64 { return divide_c64(c64(1.0, 0.0), a); }
fn exp_c64(a: c64) -> c64 { return exp_f32(a.x) * circle(a.y); }
fn isnan_c64(a: c64) -> bool { return isnan_f32(a.x) | isnan_f32(a.y); }
fn isinf_c64(a: c64) -> bool { return isinf_f32(a.x) | isinf_f32(a.y); }
fn isfinite_c64(a: c64) -> bool { return isfinite_f32(a.x) & isfinite_f32(a.y); }
fn equal_c64(a: c64, b: c64) -> bool { return equal_f32(a.x, b.x) & equal_f32(a.y, b.y); }
fn not_equal_c64(a: c64, b: c64) -> bool { return !equal_c64(a, b); }
fn where_c64(condition: bool, a: c64, b: c64) -> c64 { return select(b, a, condition); }
fn to_bool_c64(a: c64) -> bool { return to_bool_f32(a.x) | to_bool_f32(a.y); }
fn to_f32_c64(a: c64) -> f32 { return a.x; }
fn to_bits_c64(a: c64) -> vec2u { return to_bits_f32(a.x); }

// Scales by the divisor's larger part, so that its square cannot overflow.
fn divide_c64(a: c64, b: c64) -> c64 {
    if equal_c64(b, c64()) { return a / abs(b); }
    let unit = shrunk(b, max(abs(b.x), abs(b.y)));
    return shrunk(multiply_c64(a, conjugate_c64(unit)), dot(b, unit));
}

fn shrunk(a: c64, by: f32) -> c64 { return c64(divide_f32(a.x, by), divide_f32(a.y, by)); }

// The high word, such that it orders as an unsigned one.
fn high_s64(a: s64) -> u32 { return a.y ^ 0x80000000u; }
fn high_w64(a: w64) -> u32 { return a.y; }

// All 64 bits.
fn product(a: u32, b: u32) -> vec2u {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let other = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return vec2u(a * b, (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u));
}

// For products.wgsl.
fn packed_f32(a: f32) -> vec4u { return vec4u(bitcast<u32>(a), 0u, 0u, 0u); }
fn packed_c64(a: c64) -> vec4u { return vec4u(bitcast<vec2u>(a), 0u, 0u); }
fn unpacked_f32(a: vec4u) -> f32 { return from_bits(a.x); }
fn unpacked_c64(a: vec4u) -> c64 { return bitcast<vec2f>(a.xy); }
fn binade_f32(a: f32) -> i32 { return i32(size_bits(a) >> 23u) - 127; }
fn binade_c64(a: c64) -> i32 { return max(binade_f32(a.x), binade_f32(a.y)); }
fn shifted_f32(a: f32, n: i32) -> f32 {
    if !isfinite_f32(a) { return a; }
    if is_normal(a) { return copysign_f32(scaled(absolute_f32(a), n), a); }
    return copysign_f32(scaled(f32(size_bits(a)), n - 149), a);
}
fn shifted_c64(a: c64, n: i32) -> c64 { return c64(shifted_f32(a.x, n), shifted_f32(a.y, n)); }
