//! C's pointers to Rust's references. Each function checks what can be checked: null, overflow
//! and UTF-8. The rest is the caller's promise.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::slice;

use crate::bw_status::*;
use crate::error::{Error, Result};

fn null(name: &str) -> Error {
    BW_ERROR_NULL.because(format_args!("`{name}` is null"))
}

pub fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| null(name))
}

pub unsafe fn optional_text<'a>(text: *const c_char, name: &str) -> Result<Option<&'a str>> {
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|_| BW_ERROR_INVALID.because(format_args!("`{name}` is not UTF-8")))
}

pub unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    required(unsafe { optional_text(text, name) }?, name)
}

/// Checks the start of `count` things of `size` bytes. Null is fine for none of them.
fn check_extent<T>(start: *const T, count: usize, size: usize, name: &str) -> Result {
    if count.checked_mul(size).is_none_or(|bytes| isize::try_from(bytes).is_err()) {
        return Err(BW_ERROR_INVALID.because(format_args!("`{name}` cannot hold {count} items")));
    }
    if count > 0 && start.is_null() { Err(null(name)) } else { Ok(()) }
}

pub unsafe fn items<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    check_extent(start, count, size_of::<T>(), name)?;
    Ok(if count == 0 { &[] } else { unsafe { slice::from_raw_parts(start, count) } })
}

pub unsafe fn texts<'a>(
    start: *const *const c_char,
    count: usize,
    name: &str,
) -> Result<Vec<&'a str>> {
    unsafe { items(start, count, name)?.iter().map(|&item| text(item, name)).collect() }
}

/// The bytes of `count` elements of `size` bytes.
pub unsafe fn elements<'a>(start: *const c_void, count: usize, size: usize) -> Result<&'a [u8]> {
    check_extent(start, count, size, "data")?;
    unsafe { items(start.cast(), count * size, "data") }
}

/// A buffer that the caller lends for a result whose length it may not know.
pub struct Buffer<'a> {
    bytes: &'a mut [MaybeUninit<u8>],
    element_size: usize,
    count: Option<&'a mut MaybeUninit<usize>>,
}

impl<'a> Buffer<'a> {
    pub unsafe fn new(
        start: *mut c_void,
        capacity: usize,
        element_size: usize,
        count: Option<&'a mut MaybeUninit<usize>>,
    ) -> Result<Self> {
        check_extent(start, capacity, element_size, "the buffer")?;
        let bytes = match capacity {
            0 => &mut [],
            _ => unsafe { slice::from_raw_parts_mut(start.cast(), capacity * element_size) },
        };
        Ok(Self { bytes, element_size, count })
    }

    /// Reports the count in any case, and copies `bytes` if they fit, with a NUL after text.
    pub fn fill(self, bytes: &[u8], is_text: bool) -> Result {
        let (end, size) = (bytes.len() + usize::from(is_text), self.element_size);
        if let Some(count) = self.count {
            count.write(bytes.len() / size);
        }
        if end > self.bytes.len() {
            let (needed, capacity) = (end / size, self.bytes.len() / size);
            let problem = format!("the capacity is {capacity}, and {needed} is needed");
            return Err(BW_ERROR_TOO_SMALL.because(problem));
        }
        self.bytes[..bytes.len()].write_copy_of_slice(bytes);
        self.bytes[bytes.len()..end].fill(MaybeUninit::new(0));
        Ok(())
    }
}

/// One value in each of the caller's structs. What lies between the values is never referred to,
/// since it may be padding, or another thread's.
pub struct Strided {
    start: *mut u8,
    count: usize,
    size: usize,
    stride: usize,
}

impl Strided {
    /// `count` values of `size` bytes. A `stride` of 0 means that they are side by side.
    pub fn new(start: *const c_void, count: usize, size: usize, stride: usize) -> Result<Self> {
        let stride = if stride == 0 { size } else { stride };
        if stride < size {
            let problem = format!("a stride of {stride} is less than the {size} bytes of a value");
            return Err(BW_ERROR_INVALID.because(problem));
        }
        check_extent(start, count, stride, "data")?;
        Ok(Self { start: start.cast_mut().cast(), count, size, stride })
    }

    #[inline]
    pub unsafe fn read(&self, index: usize) -> &[u8] {
        assert!(index < self.count);
        unsafe { slice::from_raw_parts(self.start.add(index * self.stride), self.size) }
    }

    #[inline]
    pub unsafe fn write(&self, index: usize, value: &[u8]) {
        assert!(index < self.count && value.len() == self.size);
        unsafe { self.start.add(index * self.stride).copy_from(value.as_ptr(), self.size) }
    }
}
