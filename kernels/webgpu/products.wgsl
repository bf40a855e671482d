// A product of floats whose exponent is kept apart, so that nothing overflows or vanishes before
// the end. A total holds the value's bits in x and y, and a 64-bit exponent in z and w.

fn running_product_T(a: vec4u, b: vec4u) -> vec4u {
    let first = binade_T(unpacked_T(a));
    let second = binade_T(unpacked_T(b));
    let value = multiply_T(shifted_T(unpacked_T(a), -first), shifted_T(unpacked_T(b), -second));
    let exponent = add_s64(add_s64(a.zw, b.zw), to_bits_i32(first + second));
    return vec4u(packed_T(value).xy, exponent);
}

fn final_product_T(total: vec4u) -> T {
    return shifted_T(unpacked_T(total), i32(clamp(to_f32_s64(total.zw), -1000.0, 1000.0)));
}
