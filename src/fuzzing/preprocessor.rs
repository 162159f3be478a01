//! Differential test of the GLSL preprocessor against the C preprocessor, `cpp`.

use std::process::Command;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::base::testing::make_seeded_config;
use crate::glsl::preprocess::tokenize_generated;
use crate::glsl::testing::Fixture;

const MACRO_NAMES: [&str; 9] = ["A", "B", "AB", "F", "G", "H", "N", "HAS_A", "SUM"];
const SEPARATOR: &str = "NEXT_PROGRAM";

fn select_word(words: &'static str) -> BoxedStrategy<String> {
    select(words.split(' ').map(String::from).collect::<Vec<_>>()).boxed()
}

/// Generates a sequence of `atom`s and macro calls with balanced parentheses. It may be empty.
fn generate_text(atom: BoxedStrategy<String>) -> BoxedStrategy<String> {
    let join = |term| prop::collection::vec(term, 0..3).prop_map(|terms: Vec<String>| terms.join(" "));
    let with_calls = move |inner: BoxedStrategy<String>| {
        let term = prop_oneof![
            3 => inner.clone(),
            2 => inner.clone().prop_map(|x| format!("F({x})")),
            2 => (inner.clone(), inner.clone()).prop_map(|(x, y)| format!("G ({x},{y})")),
            1 => inner.prop_map(|x| format!("({x})")),
        ];
        join(term.boxed())
    };
    with_calls(join(atom).prop_recursive(2, 64, 2, with_calls).boxed()).boxed()
}

fn generate_definition() -> BoxedStrategy<String> {
    let operand = || select_word("x x x y y y A B F 1");
    let atom = prop_oneof![
        20 => select_word("x x y y A B AB F G H() k 2 + __LINE__"),
        10 => prop::collection::vec(operand(), 2..4).prop_map(|operands| operands.join(" ## ")),
        1 => select_word("( ) ,"),
    ];
    (select_word("A B AB F(x) F(x) G(x,y) G(x,y) H()"), generate_text(atom.boxed()))
        .prop_map(|(head, body)| format!("#define {head} {body}\n"))
        .boxed()
}

/// Generates an `#if` expression. Its values stay within 32 bits, because `cpp` uses 64-bit arithmetic.
fn generate_condition() -> BoxedStrategy<String> {
    let operand = prop_oneof![
        3 => select_word("0 0 1 2 7 010 0xA N k HAS_A SUM(N,2) __LINE__ defined(F) defined(__LINE__)"),
        1 => select_word("A B k").prop_map(|name| format!("defined {name}")),
    ];
    let with_operators = |inner: BoxedStrategy<String>| {
        let binary = select_word("|| && | ^ & == != < > <= >= + - * / %");
        prop_oneof![
            4 => (inner.clone(), binary, inner.clone()).prop_map(|(x, operator, y)| format!("{x} {operator} {y}")),
            1 => (select_word("- + ! ~"), inner.clone()).prop_map(|(operator, x)| format!("{operator} ({x})")),
            1 => (inner, select_word("<< >>")).prop_map(|(x, operator)| format!("({x} {operator} 2)")),
        ]
    };
    operand.prop_recursive(3, 64, 2, with_operators).boxed()
}

fn generate_program() -> impl Strategy<Value = String> {
    let line = prop_oneof![
        1 => generate_definition(),
        1 => select_word("A F N").prop_map(|name| format!("#undef {name}\n")),
        4 => generate_text(select_word("A A B B AB F G H() k 3 __LINE__")).prop_map(|text| format!("{text} ;\n")),
    ];
    let test = prop_oneof![
        4 => generate_condition().prop_map(|condition| format!("#if {condition}")),
        1 => select_word("A G __LINE__").prop_map(|name| format!("#ifdef {name}")),
        1 => select_word("B N").prop_map(|name| format!("#ifndef {name}")),
    ];
    let block = line.prop_recursive(2, 8, 3, move |inner| {
        (test.clone(), generate_condition(), [inner.clone(), inner.clone(), inner]).prop_map(
            |(test, condition, [x, y, z])| format!("{test}\n{x}#elif {condition}\n{y}#else\n{z}#endif\n"),
        )
    });
    let definitions = prop::collection::vec(generate_definition(), 3..7);
    let splices = prop::option::weighted(0.3, prop::collection::vec(any::<Index>(), 40));
    (definitions, prop::collection::vec(block, 2..4), splices).prop_map(|(definitions, blocks, splices)| {
        let header = "#define N 3\n#define HAS_A defined(A)\n#define SUM(x, y) x + y\n";
        let program = format!("{header}{}{}", definitions.concat(), blocks.concat());
        splices.map_or(program.clone(), |splices| insert_continuations(&program, &splices))
    })
}

/// Inserts line continuations at `positions`. `__LINE__` is replaced, because C leaves it unspecified in a
/// multiline macro call.
fn insert_continuations(program: &str, positions: &[Index]) -> String {
    let mut characters: Vec<String> = program.replace("__LINE__", "N").chars().map(String::from).collect();
    for position in positions {
        position.get_mut(&mut characters).insert_str(0, "\\\n");
    }
    characters.concat()
}

/// Preprocesses all `programs` in one process. Returns its standard output and standard error.
fn run_cpp(programs: &[String]) -> [String; 2] {
    let directory = tempfile::tempdir().unwrap();
    let reset = MACRO_NAMES.map(|name| format!("#undef {name}\n")).concat();
    let mut main = String::new();
    for (index, program) in programs.iter().enumerate() {
        std::fs::write(directory.path().join(format!("program{index}.h")), program).unwrap();
        // The location of an error can be in an earlier file, so standard error gets a separator too.
        main += &format!("#include \"program{index}.h\"\n{reset}{SEPARATOR}\n#error {SEPARATOR}\n");
    }
    std::fs::write(directory.path().join("main.c"), main).unwrap();
    let arguments = ["-P", "-w", "-undef", "-nostdinc", "-fno-diagnostics-show-caret", "main.c"];
    let mut command = Command::new("cpp");
    let output = command.args(arguments).env("LC_ALL", "C").current_dir(&directory).output().unwrap();
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn generated_programs_expand_as_in_cpp() {
    let (strategy, mut runner) = (generate_program(), TestRunner::new(make_seeded_config()));
    let programs: Vec<String> = (0..4 * make_seeded_config().cases)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect();
    let [stdout, stderr] = run_cpp(&programs);
    let outputs: Vec<&str> = stdout.split(SEPARATOR).collect();
    assert_eq!(outputs.len(), programs.len() + 1, "{stderr}");

    let mut valid_count = 0;
    for ((program, output), messages) in programs.iter().zip(outputs).zip(stderr.split(SEPARATOR)) {
        let is_error = |line: &&str| line.contains("error:") && !line.contains("#error");
        let errors: Vec<&str> = messages.lines().filter(is_error).collect();
        // Where `##` does not form one token, we keep both operands, as `cpp` does after its error.
        let is_valid = errors.iter().all(|error| error.contains("pasting"));
        let unit = Fixture::new(program).unit;
        assert_eq!(unit.errors.is_empty(), is_valid, "{program}\n{errors:?}\n{:?}", unit.errors);
        if is_valid {
            let [actual, expected] = [unit.tokens, tokenize_generated(output, Default::default())]
                .map(|tokens| tokens.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" "));
            assert_eq!(actual, expected, "{program}");
            valid_count += 1;
        }
    }
    assert!(2 * valid_count > programs.len(), "only {valid_count} of {} programs are valid", programs.len());
}
