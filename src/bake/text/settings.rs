//! Validates the requested axes and features against those of a face.

use std::collections::BTreeSet;

use harfrust::Feature;
use skrifa::raw::TableProvider;
use skrifa::{MetadataProvider, Tag};

use super::AxisValue;
use super::face::Face;
use crate::base::diagnostic::{Diagnostic, Result};

pub fn check_axes(face: &Face, requested: &[AxisValue]) -> Result<()> {
    let axes = face.get_font().axes();
    for &AxisValue { tag, value } in requested {
        let message = match axes.get_by_tag(tag) {
            Some(axis) if (axis.min_value()..=axis.max_value()).contains(&(value.0 as f32)) => continue,
            Some(_) => format!("the `{tag}` axis of {} does not include the value {}", face.name, value.0),
            None => format!("{} has no `{tag}` axis", face.name),
        };
        let ranges =
            axes.iter().map(|axis| format!("{} {} to {}", axis.tag(), axis.min_value(), axis.max_value()));
        return Err(Diagnostic::error(message).help(format_available("axes", ranges.collect())));
    }
    Ok(())
}

pub fn check_features(face: &Face, requested: &[Feature]) -> Result<()> {
    if requested.is_empty() {
        return Ok(());
    }
    let font = face.get_font();
    let lists = [
        font.gsub().and_then(|table| table.feature_list()),
        font.gpos().and_then(|table| table.feature_list()),
    ];
    let records = lists.iter().flatten().flat_map(|list| list.feature_records());
    let mut known: BTreeSet<String> = records.map(|record| record.feature_tag().to_string()).collect();
    if font.table_data(Tag::new(b"kern")).is_some() {
        known.insert("kern".into());
    }
    // A feature that the font lacks is already disabled, and a fallback font may have it.
    match requested.iter().find(|feature| feature.value != 0 && !known.contains(&feature.tag.to_string())) {
        Some(missing) => Err(Diagnostic::error(format!("{} has no `{}` feature", face.name, missing.tag))
            .help(format_available("features", known.into_iter().collect()))),
        None => Ok(()),
    }
}

fn format_available(kind: &str, names: Vec<String>) -> String {
    if names.is_empty() {
        format!("the font has no {kind}")
    } else {
        format!("the font's {kind} are {}", names.join(", "))
    }
}
