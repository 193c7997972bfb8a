//! A compiled rule is lent blocks of rewards, and its machine code plays them without coming back after each step.
//!
//! For a simple rule that is about six times as fast as going step by step.

use super::progress::Progress;
use crate::job::{Control, Environment, Job};
use crate::learner::{Chooser, CompiledRule, Latest, Loan, Moment, Pausable, Pull, RuleFacts, play_audited};
use crate::memory::{Opener, Opening};
use crate::{Error, Result, cpu::on_cpu, measure::Outcome, random::PolicyRng, world::arms::BLOCK};
use fearless_simd::Simd;
use std::ops::Range;

/// The most steps between two looks at whether to stop.
const ROOM: u64 = 256;

#[derive(Clone)]
struct RuleRun {
    environment: Environment,
    rng: PolicyRng,
    opener: Opener,
    chooser: Chooser,
    /// Each arm's last step that the rule played by itself.
    latest: Vec<u64>,
    /// Whether the environment's totals lack some of those steps.
    is_behind: bool,
    /// The rule's numbers at each checkpoint so far.
    fields: Vec<f64>,
}

impl RuleRun {
    #[inline(always)]
    fn play<S: Simd>(
        &mut self,
        simd: S,
        job: &Job,
        rule: &impl CompiledRule,
        until: u64,
        mut progress: Progress,
    ) -> Result<()> {
        let RuleRun { environment, rng, opener, chooser, latest, is_behind, fields } = self;
        let (horizon, start, reads_news) = (job.horizon(), environment.run.stats.t, rule.facts().reads.news);
        let mut next_report = job.measures.next_report(fields);
        while environment.run.stats.t <= until {
            let arm = match opener.next(rng) {
                Some(arm) => arm,
                None => {
                    let t = environment.run.stats.t;
                    let room = environment.run.ledger.due().min(horizon).saturating_sub(t).min(ROOM);
                    let mut loan = Loan { room, sources: &environment.sources, switches: 0, latest };
                    let arm = chooser.choose(rule, t, rng, &mut loan)?;
                    environment.run.ledger.skip(loan.switches, chooser.stats.latest.last_arm as usize);
                    environment.run.stats.t = chooser.stats.latest.t as u64;
                    *is_behind |= environment.run.stats.t > t;
                    arm
                }
            };
            let (t, stats) = (environment.run.stats.t, &mut chooser.stats);
            // The horizon is due too, so the totals are true at the end.
            if t >= environment.run.ledger.due() && std::mem::take(is_behind) {
                for (arm, (&count, &sum)) in stats.counts.iter().zip(&stats.sums).enumerate() {
                    environment.run.stats.set_totals(arm, count as f64, sum);
                }
            }
            environment.run.stats.set_totals(arm, stats.counts[arm] as f64, stats.sums[arm]);
            let reward = environment.pull(simd, job, arm);
            let (source, seen) = (&mut environment.sources[arm], environment.run.stats.get(arm));
            let pulls = stats.counts[arm] as u64 + 1;
            source.streak.note(pulls - 1, reward);
            (stats.counts[arm], stats.sums[arm]) = (pulls as i64, seen.sum);
            stats.means[arm] = source.streak.mean(pulls, seen.sum);
            stats.latest =
                Latest { t: t as i64 + 1, last_arm: arm as i64, last_reward: reward, ..Latest::FIRST };
            if reads_news {
                stats.news.push(Pull { arm: arm as i64, reward });
            }
            if let Some(history) = stats.rewards.get_mut(arm) {
                if pulls % BLOCK as u64 == 1 && !history.write_ahead(&mut chooser.heap, source.block()) {
                    return Err(Error::HistoriesTooLong);
                }
                history.show_next();
            }
            source.lend(pulls);
            if t == next_report {
                rule.report(stats, &mut chooser.heap, Moment::Checkpoint, fields);
                next_report = job.measures.next_report(fields);
            }
            progress.reach(t - start)?;
        }
        progress.report(environment.run.stats.t - start)
    }
}

/// A run with all that it needs to go on, in the form that the audit pauses and replays.
struct Lender<'a, R>(RuleRun, &'a Job, &'a R, &'a Control);

impl<R> Clone for Lender<'_, R> {
    fn clone(&self) -> Self {
        Lender(self.0.clone(), self.1, self.2, self.3)
    }
}

impl<R: CompiledRule> Pausable for Lender<'_, R> {
    fn advance(&mut self, until: u64, is_replay: bool) -> Result<()> {
        let Lender(run, job, rule, control) = self;
        on_cpu!(job.cpu, simd => run.play(simd, job, *rule, until, Progress::new(control).unless(is_replay)))
    }

    fn choosers(&mut self) -> impl Iterator<Item = &mut Chooser> {
        std::iter::once(&mut self.0.chooser)
    }
}

/// Whether it can play this job. By itself, the machine code keeps up no variance.
pub fn suits(job: &Job, rule: &RuleFacts) -> bool {
    job.may_skip() && job.is_classical() && !rule.reads.variances
}

/// A failure says only where it was.
pub fn play(job: &Job, rule: &impl CompiledRule, runs: Range<u64>, control: &Control) -> Result<Outcome> {
    let mut outcome = Outcome::new(&job.measures, (runs.end - runs.start) as usize)?;
    for (row, number) in runs.enumerate() {
        let start = || {
            let mut chooser = Chooser::new(rule, job.aim(number), number);
            chooser
                .stats
                .prices
                .iter_mut()
                .zip(job.world.prices(number))
                .for_each(|(slot, &price)| *slot = price);
            chooser.start_histories(rule);
            let run = RuleRun {
                environment: Environment::new(job, number),
                rng: PolicyRng::new(job.seed, number),
                opener: Opener::new(Opening::Rounds(rule.facts().opening), job.arms),
                chooser,
                latest: vec![0; job.arms],
                is_behind: false,
                fields: Vec::new(),
            };
            Ok(Lender(run, job, rule, control))
        };
        let Lender(mut run, ..) = play_audited(rule, number..number + 1, job.horizon(), start)?;
        run.environment.run.ledger.note_misses(run.latest.into_iter());
        run.environment.add_to(job, &mut outcome, row, &run.fields);
        rule.report(&mut run.chooser.stats, &mut run.chooser.heap, Moment::End, &mut outcome.fields);
    }
    Ok(outcome)
}
