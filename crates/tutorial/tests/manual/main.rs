//! Every Rust block of the README and of the pages under `docs/` is compiled here.
//!
//! To add an example, paste it into the module that is named after its page, in a function that declares what it
//! needs, with a blank line before and after it. For a new page, add its name to `pages!`.

use std::fs;
use std::path::{Path, PathBuf};

/// Compiles a module for each page, and keeps its text. Rustfmt does not look in here, so the layout stays the page's.
macro_rules! pages {
    ($($page:ident),* $(,)?) => {
        $(
            #[allow(unused, reason = "an example leaves the rest to its reader")]
            mod $page;
        )*
        const MODULES: &[(&str, &str)] =
            &[$((stringify!($page), include_str!(concat!(stringify!($page), ".rs")))),*];
    };
}

pages! {
    architecture,
    browser,
    checkpoints,
    command,
    configuration,
    connections,
    dashboard,
    prediction,
    production,
    readme,
    replays,
    replication,
    schema,
    testing,
    unreal,
    versions,
}

/// The pages that another target compiles.
const OTHER_TARGETS: &[(&str, &str)] = &[
    ("bevy", include_str!("../../../../bevy/tests/plugins/manual.rs")),
    ("tutorial", include_str!(concat!(env!("OUT_DIR"), "/tutorial.rs"))),
];

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn module_of(page: &Path) -> String {
    page.file_stem().unwrap().to_string_lossy().to_lowercase().replace('-', "_")
}

/// The lines without their indentation, and with a blank line at each end.
fn paragraphs<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    format!("\n\n{}\n\n", Vec::from_iter(lines.map(str::trim)).join("\n"))
}

/// The line numbers of the page's Rust blocks that `source` does not have as whole paragraphs.
fn missing_blocks(page: &str, source: &str) -> Vec<usize> {
    let source = paragraphs(source.lines());
    let (mut lines, mut missing) = (page.lines().map(str::trim).zip(1..), Vec::new());
    while let Some((line, number)) = lines.next() {
        let Some(info) = line.strip_prefix("```") else { continue };
        let block = paragraphs(lines.by_ref().map(|it| it.0).take_while(|&it| it != "```"));
        let language = info.trim().split([',', ' ']).next();
        if matches!(language, Some("rust" | "rs")) && !source.contains(&block) {
            missing.push(number);
        }
    }
    missing
}

#[test]
fn every_rust_block_is_compiled() -> Outcome {
    let mut pages = glob::glob("../../docs/**/*.md")?.collect::<Result<Vec<_>, _>>()?;
    pages.push(PathBuf::from("../../README.md"));
    let sources = || MODULES.iter().chain(OTHER_TARGETS);

    let mut faults = Vec::new();
    for page in &pages {
        let name = module_of(page);
        let source = sources().find(|it| it.0 == name).map_or("", |it| it.1);
        for line in missing_blocks(&fs::read_to_string(page)?, source) {
            faults.push(format!("{}:{line}: this block is not in `{name}`", page.display()));
        }
    }
    for (name, _) in sources() {
        if !pages.iter().any(|page| module_of(page) == *name) {
            faults.push(format!("`{name}` has no page"));
        }
    }
    assert!(faults.is_empty(), "see the top of {}:\n{}", file!(), faults.join("\n"));
    Ok(())
}

#[test]
fn a_block_must_match_in_all_but_its_indentation() {
    let source = "fn example() {\n\n    one();\n    two();\n    three();\n\n}";
    let is_found = |fence, block| {
        missing_blocks(&format!("Text\n  ```{fence}\n{block}\n  ```\n"), source).is_empty()
    };
    assert!(is_found("rust", "one();\n  two();\nthree();"));
    assert!(is_found("sh", "ls"));
    for drifted in ["one();\nthree();", "one();\ntwo();", "# one();\ntwo();\nthree();", "four();"] {
        for fence in ["rust", "rust,ignore", "rs"] {
            assert!(!is_found(fence, drifted), "{fence}: {drifted}");
        }
    }
}
