//! The world's side of a run: each reward is handed out by itself, and measured.

use super::{run::Run, settings::Job};
use crate::measure::{Outcome, Stretch, costs::MEASURES};
use crate::world::rewards::Rewards;
use crate::{Result, cpu::on_cpu, require};
use crate::{memory::stats::ArmStats, world::Motion};
use fearless_simd::prelude::*;

#[derive(Clone)]
pub struct Environment {
    /// Its statistics have the true pulls and sums, whatever a policy has seen or forgotten.
    pub(crate) run: Run,
    pub(crate) sources: Vec<Rewards>,
    /// If the arms change, this has their means and the measures so far.
    motion: Option<(Motion, [f64; MEASURES])>,
}

impl Environment {
    pub fn new(job: &Job, run: u64) -> Self {
        let start = Run::new(job, run);
        let sources = Rewards::of_run(job.cpu, start.arms(), job.seed, run);
        let motion = job.world.changes().then(|| (Motion::new(&job.world, run), [0.0; MEASURES]));
        Environment { run: start, sources, motion }
    }

    /// Draws and records one reward, for a caller outside the core.
    pub fn play(&mut self, job: &Job, arm: usize) -> Result<f64> {
        require(arm < job.arms, "no such arm")?;
        Ok(on_cpu!(job.cpu, simd => self.pull(simd, job, arm)))
    }

    /// The outcome of this run alone.
    pub fn finish(&mut self, job: &Job) -> Result<Outcome> {
        require(self.run.stats.t == job.horizon() + 1, "the run did not end at the horizon")?;
        let mut outcome = Outcome::new(&job.measures, 1)?;
        self.add_to(job, &mut outcome, 0);
        Ok(outcome)
    }

    /// Adds the run to `outcome`, once it has reached the horizon.
    pub(crate) fn add_to(&mut self, job: &Job, outcome: &mut Outcome, row: usize) {
        let Environment { run, sources, .. } = self;
        run.ledger.note_misses(sources.iter().map(|source| source.latest));
        on_cpu!(job.cpu, simd => outcome.add_run(simd, row, &run.stats, &mut run.ledger));
    }

    /// Draws and records one reward.
    #[inline(always)]
    pub(crate) fn pull<S: Simd>(&mut self, simd: S, job: &Job, arm: usize) -> f64 {
        let Environment { run, sources, motion } = self;
        let (ArmStats { n, sum, .. }, t) = (run.stats.get(arm), run.stats.t);
        let mut reward = sources[arm].after(simd, n as i64 as u64);
        match motion {
            Some((motion, totals)) => {
                reward = motion.reward(&job.world, t, arm, reward);
                run.ledger.add_step(
                    &job.measures,
                    totals,
                    (t, arm),
                    motion.standing(arm, job.measures.lenience),
                );
                if let Some(deficit) = &mut run.ledger.deficit {
                    deficit.add_step(motion.mean(arm));
                }
            }
            None => run.ledger.note(simd, &job.measures, &run.stats, Stretch { arm, count: 1, reason: None }),
        }
        run.stats.set_totals(arm, n + 1.0, sum + reward);
        (run.stats.t, sources[arm].pulls, sources[arm].sum) = (t + 1, n as i64 as u64 + 1, sum + reward);
        reward
    }

    /// The same at step `t`, where the arms stand still and the ledger has nothing due. `catch_up` must follow.
    #[inline(always)]
    pub fn pull_quietly<S: Simd>(&mut self, simd: S, t: u64, arm: usize) -> f64 {
        let source = &mut self.sources[arm];
        let reward = source.after(simd, source.pulls);
        (source.pulls, source.sum, source.latest) = (source.pulls + 1, source.sum + reward, t);
        reward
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
