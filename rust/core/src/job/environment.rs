//! The world's side of a run: each reward is handed out by itself, and measured.

use super::{run::Run, settings::Job};
use crate::measure::{Outcome, Stretch};
use crate::world::{Bar, arms::BLOCK, rewards::Rewards};
use crate::{Result, cpu::on_cpu, memory::stats::ArmStats, require};
use fearless_simd::prelude::*;

#[derive(Clone)]
pub struct Environment {
    /// Its statistics have the true pulls and sums, whatever a policy has seen or forgotten.
    pub(crate) run: Run,
    pub(crate) sources: Vec<Rewards>,
}

impl Environment {
    pub fn new(job: &Job, run: u64) -> Self {
        let start = Run::new(job, run);
        let sources = Rewards::of_run(job.cpu, start.arms(), job.seed, run);
        Environment { run: start, sources }
    }

    /// Draws and records one reward, for a caller outside the core.
    pub fn play(&mut self, job: &Job, arm: usize) -> Result<f64> {
        require(arm < job.arms, "no such arm")?;
        require(self.run.stats.t <= job.horizon(), "the run is over")?;
        Ok(on_cpu!(job.cpu, simd => self.pull(simd, job, arm)))
    }

    /// The outcome of this run alone, in which a rule had these `fields` at the checkpoints.
    pub fn finish(&mut self, job: &Job, fields: Vec<f64>) -> Result<Outcome> {
        require(fields.len() == job.measures.fields * job.measures.checkpoints.len(), "wrong shape")?;
        require(self.run.stats.t == job.horizon() + 1, "the run did not end at the horizon")?;
        let mut outcome = Outcome::new(&job.measures, 1)?;
        self.add_to(job, &mut outcome, 0, &fields);
        Ok(outcome)
    }

    /// Adds the run to `outcome`, once it has reached the horizon.
    pub(crate) fn add_to(&mut self, job: &Job, outcome: &mut Outcome, row: usize, fields: &[f64]) {
        let Environment { run, sources } = self;
        run.ledger.note_misses(sources.iter().map(|source| source.latest));
        on_cpu!(job.cpu, simd => outcome.add_run(simd, row, &run.stats, &mut run.ledger, fields));
    }

    /// Draws and records one reward.
    #[inline(always)]
    pub(crate) fn pull<S: Simd>(&mut self, simd: S, job: &Job, arm: usize) -> f64 {
        let (ArmStats { n, sum, .. }, t) = (self.run.stats.get(arm), self.run.stats.t);
        let draw = self.sources[arm].after(simd, n as i64 as u64);
        let reward = match job.world.bars() {
            Some(bars) => {
                self.run.ledger.charge((t, bars.at(t)), arm);
                bars.at(t).pays(draw)
            }
            None => self.pay(simd, job, t, (arm, draw)),
        };
        let Environment { run, sources } = self;
        run.tally(simd, job, Stretch { arm, count: 1, reason: None }, n + 1.0, sum + reward);
        (sources[arm].pulls, sources[arm].sum) = (n as i64 as u64 + 1, sum + reward);
        reward
    }

    /// The arm's next draw, which is its reward unless the means change.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, arm: usize) -> f64 {
        let source = &mut self.sources[arm];
        source.after(simd, source.pulls)
    }

    /// The draw of the arm's latest pull, or NaN if there is no such arm.
    #[inline(always)]
    pub fn last_draw(&self, arm: usize) -> f64 {
        self.sources.get(arm).map_or(f64::NAN, Rewards::last_draw)
    }

    /// Makes sure that the arm's next draw is there.
    #[inline(always)]
    pub fn get_ready<S: Simd>(&mut self, simd: S, arm: usize) {
        self.draw(simd, arm);
    }

    /// After `get_ready`: records a pull under a bar, at a step at which the ledger has nothing due. `catch_up` must follow.
    #[inline(always)]
    pub fn pull_quietly_under(&mut self, (t, bar): (u64, Bar), arm: usize) -> f64 {
        let source = &mut self.sources[arm];
        let draw = source.block()[source.pulls as usize % BLOCK];
        (source.pulls, source.sum) = (source.pulls + 1, source.sum + bar.pays(draw));
        self.run.ledger.charge((t, bar), arm);
        draw
    }

    /// The reward that a draw from the arm comes to at step `t`, in a world without bars.
    #[inline(always)]
    pub fn pay<S: Simd>(&mut self, simd: S, job: &Job, t: u64, (arm, draw): (usize, f64)) -> f64 {
        match &mut self.run.ledger.course {
            Some(course) => job.world.arm(arm).reward(draw, course.mean(simd, &job.measures, arm, t)),
            None => draw,
        }
    }

    /// Records the reward of step `t`, at which the ledger has nothing due. `catch_up` must follow.
    #[inline(always)]
    pub fn note_quietly(&mut self, t: u64, (arm, reward): (usize, f64)) {
        let source = &mut self.sources[arm];
        (source.pulls, source.sum, source.latest) = (source.pulls + 1, source.sum + reward, t);
    }

    /// Before step `t`. The caller has counted the quiet pulls' `switches`, and notes their misses at the end.
    pub fn catch_up(&mut self, t: u64, switches: i64, last_arm: usize) {
        self.run.stats.t = t;
        self.run.ledger.skip(switches, last_arm);
        for (arm, source) in self.sources.iter().enumerate() {
            self.run.stats.set_totals(arm, source.pulls as i64 as f64, source.sum);
        }
    }
}
