//! Identification: a sampler picks among the arms in play, and a test takes them out of play.
//!
//! Rewards and memory are the plain engine's. Its cohorts are not used, since runs end at different steps, and a
//! sampler that is sure of its next choices pulls a whole stretch.

mod findings;
mod guided;
mod lookahead;
mod question;
mod run;
mod samplers;
mod stopping;

pub use findings::Findings;
pub use guided::follow_scores;
pub use question::SearchSetup;
pub use samplers::{Sampling, identify};

use crate::job::{Control, pool::Whole};
use crate::{Result, cpu::each, cpu::on_cpu};
use fearless_simd::Simd;
use run::Search;
use std::ops::Range;

trait Sampler {
    /// A choice is one long chain of dependent instructions. So many runs take turns, so that their chains overlap.
    const INTERLEAVED: usize = 1;

    /// How many times each arm is played before the first choice.
    fn opening(&self) -> u64 {
        1
    }

    /// An arm in play, or `None` if the sampler has ended the search.
    fn choose<S: Simd>(&mut self, simd: S, search: &mut Search) -> Result<Option<usize>>;

    /// Sees each new block of an arm's means.
    #[inline(always)]
    fn mark<S: Simd>(&self, _simd: S, _trail: &mut lookahead::Lookahead) {}

    /// For how many pulls in a row it is sure to choose the arm that it just chose. Only those that there is room for,
    /// and the one after them, are believed.
    #[inline(always)]
    fn stretch<S: Simd>(&self, _simd: S, _search: &Search, _arm: usize) -> usize {
        1
    }

    /// After a stretch, which may have taken the arm out of play.
    fn hear<S: Simd>(&mut self, simd: S, search: &mut Search, arm: usize);
}

struct SampledRun<'a, T> {
    search: Search<'a>,
    sampler: T,
    row: usize,
    /// The next arm, and whether the sampler chose it.
    next: Option<(usize, bool)>,
    /// Whether the last stretch ran out of room, so that the next choice is known.
    goes_on: bool,
}

impl<T: Sampler> SampledRun<'_, T> {
    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S) -> Result<()> {
        if self.goes_on {
            return Ok(());
        }
        self.next = match self.search.open(self.sampler.opening()) {
            Some(arm) => Some((arm, false)),
            None => self.sampler.choose(simd, &mut self.search)?.map(each!(|arm| (arm, true))),
        };
        Ok(())
    }

    #[inline(always)]
    fn pull<S: Simd>(&mut self, simd: S) {
        let (Some((arm, is_chosen)), search) = (self.next, &mut self.search) else { return };
        if search.ready(simd, arm) {
            self.sampler.mark(simd, &mut search.lookaheads[arm]);
        }
        let (sure, room) =
            (if is_chosen { self.sampler.stretch(simd, search, arm) } else { 1 }, search.room(arm));
        search.pull(arm, sure.min(room));
        self.sampler.hear(simd, search, arm);
        self.goes_on = sure > room && search.is_in_play(arm);
    }
}

/// Plays `runs` on the calling thread. It reports runs, since nobody knows how many steps they will take.
#[inline(never)]
fn play<T: Sampler>(
    setup: &SearchSetup,
    runs: Range<u64>,
    control: &Control,
    sampler: &dyn Fn(&mut Search) -> T,
) -> Result<Findings> {
    let job = &setup.job;
    let mut findings = Findings::new(job, (runs.end - runs.start) as usize)?;
    let slots = if job.arms < 300 { T::INTERLEAVED } else { 1 };
    let (mut runners, mut waiting) = (Vec::<SampledRun<T>>::with_capacity(slots), runs.enumerate());
    loop {
        while runners.len() < slots
            && let Some((row, run)) = waiting.next()
        {
            let mut search = Search::new(setup, run);
            runners.push(SampledRun {
                sampler: sampler(&mut search),
                search,
                row,
                next: None,
                goes_on: false,
            });
        }
        if runners.is_empty() {
            return Ok(findings);
        }
        on_cpu!(job.cpu, simd => take_turns(simd, &mut runners, crate::job::turns_between_reports(job.arms)))?;
        let ended = runners.extract_if(.., |runner| runner.search.is_over);
        control.report(ended.map(|runner| findings.add_run(runner.row, &runner.search)).count() as u64)?;
    }
}

/// Until a run is over.
#[inline(always)]
fn take_turns<S: Simd, T: Sampler>(simd: S, runners: &mut [SampledRun<T>], turns: usize) -> Result<()> {
    for _ in 0..turns {
        for runner in &mut *runners {
            runner.choose(simd)?;
        }
        let mut is_over = false;
        for runner in &mut *runners {
            runner.pull(simd);
            is_over |= runner.search.is_over;
        }
        if is_over {
            break;
        }
    }
    Ok(())
}
