//! The syntax tree of an Org file, before export filtering.

/// A heading and the text up to the next heading. The first section of a file has level 0 and no title.
#[derive(Default)]
pub struct OrgSection<'a> {
    pub level: usize,
    pub line: usize,
    /// The heading text after the asterisks.
    pub heading: &'a str,
    /// The `DEADLINE:` or `SCHEDULED:` line.
    pub planning: Option<&'a str>,
    pub properties: Vec<OrgKeyword<'a>>,
    pub elements: Vec<OrgElement<'a>>,
}

/// A `#+KEY: value` line, or a property.
#[derive(Clone, Copy)]
pub struct OrgKeyword<'a> {
    pub key: &'a str,
    pub value: &'a str,
    pub line: usize,
}

impl OrgKeyword<'_> {
    pub fn has_key(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }
}

pub struct OrgElement<'a> {
    /// Line number of the element's first line after its affiliated keywords.
    pub line: usize,
    /// The affiliated keywords, such as the name and caption.
    pub keywords: Vec<OrgKeyword<'a>>,
    pub body: ElementBody<'a>,
}

pub enum ElementBody<'a> {
    Paragraph(String),
    Keyword(OrgKeyword<'a>),
    Block(OrgBlock<'a>),
    Drawer {
        name: &'a str,
        elements: Vec<OrgElement<'a>>,
    },
    /// Fixed-width lines, without their leading colons.
    FixedWidth(String),
    Table(&'a [&'a str]),
    /// A table.el table, with `+---+` borders.
    TableEl(&'a [&'a str]),
    List(Vec<OrgItem<'a>>),
    Footnote {
        label: &'a str,
        elements: Vec<OrgElement<'a>>,
    },
    Latex(&'a [&'a str]),
    Rule,
}

pub struct OrgBlock<'a> {
    /// The block type after `#+begin_`, in lower case. Empty for a dynamic block.
    pub kind: String,
    pub parameters: &'a str,
    pub lines: &'a [&'a str],
    /// The parsed content. Empty for a block type whose content is literal.
    pub elements: Vec<OrgElement<'a>>,
}

pub struct OrgItem<'a> {
    pub line: usize,
    pub is_numbered: bool,
    /// The explicit counter, as in `[@5]`.
    pub number: Option<u64>,
    /// Whether the checkbox is checked; `None` if the item has no checkbox.
    pub checkbox: Option<bool>,
    /// The description list term before ` :: `.
    pub term: Option<&'a str>,
    pub elements: Vec<OrgElement<'a>>,
}

impl<'a> OrgSection<'a> {
    pub fn get_property(&self, key: &str) -> Option<&'a str> {
        self.properties.iter().find(|property| property.has_key(key)).map(|property| property.value)
    }
}

impl<'a> OrgElement<'a> {
    /// Returns the last affiliated keyword with `key`.
    pub fn get_keyword(&self, key: &str) -> Option<OrgKeyword<'a>> {
        self.keywords.iter().rfind(|keyword| keyword.has_key(key)).copied()
    }

    /// Joins the values of all keywords with `key`, separated by spaces.
    pub fn join_values(&self, key: &str) -> String {
        let values: Vec<&str> = self
            .keywords
            .iter()
            .filter(|keyword| keyword.has_key(key))
            .map(|keyword| keyword.value)
            .collect();
        values.join(" ")
    }

    pub fn get_name(&self) -> Option<OrgKeyword<'a>> {
        ["name", "tblname", "srcname", "label"].into_iter().find_map(|key| self.get_keyword(key))
    }
}

/// Calls `visit` on each of `elements` and their descendants.
pub fn visit_elements<'a, 'b>(elements: &'b [OrgElement<'a>], visit: &mut impl FnMut(&'b OrgElement<'a>)) {
    for element in elements {
        visit(element);
        match &element.body {
            ElementBody::Block(OrgBlock { elements, .. })
            | ElementBody::Drawer { elements, .. }
            | ElementBody::Footnote { elements, .. } => visit_elements(elements, visit),
            ElementBody::List(items) => {
                for item in items {
                    visit_elements(&item.elements, visit);
                }
            }
            ElementBody::Paragraph(_) | ElementBody::Keyword(_) | ElementBody::FixedWidth(_) => {}
            ElementBody::Table(_) | ElementBody::TableEl(_) | ElementBody::Latex(_) | ElementBody::Rule => {}
        }
    }
}

/// Returns the value of `key` in `arguments` such as `:from a :label Now in blue`. The last occurrence takes
/// precedence.
pub fn parse_argument(arguments: &str, key: &str) -> Option<String> {
    let mut value: Option<Vec<&str>> = None;
    let (mut is_in_value, mut is_quoted) = (false, false);
    for word in arguments.split_whitespace() {
        if let Some(name) = word.strip_prefix(':').filter(|suffix| !is_quoted && !suffix.is_empty()) {
            is_in_value = name.eq_ignore_ascii_case(key);
            if is_in_value {
                value = Some(Vec::new());
            }
        } else if is_in_value {
            value.get_or_insert_default().push(word);
        }
        if word.starts_with('"') && !is_quoted {
            is_quoted = word.len() == 1 || !word.ends_with('"');
        } else if word.ends_with('"') {
            is_quoted = false;
        }
    }
    Some(value?.join(" ").trim_matches(['"', '“', '”']).into())
}

/// Returns a block's text without its common indentation and Org's escaping commas.
pub fn unescape_block(lines: &[&str]) -> String {
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let non_blank = lines.iter().filter(|line| !line.trim().is_empty());
    let common = non_blank.map(|line| indentation(line)).min().unwrap_or(0);
    let mut text = String::new();
    for line in lines {
        let (space, rest) = line.split_at(indentation(line));
        let after_commas = rest.trim_start_matches(',');
        let is_escaped = after_commas.starts_with('*') || after_commas.starts_with("#+");
        text += space.get(common..).unwrap_or_default();
        text += rest.strip_prefix(',').filter(|_| is_escaped).unwrap_or(rest);
        text.push('\n');
    }
    text
}
