//! Textures from image files: one for a flat texture, or six for a cube.

use rayon::prelude::*;

use super::content::{RowOrder, TextureMetadata, TexturePlan, TextureSpec};
use crate::bake::images::EncodedImage;
use crate::base::assets::{Asset, InstalledFonts};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::base::texture::{Extent, Format, Kind, decode_srgb};

pub const CUBE_FACES: [&str; 6] = ["px", "nx", "py", "ny", "pz", "nz"];

#[derive(Hash)]
pub struct ImageTexture {
    pub kind: Kind,
    /// The image files: one, or six in the order of [`CUBE_FACES`] for a cubemap.
    pub files: Vec<Asset>,
    pub is_srgb: bool,
}

impl TextureSpec for ImageTexture {
    fn plan_texture<'a>(
        &'a self,
        _fonts: &dyn InstalledFonts,
        _deadline: Deadline,
    ) -> Result<TexturePlan<'a>> {
        let images: Vec<EncodedImage> =
            self.files.iter().map(EncodedImage::from_asset).collect::<Result<_>>()?;
        let Size { width, height } = images[0].size;
        if self.kind == Kind::Cube
            && let Some(mismatch) = images.iter().find(|face| face.size != Size::new(width, width))
        {
            let (path, size) = (mismatch.file.path.display(), mismatch.size);
            return Err(Diagnostic::error(format!(
                "cubemap faces must be squares of the same size, but {path} is {size}"
            )));
        }
        let is_16_bit = images.iter().any(|image| image.format == Format::Rgba16);
        let format = match (is_16_bit, self.is_srgb) {
            (true, _) => Format::Rgba16,
            (false, true) => Format::Srgba8,
            (false, false) => Format::Rgba8,
        };
        let extent = Extent { width, height, layers: images.len(), kind: self.kind, format };

        let decode = move |deadline: Deadline| {
            let mut layers: Vec<Vec<u8>> = images
                .par_iter()
                .map(|image| deadline.check_expiry().and_then(|()| image.decode_pixels(format)))
                .collect::<Result<_>>()?;
            let mut texels = if layers.len() == 1 { layers.remove(0) } else { layers.concat() };
            if is_16_bit && self.is_srgb {
                convert_to_linear(&mut texels);
            }
            Ok(texels)
        };
        let metadata = TextureMetadata::default();
        Ok(TexturePlan { extent, metadata, row_order: RowOrder::TopFirst, make_texels: Box::new(decode) })
    }
}

/// Converts the RGB channels from sRGB to linear in place, since GPUs have no 16-bit sRGB format.
fn convert_to_linear(rgba16: &mut [u8]) {
    let decode = |level: u16| (decode_srgb(f32::from(level) / 65535.0) * 65535.0).round() as u16;
    let linear: Vec<u16> = (0..=u16::MAX).map(decode).collect();
    for texel in rgba16.as_chunks_mut::<2>().0.chunks_mut(4) {
        for sample in &mut texel[..3] {
            *sample = linear[usize::from(u16::from_ne_bytes(*sample))].to_ne_bytes();
        }
    }
}
