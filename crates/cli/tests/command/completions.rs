//! The scripts that shells complete from.

use crate::process::{bunchwire, complaint};

fn script(shell: &str) -> String {
    let output = bunchwire(&["completions", shell]).output().unwrap();
    assert!(output.status.success(), "{shell}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_shell_learns_the_subcommands_and_their_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = script(shell);
        assert!(script.contains("inspect") && script.contains("state-dir"), "{shell}");
    }
}

#[test]
fn paths_complete_as_files_or_as_directories() {
    let script = script("zsh");
    assert!(script.contains(":FILE:_files'") && script.contains(":DIR:_files -/'"), "{script}");
}

#[test]
fn an_unknown_shell_is_answered_with_the_known_ones() {
    assert!(complaint(&mut bunchwire(&["completions", "csh"])).contains("powershell"));
}
