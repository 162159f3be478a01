//! Cache keys.

use std::hash::{Hash, Hasher};

/// Hashes `value` to a cache key. The key may differ between releases and machines, so it is never persisted.
pub fn compute_key(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// An `f64` that hashes by its bit pattern, for use in a cache key.
#[derive(Clone, Copy, Debug, Default)]
pub struct HashableFloat(pub f64);

impl Hash for HashableFloat {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.to_bits().hash(hasher);
    }
}
