//! Barriers: straight lines above which an arm's running sum keeps it chosen.

use crate::memory::stats::ArmStats;

/// 64 roundings' worth. An index and its line take fewer than 16 between them.
const SLACK: f64 = 1.0 / (1u64 << 47) as f64;

/// A margin that rounding cannot bridge among numbers of this size, underflow included.
#[inline(always)]
pub fn slack(size: f64) -> f64 {
    SLACK * size + 1e-290
}

/// Which argument a line rests on, so that tests can count the steps that each one saved.
#[derive(Clone, Copy, Debug)]
pub enum Reason {
    /// The arm keeps the best mean.
    Mean,
    /// It stays the only good arm.
    Good,
    /// It keeps the best z.
    Z,
    /// It keeps the best index.
    Index,
    /// It stays good, and keeps the best index among the good.
    GoodIndex,
    /// Its divergence from a rival's rate stays small.
    Divergence,
    /// It is played so many times, whatever its rewards.
    Round,
}

/// After k more pulls, the sum must be above `base + slope * k`. It says nothing of k beyond `steps`.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub base: f64,
    pub slope: f64,
    pub steps: u64,
    pub reason: Reason,
}

impl Line {
    /// Keeps the mean above `level`.
    #[inline(always)]
    pub fn flat(reason: Reason, seen: ArmStats, level: f64) -> Self {
        let slope = level + slack(level.abs());
        Line { base: seen.n * slope, slope, steps: u64::MAX, reason }
    }

    /// Keeps m + c/√n above `level` for `steps` pulls, with c of either sign. `seen.width` must be 1/√n.
    #[inline(always)]
    pub fn curve(reason: Reason, seen: ArmStats, steps: u64, c: f64, level: f64) -> Self {
        let bonus = c * seen.width;
        let level = level + slack(level.abs() + bonus.abs());
        // √(1 + x) lies below 1 + x/2, and above 1 + x/2 − x²/8. Take the side that asks more of the sum.
        let bend =
            if bonus > 0.0 { bonus } else { 0.0 } * (0.125 * steps as i64 as f64) * (seen.width * seen.width);
        Line { base: seen.n * (level - bonus), slope: level - 0.5 * bonus + bend, steps, reason }
    }

    #[inline(always)]
    pub fn at(self, pulls: u64) -> f64 {
        self.base + self.slope * pulls as i64 as f64
    }

    #[inline(always)]
    pub fn raised(self, by: f64) -> Self {
        Line { base: self.base + (by + slack(by.abs())), ..self }
    }

    /// For a rule that needs both conditions: a line above both.
    #[inline(always)]
    pub fn and(self, other: Line) -> Self {
        let steps = self.steps.min(other.steps);
        let (base, end) = (self.base.max(other.base), self.at(steps).max(other.at(steps)));
        Line { base, slope: (end - base) / steps as f64, steps, ..self }.raised(slack(base.abs() + end.abs()))
    }

    /// For a rule that either condition satisfies: the line that is easier to clear now.
    #[inline(always)]
    pub fn or(self, other: Option<Line>) -> Self {
        other.filter(|other| other.base < self.base).unwrap_or(self)
    }
}
