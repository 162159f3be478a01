//! `@cubemap`: six image files as the faces of a cube, or a shader that draws them.

use std::path::Path;

use super::buffer::{ORDER, read_order};
use crate::base::diagnostic::Result;
use crate::base::paths::has_extension;
use crate::base::texture::Kind;
use crate::glsl::PassKind;
use crate::inputs::arguments::{Argument, Arguments};
use crate::inputs::content::{Content, DeclaredUniform, Input, RESOLUTION};
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::image_texture::{CUBE_FACES, ImageTexture};
use crate::inputs::sampler::{COLOR_OPTIONS, Filter, SAMPLER_OPTIONS, Sampler};

pub const DIRECTIVE: Directive = Directive {
    name: "cubemap",
    arguments: "NAME \"face_{}.png\"",
    help: "binds six images as a cube, or the cube that a shader's `mainCubemap` draws",
    option_groups: &[&[ORDER], SAMPLER_OPTIONS, COLOR_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("samplerCube"), RESOLUTION],
    functions: None,
    parse: parse_directive,
};

const UNFLIPPED: Sampler = Sampler { flip: false, ..Sampler::LINEAR };

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_sampler_name()?;
    let path = arguments.take_required("the path of the faces or of a shader")?;
    let input = if path.text.contains("{}") {
        read_images(name, &path, arguments, paths)?
    } else {
        read_pass(name, &path, arguments, paths)?
    };
    Ok(Setting::Input(input))
}

fn read_images(
    name: String,
    path: &Argument,
    arguments: &mut Arguments,
    paths: &mut dyn PathResolver,
) -> Result<Input> {
    let sampler = Sampler { filter: Filter::Mipmap, ..UNFLIPPED }.with_options(arguments)?;
    // Resolves all six faces before failing, so that every missing file is watched.
    let faces = CUBE_FACES
        .map(|face| paths.resolve_file(&Argument { text: path.text.replace("{}", face), span: path.span }));
    let files = faces.into_iter().collect::<Result<_>>()?;
    let content = Content::from_spec(ImageTexture { kind: Kind::Cube, files, is_srgb: sampler.srgb });
    Ok(Input { name, content, sampler })
}

fn read_pass(
    name: String,
    path: &Argument,
    arguments: &mut Arguments,
    paths: &mut dyn PathResolver,
) -> Result<Input> {
    if has_extension(Path::new(&path.text), &["png", "jpg", "jpeg", "webp"]) {
        return Err(
            arguments.make_error(path, "the path needs a `{}` placeholder for px, nx, py, ny, pz and nz")
        );
    }
    let order = read_order(arguments)?;
    let sampler = UNFLIPPED.with_options(arguments)?;
    if sampler.flip || sampler.srgb {
        let option = if sampler.flip { "flip" } else { "srgb" };
        let message = format!("`{option}=true` is not supported for a shader-rendered cubemap");
        return Err(arguments.make_error(path, message));
    }
    let content = Content::Pass { source: paths.resolve_source(path)?, order, kind: PassKind::Cube };
    Ok(Input { name, content, sampler })
}
