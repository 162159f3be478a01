//! Textures of text or of a drawing, as coverage or as distance fields.

use unicode_segmentation::UnicodeSegmentation;

use super::arguments::{Arguments, OptionSyntax};
use super::content::{
    Companion, Content, DeclaredUniform, Input, Outlines, RESOLUTION, RowOrder, TexelKind, TextureMetadata,
    TexturePlan, TextureSpec,
};
use super::directive::{PathResolver, Setting};
use super::sampler::Sampler;
use super::text_options::{TextOrDrawing, read_text_or_drawing};
use crate::bake::field::{self, CellGrid, Method};
use crate::bake::shape::svg;
use crate::bake::text::layout::{Arrangement, TextFrame, lay_out_text};
use crate::base::assets::InstalledFonts;
use crate::base::deadline::Deadline;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::key::HashableFloat;
use crate::base::limits;
use crate::base::picture::Size;
use crate::base::texture::{Extent, Format};

const SIZE: OptionSyntax = OptionSyntax {
    key: "size",
    choices: &[],
    help: "the cell size of a character or the height of a line, in texels",
};
const SPREAD: OptionSyntax =
    OptionSyntax { key: "spread", choices: &[], help: "the maximum encoded distance, in texels" };
const BITS: OptionSyntax =
    OptionSyntax { key: "bits", choices: &["16", "8"], help: "the bit depth of a channel" };
const METHOD: OptionSyntax = OptionSyntax {
    key: "method",
    choices: &["refined", "msdf", "fh", "8ssedt"],
    help: "how distances are measured",
};
pub const TEXTURE_OPTIONS: &[OptionSyntax] = &[SIZE, SPREAD, BITS];
pub const FIELD_OPTIONS: &[OptionSyntax] = &[METHOD];

/// Default height of a drawing in texels, reduced if its width would exceed [`MAX_DRAWING_WIDTH`].
const DRAWING_HEIGHT: usize = 1024;
const MAX_DRAWING_WIDTH: f64 = 4096.0;

/// The texture's width divided by its height.
pub const ASPECT: DeclaredUniform = DeclaredUniform { glsl_type: "float", suffix: "Aspect" };
pub const SPREAD_TEXELS: DeclaredUniform = DeclaredUniform { glsl_type: "float", suffix: "Spread" };
/// The number of characters.
pub const COUNT: DeclaredUniform = DeclaredUniform { glsl_type: "float", suffix: "Count" };
/// The numbers of columns and rows.
pub const GRID: DeclaredUniform = DeclaredUniform { glsl_type: "vec2", suffix: "Grid" };

/// The defaults that differ between the text directives.
pub struct TextDefaults {
    /// `Lines` becomes `Character`, at twice the size, for a text of one character.
    pub arrangement: Arrangement,
    pub size: usize,
    pub spread: f64,
    pub is_field: bool,
}

#[derive(Hash)]
struct TextTexture {
    subject: TextOrDrawing,
    arrangement: Arrangement,
    /// The size in texels. `None` derives a drawing's size from its aspect ratio.
    size: Option<usize>,
    spread: HashableFloat,
    method: Method,
    format: Format,
}

pub fn read_text_texture(
    arguments: &mut Arguments,
    paths: &mut dyn PathResolver,
    defaults: &TextDefaults,
) -> Result<Setting> {
    let name = arguments.take_sampler_name()?;
    let subject = read_text_or_drawing(arguments, paths)?;
    let mut arrangement = defaults.arrangement;
    let mut size = Some(defaults.size);
    match &subject {
        TextOrDrawing::Text(text)
            if arrangement == Arrangement::Lines && text.text.graphemes(true).nth(1).is_none() =>
        {
            arrangement = Arrangement::Character;
            size = Some(2 * defaults.size);
        }
        TextOrDrawing::Text(_) => {}
        TextOrDrawing::Svg(_) => size = None,
    }
    if let Some(argument) = arguments.take_option(&SIZE) {
        let requested = arguments.parse_unsigned(&argument, "the size")?;
        limits::SIDE.check_amount(requested, format_args!("size={requested}"))?;
        if requested == 0 {
            return Err(arguments.make_error(&argument, "invalid `size=0`: expected at least 1 texel"));
        }
        size = Some(requested);
    }
    let spread = read_spread(arguments, defaults)?;
    if let (TextOrDrawing::Text(_), Some(size)) = (&subject, size)
        && 2.0 * spread + 2.0 > size as f64
    {
        return Err(Diagnostic::error(format!(
            "`spread={spread}` is too large for `size={size}`: expected 2 * spread + 2 <= size"
        ))
        .help("lower `spread=` or raise `size=`"));
    }

    let mut method = Method::Coverage;
    if defaults.is_field {
        method = arguments
            .take_choice(&METHOD, [Method::Refined, Method::Msdf, Method::Fh, Method::Ssedt])?
            .unwrap_or(Method::Refined);
    }
    let is_16_bit = arguments.take_choice(&BITS, [true, false])?.unwrap_or(defaults.is_field);
    let format = match (method, is_16_bit) {
        (Method::Msdf, true) => Format::Rgba16,
        (Method::Msdf, false) => Format::Rgba8,
        (_, true) => Format::Grey16,
        (_, false) => Format::Grey8,
    };
    let content = Content::from_spec(TextTexture {
        subject,
        arrangement,
        size,
        spread: HashableFloat(spread),
        method,
        format,
    });
    Ok(Setting::Input(Input { name, content, sampler: Sampler::LINEAR.with_options(arguments)? }))
}

fn read_spread(arguments: &mut Arguments, defaults: &TextDefaults) -> Result<f64> {
    let mut argument = arguments.take_option(&SPREAD);
    if argument.is_none() && defaults.is_field {
        argument = arguments.take_next();
    }
    let Some(argument) = argument else { return Ok(defaults.spread) };
    let help = "enclose text that contains spaces in double quotes";
    let spread =
        arguments.parse_positive_number(&argument, "the spread").map_err(|error| error.help(help))?;
    limits::SIDE.check_amount(spread as usize, "the spread")?;
    Ok(spread)
}

impl TextTexture {
    fn build_grid(
        &self,
        fonts: &dyn InstalledFonts,
        warnings: &mut Vec<Diagnostic>,
        deadline: Deadline,
    ) -> Result<CellGrid> {
        match &self.subject {
            TextOrDrawing::Text(text) => {
                // The extra half texel makes the field 0 at the centers of the border texels.
                let margin = self.spread.0 + 0.5;
                let size = self.size.expect("text has a default size");
                let frame = TextFrame { arrangement: self.arrangement, size, margin, format: self.format };
                lay_out_text(text, &frame, fonts, warnings)
            }
            TextOrDrawing::Svg(file) => {
                let drawing = svg::read_drawing(file, deadline)?;
                let aspect = drawing.view_box.width();
                let height =
                    self.size.unwrap_or(((MAX_DRAWING_WIDTH / aspect) as usize).clamp(1, DRAWING_HEIGHT));
                let size = Size::new(((height as f64 * aspect).round() as usize).max(1), height);
                Ok(CellGrid::from_drawing(drawing.compute_silhouette(deadline)?, size, self.format))
            }
        }
    }

    fn make_metadata(&self, grid: &CellGrid, warnings: Vec<Diagnostic>) -> TextureMetadata {
        let HashableFloat(spread) = self.spread;
        let Extent { width, height, .. } = grid.extent;
        let (columns, rows) = (width / grid.cell_size.width, height / grid.cell_size.height);
        let companions = vec![
            Companion { uniform: ASPECT, value: [width as f64 / height as f64, 0.0] },
            Companion { uniform: SPREAD_TEXELS, value: [spread, 0.0] },
            Companion { uniform: COUNT, value: [grid.cells.len() as f64, 0.0] },
            Companion { uniform: GRID, value: [columns as f64, rows as f64] },
        ];
        let kind = match self.method {
            Method::Coverage => TexelKind::Picture,
            Method::Refined | Method::Msdf | Method::Fh | Method::Ssedt => {
                TexelKind::Field { spread: spread as f32 }
            }
        };
        TextureMetadata { companions, kind, warnings }
    }
}

impl TextureSpec for TextTexture {
    fn plan_texture<'a>(&'a self, fonts: &dyn InstalledFonts, deadline: Deadline) -> Result<TexturePlan<'a>> {
        let mut warnings = Vec::new();
        let grid = self.build_grid(fonts, &mut warnings, deadline)?;
        Ok(TexturePlan {
            extent: grid.extent,
            metadata: self.make_metadata(&grid, warnings),
            row_order: RowOrder::BottomFirst,
            make_texels: Box::new(move |deadline| {
                field::draw_grid(&grid, self.method, self.spread.0, deadline)
            }),
        })
    }

    fn build_outlines(&self, fonts: &dyn InstalledFonts, deadline: Deadline) -> Result<Option<Outlines>> {
        let mut warnings = Vec::new();
        let grid = self.build_grid(fonts, &mut warnings, deadline)?;
        let mut metadata = self.make_metadata(&grid, warnings);
        let size = [grid.extent.width as f64, grid.extent.height as f64];
        metadata.companions.push(Companion { uniform: RESOLUTION, value: size });
        Ok(Some(Outlines::Texture { grid, method: self.method, spread: self.spread.0, metadata }))
    }
}
