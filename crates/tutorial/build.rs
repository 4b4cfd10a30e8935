//! Makes a source file of the tutorial's Rust blocks. Other lines stay as blank ones, so that a line
//! number in an error is the page's.

use std::path::Path;
use std::{env, fs};

/// The manifest names the page as the readme, so that a package has it too.
const PAGE: &str = env!("CARGO_PKG_README");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={PAGE}");
    let (mut source, mut is_code) = (String::new(), false);
    for line in fs::read_to_string(PAGE)?.lines() {
        if line.starts_with("```") {
            is_code = line == "```rust";
        } else if is_code {
            source.push_str(line);
        }
        source.push('\n');
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("tutorial.rs"), source)?)
}
