//! Pulls a stretch from a tape: so many times, or for as long as its sums stay in a corridor.

use super::{SPAN, Tape};
use crate::{bits::Bits, cpu::apart, policies::Corridor, world::arms::BLOCK};
use fearless_simd::prelude::*;

impl Tape {
    /// After `ready`: pulls so many times.
    #[inline(always)]
    pub fn pull_many<S: Simd>(&mut self, simd: S, count: u64) {
        let (end, position) = (self.pulls + count, self.pulls as usize % BLOCK);
        if count > (BLOCK - position).min(SPAN) as u64 {
            self.finish_block(simd);
            self.pulls += (BLOCK - position) as u64;
            while self.pulls < end {
                self.refill(simd);
                self.pulls += BLOCK as u64;
            }
        }
        self.pulls = end;
    }

    /// After `ready`: pulls until the sum leaves the corridor, `limit` times at most. Returns the count.
    #[inline(always)]
    pub fn pull_while<S: Simd>(&mut self, simd: S, corridor: Corridor, limit: u64) -> u64 {
        let (clear, room) = self.span(simd, self.pulls as usize % BLOCK, corridor);
        let count = limit.min(clear + 1);
        if count <= room && !self.streak.covers(self.pulls) {
            self.pulls += count;
            return count;
        }
        let Corridor { floor, ceiling } = corridor;
        match ceiling {
            None => apart!(simd, self.pull_long(simd, Corridor { floor, ceiling: None }, limit, clear)),
            Some(ceiling) => {
                apart!(simd, self.pull_long(simd, Corridor { floor, ceiling: Some(ceiling) }, limit, clear))
            }
        }
    }

    /// Goes on with a stretch beyond its first span, of which `clear` sums were in the corridor.
    #[inline(always)]
    fn pull_long<S: Simd>(&mut self, simd: S, mut corridor: Corridor, limit: u64, mut clear: u64) -> u64 {
        let position = self.pulls as usize % BLOCK;
        let (mut count, mut room) = (0, (BLOCK - position).min(SPAN) as u64);
        self.finish_block(simd);
        // A line is for the sum that gives the mean, and in a streak the tape's sum has drifted from that.
        if self.streak.covers(self.pulls) {
            corridor = corridor.narrowed(self.streak.drift(self.pulls + limit));
            (clear, room) = self.span(simd, position, corridor);
        }
        loop {
            let sure = (limit - count).min(clear + 1);
            self.pulls += sure.min(room);
            if sure <= room {
                return count + sure;
            }
            count += room;
            let (position, ahead) = (self.ready(simd), corridor.after(count));
            // Most stretches are short, and only one that has lasted is tried a whole block at a time.
            let whole = count >= SPAN as u64 && position == 0 && self.block_is_inside(simd, ahead);
            (clear, room) =
                if whole { (BLOCK as u64, BLOCK as u64) } else { self.span(simd, position, ahead) };
        }
    }

    /// How many sums from `position` on are in the corridor, and how many were truly looked at.
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, position: usize, corridor: Corridor) -> (u64, u64) {
        let sums = &self.sums[position..][..SPAN];
        // Joining the two masks would make the compiler pack them, which takes several times as long on AVX2.
        let (first, second) = (
            corridor.holds(simd, sums, 0).bits().trailing_ones(),
            corridor.holds(simd, sums, 1).bits().trailing_ones(),
        );
        (
            u64::from(first + std::hint::select_unpredictable(first == 8, second, 0)),
            (BLOCK - position).min(SPAN) as u64,
        )
    }

    #[inline(always)]
    fn block_is_inside<S: Simd>(&self, simd: S, corridor: Corridor) -> bool {
        let mut inside = corridor.holds(simd, &self.sums, 0);
        for group in 1..BLOCK / 8 {
            inside &= corridor.holds(simd, &self.sums, group);
        }
        inside.all_true()
    }
}
