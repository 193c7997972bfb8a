//! What is known in one run whose policy forgets. Rewards come in stretches of one arm.
//!
//! It does the arithmetic of [`super::Knowledge`], to the last bit.

use super::tally::{LEAST_N, Tally, fading_factor};
use super::{fading::faded, options::PolicyOptions, stats::Stats, window::Window};
use crate::cpu::Row;
use fearless_simd::{f64x8, prelude::*};

pub struct Recall {
    forgetting: Forgetting,
    /// The arms that have lost a reward, for the caller to clear.
    pub losers: Vec<usize>,
    /// It is set when one of them has lost its last reward.
    may_be_emptied: bool,
}

enum Forgetting {
    Window(Window),
    Faded(Faded),
}

/// Each arm's tally under a half-life. Only the last gainer's sum is not its mean times n.
struct Faded {
    factor: f64,
    counts: Vec<Row>,
    means: Vec<f64>,
    /// Unless the noise is estimated, these do not fade, and only tell whether they are 0.
    squares: Vec<Row>,
    has_squares: bool,
    gainer: (usize, f64),
    rewards: u64,
}

impl Recall {
    pub fn new(arms: usize, options: &PolicyOptions) -> Self {
        let rows = || vec![Row([0.0; 8]); arms.div_ceil(8)];
        let forgetting = match options.window {
            Some(size) => Forgetting::Window(Window::new(size, (1, arms))),
            None => Forgetting::Faded(Faded {
                factor: options.half_life.map_or(1.0, fading_factor),
                counts: rows(),
                means: vec![0.0; arms],
                squares: rows(),
                has_squares: options.estimate_noise,
                gainer: (0, 0.0),
                rewards: 0,
            }),
        };
        Recall { forgetting, losers: Vec::new(), may_be_emptied: false }
    }

    /// The step as the policy counts it.
    #[inline(always)]
    pub fn t(&self) -> u64 {
        match &self.forgetting {
            Forgetting::Window(window) => 1 + window.kept() as u64,
            Forgetting::Faded(faded) => 1 + faded.rewards,
        }
    }

    /// Whether t still advances with each reward.
    #[inline(always)]
    pub fn ticks(&self) -> bool {
        !matches!(&self.forgetting, Forgetting::Window(window) if window.kept() == window.size())
    }

    /// How many rewards a window holds.
    #[inline(always)]
    pub fn kept(&self) -> usize {
        if let Forgetting::Window(window) = &self.forgetting { window.kept() } else { 0 }
    }

    #[inline(always)]
    pub fn fades(&self) -> bool {
        matches!(self.forgetting, Forgetting::Faded(_))
    }

    /// At least what ln n loses in a step, for an arm that neither gains nor loses a reward.
    #[inline(always)]
    pub fn decay(&self) -> f64 {
        if let Forgetting::Faded(faded) = &self.forgetting {
            1.0 / faded.factor - 1.0 + 4.0 * f64::EPSILON
        } else {
            0.0
        }
    }

    /// A window's tally leaves out the squares.
    #[inline(always)]
    pub fn tally(&self, arm: usize) -> Tally {
        match &self.forgetting {
            Forgetting::Window(window) => window.part(0, arm).tally(),
            Forgetting::Faded(faded) => faded.tally(arm),
        }
    }

    /// These tallies have their squares.
    pub fn fill_tallies(&self, tallies: &mut Vec<Tally>) {
        match &self.forgetting {
            Forgetting::Window(window) => *tallies = window.tallies(0),
            Forgetting::Faded(faded) => (0..).zip(tallies).for_each(|(arm, tally)| *tally = faded.tally(arm)),
        }
    }

    /// See [`Window::next_emptied`]. It looks only while there may be such an arm.
    #[inline(always)]
    pub fn next_emptied(&mut self, last: usize) -> Option<usize> {
        let (true, Forgetting::Window(window)) = (self.may_be_emptied, &self.forgetting) else { return None };
        let found = window.next_emptied(0, last);
        self.may_be_emptied = found.is_some();
        found
    }

    /// Takes one or more of the arm's `rewards`, which are a block at most. It stops once `own` refuses the arm's count and mean, or `others` those of
    /// an arm that has lost a reward. Returns how many it took, and whether more may follow before the arms are read.
    #[inline(always)]
    pub fn take<S: Simd>(
        &mut self,
        simd: S,
        (arm, rewards): (usize, &[f64]),
        own: impl Fn(f64, f64) -> bool,
        others: impl Fn(usize, f64, f64) -> bool,
    ) -> (usize, bool) {
        match &mut self.forgetting {
            Forgetting::Window(window) => window.take(
                (arm, rewards),
                #[inline(always)]
                |loser, part| {
                    if self.losers.last() != Some(&loser) {
                        self.losers.push(loser);
                    }
                    self.may_be_emptied |= part.n() == 0;
                    part.n() > 0 && others(loser, part.n() as i64 as f64, part.mean())
                },
                #[inline(always)]
                |part| own(part.n() as i64 as f64, part.mean()),
            ),
            Forgetting::Faded(faded) if faded.has_squares => faded.take::<S, true>(simd, arm, rewards, own),
            Forgetting::Faded(faded) => faded.take::<S, false>(simd, arm, rewards, own),
        }
    }

    /// Under a half-life: sets every arm's count and sum, given that `stats` has their means.
    #[inline(always)]
    pub fn show_faded<S: Simd>(&self, simd: S, stats: &mut Stats) {
        let Forgetting::Faded(Faded { counts, gainer: (gainer, sum), .. }) = &self.forgetting else { return };
        for (group, counts) in stats.groups_mut().iter_mut().zip(counts) {
            let (n, mean) =
                (f64x8::load_array_ref(simd, &counts.0), f64x8::load_array_ref(simd, &group.mean));
            let is_spare = mean.simd_eq(f64::NEG_INFINITY);
            group.n = is_spare.select(f64x8::splat(simd, 1.0), n).to_array();
            group.sum = is_spare.select(n, mean * n).to_array();
        }
        stats.groups_mut()[gainer / 8].sum[gainer % 8] = *sum;
    }
}

impl Faded {
    #[inline(always)]
    fn tally(&self, arm: usize) -> Tally {
        let (n, mean) = (self.counts[arm / 8].0[arm % 8], self.means[arm]);
        let sum = if arm == self.gainer.0 { self.gainer.1 } else { mean * n };
        Tally { n, sum, mean, squares: self.squares[arm / 8].0[arm % 8] }
    }

    #[inline(always)]
    fn take<S: Simd, const SQUARES: bool>(
        &mut self,
        simd: S,
        arm: usize,
        rewards: &[f64],
        admits: impl Fn(f64, f64) -> bool,
    ) -> (usize, bool) {
        let (mut tally, mut count, mut holds, factor) = (self.tally(arm), 0, true, self.factor);
        while holds && count < rewards.len() {
            // Each mean waits for the last, which leaves time to fade the other arms.
            for (counts, squares) in self.counts.iter_mut().zip(&mut self.squares) {
                let before = f64x8::load_array_ref(simd, &counts.0);
                let n = if SQUARES { faded(before, factor) } else { before * factor };
                counts.0 = n.to_array();
                if SQUARES {
                    squares.0 =
                        (f64x8::load_array_ref(simd, &squares.0) * (n / before.max(LEAST_N))).to_array();
                }
            }
            let older = tally.faded(factor);
            tally =
                if SQUARES { older } else { Tally { squares: tally.squares, ..older } }.plus(rewards[count]);
            (count, holds) = (count + 1, admits(tally.n, tally.mean));
        }
        // A count that has reached its least stays there, so that need only be seen to once. None has underflowed yet.
        for counts in &mut self.counts {
            let n = f64x8::load_array_ref(simd, &counts.0);
            counts.0 = n.simd_gt(0.0).select(n.max(LEAST_N), n).to_array();
        }
        (self.counts[arm / 8].0[arm % 8], self.squares[arm / 8].0[arm % 8]) = (tally.n, tally.squares);
        (self.means[arm], self.gainer, self.rewards) =
            (tally.mean, (arm, tally.sum), self.rewards + count as u64);
        (count, holds)
    }
}
