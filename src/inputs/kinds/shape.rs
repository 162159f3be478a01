//! `@shape`: the exact distance to text or to a drawing, as functions.

use kurbo::Vec2;

use crate::bake::shape::table::ShapeTable;
use crate::bake::shape::{Artwork, PlacedOutline, SHAPE_FUNCTIONS, svg, unite_bounds};
use crate::bake::text::layout::build_text_artwork;
use crate::base::assets::InstalledFonts;
use crate::base::deadline::Deadline;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::inputs::arguments::Arguments;
use crate::inputs::content::{
    Companion, Content, DeclaredUniform, Input, Outlines, RowOrder, TexelKind, TextureMetadata, TexturePlan,
    TextureSpec,
};
use crate::inputs::directive::{Directive, GeneratedFunctions, PathResolver, Setting};
use crate::inputs::sampler::Sampler;
use crate::inputs::text_options::{SVG_OPTIONS, TEXT_OPTIONS, TextOrDrawing, read_text_or_drawing};

const CURVES: DeclaredUniform = DeclaredUniform { glsl_type: "sampler2D", suffix: "Curves" };
const PARTS: DeclaredUniform = DeclaredUniform { glsl_type: "int", suffix: "Parts" };
const SIZE: DeclaredUniform = DeclaredUniform { glsl_type: "vec2", suffix: "Size" };

/// The per-directive GLSL. The curves are texture data, so changing the text needs no recompile.
const FUNCTION_TEMPLATE: &str = "
float NAME(vec2 glyphtoy_p) { return glyphtoy_search(NAMECurves, 0, glyphtoy_p).signedDistance; }
float NAME(vec2 glyphtoy_p, int glyphtoy_i) {
  return glyphtoy_search(NAMECurves, glyphtoy_record(glyphtoy_i, NAMEParts), glyphtoy_p).signedDistance;
}
ShapePart NAMEPart(int glyphtoy_i) { return glyphtoy_part(NAMECurves, glyphtoy_record(glyphtoy_i, NAMEParts)); }
ShapeNearest NAMENearest(vec2 glyphtoy_p) { return glyphtoy_nearest(NAMECurves, NAMEParts, glyphtoy_p); }
";

pub const DIRECTIVE: Directive = Directive {
    name: "shape",
    arguments: "NAME \"TEXT\"",
    help: "declares the exact distance to text, or to the drawing in `svg=`",
    option_groups: &[SVG_OPTIONS, TEXT_OPTIONS],
    uniforms: &[CURVES, PARTS, SIZE],
    functions: Some(GeneratedFunctions { shared: SHAPE_FUNCTIONS, template: FUNCTION_TEMPLATE }),
    parse: parse_directive,
};

#[derive(Hash)]
struct ShapeSpec(TextOrDrawing);

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_name()?;
    let content = Content::from_spec(ShapeSpec(read_text_or_drawing(arguments, paths)?));
    Ok(Setting::Input(Input { name, content, sampler: Sampler::NEAREST }))
}

impl ShapeSpec {
    fn build_artwork(
        &self,
        fonts: &dyn InstalledFonts,
        warnings: &mut Vec<Diagnostic>,
        deadline: Deadline,
    ) -> Result<Artwork> {
        let artwork = match &self.0 {
            TextOrDrawing::Text(text) => build_text_artwork(text, fonts, warnings)?,
            TextOrDrawing::Svg(file) => svg::read_drawing(file, deadline)?.artwork,
        };
        if artwork.parts.is_empty() {
            warnings.push(
                Diagnostic::warning("this shape has no visible outlines")
                    .help("an SVG's fills and strokes are clipped to its view box"),
            );
        }
        Ok(artwork)
    }
}

fn make_metadata(artwork: &Artwork, bounds_size: Vec2, warnings: Vec<Diagnostic>) -> TextureMetadata {
    let companions = vec![
        Companion { uniform: PARTS, value: [artwork.parts.len() as f64, 0.0] },
        Companion { uniform: SIZE, value: [bounds_size.x, bounds_size.y] },
    ];
    TextureMetadata { companions, kind: TexelKind::Shape, warnings }
}

impl TextureSpec for ShapeSpec {
    fn plan_texture<'a>(&'a self, fonts: &dyn InstalledFonts, deadline: Deadline) -> Result<TexturePlan<'a>> {
        let mut warnings = Vec::new();
        let artwork = self.build_artwork(fonts, &mut warnings, deadline)?;
        let table = ShapeTable::new(&artwork, deadline)?;
        Ok(TexturePlan {
            extent: table.get_extent(),
            metadata: make_metadata(&artwork, table.size, warnings),
            row_order: RowOrder::BottomFirst,
            make_texels: Box::new(move |_deadline| Ok(bytemuck::cast_slice(&table.texels).to_vec())),
        })
    }

    fn build_outlines(&self, fonts: &dyn InstalledFonts, deadline: Deadline) -> Result<Option<Outlines>> {
        let mut warnings = Vec::new();
        let artwork = self.build_artwork(fonts, &mut warnings, deadline)?;
        let outlines = artwork.parts.iter().flat_map(|part| &part.outlines);
        let bounds = unite_bounds(outlines.filter_map(PlacedOutline::get_bounds)).unwrap_or_default();
        Ok(Some(Outlines::Shape {
            metadata: make_metadata(&artwork, bounds.size().to_vec2(), warnings),
            artwork,
        }))
    }
}
