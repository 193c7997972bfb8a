//! n·kl(m, q) for all arms at once, without a logarithm for each.
//!
//! It is wins·ln(m/q) + losses·ln((1 − m)/(1 − q)), and the part without q changes only when the arm is pulled.
//! That is not the rule's own order of operations, so what comes within `margin` is left to `settle`. For the
//! same reason these logarithms may be the system's.

use super::line::{Line, Reason, slack};
use super::{Change, Notes, notes::Memo, unit::Unit};
use crate::memory::view::{Arms, View};
use crate::{memory::stats::ArmStats, random::PolicyRng};
use fearless_simd::{f64x8, mask64x8, prelude::*};

/// The highest rate at which a tangent is taken. At 1 it would be vertical.
pub const NEARLY_ONE: f64 = 1.0 - 1e-13;

/// What rounding can do to kl.
pub const ROUNDING: f64 = 2e-14;

/// A bound on what rounding does to n·kl either way, given the sum of n and of the result.
#[inline(always)]
pub fn margin(size: f64) -> f64 {
    ROUNDING * (size + 50.0)
}

/// Finite at 0, so that 0·ln 0 is 0.
#[inline(always)]
fn ln(x: f64) -> f64 {
    if x > 0.0 { x.ln() } else { -1e100 }
}

/// A rate q that arms are measured against.
#[derive(Clone, Copy)]
pub struct Rate {
    pub q: f64,
    ln_win: f64,
    ln_loss: f64,
}

impl Rate {
    #[inline(always)]
    pub fn new(q: f64) -> Self {
        Rate { q, ln_win: ln(q), ln_loss: ln(1.0 - q) }
    }

    /// Whether an arm with rate `p` will most likely use up this `room` for its n·kl with its next reward. A barrier would
    /// then cost more than it saves.
    #[inline(always)]
    pub fn is_near(self, p: f64, room: f64) -> bool {
        p < 0.5 && room < -self.ln_loss
    }

    #[inline(always)]
    pub fn variance(self) -> f64 {
        self.q * (1.0 - self.q)
    }
}

pub struct Divergences {
    unit: Unit,
    /// m ln m + (1 − m) ln(1 − m).
    negentropies: Memo,
}

impl Divergences {
    pub fn new(unit: Unit) -> Self {
        Divergences { unit, negentropies: Memo::default() }
    }

    #[inline(always)]
    pub fn update<S: Simd>(&mut self, view: View<S>) {
        let unit = self.unit;
        self.negentropies.update(view, |seen| {
            let p = unit.rate(seen.mean).clamp(0.0, 1.0);
            p * ln(p) + (1.0 - p) * ln(1.0 - p)
        });
    }

    /// NaN in the spare lanes.
    #[inline(always)]
    pub fn of<S: Simd>(&self, arms: Arms<S>, rate: Rate) -> f64x8<S> {
        let p = arms.mean + self.unit.shift;
        arms.n * (self.negentropies.of(arms) - p * rate.ln_win - (1.0 - p) * rate.ln_loss)
    }

    #[inline(always)]
    pub fn at(&self, arm: usize, seen: ArmStats, rate: Rate) -> f64 {
        let p = self.unit.rate(seen.mean);
        seen.n * (self.negentropies.at(arm) - p * rate.ln_win - (1.0 - p) * rate.ln_loss)
    }
}

impl Notes for Divergences {
    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, change: Change) {
        self.negentropies.note(view, change);
    }

    fn forget(&mut self) {
        self.negentropies.forget();
    }

    fn fade(&mut self) {}
}

/// ln(x / y), where x exceeds y by `gap`. It is off by less than `ROUNDING` times itself.
#[inline(always)]
fn ln_ratio(x: f64, y: f64, gap: f64) -> f64 {
    if gap.abs() < 0.03 * y { (gap / y).ln_1p() } else { (x / y).ln() }
}

/// What is left of the `room` for an arm's n·kl over so many more pulls, for a rule that has the rounding of `kl`.
#[inline(always)]
pub fn less_rounding(room: f64, seen: ArmStats, steps: u64) -> f64 {
    room - margin(room + seen.n + steps as i64 as f64)
}

/// Keeps the arm's rate above `q`, or else its true n·kl(m, q) below `room - k * loss` after k more pulls.
///
/// About any rate p, n·kl is at most n·kl(p, q) + A·d + d²/(n·p(1 − p)), where d is the wins beyond n·p and A
/// is the difference in log odds. That is convex, so the chord between two safe points is safe.
#[inline(always)]
pub fn within(unit: Unit, seen: ArmStats, q: f64, (room, loss): (f64, f64), steps: u64) -> Option<Line> {
    let edge = 0.25 / seen.n;
    let p = unit.rate(seen.mean).max(edge).min(1.0 - edge).min(q);
    let (win, lose) = (ln_ratio(p, q, p - q), ln_ratio(1.0 - p, 1.0 - q, q - p));
    let (kl, odds, variance) = (p * win + (1.0 - p) * lose, lose - win, p * (1.0 - p));
    let room = room - margin(room + (seen.n + steps as i64 as f64) * ((1.0 - p) * lose - p * win));
    // Much beyond the step at which the present rate would fail, no number of wins is safe by this bound.
    let reach = (room - seen.n * (kl - 0.125 * odds * odds * variance)) / (kl.max(0.0) + loss);
    if !(reach >= 1.0 && 0.0 < q && q < 1.0) {
        return None;
    }
    let k = reach.min(steps as i64 as f64).floor();
    let least_sum = |n: f64, room: f64| {
        let half = 0.5 * odds * n * variance;
        n * (p - unit.shift) + half - (half * half + (room - n * kl) * n * variance).sqrt()
    };
    let (base, end) = (least_sum(seen.n, room), least_sum(seen.n + k, room - k * loss));
    let line = Line { base, slope: (end - base) / k, steps: k as i64 as u64, reason: Reason::Divergence };
    Some(line.raised(slack((seen.n + k) * (1.0 + odds * variance))))
}

/// The largest `score` among the arms that are `near` the top. Exact ties are broken uniformly.
#[inline(always)]
pub fn settle<S: Simd>(
    view: View<S>,
    rng: &mut PolicyRng,
    near: impl Fn(Arms<S>) -> mask64x8<S>,
    score: impl Fn(ArmStats) -> f64,
) -> usize {
    let mut arms = Vec::new();
    view.list(&mut arms, near);
    let record = |arm: &usize| {
        let ArmStats { n, mean, width, .. } = view.stats.get(*arm);
        (n, mean, width)
    };
    // Mostly these arms have the very same record, and no score is needed.
    if arms.iter().any(|arm| record(arm) != record(&arms[0])) {
        let scores: Vec<f64> = arms.iter().map(|&arm| score(view.stats.get(arm))).collect();
        let (top, mut scores) = (scores.iter().copied().fold(f64::NEG_INFINITY, f64::max), scores.iter());
        arms.retain(|_| scores.next() == Some(&top));
    }
    arms.get(rng.index(arms.len())).copied().unwrap_or(0)
}
