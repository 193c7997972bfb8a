//! HDoC (Kano et al., 2019): the largest m + c(t)/√n.

use super::scan::{SCAN, half, lead, mark_block};
use super::{head_start, ladder::Ladder};
use crate::drive::search::lazy_table::LazyTable;
use crate::drive::search::{
    lineup::Lineup, lookahead::Lookahead, run::Search, sampler::Sampler, setup::SearchSetup,
};
use crate::memory::stats::{ArmStats, Stats};
use crate::policies::{Change, Notes, Race, slack};
use crate::{Result, bits::Bits, cpu::each, memory::view::View};
use fearless_simd::prelude::*;

/// On a shorter board, the race's shortlist is quicker than a ladder unless many arms tie.
const LONG_BOARD: usize = 4000;

pub struct Tables {
    /// c(t), and 1/√n.
    radius: LazyTable,
    widths: LazyTable,
}

impl Tables {
    pub fn new(SearchSetup { job, .. }: &SearchSetup) -> Self {
        let noise = job.options.noise;
        let radius = LazyTable::new(job.horizon(), move |t| noise * (2.0 * libm::log(t)).sqrt());
        Tables { radius, widths: LazyTable::new(job.horizon(), |n| 1.0 / n.sqrt()) }
    }
}

/// A lookahead's marks are 1/√n.
pub struct Hdoc<'a, const MANY: bool> {
    tables: &'a Tables,
    /// Those that were in play when the board was last renewed. One that has left since has a mean of −∞.
    arms: Vec<usize>,
    board: Stats,
    race: Race,
    /// It takes the race's place on a long board, where too many arms are level or nearly so for a shortlist.
    ladder: Option<Box<Ladder>>,
    /// The leader's place on the board, and c, as they were at the last choice.
    place: usize,
    c: f64,
    /// No width on the board is above this. Both are renewed at step `due`.
    widest: f64,
    due: u64,
}

impl<'a, const MANY: bool> Hdoc<'a, MANY> {
    pub fn new(tables: &'a Tables, search: &Search) -> Self {
        let (race, (arms, board)) = (Race::new(4.0 * search.setup.job.options.noise), Default::default());
        Hdoc { tables, arms, board, race, ladder: None, place: 0, c: 0.0, widest: 1.0, due: 0 }
    }

    #[inline(always)]
    fn post(&mut self, search: &Search, place: usize, arm: usize) {
        let (lookahead, group) = (&search.lookaheads[arm], &mut self.board.groups_mut()[place / 8]);
        group.mean[place % 8] = if search.is_in_play(arm) { lookahead.mean() } else { f64::NEG_INFINITY };
        group.width[place % 8] = lookahead.mark();
    }

    #[cold]
    fn renew(&mut self, search: &Search) {
        self.arms.clone_from(&search.in_play);
        self.board.reset(search.in_play.len());
        search.in_play.iter().enumerate().for_each(|(place, &arm)| self.post(search, place, arm));
        self.widest = self.board.iter().fold(0.0, |widest, ArmStats { width, .. }| width.max(widest));
        self.race.forget();
        let (c, line) = (self.tables.radius.at(search.played + 1), |seen: ArmStats| (seen.mean, seen.width));
        self.ladder = (MANY && self.arms.len() >= LONG_BOARD)
            .then(|| Ladder::new(self.arms.len(), c, |place| line(self.board.get(place))));
        self.due = 2 * search.played + 100;
    }
}

impl<const MANY: bool> Sampler for Hdoc<'_, MANY> {
    const INTERLEAVED: usize = crate::drive::search::sampler::INTERLEAVED;

    fn has_head_start(setup: &SearchSetup) -> bool {
        !MANY && setup.job.arms <= head_start::MOST_ARMS
    }

    #[inline(always)]
    fn head_start<'a, S: Simd>(&self, simd: S, first: Box<Search<'a>>, lineup: &mut Lineup<'a>) {
        head_start::play(
            simd,
            (first, lineup),
            &self.tables.radius,
            each!(|lookahead| self.mark(simd, lookahead)),
        );
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S, search: &mut Search) -> Result<Option<usize>> {
        if search.played >= self.due {
            self.renew(search);
        }
        let (view, t, radius) = (View { simd, stats: &self.board }, search.played + 1, &self.tables.radius);
        let c = radius.at(t);
        if MANY && let Some(ladder) = &mut self.ladder {
            ladder.raise(c);
            (self.place, self.c) = (ladder.pick(&mut search.rng), c);
            return Ok(Some(self.arms[self.place]));
        }
        self.race.run(view, (c, move |_| radius.at(t + t / 64)), each!(|arms, c| arms.ucb(c)));
        (self.place, self.c) = (self.race.winner(view, &mut search.rng, each!(move |arms| arms.ucb(c))), c);
        Ok(Some(self.arms[self.place]))
    }

    #[inline(always)]
    fn mark<S: Simd>(&self, simd: S, lookahead: &mut Lookahead) {
        mark_block(simd, lookahead, &self.tables.widths, each!(|_mean, width| width));
    }

    #[inline(always)]
    fn stretch<S: Simd>(&self, simd: S, search: &Search, arm: usize) -> usize {
        // After the opening, c grows less than sevenfold.
        let rival = match &self.ladder {
            Some(ladder) if MANY => ladder.rival(self.place),
            _ => self.race.rival(),
        };
        let rival = rival + slack(rival.abs() + 8.0 * self.c);
        let leads = each!(|pulls, means, widths| {
            let mut spare = None;
            let c = self.tables.radius.row::<SCAN>(search.played + 1 + pulls as u64, &mut spare);
            let leads = each!(|at| {
                let (c, mean, width) = (half(simd, c, at), half(simd, means, at), half(simd, widths, at));
                (mean + width * c).simd_gt((c - self.c) * self.widest + rival).bits()
            });
            leads(0) | leads(1) << 8
        });
        lead(&search.lookaheads[arm], leads)
    }

    #[inline(always)]
    fn hear<S: Simd>(&mut self, simd: S, search: &mut Search, arm: usize) {
        if search.in_play.len() * 9 < self.arms.len() * 8 {
            self.due = 0;
        } else if self.due > 0 {
            self.post(search, self.place, arm);
            if MANY && let Some(ladder) = &mut self.ladder {
                let ArmStats { mean, width, .. } = self.board.get(self.place);
                return ladder.enter(self.place, mean, width);
            }
            self.race
                .note(View { simd, stats: &self.board }, Change { arm: self.place, ..Change::default() });
        }
    }
}
