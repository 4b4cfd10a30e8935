//! Godot loads, builds and frees scenes on any thread, but a running session belongs to the main one.

use std::rc::{Rc, Weak};

use godot::init::is_main_thread;

use crate::error::{Result, error, or_report};

pub fn require_main_thread() -> Result {
    let refusal = || error!("only the main thread can use a session or its actors: defer the call");
    is_main_thread().then_some(()).ok_or_else(refusal)
}

/// A weak reference into a running session, whose counts no other thread touches.
pub struct Link<T>(Option<Weak<T>>);

impl<T> Link<T> {
    pub fn new(weak: Weak<T>) -> Self {
        Self(Some(weak))
    }

    pub fn upgrade(&self) -> Option<Rc<T>> {
        let weak = self.0.as_ref()?;
        or_report(require_main_thread())?;
        weak.upgrade()
    }
}

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Drop for Link<T> {
    fn drop(&mut self) {
        // This leaks the emptied allocation, where a race could free it twice.
        std::mem::forget(self.0.take_if(|_| !is_main_thread()));
    }
}
