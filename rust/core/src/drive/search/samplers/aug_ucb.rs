//! AugUCB (Mukherjee et al., 2017), with ρ = ⅓.

use super::ladder::Ladder;
use crate::drive::search::{run::Search, sampler::Sampler};
use crate::memory::stats::{ArmStats, Stats};
use crate::{Result, cpu::each, memory::Tally, memory::view::View};
use fearless_simd::Simd;
use libm::log;

pub struct AugUcb<const MANY: bool> {
    level: f64,
    /// (2σ)², by which the paper's width for rewards in [0, 1] is scaled.
    range: f64,
    budget: f64,
    tallies: Vec<Tally>,
    /// An arm's mean here is 2s − |m − S|, or −∞ once it is dropped.
    board: Stats,
    /// Among many arms, it has those numbers too.
    ladder: Option<Box<Ladder>>,
    active: usize,
    round: i32,
    /// ψ·ln(T·e), and the step at which the round ends.
    reach: f64,
    end: f64,
    /// Whether all indices have changed since arms were last dropped.
    is_new: bool,
}

impl<const MANY: bool> AugUcb<MANY> {
    pub fn new(search: &Search) -> Self {
        let job = &search.setup.job;
        let mut rule = AugUcb {
            level: job.aim(search.run).level,
            range: 4.0 * (job.options.noise * job.options.noise),
            budget: job.horizon() as f64,
            tallies: vec![Tally::default(); job.arms],
            board: Stats::new(job.arms),
            ladder: MANY.then(|| Ladder::new(job.arms, 0.0, |_| (0.0, 0.0))),
            active: job.arms,
            round: 0,
            reach: 0.0,
            end: 0.0,
            is_new: true,
        };
        rule.start_round(0.0);
        rule
    }

    fn start_round(&mut self, t: f64) {
        let (arms, e) = (self.tallies.len() as f64, 0.5f64.powi(self.round));
        let spread = log(3.0 * arms * log(arms) / 16.0);
        self.reach = self.budget * e / (128.0 * (spread * spread)) * log(self.budget * e);
        self.end = t + (2.0 * self.reach / e).ceil() * self.active as f64;
        self.is_new = true;
    }

    fn is_active(&self, arm: usize) -> bool {
        self.board.get(arm).mean > f64::NEG_INFINITY
    }

    #[inline(always)]
    fn post(&mut self, arm: usize) {
        let Tally { n, mean, squares, .. } = self.tallies[arm];
        let s = (self.reach * (squares / n + self.range) / (12.0 * n)).sqrt();
        self.set(arm, 2.0 * s - (mean - self.level).abs());
    }

    #[inline(always)]
    fn set(&mut self, arm: usize, index: f64) {
        self.board.set(arm, ArmStats { mean: index, ..ArmStats::default() });
        if MANY && let Some(ladder) = &mut self.ladder {
            ladder.enter(arm, index, 0.0);
        }
    }

    #[inline(always)]
    fn drop_if_clear(&mut self, arm: usize) {
        if self.is_active(arm) && self.board.get(arm).mean < 0.0 {
            self.set(arm, f64::NEG_INFINITY);
            self.active -= 1;
        }
    }

    #[inline(never)]
    fn review(&mut self, arm: usize, t: f64) {
        let arms = if std::mem::take(&mut self.is_new) { 0..self.tallies.len() } else { arm..arm + 1 };
        arms.for_each(|arm| self.drop_if_clear(arm));
        // The last round that ends is number ⌊½·log₂(T/2.718…)⌋.
        if t >= self.end && 4f64.powi(self.round) * std::f64::consts::E <= self.budget {
            self.round += 1;
            self.start_round(t);
            for arm in 0..self.tallies.len() {
                if self.is_active(arm) {
                    self.post(arm);
                }
            }
        }
    }
}

impl<const MANY: bool> Sampler for AugUcb<MANY> {
    const INTERLEAVED: usize = crate::drive::search::sampler::INTERLEAVED;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S, search: &mut Search) -> Result<Option<usize>> {
        if self.active == 0 {
            search.spend_no_more();
            return Ok(None);
        } else if MANY && let Some(ladder) = &mut self.ladder {
            return Ok(Some(ladder.pick(&mut search.rng)));
        }
        let view = View { simd, stats: &self.board };
        Ok(Some(view.winner(&mut search.rng, view.podium(each!(|arms| arms.mean)), each!(|arms| arms.mean))))
    }

    #[inline(always)]
    fn hear<S: Simd>(&mut self, _: S, search: &mut Search, arm: usize) {
        self.tallies[arm] = self.tallies[arm].plus(search.reward(arm));
        self.post(arm);
        if search.played > self.tallies.len() as u64 {
            self.review(arm, search.played as f64);
        }
    }
}
