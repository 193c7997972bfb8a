//! The loop of a search, for every goal, sampler and test.

use super::{findings::Findings, lineup::Lineup, run::Search, sampler::Sampler, setup::SearchSetup};
use crate::job::{Control, Job};
use crate::memory::{Opener, Opening};
use crate::{Result, cpu::each, cpu::on_cpu};
use fearless_simd::Simd;
use std::ops::Range;

struct SampledRun<'a, T> {
    search: Box<Search<'a>>,
    sampler: T,
    opener: Opener,
    /// The next arm, and whether the sampler chose it.
    next: Option<(usize, bool)>,
    /// Whether that is known without the sampler, from the opening or because the last stretch ran out of room.
    is_known: bool,
}

impl<T: Sampler> SampledRun<'_, T> {
    /// Takes the opening's next arm that is still in play, or else gets the sampler ready.
    #[inline(always)]
    fn prepare(&mut self) {
        while let Some(arm) = self.opener.next(&mut self.search.rng) {
            if self.search.is_in_play(arm) {
                (self.next, self.is_known) = (Some((arm, false)), true);
                return;
            }
        }
        if !self.is_known {
            self.sampler.prepare(&self.search);
        }
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S) -> Result<()> {
        if !self.is_known {
            self.next = self.sampler.choose(simd, &mut self.search)?.map(each!(|arm| (arm, true)));
        }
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
        self.is_known = sure > room && search.is_in_play(arm);
    }
}

/// Plays `runs` on the calling thread. It reports runs, since nobody knows how many steps they will take.
pub fn play<T: Sampler>(
    setup: &SearchSetup,
    runs: Range<u64>,
    control: &Control,
    sampler: &dyn Fn(&mut Search) -> T,
) -> Result<Findings> {
    play_abreast::<T, false>(setup, runs, pace::<T>(&setup.job), &mut |runs| control.report(runs), sampler)
}

/// How many runs take turns, and after how many turns they report.
pub fn pace<T: Sampler>(job: &Job) -> (usize, usize) {
    (if job.arms < 300 { T::INTERLEAVED } else { 1 }, job.turns_between_reports())
}

/// `play` with so many runs at a time, and a report after at most so many turns. If they are `BATCHED`, all
/// are prepared before any chooses.
#[inline(never)]
pub fn play_abreast<T: Sampler, const BATCHED: bool>(
    setup: &SearchSetup,
    runs: Range<u64>,
    (slots, turns): (usize, usize),
    report: &mut dyn FnMut(u64) -> Result<()>,
    sampler: &dyn Fn(&mut Search) -> T,
) -> Result<Findings> {
    let job = &setup.job;
    let (mut lineup, mut runners) = (Lineup::new(setup, runs)?, Vec::<SampledRun<T>>::with_capacity(slots));
    let has_head_start = T::has_head_start(setup);
    while !(runners.is_empty() && lineup.to_come.is_empty()) {
        while runners.len() < slots
            && let Some(mut search) = lineup.start()
        {
            if has_head_start {
                let sampler = sampler(&mut search);
                on_cpu!(job.cpu, simd => sampler.head_start(simd, search, &mut lineup));
            } else {
                lineup.give_back(search);
            }
            runners.extend(lineup.waiting.drain(..).map(|mut search| {
                let sampler = sampler(&mut search);
                let rounds = if search.played == 0 { sampler.opening() } else { 0 };
                let opener = Opener::new(Opening::Rounds(rounds), job.arms);
                SampledRun { sampler, opener, search, next: None, is_known: false }
            }));
        }
        on_cpu!(job.cpu, simd => take_turns::<_, T, BATCHED>(simd, &mut runners, turns))?;
        for runner in runners.extract_if(.., |runner| runner.search.is_over) {
            lineup.give_back(runner.search);
        }
        report(std::mem::take(&mut lineup.ended))?;
    }
    Ok(lineup.findings)
}

/// Plays so many turns, or fewer if a run ends.
#[inline(always)]
fn take_turns<S: Simd, T: Sampler, const BATCHED: bool>(
    simd: S,
    runners: &mut [SampledRun<T>],
    turns: usize,
) -> Result<()> {
    for _ in 0..if runners.is_empty() { 0 } else { turns } {
        if BATCHED {
            runners.iter_mut().for_each(SampledRun::prepare);
        }
        for runner in &mut *runners {
            if !BATCHED {
                runner.prepare();
            }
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
