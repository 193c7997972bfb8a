//! From the user's units to the core's, where higher is always better.

/// What rewards, levels and prior means are multiplied by on their way in, and on their way out.
pub fn sign(minimize: bool) -> f64 {
    if minimize { -1.0 } else { 1.0 }
}

/// The share of calls that may miss, under a level that is a share, in the user's units.
pub fn allowed_misses(level: f64, minimize: bool) -> f64 {
    if minimize { level.abs() } else { 1.0 - level }
}

/// How a target scores an outcome, in a log and live alike.
#[derive(Clone, Copy, Debug)]
pub struct Scoring {
    pub minimize: bool,
    /// With this, the target is a share: an outcome scores 1 if it is as good as this, and else 0.
    pub within: Option<f64>,
}

impl Scoring {
    /// What is averaged and compared with the level.
    #[inline]
    pub fn score(self, value: f64) -> f64 {
        let sign = sign(self.minimize);
        self.within.map_or(value, |within| f64::from(sign * value >= sign * within))
    }

    /// A share is better high, whichever way its outcomes are.
    #[inline]
    pub fn lower_wins(self) -> bool {
        self.minimize && self.within.is_none()
    }

    /// The score as a policy sees it.
    #[inline]
    pub fn reward(self, value: f64) -> f64 {
        sign(self.lower_wins()) * self.score(value)
    }
}
