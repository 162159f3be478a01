//! Generates GLSL functions over constant curves that replace shapes and baked text textures.

use std::collections::BTreeSet;

use super::curves::{self, CurveTables};
use super::literals::{self, format_float};
use crate::bake::field::{CellGrid, Method};
use crate::bake::shape::{Artwork, Part, PlacedOutline, SHAPE_FUNCTIONS};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::texture::Kind;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::portable::ReadKind;
use crate::inputs::sampler::{Filter, Sampler};

/// The suffixes that a shape's functions append to its name.
pub const SHAPE_SUFFIXES: [&str; 3] = ["", "Part", "Nearest"];

const WHITE: [f32; 4] = [1.0; 4];
/// The half-width in texels of the smoothstep that approximates linearly filtered coverage.
const COVERAGE_RAMP: f64 = 1.12;

/// The body of a function that averages `SAMPLE` around `uv`, where a pixel is `footprint` texels wide. The 4x4
/// samples and their ramps have the variance of trilinear filtering, which is a quarter of `footprint` squared.
const MIPMAP_FILTER: &str = "float blur = sqrt(max(footprint * footprint - 1.0, 0.0));
  int side = blur > 0.0 ? 4 : 1;
  vec4 sum = vec4(0);
  for (int i = 0; i < side * side; i++) {
    COORDINATE position = uv;
    position.xy += (vec2(i % 4, i / 4) - 1.5) * 0.43 * blur / SIZE;
    sum += SAMPLE(position, 0.3 * blur);
  }
  return sum / float(side * side);";

/// The generated functions of one pass, and the curves that they share.
#[derive(Default)]
pub struct OutlineFunctions {
    tables: CurveTables,
    /// The function definitions, which follow the user's code.
    definitions: String,
    needs_structs: bool,
    needs_along: bool,
}

/// A baked text texture, and the ways in which a pass samples it.
pub struct SampledText<'a> {
    pub name: &'a str,
    pub grid: &'a CellGrid,
    pub method: Method,
    pub spread: f64,
    pub sampler: Sampler,
    pub forms: Vec<ReadKind>,
}

/// Returns the global names that the functions generated for the shapes and texts in `names` may declare or call.
pub fn collect_reserved_names(names: &[&str]) -> BTreeSet<String> {
    let mut reserved = BTreeSet::new();
    if names.is_empty() {
        return reserved;
    }
    for code in [
        &curves::SEARCH_GLSL,
        curves::ALONG_GLSL,
        MIPMAP_FILTER,
        "floor() fract() smoothstep() dFdx() dFdy() exp2()",
    ] {
        for lexeme in lex_text(code).filter(|lexeme| lexeme.kind == TokenKind::Word) {
            if code[lexeme.bytes.end..].starts_with(['(', '[']) {
                reserved.insert(code[lexeme.bytes].to_owned());
            }
        }
    }
    for name in names {
        for suffix in
            ReadKind::SUFFIXES.into_iter().chain(["Cells", "Places", "Colors", "Sample", "Filtered"])
        {
            reserved.insert(format!("{name}{suffix}"));
        }
    }
    reserved
}

impl OutlineFunctions {
    /// Defines a function, and returns its prototype.
    fn define_function(&mut self, signature: &str, body: &[String]) -> String {
        self.definitions += &format!("\n{signature} {{\n  {}\n}}\n", body.join("\n  "));
        format!("{signature};\n")
    }

    fn define_array(&mut self, element: &str, name: &str, items: &[String], per_line: usize) {
        self.definitions.push('\n');
        self.definitions += &literals::format_array(element, name, items, per_line);
    }

    /// Adds the functions of a `@shape` that are in `used`, and returns their prototypes.
    pub fn add_shape(
        &mut self,
        name: &str,
        artwork: &Artwork,
        used: &BTreeSet<String>,
        deadline: Deadline,
    ) -> Result<String> {
        let is_used = |suffix: &str| used.contains(&format!("{name}{suffix}"));
        if !SHAPE_SUFFIXES.into_iter().any(is_used) {
            return Ok(String::new());
        }
        let part_curves = curves::compute_part_curves(&artwork.parts, deadline)?;
        let parts = self.tables.add_outlines(&part_curves)?;
        let shape_outlines = match curves::compute_exposed_curves(&part_curves, deadline)? {
            Some(exposed) => self.tables.add_outlines(&exposed)?,
            None => parts.clone(),
        };
        let search_whole = format!("nearestCurve({}, {}, p, 1e9)", shape_outlines.start, shape_outlines.end);
        let outline =
            |part: &str| if parts.start == 0 { part.into() } else { format!("{} + {part}", parts.start) };
        let search_part = |part: &str, position: &str| {
            format!("nearestCurve({0}, {0} + 1, {position}, 1e9)", outline(part))
        };
        let is_missing = format!("i < 0 || i >= {}", parts.len());

        let mut prototypes = String::new();
        if is_used("") {
            prototypes += &self.define_function(
                &format!("float {name}(vec2 p)"),
                &[format!("return {search_whole}.distance;")],
            );
            let body = [
                format!("if ({is_missing}) return 1e9;"),
                format!("return {}.distance;", search_part("i", "p")),
            ];
            prototypes += &self.define_function(&format!("float {name}(vec2 p, int i)"), &body);
        }
        if is_used("Part") {
            let color = self.add_part_metadata(name, &artwork.parts);
            let body = [
                format!("if ({is_missing}) return ShapePart(vec2(0), vec2(0), vec4(0), 0, 0);"),
                format!("vec4 box = OUTLINE_BOXES[{}];", outline("i")),
                format!("ivec2 place = {name}Places[i];"),
                format!(
                    "return ShapePart(0.5 * (box.xy + box.zw), box.zw - box.xy, {color}, place.x, place.y);"
                ),
            ];
            prototypes += &self.define_function(&format!("ShapePart {name}Part(int i)"), &body);
        }
        if is_used("Nearest") {
            self.needs_along = true;
            let mut body = vec![format!("NearestCurve nearest = {search_whole};")];
            let first = if shape_outlines.start == 0 {
                String::new()
            } else {
                format!(" - {}", shape_outlines.start)
            };
            body.push(format!("int part = nearest.outline{first};"));
            let on_part =
                if shape_outlines == parts { "nearest".into() } else { search_part("part", "nearest.point") };
            body.push(format!(
                "return ShapeNearest(nearest.distance, nearest.point, part, alongOutline({on_part}));"
            ));
            prototypes += &self.define_function(&format!("ShapeNearest {name}Nearest(vec2 p)"), &body);
        }
        self.needs_structs |= is_used("Part") || is_used("Nearest");
        Ok(prototypes)
    }

    /// Defines the per-part metadata arrays, and returns the GLSL expression for the color of part `i`.
    fn add_part_metadata(&mut self, name: &str, parts: &[Part]) -> String {
        let positions: Vec<String> =
            parts.iter().map(|part| format!("ivec2({}, {})", part.word, part.line)).collect();
        self.definitions += "\n// The word and the line of each part.";
        self.define_array("ivec2", &format!("{name}Places"), &positions, 8);
        if parts.iter().all(|part| part.color == WHITE) {
            return "vec4(1)".into();
        }
        let colors: Vec<String> =
            parts.iter().map(|part| literals::format_vector(&part.color.map(f64::from))).collect();
        self.define_array("vec4", &format!("{name}Colors"), &colors, 2);
        format!("{name}Colors[i]")
    }

    /// Adds the functions that replace reads of `text`, and returns their prototypes.
    pub fn add_text(&mut self, text: &SampledText, deadline: Deadline) -> Result<String> {
        let SampledText { name, grid, .. } = *text;
        if text.sampler.filter == Filter::Mipmap && text.forms.contains(&ReadKind::Level) {
            return Err(Diagnostic::error(format!("the mipmaps of `{name}` cannot be exported to Shadertoy")).help(
                "the texture is exported as curves, which have no mipmap levels; blur with the distance instead",
            ));
        }
        let (axes, extent) = (if grid.extent.kind == Kind::Array { 3 } else { 2 }, grid.extent);
        let mut prototypes = String::new();
        let size = literals::format_vector(&[extent.width as f64, extent.height as f64]);
        let has_mipmaps = text.sampler.filter == Filter::Mipmap;
        let read_with_gradients = |dx: &str, dy: &str| {
            format!("{name}Filtered(uv, max(length({dx} * {size}), length({dy} * {size})))")
        };
        if text.forms.iter().any(|&form| form != ReadKind::Size) {
            let mut body = self.generate_sample_body(text, deadline)?;
            if has_mipmaps {
                self.define_function(&format!("vec4 {name}Sample(vec{axes} uv, float blur)"), &body);
                let filter =
                    MIPMAP_FILTER.replace("COORDINATE", &format!("vec{axes}")).replace("SIZE", &size);
                let filter = filter.replace("SAMPLE", &format!("{name}Sample"));
                self.define_function(
                    &format!("vec4 {name}Filtered(vec{axes} uv, float footprint)"),
                    &[filter],
                );
                body = vec![format!("return {};", read_with_gradients("dFdx(uv.xy)", "dFdy(uv.xy)"))];
            }
            prototypes += &self.define_function(&format!("vec4 {name}At(vec{axes} uv)"), &body);
        }
        for &form in &text.forms {
            let function = format!("{name}{}", form.get_suffix());
            let (signature, value) = match form {
                ReadKind::Position => continue,
                ReadKind::Level => {
                    (format!("vec4 {function}(vec{axes} uv, float lod)"), format!("{name}At(uv)"))
                }
                ReadKind::Gradient => {
                    let value =
                        if has_mipmaps { read_with_gradients("dx", "dy") } else { format!("{name}At(uv)") };
                    (format!("vec4 {function}(vec{axes} uv, vec2 dx, vec2 dy)"), value)
                }
                ReadKind::Fetch => {
                    let level_size =
                        if has_mipmaps { format!("vec2(max(i{size} >> lod, 1))") } else { size.clone() };
                    let flat = format!("(vec2(texel) + 0.5) / {level_size}");
                    let position = if axes == 3 { format!("vec3({flat}, texel.z)") } else { flat };
                    // A texel is a box filter, whose variance is a third of that of trilinear filtering.
                    let value = if has_mipmaps {
                        format!("{name}Filtered({position}, 0.58 * exp2(float(lod)))")
                    } else {
                        format!("{name}At({position})")
                    };
                    (format!("vec4 {function}(ivec{axes} texel, int lod)"), value)
                }
                ReadKind::Size => {
                    let layers = if axes == 3 { format!(", {}", extent.layers) } else { String::new() };
                    let value = format!("ivec{axes}(max(i{size} >> lod, 1){layers})");
                    (format!("ivec{axes} {function}(int lod)"), value)
                }
            };
            prototypes += &self.define_function(&signature, &[format!("return {value};")]);
        }
        Ok(prototypes)
    }

    /// Generates the statements that compute the texture's value at `uv`.
    fn generate_sample_body(&mut self, text: &SampledText, deadline: Deadline) -> Result<Vec<String>> {
        let SampledText { name, grid, sampler, .. } = *text;
        let starts = self.add_cells(grid, deadline)?;
        let extent = grid.extent;
        let mut body = vec![format!("vec2 size = vec2({}, {});", extent.width, extent.height)];
        if !sampler.flip {
            body.push("uv.y = 1.0 - uv.y;".into());
        }
        let flat = if extent.kind == Kind::Array { "uv.xy" } else { "uv" };
        let position = if sampler.repeat { format!("fract({flat})") } else { flat.into() };
        body.push(format!("vec2 texel = clamp({position} * size, vec2(0.5), size - 0.5);"));
        if sampler.filter == Filter::Nearest {
            body.push("texel = floor(texel) + 0.5;".into());
        }

        let (count, side) = (grid.cells.len(), grid.cell_size.width);
        let mut outlines = format!("{}, {}", starts[0], starts[count]);
        if extent.kind == Kind::Array || side < extent.width {
            // The empty cells of a tileset all map to the last outline range, which is empty.
            let items: Vec<String> = starts.iter().chain(starts.last()).map(usize::to_string).collect();
            self.definitions += "\n// The first outline of each character.";
            self.define_array("int", &format!("{name}Cells"), &items, 24);
            outlines = format!("{name}Cells[cell], {name}Cells[cell + 1]");
            if extent.kind == Kind::Array {
                body.push(format!("int cell = clamp(int(uv.z + 0.5), 0, {});", count - 1));
            } else {
                body.push(format!("ivec2 tile = ivec2(texel) / {side};"));
                body.push(format!("int cell = min({} * tile.y + tile.x, {count});", extent.width / side));
                body.push(format!("texel -= vec2({side} * tile);"));
            }
        }

        let scale = grid.cells[0].scale;
        let ramp = if sampler.filter == Filter::Nearest { 0.75 } else { COVERAGE_RAMP };
        let (max_distance, value) = match text.method {
            Method::Coverage if sampler.filter == Filter::Mipmap => {
                body.push(format!("float ramp = length(vec2({ramp}, blur));"));
                ("ramp".into(), "smoothstep(-ramp, ramp, depth)".into())
            }
            Method::Coverage => (format_float(ramp), format!("smoothstep(-{ramp}, {ramp}, depth)")),
            Method::Refined | Method::Msdf | Method::Fh | Method::Ssedt => (
                format_float(text.spread),
                format!("clamp(0.5 + depth / {}, 0.0, 1.0)", format_float(2.0 * text.spread)),
            ),
        };
        body.push(format!("float em = {};", format_float(scale)));
        body.push(format!(
            "float depth = -em * nearestCurve({outlines}, texel / em, {max_distance} / em).distance;"
        ));
        body.push(format!("return vec4({value});"));
        Ok(body)
    }

    /// Adds each cell's outlines, in ems from its bottom left. Returns each cell's first outline index, then the
    /// end index.
    fn add_cells(&mut self, grid: &CellGrid, deadline: Deadline) -> Result<Vec<usize>> {
        let mut starts = vec![self.tables.count_outlines()];
        for cell in &grid.cells {
            let mut parts = Vec::new();
            for placed in cell.outlines.iter().filter(|placed| placed.get_bounds().is_some()) {
                let offset = placed.offset + cell.origin / cell.scale;
                let outlines = vec![PlacedOutline { offset, ..placed.clone() }];
                parts.push(Part { outlines, color: WHITE, word: 0, line: 0 });
            }
            let part_curves = curves::compute_part_curves(&parts, deadline)?;
            let exposed = curves::compute_exposed_curves(&part_curves, deadline)?;
            starts.push(self.tables.add_outlines(&exposed.unwrap_or(part_curves))?.end);
        }
        Ok(starts)
    }

    /// Returns the shape struct definitions if a prototype needs them or the user's code references them.
    pub fn generate_structs(&self, is_referenced: bool) -> String {
        let lines = SHAPE_FUNCTIONS.lines().filter(|line| line.starts_with("struct Shape"));
        if self.needs_structs || is_referenced {
            lines.flat_map(|line| [line, "\n"]).collect()
        } else {
            String::new()
        }
    }

    /// Generates the code that follows the user's code.
    pub fn generate_appendix(&self) -> String {
        if !self.definitions.contains("nearestCurve") && !self.definitions.contains("OUTLINE") {
            return self.definitions.clone();
        }
        let along = if self.needs_along { format!("\n{}", curves::ALONG_GLSL) } else { String::new() };
        format!("{}\n{}{along}{}", self.tables.to_glsl(), *curves::SEARCH_GLSL, self.definitions)
    }
}
