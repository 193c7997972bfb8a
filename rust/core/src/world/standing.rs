//! Where an arm's true mean stands against the best one and the level.

/// max(high − low, 0), where a few units in the last place count as zero.
#[inline(always)]
pub fn excess(high: f64, low: f64) -> f64 {
    // Adding 1 to the bits of the larger size, and taking the size away, leaves a unit in its last place.
    let size = if high.abs() > low.abs() { high.abs() } else { low.abs() };
    if high - low > 4.0 * (f64::from_bits(size.to_bits() + 1) - size) { high - low } else { 0.0 }
}

#[derive(Clone, Copy)]
pub struct Standing {
    /// How far the mean is below the best one, and below the level, or 0.
    pub gap: f64,
    pub shortfall: f64,
    /// Whether the best mean is above the level.
    pub realizable: bool,
    /// The gap that lenient regret forgives.
    pub lenience: f64,
}

impl Standing {
    #[inline(always)]
    pub fn new(mean: f64, best: f64, level: f64, lenience: f64) -> Self {
        let (gap, shortfall) = (excess(best, mean), excess(level, mean));
        Standing { gap, shortfall, realizable: excess(best, level) > 0.0, lenience }
    }

    #[inline(always)]
    pub fn is_satisficing(&self) -> bool {
        self.shortfall == 0.0
    }
}
