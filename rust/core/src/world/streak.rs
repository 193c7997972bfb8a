//! The equal rewards that an arm starts with.

/// While they last, the arm's mean is exactly their value, which `sum / n`
/// can miss: ten rewards of 0.8 add up to less than 8.
#[derive(Clone, Copy, Debug, Default)]
pub struct Streak {
    value: f64,
    length: u64,
}

impl Streak {
    pub fn endless(value: f64) -> Self {
        Streak { value: value + 0.0, length: u64::MAX }
    }

    /// Whether the reward that follows `pulls` pulls may still add to it.
    #[inline(always)]
    pub fn is_open(self, pulls: u64) -> bool {
        self.length == pulls
    }

    /// Takes in the reward that follows `pulls` pulls.
    #[inline(always)]
    pub fn note(&mut self, pulls: u64, reward: f64) {
        if self.is_open(pulls) && (pulls == 0 || reward == self.value) {
            *self = Streak { value: reward + 0.0, length: pulls + 1 };
        }
    }

    /// Takes in the `rewards` that follow `pulls` pulls, in place of any that it was given before. It must cover those pulls.
    #[cold]
    pub fn renote(&mut self, pulls: u64, rewards: &[f64]) {
        self.length = pulls;
        for (pulls, &reward) in (pulls..).zip(rewards) {
            self.note(pulls, reward);
            if !self.covers(pulls + 1) {
                return;
            }
        }
    }

    #[inline(always)]
    pub fn covers(self, pulls: u64) -> bool {
        pulls <= self.length
    }

    #[inline(always)]
    pub fn mean(self, pulls: u64, sum: f64) -> f64 {
        if self.covers(pulls) { self.value } else { sum / pulls as i64 as f64 }
    }

    /// A bound on how far rounding takes the sum of `pulls` such rewards from `pulls` times their value.
    #[inline(always)]
    pub fn drift(self, pulls: u64) -> f64 {
        let n = pulls as i64 as f64;
        n * n * (0.5 * f64::EPSILON) * self.value.abs()
    }
}
