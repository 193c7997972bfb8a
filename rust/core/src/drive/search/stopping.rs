//! The tests. Each looks at one arm's rewards alone, and so can judge a block of them before they are pulled.

use super::lazy_table::LazyTable;
use super::question::{Question, Test};
use crate::{bits::Bits, job::Job, world::arms::BLOCK};
use fearless_simd::{f64x8, prelude::*};

/// The share of its wealth that the e-process can lose on one reward.
const STAKE: f64 = 0.98;

pub enum StoppingRule {
    Never,
    /// The table has the width of the interval for each n.
    Hoeffding(LazyTable),
    /// `shift` turns a reward into [0, 1].
    EProcess {
        threshold: f64,
        shift: f64,
    },
}

/// What the e-process has won by betting that an arm is above the level, and below it.
#[derive(Clone, Copy)]
pub struct Wealth(f64, f64);

impl Wealth {
    pub const FIRST: Self = Wealth(1.0, 1.0);
}

/// Up to a block of rewards that follow `pulls` pulls, and the arm's means: before the block, and after each reward.
pub struct Evidence<'a> {
    pub pulls: u64,
    pub rewards: &'a [f64],
    pub means: &'a [f64],
}

/// The width of the Hoeffding test (Kano et al., 2019).
pub fn hoeffding_widths(job: &Job, noise: f64, delta: f64) -> LazyTable {
    let arms = job.arms as f64;
    LazyTable::new(job.horizon(), move |n| noise * (2.0 * libm::log(4.0 * arms * (n * n) / delta) / n).sqrt())
}

impl StoppingRule {
    pub fn new(job: &Job, Question { test, noise, delta, .. }: Question) -> Self {
        match test {
            None => StoppingRule::Never,
            Some(Test::Hoeffding) => StoppingRule::Hoeffding(hoeffding_widths(job, noise, delta)),
            Some(Test::EProcess) => StoppingRule::EProcess {
                threshold: 2.0 * job.arms as f64 / delta,
                shift: job.world.minimize.into(),
            },
        }
    }

    /// The first reward of the block that settles the arm, and whether as a good one.
    #[inline(always)]
    pub fn verdict<S: Simd>(
        &self,
        simd: S,
        level: f64,
        wealth: &mut Wealth,
        seen: Evidence,
    ) -> Option<(usize, bool)> {
        match *self {
            StoppingRule::Never => None,
            StoppingRule::Hoeffding(ref widths) => {
                let (mut spare, means) = (None, seen.means[1..].as_chunks::<8>().0);
                let widths = widths.row::<BLOCK>(seen.pulls + 1, &mut spare);
                // Most blocks settle nothing, which one comparison shows.
                let (mut low, mut high) =
                    (f64x8::splat(simd, f64::NEG_INFINITY), f64x8::splat(simd, f64::INFINITY));
                for (means, widths) in means.iter().zip(widths.as_chunks::<8>().0) {
                    let (means, widths) =
                        (f64x8::load_array_ref(simd, means), f64x8::load_array_ref(simd, widths));
                    (low, high) = (low.max(means - widths), high.min(means + widths));
                }
                if !(low.simd_ge(level) | high.simd_lt(level)).any_true() {
                    return None;
                }
                let (mut good, mut bad) = (0, 0);
                for (means, widths) in means.iter().zip(widths.as_chunks::<8>().0).rev() {
                    let (means, widths) =
                        (f64x8::load_array_ref(simd, means), f64x8::load_array_ref(simd, widths));
                    good = good << 8 | (means - widths).simd_ge(level).bits();
                    bad = bad << 8 | (means + widths).simd_lt(level).bits();
                }
                let place = (good | bad).trailing_zeros() as usize % BLOCK;
                Some((place, good >> place & 1 == 1))
            }
            StoppingRule::EProcess { threshold, shift } => wealth.bet(seen, level, level + shift, threshold),
        }
    }
}

impl Wealth {
    /// Bets on each reward as Cho et al. do. `share` is the level as a number in (0, 1).
    #[inline(never)]
    fn bet(&mut self, seen: Evidence, level: f64, share: f64, threshold: f64) -> Option<(usize, bool)> {
        let (variance, most, least) = (share * (1.0 - share), STAKE / share, -STAKE / (1.0 - share));
        // Nothing is staked on the first reward.
        for place in usize::from(seen.pulls == 0)..seen.rewards.len() {
            let (stake, gain) = ((seen.means[place] - level) / variance, seen.rewards[place] - level);
            self.0 *= 1.0 + stake.max(0.0).min(most) * gain;
            self.1 *= 1.0 + stake.min(0.0).max(least) * gain;
            if self.0 >= threshold || self.1 >= threshold {
                return Some((place, self.0 >= threshold));
            }
        }
        None
    }
}
