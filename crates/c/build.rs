//! Names the shared library, so that a program records that name and not the path it was linked from.

fn main() {
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    match system.as_str() {
        "linux" | "android" | "freebsd" => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libbunchwire_c.so");
        }
        "macos" | "ios" => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libbunchwire_c.dylib");
        }
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}
