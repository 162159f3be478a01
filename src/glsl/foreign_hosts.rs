//! Detects shaders that were written for a host whose inputs Glyphtoy does not provide.

use super::syntax::Syntax;
use crate::base::source::Source;

pub struct ForeignHost {
    /// The shader kind with its article, for messages.
    pub description: &'static str,
    pub porting_help: &'static str,
    /// Space-separated names, any of which identifies the host.
    unique_names: &'static str,
    /// Space-separated names that the host provides, and that other shaders use too.
    common_names: &'static str,
}

const BONZOMATIC: ForeignHost = ForeignHost {
    description: "a Bonzomatic shader",
    porting_help: "use `iTime` for `fGlobalTime`, `iResolution.xy` for `v2Resolution`, a `sampler2D` from \
                   `// @audio` for `texFFT`, and `// @texture` or `// @buffer` for other textures",
    unique_names: "fGlobalTime v2Resolution fFrameTime texFFT texFFTSmoothed texFFTIntegrated texPreviousFrame",
    common_names: "sampler1D uimage2D coherent imageLoad imageStore imageAtomicAdd",
};

const ISF: ForeignHost = ForeignHost {
    description: "an ISF shader",
    porting_help: "use `iTime` for `TIME`, `iResolution.xy` for `RENDERSIZE`, `texture` for `IMG_NORM_PIXEL`, and a \
                   directive such as `// @slider` or `// @texture` for each of its INPUTS",
    unique_names: "RENDERSIZE PASSINDEX isf_FragNormCoord vv_FragNormCoord IMG_PIXEL IMG_NORM_PIXEL \
                   IMG_THIS_PIXEL IMG_THIS_NORM_PIXEL IMG_SIZE",
    common_names: "TIME TIMEDELTA DATE FRAMEINDEX",
};

/// Returns the host that would provide `name`, if the pass was written for one.
pub fn find_provider(name: &str, syntax: &Syntax, sources: &[Source]) -> Option<&'static ForeignHost> {
    let is_listed = |names: &str, word: &str| names.split(' ').any(|listed| listed == word);
    if sources
        .iter()
        .filter_map(find_isf_header)
        .any(|header| is_listed(ISF.common_names, name) || header.contains(&format!("\"{name}\"")))
    {
        return Some(&ISF);
    }
    [&BONZOMATIC, &ISF].into_iter().find(|host| {
        is_listed(host.unique_names, name)
            || is_listed(host.common_names, name)
                && syntax.tokens.iter().any(|token| is_listed(host.unique_names, &token.text))
    })
}

/// Returns the JSON header in the block comment that starts an ISF file.
fn find_isf_header(source: &Source) -> Option<&str> {
    let (comment, _) = source.text.trim_start().strip_prefix("/*")?.split_once("*/")?;
    comment.trim().strip_circumfix('{', '}')
}
