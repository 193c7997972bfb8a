//! Compiled policies in a world that only the plain engine can play. Each choice is a call into their machine code.

use super::windows::Window;
use super::{Aim, Applied, Batch, Chooser, Eight, Formula, Known, Now, Scene, eight::best};
use crate::engine::plain::{Pupil, Team};
use crate::engine::{Control, Job, Outcome};
use crate::{Error, Result, cpu::on_cpu, memory::Memory, policies::Opening};
use fearless_simd::Simd;

impl Known {
    /// Takes in the news.
    #[inline(always)]
    fn follow(&mut self, job: &Job, memory: &mut Memory) {
        let weighted = job.outlook.half_life.is_some();
        let copy = |arm: usize| {
            let seen = memory.stats.get(arm);
            self.counts[arm] = if weighted { seen.n.to_bits() as i64 } else { seen.n as i64 };
            (self.sums[arm], self.means[arm]) = (seen.sum, seen.mean);
        };
        match memory.news.changes().filter(|_| !weighted) {
            Some(changes) => changes.iter().map(|change| change.arm).for_each(copy),
            None => (0..job.arms).for_each(copy),
        }
        memory.news.clear();
        let (last_arm, last_reward) =
            memory.last.map_or((-1, f64::NAN), |(arm, reward)| (arm as i64, reward));
        self.now = Now { t: memory.stats.t as i64, last_arm, last_reward };
        self.aim.noise = memory.noise;
    }
}

fn scene(job: &Job, pupil: &mut Pupil, state: &[u64]) -> Error {
    let mut known = Known::new(job, pupil.number);
    pupil.memory.news.lose();
    known.follow(job, &mut pupil.memory);
    let (run, step, rng) = (pupil.number, pupil.course.run.stats.t, pupil.course.run.rng.clone());
    Error::Failed(Box::new(Scene { run, step, known, state: state.to_vec(), rng }))
}

pub struct Rules<'a, R> {
    rule: &'a R,
    control: &'a Control,
    runs: Vec<(Known, Vec<u64>)>,
    /// It has no room, so that each choice comes back unplayed.
    batch: Batch,
    /// The step before which to stop with a scene.
    stop: u64,
}

impl<'a, R: Chooser> Rules<'a, R> {
    pub fn new(job: &Job, rule: &'a R, control: &'a Control, runs: std::ops::Range<u64>, stop: u64) -> Self {
        let runs = runs.map(|run| (Known::new(job, run), rule.first_state().to_vec())).collect();
        Rules { rule, control, runs, batch: Batch::new(job), stop }
    }
}

impl<R: Chooser> Team for Rules<'_, R> {
    fn opening(&self) -> Opening {
        Opening::Rounds(self.rule.opening())
    }

    fn choose(&mut self, job: &Job, pupils: &mut [Pupil]) -> Result<()> {
        for ((known, state), pupil) in self.runs.iter_mut().zip(pupils).filter(|(_, pupil)| pupil.is_asked) {
            if pupil.course.run.stats.t == self.stop {
                return Err(scene(job, pupil, state));
            }
            known.follow(job, &mut pupil.memory);
            let course = &mut pupil.course;
            pupil.arm = self.rule.choose(known, state, &mut course.run.rng, &course.sources, &mut self.batch)
                as usize;
            if pupil.arm >= job.arms {
                return Err(scene(job, pupil, state));
            }
        }
        // Nothing is known of how long a choice takes.
        if self.control.is_stopped() { Err(Error::Stopped) } else { Ok(()) }
    }

    fn finish(&mut self, pupils: &mut [Pupil], outcome: &mut Outcome) {
        for ((known, state), pupil) in self.runs.iter_mut().zip(pupils) {
            self.rule.finish(known, state, &mut pupil.course.run.rng);
            outcome.states.extend(&state[..self.rule.reported()]);
        }
    }
}

pub struct Indices<'a, F> {
    formula: &'a F,
    /// The windows of terms that lie ahead, and one for the steps beyond them.
    shared: &'a [Window],
    late: Window,
    terms: Vec<[f64; 8]>,
    /// Each run's level, and its arms.
    runs: Vec<(f64, Vec<Eight>)>,
}

impl<'a, F: Formula> Indices<'a, F> {
    pub fn new(job: &Job, formula: &'a F, shared: &'a [Window], runs: std::ops::Range<u64>) -> Self {
        let runs = runs.map(|run| (job.aim(run), Eight::numbered(job.arms))).collect();
        Indices { formula, shared, late: Window::default(), terms: vec![[0.0; 8]; formula.terms()], runs }
    }

    #[inline(always)]
    fn decide<S: Simd>(&mut self, simd: S, job: &Job, pupils: &mut [Pupil]) -> Result<()> {
        for ((level, groups), Pupil { memory, .. }) in
            self.runs.iter_mut().zip(&*pupils).filter(|(_, p)| p.is_asked)
        {
            for (group, seen) in groups.iter_mut().zip(memory.stats.groups()) {
                (group.n, group.mean) = (seen.n, seen.mean);
            }
            Applied::new(self.formula, Aim { level: *level, noise: memory.noise }).score(&self.terms, groups);
        }
        for ((_, groups), pupil) in self.runs.iter().zip(pupils).filter(|(_, pupil)| pupil.is_asked) {
            match best(simd, groups.iter(), &mut pupil.course.run.rng) {
                Some((arm, _)) => pupil.arm = arm,
                None => return Err(scene(job, pupil, &[])),
            }
        }
        Ok(())
    }
}

impl<F: Formula> Team for Indices<'_, F> {
    fn opening(&self) -> Opening {
        Opening::Rounds(1)
    }

    fn choose(&mut self, job: &Job, pupils: &mut [Pupil]) -> Result<()> {
        let t = pupils[0].memory.stats.t;
        self.shared = &self.shared[self.shared.iter().take_while(|window| window.end <= t).count()..];
        if self.shared.is_empty() && self.late.end <= t {
            self.late.open(self.formula, t);
        }
        self.shared.first().unwrap_or(&self.late).at(t, &mut self.terms);
        on_cpu!(job.cpu, simd => self.decide(simd, job, pupils))
    }
}
