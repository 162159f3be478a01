//! Helpers shared by the unit tests of several modules.

use proptest::prelude::{Strategy, prop};
use proptest::test_runner::{Config, RngSeed};

/// Returns a proptest configuration with a fixed seed, so that every run has the same cases.
pub fn make_seeded_config() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Generates fewer than `max_count` random tokens from the `¦`-separated `words`, each usually followed by a space.
pub fn generate_tokens(words: &'static str, max_count: usize) -> impl Strategy<Value = String> {
    generate_separated_tokens(words, vec![" ", " ", ""], max_count)
}

/// Generates random tokens with no separators, for markup in which whitespace is significant.
pub fn generate_unspaced_tokens(words: &'static str) -> impl Strategy<Value = String> {
    generate_separated_tokens(words, vec![""], 40)
}

fn generate_separated_tokens(
    words: &'static str,
    separators: Vec<&'static str>,
    max_count: usize,
) -> impl Strategy<Value = String> {
    let word = prop::sample::select(words.split('¦').collect::<Vec<_>>());
    prop::collection::vec((word, prop::sample::select(separators)), 0..max_count)
        .prop_map(|words| words.into_iter().flat_map(|(word, separator)| [word, separator]).collect())
}
