//! How much work a seek may take. A few bytes can change a large value, so a file's size is no bound.

/// In bytes of memory touched. This much takes some tens of milliseconds.
const LEAST_ALLOWANCE: u64 = 128 * 1024 * 1024;
/// A larger match may take this many times its own size.
const ALLOWANCE_PER_BYTE: u64 = 8;

/// The work of the frames since the last keyframe.
#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    spent: u64,
    /// Of the actors' own values at that keyframe, which the writer and any reader agree on.
    match_bytes: u64,
}

impl Effort {
    pub fn at_keyframe(match_bytes: usize) -> Self {
        Self { spent: 0, match_bytes: match_bytes as u64 }
    }

    pub fn spend(&mut self, bytes: usize) {
        self.spent += bytes as u64;
    }

    /// A writer then adds one.
    pub fn needs_keyframe(self) -> bool {
        self.spent > self.allowance()
    }

    /// No writer's next frame is other than a keyframe. A reader counts a little differently.
    pub fn is_excessive(self) -> bool {
        self.spent > 2 * self.allowance()
    }

    fn allowance(self) -> u64 {
        LEAST_ALLOWANCE.max(ALLOWANCE_PER_BYTE * self.match_bytes)
    }
}
