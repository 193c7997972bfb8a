//! A compiled rule is lent blocks of rewards, and its machine code plays them without coming back after each step.
//!
//! For a simple rule that is about six times as fast as going step by step.

use super::progress::Progress;
use crate::job::{Control, Environment, Job};
use crate::learner::{CompiledRule, Latest, Loan, RuleStats, Scene};
use crate::memory::{Opener, Opening};
use crate::{Result, cpu::on_cpu, measure::Outcome, random::PolicyRng};
use fearless_simd::Simd;
use std::ops::Range;

/// The most steps between two looks at whether to stop.
const ROOM: u64 = 256;

struct RuleRun {
    number: u64,
    environment: Environment,
    rng: PolicyRng,
    stats: RuleStats,
    state: Vec<u64>,
}

impl RuleRun {
    #[inline(always)]
    fn play<S: Simd>(
        &mut self,
        simd: S,
        job: &Job,
        rule: &impl CompiledRule,
        control: &Control,
    ) -> Result<()> {
        let RuleRun { number, environment, rng, stats, state } = self;
        let (horizon, mut progress) = (job.horizon(), Progress::new(control));
        let mut opener = Opener::new(Opening::Rounds(rule.opening()), job.arms);
        let (mut latest, mut is_behind) = (vec![0; job.arms], false);
        let mut choice = match opener.next(rng) {
            Some(arm) => arm as i64,
            None => rule.choose(stats, state, rng, &mut Loan::default()),
        };
        while environment.run.stats.t <= horizon {
            let (t, arm) = (environment.run.stats.t, choice as usize);
            if arm >= job.arms {
                return Err(Scene::at(*number, t).into());
            }
            // The horizon is due too, so the totals are true at the end.
            if t >= environment.run.ledger.due() && std::mem::take(&mut is_behind) {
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
            stats.latest = Latest { t: t as i64 + 1, last_arm: choice, last_reward: reward };
            source.lend(pulls);
            if let Some(arm) = opener.next(rng) {
                choice = arm as i64;
            } else if t < horizon {
                let room = environment.run.ledger.due().min(horizon).saturating_sub(t + 1).min(ROOM);
                let mut loan = Loan { room, sources: &environment.sources, switches: 0, latest: &mut latest };
                choice = rule.choose(stats, state, rng, &mut loan);
                environment.run.ledger.skip(loan.switches, stats.latest.last_arm as usize);
                environment.run.stats.t = stats.latest.t as u64;
                is_behind |= environment.run.stats.t > t + 1;
            }
            progress.reach(t)?;
        }
        environment.run.ledger.note_misses(latest.into_iter());
        progress.report(horizon)
    }
}

/// A failure says only where it was.
pub fn play(job: &Job, rule: &impl CompiledRule, runs: Range<u64>, control: &Control) -> Result<Outcome> {
    let mut outcome = Outcome::new(&job.measures, (runs.end - runs.start) as usize)?;
    for (row, number) in runs.enumerate() {
        let mut run = RuleRun {
            number,
            environment: Environment::new(job, number),
            rng: PolicyRng::new(job.seed, number),
            stats: RuleStats::new(job.aim(number), job.arms),
            state: rule.first_state().0.to_vec(),
        };
        let played = on_cpu!(job.cpu, simd => run.play(simd, job, rule, control));
        rule.finish(&mut run.stats, &mut run.state);
        played?;
        run.environment.add_to(job, &mut outcome, row);
        outcome.states.extend(&run.state[..rule.reported()]);
    }
    Ok(outcome)
}
