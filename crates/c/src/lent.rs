//! Strings and bytes that C may look at until the next ones are lent.

use std::ffi::{c_char, c_void};

#[derive(Default)]
pub struct Lent(Vec<u8>);

impl Lent {
    pub fn of(text: &str) -> Self {
        Self([text.as_bytes(), &[0]].concat())
    }

    /// Replaces what was lent before. Text with a NUL in it ends there, as C sees it.
    pub fn lend<const N: usize>(&mut self, texts: [&str; N]) -> [*const c_char; N] {
        self.0.clear();
        let starts = texts.map(|text| {
            let start = self.0.len();
            self.0.extend_from_slice(text.as_bytes());
            self.0.push(0);
            start
        });
        starts.map(|start| self.0[start..].as_ptr().cast())
    }

    /// The first of the strings that were last lent, or else an empty one.
    pub fn first(&self) -> *const c_char {
        if self.0.is_empty() { c"".as_ptr() } else { self.0.as_ptr().cast() }
    }
}

/// Aligned as `malloc` aligns, so that C can cast them to its own struct.
#[derive(Default)]
pub struct LentBytes(Vec<u128>);

impl LentBytes {
    pub fn lend(&mut self, bytes: &[u8]) -> *const c_void {
        self.0.resize(bytes.len().div_ceil(size_of::<u128>()), 0);
        bytemuck::cast_slice_mut(&mut self.0)[..bytes.len()].copy_from_slice(bytes);
        self.0.as_ptr().cast()
    }
}
