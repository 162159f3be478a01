//! Explanations for the messages of ANGLE, which compiles WebGL shaders in Chromium, Firefox and Safari.

use serde::Serialize;

/// A JavaScript pattern, and the replacement for its match in a message.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Hint(&'static str, &'static str);

/// The hints in priority order. Only the first hint that matches a message is applied.
pub const HINTS: &[Hint] = &[
    Hint(
        ".*global variable initializers.*",
        "browsers require a constant initializer: assign the value inside a function",
    ),
    Hint(".*assigning non-constant.*", "browsers require a constant initializer: remove `const`"),
    Hint(
        "'(\\w+)' : Name of a built-in.*",
        "browsers do not allow redefining the built-in `$1`: rename your function",
    ),
    Hint(
        ".*ternary operator is not allowed.*",
        "browsers do not support `?:` for structs, arrays or void: use `if`",
    ),
    Hint(".*sequence operator is not allowed.*", "browsers do not support `,` for arrays or void: use `;`"),
    Hint("'#' : invalid character", "browsers do not support `##`: write the pasted name in full"),
    Hint(
        "'\\{' : syntax error",
        "$&. Check the code before it, and write any initializer as vec2(...) or float[](...)",
    ),
    Hint(
        "'uniform' : +cannot initialize.*",
        "browsers do not support uniform initializers: remove `uniform`",
    ),
    Hint(
        "FRAGMENT varying (\\w+).*",
        "there is no vertex shader to set `$1`: compute it from gl_FragCoord, or read one vec2 input",
    ),
    Hint("'(attribute|gl_Position)'.*", "`$1` belongs to a vertex shader: paste the fragment shader"),
    Hint(
        "'(sampler1D|image2D|uimage2D|double|dvec\\d)'.*",
        "browsers do not support `$1`: use a type of GLSL ES 3.00, such as sampler2D or float",
    ),
    Hint(".*(cannot convert|operand types).*\\bint\\b.*", "$&. Write a float as 1.0, or use float(...)"),
    Hint(
        ".*glyphtoy_.*",
        "this edit requires the native GLSL translator: undo it, or copy the code and run it with glyphtoy",
    ),
];
