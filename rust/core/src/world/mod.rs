//! The arms that a run meets: one problem for all runs or an instance for each, standing still, changing, or
//! against a bar for each step.

pub mod arms;
mod bars;
mod feedback;
pub mod motion;
pub mod rewards;
mod schedule;
mod standing;
mod streak;

pub use bars::{Bar, Bars, Draws};
pub use feedback::Feedback;
pub use schedule::Schedule;
pub use standing::{Standing, excess};
pub use streak::Streak;

use crate::{Result, require, target::sign, world::arms::Arm, world::arms::Shape};
use fearless_simd::{f64x8, prelude::*};
use std::sync::Arc;

pub struct World {
    /// Where there are several instances or phases, only the means and `sds` differ from these.
    arms: Arc<[Arm]>,
    /// The arms' means, with a row for each phase of each instance.
    means: Vec<f64>,
    /// Instances × arms, if Gaussian arms have other standard deviations in each instance. Otherwise it is empty.
    sds: Vec<f64>,
    /// Each instance has its own level.
    levels: Vec<f64>,
    schedule: Schedule,
    changes: bool,
    pub minimize: bool,
    /// There is a price for each arm, for each arm of each instance, or for none.
    prices: Vec<f64>,
    /// With bars, the arms above are the coins that a policy sees, and the draws are those of this other world.
    threshold: Option<(Arc<Bars>, Arc<World>)>,
}

impl World {
    /// `means` and `levels` are in the user's units.
    pub fn new(
        arms: Vec<Arm>,
        means: &[f64],
        levels: &[f64],
        schedule: Schedule,
        minimize: bool,
    ) -> Result<Self> {
        require(
            !means.is_empty()
                && schedule.fits(levels.len())
                && means.len() == schedule.phases_before(levels.len()) * arms.len(),
            "each arm needs a mean in each instance and phase",
        )?;
        require(
            means.len() == arms.len() || arms.iter().all(Arm::can_move),
            "these arms have no mean to set",
        )?;
        let signed = |values: &[f64]| values.iter().map(|value| sign(minimize) * value).collect();
        let (means, levels) = (signed(means), signed(levels));
        let ((sds, prices), changes) = (Default::default(), schedule.changes());
        Ok(World {
            arms: arms.into(),
            means,
            sds,
            levels,
            schedule,
            changes,
            minimize,
            prices,
            threshold: None,
        })
    }

    pub fn with_sds(self, sds: Vec<f64>) -> Result<Self> {
        let are_gaussian = self.arms.iter().all(|arm| matches!(arm.shape, Shape::Gaussian));
        require(
            sds.is_empty() || are_gaussian && sds.len() == self.instances() * self.arms(),
            "each arm of each instance needs to be Gaussian, and to have a standard deviation",
        )?;
        Ok(World { sds, ..self })
    }

    pub fn priced(self, prices: Vec<f64>) -> Result<Self> {
        let counts = [0, self.arms(), self.instances() * self.arms()];
        require(counts.contains(&prices.len()), "each arm needs a price")?;
        Ok(World { prices, ..self })
    }

    /// Its phases become those of the `bars`.
    pub fn against(self, bars: Bars, drawn: Arc<World>) -> Result<Self> {
        require(
            (drawn.arms(), drawn.instances(), drawn.changes()) == (self.arms(), self.instances(), false)
                && (0..=self.instances())
                    .all(|row| self.schedule.phases_before(row) == row * bars.distinct().len()),
            "each arm needs a chance at each bar",
        )?;
        Ok(World { threshold: Some((bars.into(), drawn)), changes: true, ..self })
    }

    #[inline(always)]
    pub fn bars(&self) -> Option<&Arc<Bars>> {
        self.threshold.as_ref().map(|(bars, _)| bars)
    }

    /// The arms' prices in this run. It is empty if they have none.
    pub fn prices(&self, run: u64) -> &[f64] {
        if self.prices.len() > self.arms() { self.of_instance(&self.prices, run) } else { &self.prices }
    }

    fn of_instance<'a>(&self, table: &'a [f64], run: u64) -> &'a [f64] {
        &table[self.row(run) * self.arms()..][..self.arms()]
    }

    #[inline(always)]
    pub fn arms(&self) -> usize {
        self.arms.len()
    }

    pub fn instances(&self) -> usize {
        self.levels.len()
    }

    /// Whether the means change in any run, as they do from bar to bar.
    pub fn changes(&self) -> bool {
        self.changes
    }

    pub fn changes_in(&self, run: u64) -> bool {
        self.threshold.is_some() || self.end_of(run, 0).is_some()
    }

    pub fn drifts(&self) -> bool {
        self.schedule.drift && self.changes()
    }

    /// The run's instance.
    #[inline(always)]
    pub fn row(&self, run: u64) -> usize {
        let instances = self.instances() as u64;
        (if run < instances { run } else { run % instances }) as usize
    }

    pub fn level(&self, run: u64) -> f64 {
        self.levels[self.row(run)]
    }

    /// The run's means at the start of a phase.
    pub fn means(&self, run: u64, phase: usize) -> &[f64] {
        &self.means[(self.schedule.phases_before(self.row(run)) + phase) * self.arms()..][..self.arms()]
    }

    /// The best of the run's means at the start of a phase.
    #[inline(always)]
    pub fn best_mean<S: Simd>(&self, simd: S, run: u64, phase: usize) -> f64 {
        let means = self.means(run, phase);
        let Some(last) = means.last_chunk() else {
            return means.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        };
        let mut best = f64x8::load_array_ref(simd, last);
        for eight in means.as_chunks().0 {
            best = best.max(f64x8::load_array_ref(simd, eight));
        }
        best.reduce_max()
    }

    /// The first step after a phase, unless it is the last. The phases of bars come back, and [`Bars::at`] has their steps.
    #[inline(always)]
    pub fn end_of(&self, run: u64, phase: usize) -> Option<u64> {
        self.schedule.end_of(|| self.row(run), phase)
    }

    /// The arm as it is at the start of run 0.
    #[inline(always)]
    pub fn arm(&self, arm: usize) -> &Arm {
        &self.arms[arm]
    }

    /// What the run draws from. A changing arm's draws are not yet rewards: see [`Arm::standard`].
    pub fn arms_of(&self, run: u64) -> Arc<[Arm]> {
        if let Some((_, drawn)) = &self.threshold {
            return drawn.arms_of(run);
        } else if self.sds.is_empty() {
            return self.moved(&self.arms, run);
        }
        let spread = |(arm, sd): (&Arm, &f64)| Arm { factor: sign(self.minimize) * sd, ..arm.clone() };
        self.moved(&self.arms.iter().zip(self.of_instance(&self.sds, run)).map(spread).collect(), run)
    }

    /// The reward that a draw from `arms_of` comes to at step `t`, at which the arm has this `mean`.
    #[inline(always)]
    pub fn reward(&self, (arm, draw): (usize, f64), (t, mean): (u64, f64)) -> f64 {
        match self.bars() {
            Some(bars) => bars.at(t).pays(draw),
            None if self.changes => self.arms[arm].reward(draw, mean),
            None => draw,
        }
    }

    fn moved(&self, arms: &Arc<[Arm]>, run: u64) -> Arc<[Arm]> {
        if self.changes() {
            arms.iter().map(Arm::standard).collect()
        } else if self.instances() > 1 {
            arms.iter().zip(self.means(run, 0)).map(|(arm, &mean)| arm.with_mean(mean)).collect()
        } else {
            arms.clone()
        }
    }
}
