//! `@volume`: a three-dimensional texture, in Shadertoy's format.

use std::io::Read;

use crate::bake::volume::{HEADER_BYTES, VolumeHeader};
use crate::base::assets::{Asset, InstalledFonts};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::inputs::arguments::Arguments;
use crate::inputs::content::{
    Content, DeclaredUniform, Input, RESOLUTION, RowOrder, TextureMetadata, TexturePlan, TextureSpec,
};
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::sampler::{COLOR_OPTIONS, Filter, SAMPLER_OPTIONS, Sampler};

pub const DIRECTIVE: Directive = Directive {
    name: "volume",
    arguments: "NAME \"noise.bin\"",
    help: "binds a 3D texture in Shadertoy's format",
    option_groups: &[SAMPLER_OPTIONS, COLOR_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("sampler3D"), RESOLUTION],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_sampler_name()?;
    let path = arguments.take_required("the volume's path")?;
    let sampler =
        Sampler { filter: Filter::Mipmap, repeat: true, flip: false, srgb: false }.with_options(arguments)?;
    let content = Content::from_spec(VolumeSpec { file: paths.resolve_file(&path)?, is_srgb: sampler.srgb });
    Ok(Setting::Input(Input { name, content, sampler }))
}

#[derive(Hash)]
struct VolumeSpec {
    file: Asset,
    is_srgb: bool,
}

impl VolumeSpec {
    fn make_read_error(&self, cause: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::io("read the volume", &self.file.path, cause)
    }
}

impl TextureSpec for VolumeSpec {
    fn plan_texture<'a>(
        &'a self,
        _fonts: &dyn InstalledFonts,
        _deadline: Deadline,
    ) -> Result<TexturePlan<'a>> {
        let mut file = self.file.open_reader()?;
        let mut start = Vec::new();
        file.by_ref()
            .take(HEADER_BYTES as u64)
            .read_to_end(&mut start)
            .map_err(|error| self.make_read_error(error))?;
        let header = VolumeHeader::parse(&start, self.file.byte_count, self.is_srgb)
            .map_err(|cause| self.make_read_error(cause))?;
        Ok(TexturePlan {
            extent: header.extent,
            metadata: TextureMetadata::default(),
            row_order: RowOrder::TopFirst,
            make_texels: Box::new(move |_deadline| {
                header.decode_texels(&mut file).map_err(|error| self.make_read_error(error))
            }),
        })
    }
}
