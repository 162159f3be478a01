//! Bounds-checked reads of binary integers. Each function returns `None` if the byte range is outside `bytes`.

/// Reads a big-endian unsigned integer of `byte_count` bytes (0 to 8) at `offset`.
pub fn read_big_endian(bytes: &[u8], offset: usize, byte_count: usize) -> Option<usize> {
    let digits = bytes.get(offset..)?.get(..byte_count)?;
    digits.iter().fold(0u64, |value, &digit| value << 8 | u64::from(digit)).try_into().ok()
}

/// Reads a little-endian `u32` at `offset`.
pub fn read_little_endian_u32(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}
