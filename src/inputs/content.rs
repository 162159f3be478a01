//! The kinds of content that a sampler can read, and the specs that bake them.

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::device::Device;
use super::sampler::Sampler;
use super::track::{TrackInput, TrackSource};
use crate::bake::field::{CellGrid, Method};
use crate::bake::shape::Artwork;
use crate::base::assets::{Asset, InstalledFonts};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::key::compute_key;
use crate::base::texture::Extent;
use crate::glsl::PassKind;
use crate::glsl::uniforms::Uniform;

#[derive(Clone, Copy, Debug)]
pub struct DeclaredUniform {
    pub glsl_type: &'static str,
    /// The suffix appended to the directive's NAME.
    pub suffix: &'static str,
}

impl DeclaredUniform {
    /// Creates the uniform named NAME, with no suffix.
    pub const fn from_type(glsl_type: &'static str) -> Self {
        Self { glsl_type, suffix: "" }
    }

    pub fn to_uniform(self, name: &str) -> Uniform {
        Uniform::new(self.glsl_type, &format!("{name}{}", self.suffix))
    }
}

/// The size of any texture, in texels.
pub const RESOLUTION: DeclaredUniform = DeclaredUniform { glsl_type: "vec2", suffix: "Resolution" };
/// The length of a sound or a video, in seconds.
pub const DURATION: DeclaredUniform = DeclaredUniform { glsl_type: "float", suffix: "Duration" };

/// A directive that binds a sampler.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub name: String,
    pub content: Content,
    pub sampler: Sampler,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// A texture that is baked once on the CPU.
    Baked(KeyedSpec),
    /// The output of the pass whose source index is `source`.
    Pass { source: usize, order: Option<usize>, kind: PassKind },
    /// The spectrum and the waveform of a track that is played.
    Sound(TrackInput),
    /// The frames of a video file, decoded on demand.
    Video(Asset),
    /// A texture that the host updates at run time.
    Streamed(Stream),
}

/// Identifies a pass. One source can be a sound pass as well as an image or cubemap pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PassSource {
    pub source: usize,
    pub kind: PassKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Keyboard,
    Device(Device),
}

impl Content {
    /// Returns the pass that produces this content, if any.
    pub fn get_pass(&self) -> Option<PassSource> {
        match *self {
            Self::Pass { source, kind, .. } => Some(PassSource { source, kind }),
            Self::Sound(TrackInput { source: TrackSource::Pass { source, .. }, .. }) => {
                Some(PassSource { source, kind: PassKind::Sound })
            }
            Self::Baked(_) | Self::Sound(_) | Self::Video(_) | Self::Streamed(_) => None,
        }
    }

    pub fn from_spec<R: TextureSpec + Hash + 'static>(spec: R) -> Self {
        let key = compute_key((std::any::type_name::<R>(), &spec));
        Self::Baked(KeyedSpec { key, spec: Arc::new(spec) })
    }
}

/// A specification for baking one texture.
pub trait TextureSpec: Send + Sync {
    /// Computes the texture's size and metadata, and defers generating its texels.
    fn plan_texture<'a>(&'a self, fonts: &dyn InstalledFonts, deadline: Deadline) -> Result<TexturePlan<'a>>;

    /// Returns the texture's outlines if it is baked from text or a drawing.
    fn build_outlines(&self, _fonts: &dyn InstalledFonts, _deadline: Deadline) -> Result<Option<Outlines>> {
        Ok(None)
    }
}

/// The curves that a texture is baked from, for exports that cannot include textures.
pub enum Outlines {
    Shape { artwork: Artwork, metadata: TextureMetadata },
    Texture { grid: CellGrid, method: Method, spread: f64, metadata: TextureMetadata },
}

#[derive(Clone)]
pub struct KeyedSpec {
    /// A hash that is equal for specs that produce the same texture.
    pub key: u64,
    pub spec: Arc<dyn TextureSpec>,
}

impl PartialEq for KeyedSpec {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl fmt::Debug for KeyedSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "spec {:016x}", self.key)
    }
}

/// A texture whose size is known and whose texels are not generated yet.
pub struct TexturePlan<'a> {
    pub extent: Extent,
    pub metadata: TextureMetadata,
    pub row_order: RowOrder,
    pub make_texels: Box<dyn FnOnce(Deadline) -> Result<Vec<u8>> + 'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowOrder {
    BottomFirst,
    TopFirst,
}

/// The metadata of a baked texture.
#[derive(Clone, Debug, Default)]
pub struct TextureMetadata {
    /// The values of the uniforms that the directive declares in addition to the sampler.
    pub companions: Vec<Companion>,
    pub kind: TexelKind,
    pub warnings: Vec<Diagnostic>,
}

/// The kind of data in the texels, which determines how they are previewed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum TexelKind {
    #[default]
    Picture,
    /// Signed distances up to `spread` texels on either side of the outline.
    Field { spread: f32 },
    /// The curves of a shape.
    Shape,
}

#[derive(Clone, Debug)]
pub struct Companion {
    pub uniform: DeclaredUniform,
    /// The uniform's value. A `float` or an `int` uses the first component.
    pub value: [f64; 2],
}
