//! Barriers: straight lines above which an arm's running sum keeps it chosen.

use crate::memory::{stats::ArmStats, view::LOWEST};
use fearless_simd::{f64x8, mask64x8, prelude::*};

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
    /// Another arm gets the rewards, and does not overtake it.
    Bystander,
    /// All arms stay on their sides of a fence.
    Fence,
    /// The policy heard each reward, and stayed.
    Heard,
    /// No arm's draw crosses its bar.
    Thinned,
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

/// Where a policy's barrier wants the sum to stay.
#[derive(Clone, Copy)]
pub struct Corridor {
    pub floor: Line,
    pub ceiling: Option<Line>,
}

impl Corridor {
    /// Keeps m + c/√n below `level` for `steps` pulls, with c of either sign.
    #[inline(always)]
    pub fn below(seen: ArmStats, steps: u64, c: f64, level: f64) -> Self {
        let seen = ArmStats { width: 1.0 / seen.n.sqrt(), ..seen };
        Corridor::under(Line::curve(Reason::Bystander, seen, steps, -c, -level))
    }

    /// The negated sum must clear the `ceiling`, and there is no floor.
    #[inline(always)]
    pub fn under(ceiling: Line) -> Self {
        Corridor { floor: Line { base: LOWEST, slope: 0.0, ..ceiling }, ceiling: Some(ceiling) }
    }

    #[inline(always)]
    pub fn narrowed(self, by: f64) -> Self {
        Corridor { floor: self.floor.raised(by), ceiling: self.ceiling.map(|line| line.raised(by)) }
    }

    /// What is left of it after so many pulls.
    #[inline(always)]
    pub fn after(self, pulls: u64) -> Self {
        let rest = |line: Line| Line { base: line.at(pulls), ..line };
        Corridor { floor: rest(self.floor), ceiling: self.ceiling.map(rest) }
    }

    /// Tests a group of eight in `sums`, whose first entry is the sum after one pull.
    #[inline(always)]
    pub fn holds<S: Simd>(self, simd: S, sums: &[f64], group: usize) -> mask64x8<S> {
        let k = f64x8::from_fn(simd, |lane| (8 * group + lane + 1) as f64);
        let sums = f64x8::from_slice(simd, &sums[8 * group..][..8]);
        let above = sums.simd_gt(k * self.floor.slope + self.floor.base);
        match self.ceiling {
            Some(ceiling) => above & (-sums).simd_gt(k * ceiling.slope + ceiling.base),
            None => above,
        }
    }
}
