//! Catches panics in background tasks, so that their threads continue to process requests.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::base::diagnostic::Diagnostic;

/// Runs `task`, and converts a panic in it to an error that names `activity`, such as "loading the sketch".
pub fn catch_panic<T, E: From<Diagnostic>>(
    activity: &str,
    task: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|payload| {
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        let error =
            Diagnostic::error(format!("internal error while {activity}: {}", message.unwrap_or("panic")));
        Err(error.help("this is a bug in Glyphtoy; please report it with the input that caused it").into())
    })
}

/// Panics if one of `texts` contains `// panic in NAME`.
#[cfg(test)]
pub fn trigger_fail_point(name: &str, texts: &crate::base::source::Snapshot) {
    assert!(!texts.values().any(|text| text.contains(&format!("// panic in {name}"))), "fail point {name}");
}
