//! `@texture`: an image file.

use crate::base::diagnostic::Result;
use crate::base::texture::Kind;
use crate::inputs::arguments::Arguments;
use crate::inputs::content::{Content, DeclaredUniform, Input, RESOLUTION};
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::image_texture::ImageTexture;
use crate::inputs::sampler::{COLOR_OPTIONS, Filter, SAMPLER_OPTIONS, Sampler};

pub const DIRECTIVE: Directive = Directive {
    name: "texture",
    arguments: "NAME \"image.png\"",
    help: "binds a PNG, JPEG or WebP image",
    option_groups: &[SAMPLER_OPTIONS, COLOR_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("sampler2D"), RESOLUTION],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_sampler_name()?;
    let path = arguments.take_required("the image's path")?;
    let sampler =
        Sampler { filter: Filter::Mipmap, repeat: true, ..Sampler::LINEAR }.with_options(arguments)?;
    let files = vec![paths.resolve_file(&path)?];
    let content = Content::from_spec(ImageTexture { kind: Kind::Flat, files, is_srgb: sampler.srgb });
    Ok(Setting::Input(Input { name, content, sampler }))
}
