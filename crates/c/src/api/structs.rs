//! Structs that the caller allocates, with whichever version of the header it was built.

use std::mem::MaybeUninit;

use super::pointers::required;
use crate::bw_status::*;
use crate::error::Result;

/// A struct that starts with its own size, so that later versions can add to its end.
///
/// # Safety
///
/// It must be `repr(C)` with a `usize` first. If it is ever read, all zeros must be a valid value.
pub unsafe trait Extensible: Sized {
    /// Its size in the first version.
    const FIRST_SIZE: usize;
}

/// Implements [`Extensible`], given the field that the struct ended with in each version, oldest first.
///
/// None may end in padding. A later field would lie there, inside an old program's `sizeof`, and be
/// read from bytes that the program never set.
macro_rules! extensible {
    ($struct:ty: $($last:ident),+) => {
        unsafe impl $crate::api::structs::Extensible for $struct {
            const FIRST_SIZE: usize = [$($crate::api::structs::end_of!($struct, $last)),+][0];
        }
        const _: () = assert!(
            matches!(
                [$($crate::api::structs::end_of!($struct, $last)),+],
                [.., end] if end == size_of::<$struct>()
            ),
            "list the struct's last field, and leave no padding after it"
        );
    };
}

macro_rules! end_of {
    ($struct:ty, $field:ident) => {
        std::mem::offset_of!($struct, $field)
            + $crate::api::structs::size_of_field(|it: &$struct| &it.$field)
    };
}

pub(super) use {end_of, extensible};

pub const fn size_of_field<T, F>(_: fn(&T) -> &F) -> usize {
    size_of::<F>()
}

unsafe fn stated_size<T: Extensible>(start: *const T, name: &str) -> Result<usize> {
    match *required(unsafe { start.cast::<usize>().as_ref() }, name)? {
        size if size >= T::FIRST_SIZE => Ok(size),
        size => Err(BW_ERROR_INVALID.because(format_args!(
            "the `size` of `{name}` is {size}: set it to the struct's sizeof"
        ))),
    }
}

/// Copies a struct from the caller. Fields that its header lacks are zero.
pub unsafe fn read_struct<T: Extensible>(start: *const T, name: &str) -> Result<T> {
    let (size, mut value) = (unsafe { stated_size(start, name) }?, MaybeUninit::<T>::zeroed());
    if size > size_of::<T>() {
        let cause = "its `size` is wrong, or the header is newer than the library";
        return Err(BW_ERROR_INVALID.because(format_args!("`{name}` is too large: {cause}")));
    }
    unsafe {
        value.as_mut_ptr().cast::<u8>().copy_from(start.cast(), size);
        Ok(value.assume_init())
    }
}

/// Copies an array of structs, which are as far apart as the first one says.
pub unsafe fn read_structs<T: Extensible>(
    start: *const T,
    count: usize,
    name: &str,
) -> Result<Vec<T>> {
    let stride = if count == 0 { 0 } else { unsafe { stated_size(start, name) }? };
    (0..count).map(|index| unsafe { read_struct(start.byte_add(index * stride), name) }).collect()
}

/// A struct that the caller wants filled.
pub struct Output<T> {
    start: *mut T,
    size: usize,
}

impl<T: Extensible> Output<T> {
    pub unsafe fn new(start: *mut T, name: &str) -> Result<Self> {
        Ok(Self { start, size: unsafe { stated_size(start, name) }?.min(size_of::<T>()) })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Writes the fields that both versions have, except for the size.
    pub fn fill(self, value: &T) {
        let (skipped, value) = (size_of::<usize>(), std::ptr::from_ref(value).cast::<u8>());
        // `new` was promised this much.
        unsafe {
            self.start.cast::<u8>().add(skipped).copy_from(value.add(skipped), self.size - skipped)
        }
    }
}
