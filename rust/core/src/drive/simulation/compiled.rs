//! Compiled policies in a world that only the plain engine can play. Each choice is a call into their machine code.

use super::cohort::{Cohort, Team};
use crate::job::{Control, Job};
use crate::learner::index::{group::best, terms::TermWindow};
use crate::learner::{Aim, IndexGroup, Latest, RuleStats, Scene};
use crate::measure::Outcome;
use crate::skip::bounds::{Applied, CompiledIndex};
use crate::skip::rule::{Batch, CompiledRule};
use crate::{Error, Result, cpu::on_cpu, memory::Knowledge, memory::News, policies::Opening};
use fearless_simd::Simd;

impl RuleStats {
    /// Takes in the news.
    #[inline(always)]
    fn follow(&mut self, knowledge: &Knowledge, lane: usize) {
        knowledge.for_changed(lane, |arm, tally| self.show(arm, tally, knowledge.fades()));
        let (arm, last_reward) = knowledge.last[lane];
        let last_arm = if knowledge.rewards > 0 { arm as i64 } else { -1 };
        (self.now, self.aim.noise) =
            (Latest { t: knowledge.t as i64, last_arm, last_reward }, knowledge.noise[lane]);
    }
}

fn scene(job: &Job, cohort: &mut Cohort, lane: usize, state: &[u64]) -> Error {
    let (run, rng) = (cohort.first + lane as u64, cohort.environments[lane].run.rng.clone());
    let mut known = RuleStats::new(job, run);
    cohort.knowledge.news = News::Much;
    known.follow(&cohort.knowledge, lane);
    Error::Failed(Box::new(Scene { run, step: cohort.played + 1, known, state: state.to_vec(), rng }))
}

pub struct Rules<'a, R> {
    rule: &'a R,
    control: &'a Control,
    runs: Vec<(RuleStats, Vec<u64>)>,
    /// It has no room, so that each choice comes back unplayed.
    batch: Batch,
    /// The step before which to stop with a scene.
    stop: u64,
}

impl<'a, R: CompiledRule> Rules<'a, R> {
    pub fn new(job: &Job, rule: &'a R, control: &'a Control, runs: std::ops::Range<u64>, stop: u64) -> Self {
        let runs = runs.map(|run| (RuleStats::new(job, run), rule.first_state().to_vec())).collect();
        Rules { rule, control, runs, batch: Batch::new(job), stop }
    }
}

impl<R: CompiledRule> Team for Rules<'_, R> {
    fn opening(&self) -> Opening {
        Opening::Rounds(self.rule.opening())
    }

    fn choose(&mut self, job: &Job, cohort: &mut Cohort) -> Result<()> {
        for (lane, (known, state)) in self.runs.iter_mut().enumerate() {
            known.follow(&cohort.knowledge, lane);
            if !cohort.is_asked(lane) {
                continue;
            } else if cohort.played + 1 == self.stop {
                return Err(scene(job, cohort, lane, state));
            }
            let environment = &mut cohort.environments[lane];
            cohort.arms[lane] = self.rule.choose(
                known,
                state,
                &mut environment.run.rng,
                &environment.sources,
                &mut self.batch,
            ) as usize;
            if cohort.arms[lane] >= job.arms {
                return Err(scene(job, cohort, lane, state));
            }
        }
        // Nothing is known of how long a choice takes.
        if self.control.is_stopped() { Err(Error::Stopped) } else { Ok(()) }
    }

    fn finish(&mut self, cohort: &mut Cohort, outcome: &mut Outcome) {
        for ((known, state), environment) in self.runs.iter_mut().zip(&mut cohort.environments) {
            self.rule.finish(known, state, &mut environment.run.rng);
            outcome.states.extend(&state[..self.rule.reported()]);
        }
    }
}

pub struct Indices<'a, F> {
    formula: &'a F,
    /// The windows of terms that lie ahead, and one for the steps beyond them.
    shared: &'a [TermWindow],
    late: TermWindow,
    terms: Vec<[f64; 8]>,
    /// Each run's level, and its arms.
    runs: Vec<(f64, Vec<IndexGroup>)>,
}

impl<'a, F: CompiledIndex> Indices<'a, F> {
    pub fn new(job: &Job, formula: &'a F, shared: &'a [TermWindow], runs: std::ops::Range<u64>) -> Self {
        let runs = runs.map(|run| (job.aim(run), IndexGroup::numbered(job.arms))).collect();
        Indices { formula, shared, late: TermWindow::default(), terms: vec![[0.0; 8]; formula.terms()], runs }
    }

    #[inline(always)]
    fn decide<S: Simd>(&mut self, simd: S, job: &Job, cohort: &mut Cohort) -> Result<()> {
        for (lane, (_, groups)) in self.runs.iter_mut().enumerate() {
            cohort
                .knowledge
                .for_changed(lane, |arm, tally| groups[arm / 8].show(arm % 8, tally.n, tally.mean));
        }
        for ((level, groups), noise) in self.runs.iter_mut().zip(cohort.knowledge.noise) {
            Applied::new(self.formula, Aim { level: *level, noise }).score(&self.terms, groups);
        }
        for (lane, (_, groups)) in self.runs.iter().enumerate() {
            if cohort.is_asked(lane) {
                match best(simd, groups.iter(), &mut cohort.environments[lane].run.rng) {
                    Some((arm, _)) => cohort.arms[lane] = arm,
                    None => return Err(scene(job, cohort, lane, &[])),
                }
            }
        }
        Ok(())
    }
}

impl<F: CompiledIndex> Team for Indices<'_, F> {
    fn opening(&self) -> Opening {
        Opening::Rounds(1)
    }

    fn choose(&mut self, job: &Job, cohort: &mut Cohort) -> Result<()> {
        let t = cohort.knowledge.t;
        self.shared = &self.shared[self.shared.iter().take_while(|window| window.end <= t).count()..];
        if self.shared.is_empty() && self.late.end <= t {
            self.late.open(self.formula, t);
        }
        self.shared.first().unwrap_or(&self.late).at(t, &mut self.terms);
        on_cpu!(job.cpu, simd => self.decide(simd, job, cohort))
    }
}
