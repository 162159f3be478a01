//! Decodes PNG, JPEG and WebP files to texels.

use std::io::Cursor;

use image::metadata::Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};

use crate::base::assets::{Asset, Bytes};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::base::texture::Format;

/// An image whose header has been read, so that limits can be checked before any texel is decoded.
pub struct EncodedImage<'a> {
    pub file: &'a Asset,
    bytes: Bytes,
    /// The size after the EXIF orientation is applied.
    pub size: Size,
    /// The texture format that preserves the image's bit depth.
    pub format: Format,
}

impl<'a> EncodedImage<'a> {
    pub fn from_asset(file: &'a Asset) -> Result<Self> {
        let bytes = file.read_bytes()?;
        let (size, format) = with_decoder(file, &bytes, |mut decoder| {
            let (width, height) = decoder.dimensions();
            let is_rotated =
                matches!(decoder.orientation()?, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
            let (width, height) = if is_rotated { (height, width) } else { (width, height) };
            let is_16_bit = decoder.color_type().bytes_per_pixel() > decoder.color_type().channel_count();
            Ok((
                Size::new(width as usize, height as usize),
                if is_16_bit { Format::Rgba16 } else { Format::Rgba8 },
            ))
        })?;
        Ok(Self { file, bytes, size, format })
    }

    /// Returns the texels, top row first: as `Rgba16` if `format` is `Format::Rgba16`, and otherwise as `Rgba8`.
    pub fn decode_pixels(&self, format: Format) -> Result<Vec<u8>> {
        with_decoder(self.file, &self.bytes, |mut decoder| {
            let orientation = decoder.orientation()?;
            let mut image = DynamicImage::from_decoder(decoder)?;
            image.apply_orientation(orientation);
            if format == Format::Rgba16 {
                return Ok(bytemuck::cast_slice(&image.into_rgba16()).to_vec());
            }
            Ok(image.into_rgba8().into_raw())
        })
    }
}

fn with_decoder<T>(
    file: &Asset,
    bytes: &Bytes,
    read: impl FnOnce(Box<dyn ImageDecoder + '_>) -> ImageResult<T>,
) -> Result<T> {
    let open = || {
        let bytes = (**bytes).as_ref();
        let format = image::guess_format(bytes).or_else(|_| ImageFormat::from_path(&file.path))?;
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.no_limits();
        read(Box::new(reader.into_decoder()?))
    };
    open().map_err(|error| Diagnostic::io("read the PNG, JPEG or WebP image", &file.path, error))
}
