//! Checks against other projects' files, which lie beside the repository and not in it.

mod ini;
mod recordings;

use std::path::{Path, PathBuf};

/// The path of a file in `../shared/data`, seen from the repository's root.
fn data(relative: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(relative);
    assert!(path.exists(), "{} is missing: these checks need the outside data", path.display());
    path
}
