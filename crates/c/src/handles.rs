//! Handles: pointers to C, and numbers here. None is ever followed or given out twice, so a stale or
//! made-up one is an error and never a read of freed memory.

use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use bunchwire::Schema;

use crate::api::callbacks::is_in_callback;
use crate::bw_status::*;
use crate::endpoint::Endpoint;
use crate::error::Result;

/// A game's classes and levels. It never changes.
pub struct bw_schema(());

/// A server, a client or a playback.
pub struct bw_endpoint(());

pub static SCHEMAS: Table<bw_schema, Schema> = Table::new("schema");
pub static ENDPOINTS: Table<bw_endpoint, Arc<Mutex<Endpoint>>> = Table::new("endpoint");

/// Shared by the tables, so that one's handle means nothing to the other.
static LAST_NUMBER: AtomicUsize = AtomicUsize::new(0);

/// Spaces the numbers as real pointers are spaced, for runtimes that keep tags in the low bits.
const SPACING: usize = 16;

pub struct Table<H, T> {
    noun: &'static str,
    /// Sorted by number.
    entries: RwLock<Vec<(usize, T)>>,
    handle: std::marker::PhantomData<fn(H)>,
}

impl<H, T: Clone> Table<H, T> {
    const fn new(noun: &'static str) -> Self {
        Self { noun, entries: RwLock::new(Vec::new()), handle: std::marker::PhantomData }
    }

    pub fn insert(&self, value: T) -> *mut H {
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        let number = LAST_NUMBER.fetch_add(SPACING, Ordering::Relaxed) + SPACING;
        entries.push((number, value));
        ptr::without_provenance_mut(number)
    }

    pub fn get(&self, handle: *const H) -> Result<T> {
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner);
        Ok(entries[self.find(&entries, handle)?].1.clone())
    }

    /// The caller drops the value, once the table is free again.
    pub fn remove(&self, handle: *const H) -> Result<T> {
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        let at = self.find(&entries, handle)?;
        let (_, value) = entries.remove(at);
        // A program that has destroyed everything leaves nothing for a leak checker to find.
        entries.shrink_to_fit();
        Ok(value)
    }

    fn find(&self, entries: &[(usize, T)], handle: *const H) -> Result<usize> {
        let noun = self.noun;
        if handle.is_null() {
            return Err(BW_ERROR_NULL.because(format_args!("the {noun} is null")));
        }
        entries.binary_search_by_key(&handle.addr(), |(number, _)| *number).map_err(|_| {
            BW_ERROR_STALE.because(format_args!("the {noun} has been destroyed, or never was one"))
        })
    }
}

/// Runs `body` with the endpoint locked. One that is destroyed meanwhile lives until `body` is done.
pub fn with_endpoint<T>(
    handle: *const bw_endpoint,
    body: impl FnOnce(&mut Endpoint) -> Result<T>,
) -> Result<T> {
    let endpoint = ENDPOINTS.get(handle)?;
    check_outside_callback()?;
    let mut endpoint = endpoint.lock().map_err(|_| {
        BW_ERROR_INTERNAL.because("an earlier fault has broken this endpoint: destroy it")
    })?;
    body(&mut endpoint)
}

/// A callback's own endpoint is locked, and waiting for another's lock could deadlock too.
pub fn check_outside_callback() -> Result {
    if is_in_callback() {
        let rule = "a callback can only read and set the actors of its own endpoint";
        return Err(BW_ERROR_IN_CALLBACK.because(rule));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::guard;
    use crate::options::{Options, Transport};

    #[test]
    fn a_panic_becomes_a_status_and_leaves_an_endpoint_that_can_only_be_destroyed() {
        let transport = Transport::Caller { key: None, seed: None };
        let options = Options { transport, ..Options::default() };
        let client = options.client(Schema::builder().build().unwrap()).unwrap();
        let client = ENDPOINTS.insert(Arc::new(client.into()));
        assert_eq!(guard(|| with_endpoint(client, |_| Ok(()))), BW_OK);
        assert_eq!(guard(|| with_endpoint(client, |_| panic!("on purpose"))), BW_ERROR_INTERNAL);
        assert_eq!(crate::bw_reconnect(client), BW_ERROR_INTERNAL);
        assert_eq!(crate::bw_endpoint_destroy(client), BW_OK);
    }
}
