//! Resolves the cascaded value of each property of one element, and substitutes `var()` references.

use std::collections::HashMap;
use std::rc::Rc;

use roxmltree::Node;

use super::sheet::CssDeclaration;
use super::syntax::{find_top_level_char, is_listed, split_function};
use super::values::{ParseResult, ValueError, ValueSyntax};
use crate::bake::shape::svg::document::{SvgDocument, get_attribute};
use crate::base::diagnostic::{Diagnostic, Result};

/// Placeholder strings that SVG editors emit for a missing value. Browsers ignore declarations with these values.
const PLACEHOLDERS: &str = "null undefined NaN none";
const MAX_VARIABLE_DEPTH: usize = 32;
const MAX_SUBSTITUTED_BYTES: usize = 1 << 16;

/// Custom property values by name, after substitution. `None` marks a cyclic or undefined reference.
pub type CssVariables = Rc<HashMap<String, Option<String>>>;

/// The value of a property's highest-priority valid declaration.
pub enum CascadedValue<T> {
    Specified(T),
    Inherit,
    Initial,
    Unset,
}

pub struct ElementCascade<'a> {
    pub document: &'a SvgDocument<'a>,
    pub element: Node<'a, 'a>,
    /// The element's declarations, in descending priority.
    declarations: Rc<[Rc<CssDeclaration>]>,
    pub variables: CssVariables,
    /// Font size in user units; `None` if its unit is unsupported.
    pub font_size: Option<f64>,
}

impl<'a> ElementCascade<'a> {
    pub fn new(
        document: &'a SvgDocument<'a>,
        element: Node<'a, 'a>,
        declarations: Rc<[Rc<CssDeclaration>]>,
        inherited_variables: &CssVariables,
    ) -> Self {
        let custom = declarations.iter().rev().filter(|declaration| declaration.name.starts_with("--"));
        let mut resolver = VariableResolver {
            pending: custom.map(|declaration| (&*declaration.name, &*declaration.value)).collect(),
            variables: Rc::clone(inherited_variables),
        };
        for declaration in declarations.iter() {
            resolver.resolve_pending(&declaration.name, 0);
        }
        let variables = resolver.variables;
        Self { document, element, declarations, variables, font_size: None }
    }

    /// Rejects the first property that is not on the allowlist.
    pub fn check_support(&self) -> Result<()> {
        let unsupported = self.declarations.iter().find(|declaration| !declaration.is_supported);
        unsupported.map_or(Ok(()), |declaration| Err(self.reject_declaration(declaration)))
    }

    /// Returns the valid value of the property `name` that has the highest priority.
    pub fn resolve_property<T>(
        &self,
        name: &str,
        parse: impl Fn(&str, ValueSyntax) -> ParseResult<T>,
    ) -> Result<CascadedValue<T>> {
        for declaration in self.declarations.iter().filter(|declaration| declaration.name == name) {
            let mut resolver =
                VariableResolver { pending: HashMap::new(), variables: Rc::clone(&self.variables) };
            let Some(text) = resolver.substitute_variables(&declaration.value, 0) else {
                let help = "define the variable in this file, or use a literal length or color";
                return Err(self.reject_declaration(declaration).help(help));
            };
            match text.trim().to_ascii_lowercase().as_str() {
                "inherit" => return Ok(CascadedValue::Inherit),
                "initial" => return Ok(CascadedValue::Initial),
                "unset" => return Ok(CascadedValue::Unset),
                "revert" | "revert-layer" => return Err(self.reject_declaration(declaration)),
                _ => {}
            }
            match self.parse_value(declaration, text.trim(), &parse)? {
                Some(value) => return Ok(CascadedValue::Specified(value)),
                // A value that is invalid after substitution still overrides those of lower priority.
                None if text != declaration.value => break,
                None => {}
            }
        }
        Ok(CascadedValue::Unset)
    }

    /// Returns the geometry property `name`, from CSS or else from the attribute.
    pub fn resolve_geometry<T>(
        &self,
        name: &str,
        parse: impl Fn(&str, ValueSyntax) -> ParseResult<T>,
    ) -> Result<Option<T>> {
        match self.resolve_property(name, &parse)? {
            CascadedValue::Specified(value) => Ok(Some(value)),
            _ => {
                self.check_undeclared(name)?;
                self.parse_attribute(name, parse)
            }
        }
    }

    pub fn parse_attribute<T>(
        &self,
        name: &str,
        parse: impl Fn(&str, ValueSyntax) -> ParseResult<T>,
    ) -> Result<Option<T>> {
        let Some(value) = get_attribute(self.element, name) else { return Ok(None) };
        let declaration = CssDeclaration::from_attribute(name, value, self.element);
        self.parse_value(&declaration, &declaration.value, parse)
    }

    /// Parses `text`, the value of `declaration`. Returns `None` for a value that browsers ignore.
    fn parse_value<T>(
        &self,
        declaration: &CssDeclaration,
        text: &str,
        parse: impl Fn(&str, ValueSyntax) -> ParseResult<T>,
    ) -> Result<Option<T>> {
        match parse(text, ValueSyntax { is_attribute: declaration.is_attribute, font_size: self.font_size }) {
            Ok(value) => Ok(Some(value)),
            Err(ValueError::Invalid) => Ok(None),
            Err(ValueError::Unsupported) if text.is_empty() || is_listed(text, PLACEHOLDERS) => Ok(None),
            Err(ValueError::Unsupported) => Err(self.reject_declaration(declaration)),
        }
    }

    /// Rejects the declaration of `name` that has the highest priority, if there is one.
    pub fn check_undeclared(&self, name: &str) -> Result<()> {
        let declaration = self.declarations.iter().find(|declaration| declaration.name == name);
        declaration.map_or(Ok(()), |declaration| Err(self.reject_declaration(declaration)))
    }

    fn reject_declaration(&self, declaration: &CssDeclaration) -> Diagnostic {
        let CssDeclaration { name, value, .. } = declaration;
        let (value, tag) = (&value[..value.floor_char_boundary(80)], self.element.tag_name().name());
        self.document
            .reject_at(declaration.location, format_args!("the value `{value}` for `{name}` on a <{tag}>"))
            .help("remove the declaration, or apply its effect to the paths in an SVG editor")
    }
}

struct VariableResolver<'a> {
    /// The element's own custom properties that are not substituted yet.
    pending: HashMap<&'a str, &'a str>,
    variables: CssVariables,
}

impl VariableResolver<'_> {
    fn resolve_pending(&mut self, name: &str, depth: usize) {
        let Some(text) = self.pending.remove(name).filter(|text| !is_listed(text, "inherit unset")) else {
            return;
        };
        // Mark `name` as undefined first, so that a self-reference resolves to `None`.
        Rc::make_mut(&mut self.variables).insert(name.into(), None);
        let value = self.substitute_variables(text, depth + 1).filter(|_| !is_listed(text, "initial"));
        Rc::make_mut(&mut self.variables).insert(name.into(), value);
    }

    /// Replaces each `var()` in `text`. Returns `None` if a variable has neither a value nor a fallback.
    fn substitute_variables(&mut self, text: &str, depth: usize) -> Option<String> {
        let lowercase = text.to_ascii_lowercase();
        let (mut result, mut position) = (String::new(), 0);
        while let Some(offset) = lowercase[position..].find("var(") {
            if depth > MAX_VARIABLE_DEPTH || result.len() > MAX_SUBSTITUTED_BYTES {
                return None;
            }
            result += &text[position..position + offset];
            let (_, arguments, rest) = split_function(&text[position + offset..])?;
            position = text.len() - rest.len();
            let comma = find_top_level_char(arguments, |character| character == ',');
            let name = arguments[..comma.unwrap_or(arguments.len())].trim();
            self.resolve_pending(name, depth);
            let value = self.variables.get(name).cloned().flatten();
            result += &value.or_else(|| self.substitute_variables(&arguments[comma? + 1..], depth + 1))?;
            // The space prevents the substituted value from merging with the next token.
            result.push(' ');
        }
        Some(result + &text[position..])
    }
}
