//! What delay is usual on a path: that of its empty queues, and its jitter. Times are seconds.

/// The least delay is forgotten after one to two of these, since routes change and clocks drift.
const WINDOW: f64 = 6.0;
/// How fast a delay that was found not to be ours stops being excused. Another's download keeps coming back to it.
const EXCUSE_FADE: f64 = 0.003;
/// A higher peak is an outage, and not jitter.
const LARGEST_JITTER: f64 = 0.2;
/// Jitter is averaged over so many samples: few, to see it set in, and many, so that a lull is not taken for its end.
const JITTER_SAMPLES: [f64; 2] = [16.0, 64.0];

#[derive(Debug)]
pub(super) struct UsualDelay {
    /// The delay of a small packet on the empty path.
    base: f64,
    /// The least samples of the last window and of this one, and the age of this one.
    least: [f64; 2],
    window_age: f64,
    /// The highest delay that a trial has shown not to be ours.
    excused: f64,
    /// About the mean difference between two samples. Only peaks count: a queue that grows or drains has none.
    jitter: [f64; 2],
    last_rise: f64,
}

impl Default for UsualDelay {
    fn default() -> Self {
        let (base, least, excused) = (f64::MAX, [f64::MAX; 2], f64::MIN);
        Self { base, least, window_age: 0.0, excused, jitter: [0.0; 2], last_rise: 0.0 }
    }
}

impl UsualDelay {
    /// Takes a sample that is `rise` above one from `passed` before. Flushes are `interval` apart.
    pub fn learn(&mut self, delay: f64, rise: f64, passed: f64, interval: f64) {
        self.window_age += passed;
        if self.window_age >= WINDOW {
            self.begin_window();
        }
        self.least[1] = self.least[1].min(delay);
        // On a route that has become shorter, the old excuse would hide a queue.
        self.excused -= (self.base - delay).max(0.0);
        // Every sample may have waited behind the rest of its flush.
        self.base = self.base.max(self.least[0].min(self.least[1]) - interval).min(delay);
        self.excused -= EXCUSE_FADE * passed;
        let peak =
            std::mem::replace(&mut self.last_rise, rise).min(-rise).clamp(0.0, LARGEST_JITTER);
        for (jitter, samples) in self.jitter.iter_mut().zip(JITTER_SAMPLES) {
            *jitter += (3.5 * peak - *jitter) / samples;
        }
    }

    pub fn begin_window(&mut self) {
        (self.least, self.window_age) = ([self.least[1], f64::MAX], 0.0);
    }

    /// What a queue of ours comes on top of.
    pub fn level(&self) -> f64 {
        self.base.max(self.excused)
    }

    pub fn jitter(&self) -> f64 {
        self.jitter[0].max(self.jitter[1])
    }

    /// The path itself has become longer, unless a sample says otherwise.
    pub fn rebase(&mut self, delay: f64) {
        self.base = self.base.max(delay);
    }

    pub fn excuse(&mut self, delay: f64) {
        self.excused = delay;
    }

    /// Says whether there was one.
    pub fn withdraw_excuse(&mut self) -> bool {
        std::mem::replace(&mut self.excused, f64::MIN) > self.base
    }
}
