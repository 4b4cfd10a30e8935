//! A program that was built against an earlier header keeps working.

use crate::support::*;

/// A header's declarations without comments, each on one line and cut after each field or constant.
fn declarations(header: &str) -> Vec<String> {
    // A server's function may come to serve clients too, and a parameter's name binds no program.
    let header = header.replace("bw_endpoint *server", "bw_endpoint *endpoint");
    let code = header.lines().map(|line| line.split("//").next().unwrap_or_default());
    let (mut all, mut open, mut depth) = (Vec::new(), String::new(), 0);
    for line in code.filter(|line| !line.trim().is_empty()) {
        open.extend(line.split_whitespace().flat_map(|word| [word, " "]));
        depth += usize::from(line.starts_with("typedef struct") && line.ends_with('{'));
        depth -= usize::from(line.starts_with("} bw_"));
        let is_whole = line.starts_with('#') || line.ends_with(';') || line.contains(" = ");
        if depth == 0 && is_whole {
            all.push(std::mem::take(&mut open));
        }
    }
    all
}

/// Those of `old` that `new` lacks. Only a struct that starts with its size may have more at its end.
fn broken(old: &str, new: &str) -> Vec<String> {
    let new = declarations(new);
    let is_kept = |old: &String| match old.split_once("} bw_") {
        Some((fields, _)) if fields.contains("{ size_t size;") => {
            new.iter().any(|it| it.starts_with(fields))
        }
        _ => new.contains(old) || old.starts_with("#define BW_VERSION_NUMBER"),
    };
    declarations(old).into_iter().filter(|old| !is_kept(old)).collect()
}

/// That of the first release, without its comments. It is never made again.
const FIRST: &str = include_str!("../stored/bunchwire-0.1.h");

#[test]
fn the_header_keeps_every_function_field_and_number_of_the_first() {
    assert_eq!(broken(FIRST, include_str!("../../include/bunchwire.h")), [""; 0]);
}

#[test]
fn that_check_allows_growth_and_nothing_else() {
    for (old, new, is_allowed) in [
        ("} bw_options;", "    size_t more;\n} bw_options;", true),
        ("} bw_value;", "    size_t more;\n} bw_value;", false),
        ("    const char *listen;", "    size_t more;\n    const char *listen;", false),
        ("BW_EVENT_RPC = 2,", "BW_EVENT_RPC = 2,\n    BW_EVENT_MORE = 99,", true),
        ("BW_EVENT_RPC = 2,", "BW_EVENT_RPC = 99,", false),
        ("BW_TYPE_F32 10", "BW_TYPE_F32 99", false),
        ("uint32_t seconds", "double seconds", false),
        ("bw_endpoint *server", "bw_endpoint *endpoint", true),
        ("bw_endpoint *server", "bw_schema *server", false),
    ] {
        assert!(FIRST.contains(old), "{old}");
        assert_eq!(broken(FIRST, &FIRST.replace(old, new)).is_empty(), is_allowed, "{new}");
    }
}

#[test]
fn the_versions_number_and_text_agree() {
    let number = bw_version_number();
    let parts = [number / 1_000_000, number / 1000 % 1000, number % 1000];
    assert_eq!(parts.map(|it| it.to_string()).join("."), string(bw_version()));
}
