//! Syntax tree nodes. Every `usize` position is a token index.

use std::ops::Range;

use super::arena::{DeclarationId, ExpressionId, HandleRange, StatementId, StructureId, VariableId};

#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub tokens: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum ExpressionKind {
    Literal,
    /// A variable reference. The id is `None` for a name that the user has not declared, such as a host uniform.
    Name(Option<VariableId>),
    Group(ExpressionId),
    /// A function call, whose first token is the function's name.
    Call {
        arguments: Vec<ExpressionId>,
    },
    Construct {
        type_name: Box<TypeName>,
        arguments: Vec<ExpressionId>,
    },
    /// An initializer in braces, which constructs `type_name`, or with `is_column` one column of that matrix.
    /// Unless the type is an aggregate, a single element is only grouped, because `vec3(x)` would repeat it.
    BraceList {
        type_name: Box<TypeName>,
        is_column: bool,
        elements: Vec<ExpressionId>,
    },
    /// A struct's field or a swizzle, whose name is the last token.
    Field {
        owner: ExpressionId,
    },
    /// The method call `owner.length()`.
    Length {
        owner: ExpressionId,
    },
    Index {
        owner: ExpressionId,
        index: ExpressionId,
    },
    /// A prefix `+`, `-`, `!` or `~`. The operator is the first token.
    Unary {
        operand: ExpressionId,
    },
    /// A prefix or postfix `++` or `--`.
    Increment {
        target: ExpressionId,
    },
    Binary {
        left: ExpressionId,
        right: ExpressionId,
    },
    /// A simple or compound assignment, such as `=` or `+=`.
    Assign {
        target: ExpressionId,
        value: ExpressionId,
    },
    Conditional {
        condition: ExpressionId,
        if_true: ExpressionId,
        if_false: ExpressionId,
    },
    /// The comma operator.
    Sequence {
        left: ExpressionId,
        right: ExpressionId,
    },
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub tokens: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    Block,
    Declaration,
    Expression(ExpressionId),
    If {
        condition: ExpressionId,
    },
    /// A `for`, `while` or `do` loop.
    Loop {
        condition: Option<ExpressionId>,
        step: Option<ExpressionId>,
        body: StatementId,
    },
    Switch {
        selector: ExpressionId,
    },
    /// A `case` label. The expression is `None` for `default`.
    Case(Option<ExpressionId>),
    Return(Option<ExpressionId>),
    /// A `break`, `continue` or `discard` statement.
    Jump,
    /// A lone `;`, or a `precision` statement.
    Empty,
}

/// The syntactic context of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    /// A statement of a block, which other statements may follow.
    Block,
    /// A declaration in a loop's header, or in the unbraced body of an `if`.
    Clause,
    Parameter,
    Field,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub scope: Scope,
    /// The token range, excluding the terminating `;`.
    pub tokens: Range<usize>,
    pub type_name: TypeName,
    pub variables: HandleRange<VariableId>,
}

impl Declaration {
    pub fn get_qualifier_range(&self) -> Range<usize> {
        self.tokens.start..self.type_name.token
    }
}

/// A type specifier in the source.
#[derive(Clone, Debug)]
pub struct TypeName {
    /// The token index of the type's name, or of the `struct` keyword that starts its definition.
    pub token: usize,
    pub structure: Option<StructureId>,
    pub array: Option<ArrayBrackets>,
}

impl TypeName {
    /// Returns whether the type is an array or a struct.
    pub fn is_aggregate(&self) -> bool {
        self.array.is_some() || self.structure.is_some()
    }
}

#[derive(Clone, Debug)]
pub struct ArrayBrackets {
    pub tokens: Range<usize>,
    /// The length expression, or `None` if the initializer determines the length.
    pub length: Option<ExpressionId>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub declaration: DeclarationId,
    pub name: usize,
    /// The brackets after the name, or else those of the type.
    pub array: Option<ArrayBrackets>,
    pub initializer: Option<ExpressionId>,
    /// The index one past the declarator's last token.
    pub end: usize,
}

/// The token range in which the name of a variable or a struct is in scope.
#[derive(Clone, Debug)]
pub struct NameScope {
    pub name: usize,
    /// The token range of the scope. For a global, the range ends at `usize::MAX`.
    pub tokens: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Structure {
    /// The token range from `struct` to the closing brace.
    pub tokens: Range<usize>,
    pub name: Option<usize>,
    pub fields: Vec<VariableId>,
    pub is_global: bool,
    /// Whether a field is an array, or a struct that contains one.
    pub contains_array: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub tokens: Range<usize>,
    pub result: TypeName,
    pub name: usize,
    /// The parameter declarations. An unnamed parameter declares no variable.
    pub parameters: Vec<DeclarationId>,
    /// The body's token range including braces, or `None` for a prototype.
    pub body: Option<Range<usize>>,
}
