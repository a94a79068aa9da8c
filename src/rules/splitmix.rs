//! Reproducible pseudo-random numbers without a generator's state.

/// One step of SplitMix64 (Steele, Lea and Flood 2014): a bijection that looks random.
pub(super) fn splitmix(key: u64) -> u64 {
    let mix = |bits: u64, shift: u32, factor: u64| (bits ^ (bits >> shift)).wrapping_mul(factor);
    let bits = mix(key.wrapping_add(0x9e37_79b9_7f4a_7c15), 30, 0xbf58_476d_1ce4_e5b9);
    mix(mix(bits, 27, 0x94d0_49bb_1331_11eb), 31, 1)
}
