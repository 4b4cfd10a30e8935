//! The pace of one actor's updates.

/// The ticks between its last few updates, oldest first.
#[derive(Debug)]
pub(super) struct Gaps([f64; 5]);

impl Gaps {
    /// Those of an actor that is updated in every tick.
    pub fn new() -> Self {
        Self([1.0; 5])
    }

    pub fn note(&mut self, gap: f64) {
        let [_, a, b, c, d] = self.0;
        self.0 = [a, b, c, d, gap];
    }

    pub fn newest(&self) -> f64 {
        self.0[4]
    }

    pub fn shorten_newest(&mut self, by: f64) {
        self.0[4] = (self.0[4] - by).max(1.0);
    }

    /// The median, which a loss or two do not move. It is one tick unless two gaps are within `longest`.
    pub fn usual(&self, longest: f64) -> f64 {
        let mut sorted = self.0;
        sorted.sort_unstable_by(f64::total_cmp);
        [sorted[2], sorted[1]].into_iter().find(|&it| it <= longest).unwrap_or(1.0)
    }
}
