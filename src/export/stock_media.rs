//! Shadertoy's stock textures, volumes, tracks and videos, which are the only media that it can read.

pub struct StockMedium {
    /// The page of Shadertoy's input picker that lists this medium.
    pub page: &'static str,
    pub name: &'static str,
    /// The prefix of the hash that is the medium's file name.
    hash_prefix: &'static str,
}

/// The file name prefix that `import` uses for a SoundCloud track.
pub const SOUNDCLOUD_PREFIX: &str = "soundcloud-";

/// The length in hex digits of the hashes that name Shadertoy's files.
const HASH_LENGTH: usize = 64;

const fn define_medium(page: &'static str, name: &'static str, hash_prefix: &'static str) -> StockMedium {
    StockMedium { page, name, hash_prefix }
}

const MEDIA: &[StockMedium] = &[
    define_medium("Textures", "Abstract 1", "52d2a8f5"),
    define_medium("Textures", "Abstract 2", "bd646477"),
    define_medium("Textures", "Abstract 3", "8979352a"),
    define_medium("Textures", "Bayer", "85a6d686"),
    define_medium("Textures", "Blue Noise", "cb49c003"),
    define_medium("Textures", "Font 1", "08b42b43"),
    define_medium("Textures", "Gray Noise Medium", "0c7bf5fe"),
    define_medium("Textures", "Gray Noise Small", "0a405623"),
    define_medium("Textures", "Lichen", "fb918796"),
    define_medium("Textures", "London", "8de3a392"),
    define_medium("Textures", "Nyancat", "cbcbb5a6"),
    define_medium("Textures", "Organic 1", "cd4c518b"),
    define_medium("Textures", "Organic 2", "92d7758c"),
    define_medium("Textures", "Organic 3", "79520a3d"),
    define_medium("Textures", "Organic 4", "3871e838"),
    define_medium("Textures", "Pebbles", "ad56fba9"),
    define_medium("Textures", "RGBA Noise Medium", "f735bee5"),
    define_medium("Textures", "RGBA Noise Small", "3083c722"),
    define_medium("Textures", "Rock Tiles", "10eb4fe0"),
    define_medium("Textures", "Rusty Metal", "95b90082"),
    define_medium("Textures", "Stars", "e6e5631c"),
    define_medium("Textures", "Wood", "1f7dca9c"),
    define_medium("Cubemaps", "Forest", "94284d43"),
    define_medium("Cubemaps", "Forest Blurred", "0681c014"),
    define_medium("Cubemaps", "St. Peter's Basilica", "488bd403"),
    define_medium("Cubemaps", "St. Peter's Basilica Blurred", "550a8cce"),
    define_medium("Cubemaps", "Uffizi Gallery", "585f9546"),
    define_medium("Cubemaps", "Uffizi Gallery Blurred", "793a1056"),
    define_medium("Volumes", "Gray Noise3D", "27012b4e"),
    define_medium("Volumes", "RGBA Noise3D", "aea6b99d"),
    define_medium("Videos", "Britney Spears", "e81e818a"),
    define_medium("Videos", "Claude Van Damme", "35c87bcb"),
    define_medium("Videos", "Google Logo", "c3a071ec"),
    define_medium("Videos", "Lustre Creme", "3405e48f"),
    define_medium("Music", "any track", "3c33c415"),
    define_medium("Music", "any track", "a6a1cf7a"),
    define_medium("Music", "any track", "29de534e"),
    define_medium("Music", "any track", "894a09f4"),
    define_medium("Music", "any track", "ec8a6ea7"),
    define_medium("Music", "any track", "48e2d9ef"),
    define_medium("Music", "any track", "d96b229e"),
];

/// Returns the stock medium whose hash is the file name of `path`.
pub fn find_by_path(path: &str) -> Option<&'static StockMedium> {
    let name = path.rsplit('/').next()?;
    if name.bytes().take_while(u8::is_ascii_hexdigit).count() != HASH_LENGTH {
        return None;
    }
    MEDIA.iter().find(|medium| name.starts_with(medium.hash_prefix))
}
